package conversation

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
)

// The bounds of reading a trace's messages, each of which may have megabytes.
const (
	maxTracedBytes      = 4000
	parallelTracedReads = 4
)

// Trace reads why an answer came out as it did.
func (s *Service) Trace(ctx context.Context, c domain.Conversation, seq int64) (domain.Trace, error) {
	if seq < 1 || seq > c.Head {
		return domain.Trace{}, domain.NotFound("Message")
	}
	return s.store.Trace(ctx, c, seq)
}

// TracedMessages reads the start of each message that a trace names, as it is now, with its
// Chat set. Those that have been deleted or forgotten, or whose chat is gone, are left out.
func (s *Service) TracedMessages(ctx context.Context, c domain.Conversation, trace domain.Trace) ([]domain.Message, error) {
	otherIDs := domain.Map(trace.RecalledElsewhere, func(ref domain.MessageRef) string { return ref.ChatID })
	chats, err := s.store.Conversations(ctx, c.AccountID, slices.Compact(slices.Sorted(slices.Values(otherIDs))))
	if err != nil {
		return nil, err
	}
	chats = append(chats, c)
	refs := slices.Clone(trace.RecalledElsewhere)
	for _, seq := range append(slices.Clip(trace.Recalled), trace.SummaryThrough) {
		if ref := (domain.MessageRef{ChatID: c.ID, Seq: seq}); seq > 0 && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	messages := make([]domain.Message, len(refs))
	var group errgroup.Group
	group.SetLimit(parallelTracedReads)
	for i, ref := range refs {
		if at := slices.IndexFunc(chats, func(chat domain.Conversation) bool { return chat.ID == ref.ChatID }); at >= 0 {
			group.Go(func() (err error) {
				messages[i], err = s.messageStart(ctx, chats[at], ref.Seq)
				return err
			})
		}
	}
	err = group.Wait()
	return slices.DeleteFunc(messages, func(message domain.Message) bool { return message.Seq == 0 }), err
}

// messageStart is zero for a message that is deleted or forgotten.
func (s *Service) messageStart(ctx context.Context, c domain.Conversation, seq int64) (domain.Message, error) {
	message, err := s.Message(ctx, c, seq)
	if domain.HasCode(err, domain.CodeNotFound) || message.IsDeleted || message.IsForgotten {
		return domain.Message{}, nil
	}
	text := message.Said()
	if len(text) > maxTracedBytes {
		text = domain.Clip(text, maxTracedBytes) + " […]"
	}
	start := domain.TextMessage(message.Role, text)
	start.Seq, start.Parent, start.Chat, start.Author, start.CreatedAt = message.Seq, message.Parent, c.Ref(), message.Author, message.CreatedAt
	return start, err
}
