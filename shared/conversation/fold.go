package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/llm"
	"parley/shared/queue"
	"parley/shared/store"
	"parley/shared/telemetry"
)

// To fold is to move a branch's backlog into its summary. That changes the start
// of the prompt, and so empties the provider's cache. So a conversation in use
// is folded only in large steps, and otherwise when it is idle and the cache cold.
const (
	// foldMessages and foldTokens are the backlog at which a fold is due.
	foldMessages = 24
	foldTokens   = 12_000
)

// maxOvertaken is how often a job finds its work done by another before it
// leaves the rest to that one. Once may be a short job that has since ended.
const maxOvertaken = 2

// idleTime is how long a provider's prompt cache lasts, or as long as a job can wait.
func idleTime(provider string) time.Duration {
	return min(llm.CacheLifetime(provider), queue.MaxDelay)
}

// isFoldDue reports whether a branch's backlog is large, was imported, has gone idle, or may be why its turns are filtered.
func (s *Service) isFoldDue(b branch) bool {
	if len(b.backlog) == 0 {
		return false
	}
	budget, tip := s.engine.ContextTokens, b.tip()
	isLarge := len(b.backlog) >= foldMessages || tokensOf(b.backlog, noLimit) >= min(foldTokens, budget/4) || b.isOverfull(budget, true)
	return isLarge || s.isIdle(tip) || b.keepsBeingFiltered()
}

// keepsBeingFiltered reports whether the last two answers were filtered. The cause may then be
// a message that no provider has judged, such as an imported one, which a fold finds and leaves out.
func (b branch) keepsBeingFiltered() bool {
	last := len(b.window) - 1
	return last >= 2 && b.window[last].Finish == domain.FinishFiltered && b.window[last-2].Finish == domain.FinishFiltered
}

// isIdle reports whether a branch's last message was imported, or is old.
func (s *Service) isIdle(tip store.Entry) bool {
	return tip.Finish == "" || s.store.Now().Sub(tip.CreatedAt) >= idleTime(tip.Provider)
}

func (s *Service) queueIdle(ctx context.Context, c domain.Conversation, tip store.Entry) {
	s.queue(ctx, c, queue.Job{Kind: idleJob, ItemID: strconv.FormatInt(tip.Seq, 10)}, idleTime(tip.Provider))
}

// queueFold sees to the fold of a branch that a turn has been added to.
func (s *Service) queueFold(ctx context.Context, c domain.Conversation, past branch, turn []domain.Message) {
	entries := slices.Concat(past.backlog, past.window)
	for _, message := range turn {
		entries = append(entries, store.EntryOf(message))
	}
	if len(entries) <= recentMessages {
		return
	}
	split := len(entries) - recentMessages
	grown := branch{backlog: entries[:split], window: entries[split:]}
	if tip := grown.tip(); s.isFoldDue(grown) {
		s.queue(ctx, c, queue.Job{}, 0)
	} else {
		s.queueIdle(ctx, c, tip)
	}
}

// fold summarises the current branch's backlog for as long as a job may. A long
// import queues many jobs, which would each pay for the same calls, so all but
// the one in the lead give way. Of an idle chat it also takes the last memories.
func (s *Service) fold(ctx context.Context, read Snapshot, isIdle bool) error {
	remembered, err := s.remembering(ctx, read)
	if err != nil {
		return err
	}
	c := cmp.Or(remembered, &read).Conversation
	past, err := s.readBranch(ctx, c, c.Head, noLimit)
	if err != nil || !isIdle && !s.isFoldDue(past) {
		return err
	}
	// A turn that has begun is folding this itself, and will finish a short backlog. It queues the next job.
	if _, isRunning := s.store.RunningTurn(read); isRunning && len(past.backlog) <= recentMessages && past.mustCatchUp(domain.RoleUser, s.engine.ContextTokens) {
		return nil
	}
	telemetry.Count(ctx, telemetry.SummaryLag, len(past.backlog))

	writer := summarizer{Service: s, conversation: c, remembered: remembered, embeds: true}
	stop := s.store.Now().Add(jobTime)
	chunks, overtaken := 0, 0
	for ; len(past.backlog) > 0 && s.store.Now().Before(stop); chunks++ {
		var wasOvertaken bool
		if past, wasOvertaken, err = writer.foldChunk(ctx, past); err != nil {
			return err
		}
		if wasOvertaken {
			overtaken++
		}
		if overtaken == maxOvertaken {
			return nil
		}
	}
	// A job that gave way to this one may have known of newer messages.
	if chunks > 1 || len(past.backlog) > 0 {
		next := queue.Job{AccountID: c.AccountID, ID: c.ID}
		if remembered != nil {
			next.Kind = rememberJob
		}
		return s.jobs.Send(ctx, queue.Summarize, next, 0)
	}
	if remembered != nil && len(past.window) > 0 && (isIdle || s.isIdle(past.tip())) {
		return writer.takeFacts(ctx)
	}
	return nil
}

