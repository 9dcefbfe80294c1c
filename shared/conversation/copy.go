package conversation

import (
	"context"
	"slices"

	"parley/shared/domain"
	"parley/shared/store"
)

// maxCopied is the most messages that a new conversation takes over from another.
const maxCopied = 1000

// Copy creates a conversation that starts with the branch of another that ends
// in tip: an assistant message, or zero for none. The two share nothing afterwards.
func (s *Service) Copy(ctx context.Context, caller domain.Caller, from domain.Conversation, tip int64, draft domain.Conversation) (domain.Conversation, error) {
	if tip == 0 {
		return s.Create(ctx, caller, draft)
	}
	messages, err := s.readForCopy(ctx, from, tip)
	if err != nil {
		return draft, err
	}
	if err := caller.CheckTokenLimit(s.store.Now()); err != nil {
		return draft, err
	}
	if draft, err = s.Create(ctx, caller, draft); err != nil {
		return draft, err
	}
	past, err := s.readBranch(ctx, from, tip, noLimit)
	copied := draft
	if err == nil {
		copied, err = s.fill(ctx, caller, draft, messages, past.checkpoint)
	}
	if err != nil {
		s.deleteCopy(ctx, draft)
	}
	return copied, err
}

// readForCopy reads a whole branch, oldest first, without what belongs to its conversation.
func (s *Service) readForCopy(ctx context.Context, from domain.Conversation, tip int64) ([]domain.Message, error) {
	w := walk{store: s.store, conversation: from, next: tip, page: maxCopied + 1}
	if tip <= from.Head {
		if err := w.reach(ctx, maxCopied+1); err != nil {
			return nil, err
		}
	}
	if len(w.entries) == 0 || w.entries[0].Role != domain.RoleAssistant {
		return nil, domain.Invalidf("parent_thread_message_id must be an assistant message of the parent thread")
	}
	if len(w.entries) > maxCopied || countWithin(w.entries, maxThreadBytes) < len(w.entries) {
		return nil, domain.Invalidf("A new thread can take over at most %d messages and %d MB", maxCopied, maxThreadBytes>>20)
	}
	slices.Reverse(w.entries)
	messages, err := s.store.Load(ctx, from, w.entries)
	for _, message := range messages {
		// The images' objects go when the other conversation does, and its summaries are not ours.
		if message.Outcome != nil {
			message.Outcome.Images = nil
		}
		if message.Pause != nil {
			message.Pause.SummaryThrough = 0
		}
	}
	return messages, err
}

// fill appends messages to a new conversation, and returns it as it then is. It
// takes over their summary, which may be zero, and so calls no model.
func (s *Service) fill(ctx context.Context, caller domain.Caller, c domain.Conversation, messages []domain.Message, from domain.Checkpoint) (domain.Conversation, error) {
	covered := slices.IndexFunc(messages, func(message domain.Message) bool { return message.Seq == from.Through }) + 1
	empty, err := s.Reread(ctx, c)
	if err != nil {
		return c, err
	}
	if _, err := s.appendMessages(ctx, caller, empty, Idempotency{}, messages); err != nil {
		return c, err
	}
	filled, err := s.Reread(ctx, c)
	if err != nil || covered == 0 {
		return filled.Conversation, err
	}
	checkpoint := domain.Checkpoint{Through: int64(covered), Summary: from.Summary, CreatedAt: s.store.Now()}
	if checkpoint.Index, err = s.buildIndex(ctx, nil, filled.Conversation, checkpoint.Through); err == nil {
		_, err = s.store.SaveCheckpoint(ctx, c, checkpoint)
	}
	return filled.Conversation, err
}

// deleteCopy removes a thread whose id its caller was never given.
func (s *Service) deleteCopy(ctx context.Context, thread domain.Conversation) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err := s.store.DeleteConversation(ctx, thread.AccountID, thread.ID)
	if err == nil {
		err = s.purgeDeleted(ctx, thread)
	}
	if err == nil {
		err = s.store.DeleteHolding(ctx, thread.AccountID, "", store.Holding{Kind: store.HoldsConversation, ID: thread.ID})
	}
	if err != nil {
		s.logger.WarnContext(ctx, "an unfinished copy was left behind", "error", err)
	}
}
