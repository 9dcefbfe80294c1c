package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/llm"
	"parley/shared/metering"
	"parley/shared/search"
	"parley/shared/store"
)

// The bounds of one summary call and of a checkpoint.
const (
	// maxChunkTokens keeps one call short enough for a small model to do well.
	maxChunkTokens = 24_000
	// minPartTokens is as small as a record is cut for a model that finds it too long.
	minPartTokens = 500
	// maxChunkBytes bounds what one call's messages take as stored, with their files' text.
	maxChunkBytes   = 4 << 20
	maxSummaryWords = 700
	maxSummaryBytes = 200 << 10
	parallelParts   = 6
	// fileTokensInSummary is the excerpt that a summary sees of a file.
	fileTokensInSummary = 1500
	// keptFiles is how many older files, and how many images, the internal tools can still open.
	keptFiles = 20
)

// leftOut stands in the summary's input for a message that the models refuse.
const leftOut = "(A message was left out here.)"

// summarizer writes the checkpoints of one job or turn.
type summarizer struct {
	*Service
	conversation domain.Conversation
	// remembered is the same conversation, if memories are taken from it.
	remembered *Snapshot
	// facts is set while a call is to give those too.
	facts *factRange
	// Unless it embeds, an index has only words, until a later job adds the vectors.
	embeds bool
	// fallbacks are the models of a turn that waits, which are asked when the summary model
	// fails. With none, the stage's default model is asked, and only when the summary model refuses.
	fallbacks []domain.Model
}

func (s summarizer) chunkTokens() int { return min(maxChunkTokens, s.engine.ContextTokens/2) }

// advance makes the checkpoint that also covers a chunk. For one that is left
// out the summary is still asked for, which shows that the models can write one.
func (s summarizer) advance(ctx context.Context, before domain.Checkpoint, chunk []store.Entry, isLeftOut bool) (domain.Checkpoint, error) {
	c, next := s.conversation, before
	next.Through, next.CreatedAt = chunk[len(chunk)-1].Seq, s.store.Now()
	meter, err := s.models.ForPayer(ctx, c.AccountID, c.EndUserID)
	if err != nil {
		return next, err
	}
	defer meter.Wait()
	var embedder search.Embedder
	if s.embeds {
		embedder = meter
	}
	// The segments of an earlier revision are purged, though a cache may still have them.
	if next.Revision = c.Revision; before.Revision != c.Revision && before.Through > 0 {
		if next.Index, err = s.buildIndex(ctx, embedder, c, before.Through); err != nil {
			return next, err
		}
	}
	if isLeftOut {
		s.logger.WarnContext(ctx, "a message that the models refuse is left out of its summary", "seq", next.Through)
		_, err = s.summarize(ctx, meter, before.Summary, leftOut)
		return next, err
	}
	messages, err := s.load(ctx, c, chunk)
	if err != nil || len(messages) == 0 {
		return next, err
	}
	next.Files, next.Images = latestFiles(before, messages)
	if s.facts, err = s.factsWithin(ctx, factRange{before.Through, next.Through}); err != nil {
		return next, err
	}
	reply, err := s.summarizeMessages(ctx, meter, before.Summary, messages)
	if errors.Is(err, errCutOff) && s.facts != nil {
		s.logger.WarnContext(ctx, "memories are left until the chat is idle", "error", err)
		s.facts = nil // the summary alone may fit
		reply, err = s.summarizeMessages(ctx, meter, before.Summary, messages)
	}
	if err != nil {
		return next, err
	}
	if next.Summary = reply.Summary; s.facts != nil {
		if err := s.saveFacts(ctx, meter, messages, reply.facts()); err != nil && !errors.Is(err, store.ErrOutdated) {
			s.logger.WarnContext(ctx, "memories are left until the chat is idle", "error", err)
		}
	}
	if next.Index, err = s.extendIndex(ctx, embedder, c, next.Index, messages); search.IsLost(err) {
		next.Index, err = s.buildIndex(ctx, embedder, c, next.Through)
	}
	return next, err
}

// latestFiles adds those of some messages to a checkpoint's files and images.
func latestFiles(before domain.Checkpoint, messages []domain.Message) ([]domain.Attachment, []domain.Image) {
	files, images := before.FilesWith(messages), slices.Clone(before.Images)
	for i := range files {
		files[i].Ref = domain.FileRef{}
	}
	for _, message := range messages {
		if message.Outcome != nil {
			images = append(images, message.Outcome.Images...)
		}
	}
	return files[max(len(files)-keptFiles, 0):], images[max(len(images)-keptFiles, 0):]
}

// summarizeMessages adds messages to a summary.
func (s summarizer) summarizeMessages(ctx context.Context, meter *metering.Meter, summary string, messages []domain.Message) (summaryReply, error) {
	messages, err := s.withFileText(ctx, messages, func(message domain.Message, text string) string {
		excerpt, _ := search.Excerpt(text, message.Text(), fileTokensInSummary)
		return excerpt
	})
	if err != nil {
		return summaryReply{}, err
	}
	var record strings.Builder
	for _, message := range messages {
		if s.facts.has(message) {
			fmt.Fprintf(&record, "#%d ", message.Seq)
		}
		record.WriteString(generate.Transcript(message))
	}
	return s.rollSummary(ctx, meter, summary, record.String())
}

// rollSummary adds a record of any length to a summary, in calls that are
// halved for as long as the provider finds them too long.
func (s summarizer) rollSummary(ctx context.Context, meter *metering.Meter, summary, record string) (summaryReply, error) {
	for room := s.chunkTokens(); ; {
		reply, err := s.rollSummaryWithin(ctx, meter, summary, record, room)
		if !llm.IsPromptTooLong(err) {
			return reply, err
		}
		if room = min(room, domain.EstimateTokens(record)) / 2; room < minPartTokens {
			return reply, err
		}
	}
}

// rollSummaryWithin lets the model see all of a record: one of more than room tokens is first summarised in parts.
func (s summarizer) rollSummaryWithin(ctx context.Context, meter *metering.Meter, summary, record string, room int) (summaryReply, error) {
	// A chunk is measured by estimate, so one a little over is still one call.
	for domain.EstimateTokens(record) > room+room/4 {
		shorter, err := s.summarizeParts(ctx, meter, search.Split(record, room))
		if err != nil {
			return summaryReply{}, err
		}
		if len(shorter) >= len(record) {
			return summaryReply{}, errors.New("the summaries are no shorter than their input")
		}
		record = shorter
	}
	return s.summarize(ctx, meter, summary, record)
}

// summarizeParts works in parallel, so that even the largest message is done
// within a job's time. It saves each part's summary, and a later try goes on from there.
func (s summarizer) summarizeParts(ctx context.Context, meter *metering.Meter, parts []string) (string, error) {
	s.facts = nil
	saved, err := s.store.PartSummaries(ctx, s.conversation, parts)
	if err != nil {
		return "", err
	}
	summaries := make([]string, len(parts))
	// The calls in flight are paid for, so a failure only keeps further ones from starting.
	var hasFailed atomic.Bool
	var group errgroup.Group
	group.SetLimit(parallelParts)
	for i, part := range parts {
		if saved[i] != nil {
			summaries[i] = *saved[i]
			continue
		}
		group.Go(func() error {
			if hasFailed.Load() {
				return nil
			}
			reply, err := s.summarize(ctx, meter, "", part)
			if summaries[i] = reply.Summary; err != nil {
				hasFailed.Store(true)
				return err
			}
			return s.store.SavePartSummary(ctx, s.conversation, part, summaries[i])
		})
	}
	err = group.Wait()
	return strings.Join(summaries, "\n\n"), err
}
