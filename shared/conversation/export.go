package conversation

import (
	"context"
	"iter"

	"parley/shared/domain"
	"parley/shared/store"
)

// chatsPerRead is how many of an end user's chats are read in one round trip.
const chatsPerRead = 100

// UploadIDs yields the ids of the uploads of one of the caller's end users.
// Some may be deleted or erased, and are found to be missing when read.
func (s *Service) UploadIDs(ctx context.Context, caller domain.Caller, endUserID string) iter.Seq2[string, error] {
	return s.store.HeldIDs(ctx, caller.Account.ID, store.RefOfEndUser(endUserID), store.HoldsUpload)
}

// ChatsOf yields every chat of one of the caller's end users, holding few at a time.
func (s *Service) ChatsOf(ctx context.Context, caller domain.Caller, endUserID string) iter.Seq2[Chat, error] {
	return func(yield func(Chat, error) bool) {
		var ids []string
		for id, err := range s.store.HeldIDs(ctx, caller.Account.ID, store.RefOfEndUser(endUserID), store.HoldsConversation) {
			if err != nil {
				yield(Chat{}, err)
				return
			}
			if ids = append(ids, id); len(ids) == chatsPerRead {
				if !s.yieldChats(ctx, caller, ids, yield) {
					return
				}
				ids = ids[:0]
			}
		}
		s.yieldChats(ctx, caller, ids, yield)
	}
}

// yieldChats reports whether the sequence goes on.
func (s *Service) yieldChats(ctx context.Context, caller domain.Caller, ids []string, yield func(Chat, error) bool) bool {
	var chats []Chat
	conversations, err := s.store.Conversations(ctx, caller.Account.ID, ids)
	if err == nil {
		chats, err = s.WithSparks(ctx, conversations...)
	}
	if err != nil {
		yield(Chat{}, err)
		return false
	}
	for _, chat := range chats {
		if !yield(chat, nil) {
			return false
		}
	}
	return true
}

// AllMessages yields every message of every branch, oldest first, holding few at a time.
func (s *Service) AllMessages(ctx context.Context, c domain.Conversation) Messages {
	return s.within(ctx, c, store.Range{First: 1, Last: c.Head})
}

// AllTraces yields the traces of the answers of every branch, oldest first.
func (s *Service) AllTraces(ctx context.Context, c domain.Conversation) iter.Seq2[domain.Trace, error] {
	return s.store.Traces(ctx, c)
}
