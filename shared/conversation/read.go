package conversation

import (
	"context"
	"iter"
	"strconv"

	"parley/shared/domain"
	"parley/shared/store"
)

// A page of history ends early, below Lambda's 6 MB. Threads' clients take a
// short page for the last, so theirs may go on to what a stream can carry.
const (
	maxHistoryBytes = 2 << 20
	maxThreadBytes  = 64 << 20
)

// Message reads one message.
func (s *Service) Message(ctx context.Context, c domain.Conversation, seq int64) (domain.Message, error) {
	messages, err := s.before(ctx, c, seq+1, 1, maxHistoryBytes)
	if err != nil {
		return domain.Message{}, err
	}
	if len(messages) == 0 || messages[0].Seq != seq {
		return domain.Message{}, domain.NotFound("Message")
	}
	return messages[0], nil
}

// countWithin counts the first entries that fit in a number of bytes, but at least one.
func countWithin(entries []store.Entry, room int) int {
	for i, entry := range entries {
		if room -= entry.Bytes; room < 0 && i > 0 {
			return i
		}
	}
	return len(entries)
}

// History pages a branch from its tip to its root. A later
// page stays on the branch that the first was on.
func (s *Service) History(ctx context.Context, c domain.Conversation, tip int64, request domain.PageRequest) (domain.Page[domain.Message], error) {
	var page domain.Page[domain.Message]
	w := walk{store: s.store, conversation: c, next: tip, page: int64(request.Limit)}
	if request.After != "" {
		// A cursor that is no number leaves zero.
		if w.next, _ = strconv.ParseInt(request.After, 10, 64); w.next < 1 || w.next > c.Head {
			return page, domain.Invalidf("cursor is not one that this list gave")
		}
	}
	err := w.reach(ctx, request.Limit)
	if err != nil {
		return page, err
	}
	count := min(countWithin(w.entries, maxHistoryBytes), request.Limit)
	page.Items, err = s.store.Load(ctx, c, w.entries[:count])
	if next := w.seqBehind(len(page.Items)); next > 0 {
		page.Next = strconv.FormatInt(next, 10)
	}
	return page, err
}

// Before reads up to count messages, of all branches, from just before a Seq backwards.
func (s *Service) Before(ctx context.Context, c domain.Conversation, before int64, count int) ([]domain.Message, error) {
	return s.before(ctx, c, before, count, maxThreadBytes)
}

// before is Before within a number of bytes, which the first message may pass.
func (s *Service) before(ctx context.Context, c domain.Conversation, before int64, count, room int) ([]domain.Message, error) {
	last := min(before-1, c.Head)
	var entries []store.Entry
	for entry, err := range s.store.Entries(ctx, c, store.Range{First: last - int64(count) + 1, Last: last, Descending: true}) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return s.store.Load(ctx, c, entries[:countWithin(entries, room)])
}

// Summaries yields the checkpoints of all branches that end before a Seq, latest
// first, reading pageSize of them in one round trip. None ends within the last window.
func (s *Service) Summaries(ctx context.Context, c domain.Conversation, before int64, pageSize int) iter.Seq2[domain.Checkpoint, error] {
	return s.store.Checkpoints(ctx, c, min(before-1, c.Head-recentMessages), pageSize)
}