// catchUp folds a branch within a turn. A caller is waiting, so embedding, which
// may be slow or down, is left to the summarizer.
func (s *Service) catchUp(ctx context.Context, request generate.Request, c domain.Conversation, past branch) (branch, error) {
	model, err := s.engine.Model(request)
	if err != nil {
		return past, err
	}
	writer := summarizer{Service: s, conversation: c, fallbacks: append([]domain.Model{model}, s.engine.Fallbacks(request, model)...)}
	for len(past.backlog) > 0 && err == nil {
		past, _, err = writer.foldChunk(ctx, past)
	}
	if err == nil || domain.HasCode(err, domain.CodeNotFound) || domain.HasCode(err, domain.CodeConflict) || domain.HasCode(err, domain.CodeQuotaExceeded) {
		return past, err
	}
	return past, domain.Errorf(domain.CodeUnavailable,
		"Earlier messages must be summarised before this one can be answered, and that failed; try again").
		Because(err).RetryIn(max(domain.AsError(err).RetryAfter, 5*time.Second))
}

// foldChunk stores a checkpoint that covers the start of the backlog, and returns
// the branch on the furthest that is stored. It reports whether that one is another job's.
func (s summarizer) foldChunk(ctx context.Context, past branch) (rest branch, wasOvertaken bool, err error) {
	c, chunk := s.conversation, past.backlog[:chunkSize(past.backlog, s.chunkTokens())]
	checkpoint, err := s.advance(ctx, past.checkpoint, chunk, false)
	// Halving finds the message that the models refuse, which alone is left out.
	for errors.Is(err, errRefused) {
		half := chunk[:chunkSize(chunk, tokensOf(chunk, noLimit)/2)]
		checkpoint, err = s.advance(ctx, past.checkpoint, half, len(half) == len(chunk))
		if len(half) == len(chunk) {
			break
		}
		chunk = half
	}
	if err != nil {
		return past, false, err
	}
	isFirst, err := s.store.SaveCheckpoint(ctx, c, checkpoint)
	rest, _ = past.from(checkpoint)
	if err != nil || isFirst && len(rest.backlog) == 0 {
		return rest, false, err
	}

	furthest, err := s.latestCheckpoint(ctx, c, past.backlog[len(past.backlog)-1].Seq)
	if ahead, isOnBranch := past.from(furthest); isOnBranch {
		return ahead, !isFirst || furthest.Through > checkpoint.Through, nil
	}
	return rest, !isFirst, err
}

// lineTokens is about what Transcript adds to a message.
const lineTokens = 8

// chunkSize counts the entries that fit: at least one, and never a call without its results.
func chunkSize(backlog []store.Entry, room int) int {
	size := 0
	for i, entry := range backlog {
		room, size = room-entry.Tokens-lineTokens, size+entry.Bytes+entry.Files*fileBytesInRecall/2
		if (room < 0 || size > maxChunkBytes) && i > 0 && entry.Role != domain.RoleTool {
			return i
		}
	}
	return len(backlog)
}
