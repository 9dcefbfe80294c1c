package conversation

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"parley/shared/domain"
	"parley/shared/store"
)

// browsePage is how many messages are read in one round trip by a reader who may stop at any.
const browsePage = 32

// Messages is a conversation's messages, one after another. It ends at the first error.
type Messages = iter.Seq2[domain.Message, error]

// Open is Create for a chat that is about to be used. If alias, which may be
// empty, names a chat of the draft's end user and spark already, it returns that one.
func (s *Service) Open(ctx context.Context, caller domain.Caller, draft domain.Conversation, alias string) (Snapshot, error) {
	draft.Kind = domain.KindChat
	draft = s.stamp(caller, draft)
	if err := check(draft); err != nil {
		return Snapshot{}, err
	}
	return s.store.OpenConversation(ctx, draft, alias)
}

// Reread reads a conversation as it is now.
func (s *Service) Reread(ctx context.Context, c domain.Conversation) (Snapshot, error) {
	found, err := s.store.Conversation(ctx, c.AccountID, c.ID)
	if found == nil || err != nil {
		return Snapshot{}, cmp.Or(err, error(domain.NotFound(string(c.Kind))))
	}
	return *found, nil
}

// Find reads those of the caller's conversations that still exist.
func (s *Service) Find(ctx context.Context, caller domain.Caller, ids []string) ([]domain.Conversation, error) {
	return s.store.Conversations(ctx, caller.Account.ID, ids)
}

// Backwards yields the messages of all branches from one Seq down.
func (s *Service) Backwards(ctx context.Context, c domain.Conversation, from int64) Messages {
	return s.within(ctx, c, store.Range{First: 1, Last: from, Descending: true, PageSize: browsePage})
}

// Range selects messages by Seq, both ends included.
type Range struct {
	First, Last int64
	Descending  bool
	// PageSize is how many are read in one round trip: about as many as the reader will take.
	PageSize int
}

// Branch yields the part within a range of the branch that ends at tip.
func (s *Service) Branch(ctx context.Context, c domain.Conversation, tip int64, part Range) Messages {
	tree, err := s.Tree(ctx, c)
	if err != nil {
		return func(yield func(domain.Message, error) bool) { yield(domain.Message{}, err) }
	}
	var runs []store.Range
	for _, fork := range slices.Backward(append([]store.Fork{{Seq: 1}}, tree.forks...)) {
		if fork.Seq <= tip {
			runs = append(runs, store.Range{First: max(fork.Seq, part.First), Last: min(tip, part.Last), Descending: part.Descending, PageSize: part.PageSize})
			tip = fork.Parent
		}
	}
	if !part.Descending {
		slices.Reverse(runs)
	}
	return s.within(ctx, c, runs...)
}

func (s *Service) within(ctx context.Context, c domain.Conversation, runs ...store.Range) Messages {
	return func(yield func(domain.Message, error) bool) {
		for _, run := range runs {
			for entry, err := range s.store.Entries(ctx, c, run) {
				var loaded []domain.Message
				if err == nil {
					loaded, err = s.store.Load(ctx, c, []store.Entry{entry})
				}
				if err != nil {
					yield(domain.Message{}, err)
					return
				}
				if !yield(loaded[0], nil) {
					return
				}
			}
		}
	}
}

// SeqOfClientID finds the latest message that its client gave an id, among the
// last maxClientIDSearch. It is zero if there is none.
func (s *Service) SeqOfClientID(ctx context.Context, c domain.Conversation, id string) (int64, error) {
	const maxClientIDSearch = 2000
	for entry, err := range s.store.Entries(ctx, c, store.Range{First: c.Head - maxClientIDSearch, Last: c.Head, Descending: true, PageSize: 4 * browsePage}) {
		if err != nil || entry.ClientID == id {
			return entry.Seq, err
		}
	}
	return 0, nil
}
