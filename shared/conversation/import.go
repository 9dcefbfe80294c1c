package conversation

import (
	"context"

	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// Import appends messages to the current branch without an answer, and returns
// the Seq of the first.
func (s *Service) Import(ctx context.Context, caller domain.Caller, c Snapshot, key Idempotency, messages []domain.Message) (int64, error) {
	first, err := s.appendMessages(ctx, caller, c, key, messages)
	if err == nil && c.EndUserID != "" {
		s.queue(ctx, c.Conversation, queue.Job{Kind: rememberJob}, 0)
	} else if err == nil && c.Head+int64(len(messages)) > recentMessages {
		s.queue(ctx, c.Conversation, queue.Job{}, 0)
	}
	return first, err
}

func (s *Service) appendMessages(ctx context.Context, caller domain.Caller, c Snapshot, key Idempotency, messages []domain.Message) (int64, error) {
	h, err := s.takeLease(ctx, c, key, store.RunningTurn{}, func() error { return nil })
	if err != nil {
		return 0, err
	}
	defer h.release(ctx)
	if h.record != nil {
		return h.record.First, nil
	}
	// Their summary will use a model.
	if err := caller.CheckTokenLimit(s.store.Now()); err != nil {
		return 0, err
	}
	return c.Head + 1, h.commit(ctx, caller, c.Head, messages, nil)
}
