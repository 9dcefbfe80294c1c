package conversation

import (
	"context"
	"slices"
	"strconv"
	"time"

	"parley/shared/conversation/recall"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/store"
)

// fileBytesInRecall is how much of each attached file's text recall can find.
const fileBytesInRecall = 1 << 20

// recallSource is the messages that a checkpoint covers.
type recallSource struct {
	*Service
	conversation domain.Conversation
	checkpoint   domain.Checkpoint
}

// Find answers without recall while an index that was lost is made again.
func (r recallSource) Find(ctx context.Context, query search.Query, maxTokens int) (generate.Context, error) {
	if query.Text == "" {
		return generate.Context{}, nil
	}
	recalled, err := r.recall.Find(ctx, r.checkpoint.Index, query, recall.MaxMessages, min(recall.MaxTokens, maxTokens))
	if search.IsLost(err) {
		r.logger.WarnContext(ctx, "recall index is lost", "error", err)
		r.queueReindex(ctx, r.conversation, r.checkpoint)
		return generate.Context{}, nil
	}
	if err != nil {
		err = domain.Errorf(domain.CodeUnavailable, "The conversation's memory cannot be read; try again").Because(err).RetryIn(time.Second)
	}
	return generate.Context{Recalled: recalled}, err
}

func (s *Service) queueReindex(ctx context.Context, c domain.Conversation, checkpoint domain.Checkpoint) {
	s.queue(ctx, c, queue.Job{Kind: reindexJob, ItemID: strconv.FormatInt(checkpoint.Through, 10)}, 0)
}

// extendIndex adds messages, with the text of their files, to a checkpoint's index.
func (s *Service) extendIndex(ctx context.Context, embedder search.Embedder, c domain.Conversation, index []byte, messages []domain.Message) ([]byte, error) {
	indexed, err := s.withTextForRecall(ctx, messages)
	if err != nil {
		return nil, err
	}
	return s.recall.Extend(ctx, embedder, store.RecallPrefix(c), index, indexed)
}

func (s *Service) withTextForRecall(ctx context.Context, messages []domain.Message) ([]domain.Message, error) {
	return s.withFileText(ctx, messages, func(_ domain.Message, text string) string { return domain.Clip(text, fileBytesInRecall) })
}

// withFileText returns messages whose text goes on with a part of each of their files'.
func (s *Service) withFileText(ctx context.Context, messages []domain.Message, part func(domain.Message, string) string) ([]domain.Message, error) {
	joined := slices.Clone(messages)
	for i, message := range messages {
		for _, file := range message.Attachments {
			text, err := s.files.Text(ctx, file)
			if err != nil {
				return nil, err
			}
			joined[i].Parts = append(slices.Clip(joined[i].Parts), domain.Part{Text: "\n[Attached file " + file.Name + "]\n" + part(message, text)})
		}
	}
	return joined, nil
}

// buildIndex makes from its messages the index of the branch that ends in one.
func (s *Service) buildIndex(ctx context.Context, embedder search.Embedder, c domain.Conversation, through int64) (index []byte, err error) {
	rest, err := s.branchAfter(ctx, c, through, 0)
	for len(rest) > 0 && err == nil {
		var messages []domain.Message
		size := chunkSize(rest, maxChunkBytes/4)
		if messages, err = s.load(ctx, c, rest[:size]); err == nil {
			index, err = s.extendIndex(ctx, embedder, c, index, messages)
		}
		rest = rest[size:]
	}
	return index, err
}

// reindex makes a checkpoint's index again if it is lost, or upgrades it, unless another job has.
func (s *Service) reindex(ctx context.Context, c domain.Conversation, through int64) error {
	checkpoint, err := s.latestCheckpoint(ctx, c, through)
	if err != nil || checkpoint.Through == 0 {
		return err
	}
	if _, err = s.recall.Find(ctx, checkpoint.Index, search.Query{}, 1, 1); !search.IsLost(err) && checkpoint.Revision == c.Revision {
		if err != nil || !recall.IsOutdated(checkpoint.Index) {
			return err
		}
		if checkpoint.Index, err = s.recall.Upgrade(ctx, store.RecallPrefix(c), checkpoint.Index); err != nil {
			return err
		}
		return s.store.ReplaceCheckpoint(ctx, c, checkpoint)
	}
	meter, err := s.models.ForPayer(ctx, c.AccountID, c.EndUserID)
	if err != nil {
		return err
	}
	defer meter.Wait()
	if checkpoint.Index, err = s.buildIndex(ctx, meter, c, checkpoint.Through); err != nil {
		return err
	}
	return s.store.ReplaceCheckpoint(ctx, c, checkpoint)
}
