package store

import (
	"context"

	"parley/shared/domain"
	"parley/shared/table"
)

// maxPublishedBytes keeps the root row within an item's size, however its JSON escapes the text.
const maxPublishedBytes = 56 << 10

// RunningTurn is what other instances see of a turn while it has the lease. It
// is part of the lease, so it ends with it and leaves nothing to clean up.
type RunningTurn struct {
	RequestID string `json:"request"`
	// Earlier counts the messages that the turn stores before its question. It is -1 if that is stored already.
	Earlier int `json:"earlier,omitzero"`
	// KeyDigest and Fingerprint are those of its Idempotency-Key, if it has one.
	KeyDigest   string `json:"key,omitzero"`
	Fingerprint string `json:"fingerprint,omitzero"`

	// Other requests set these, and the turn polls them.
	IsCancelled bool `json:"cancelled,omitzero"`
	IsFollowed  bool `json:"followed,omitzero"`
	// Text is a start of the answer's, which the turn publishes while it is followed.
	Text string `json:"text,omitzero"`
}

// AnswerSeq is the Seq that the turn's answer will have after a head.
func (t RunningTurn) AnswerSeq(head int64) int64 { return head + int64(t.Earlier) + 2 }

// RunningTurn is the turn that a conversation had when it was read, if any.
func (s *Store) RunningTurn(c Conversation) (RunningTurn, bool) {
	return c.lease.Turn, c.lease.Turn.RequestID != "" && c.lease.Until.After(s.Now())
}

// SignalTurn changes the running turn of a request. It does nothing if that has ended.
func (s *Store) SignalTurn(ctx context.Context, read Conversation, requestID string, change func(*RunningTurn)) error {
	_, err := s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		before := next.lease.Turn
		if change(&next.lease.Turn); before.RequestID != requestID || before == next.lease.Turn {
			return nil, errUnchanged
		}
		return nil, nil
	})
	return err
}

// Poll reads the lease's turn as other requests have left it.
func (l *Lease) Poll(ctx context.Context, c domain.Conversation) (RunningTurn, error) {
	fresh, err := l.store.reread(ctx, c)
	switch {
	case err != nil:
		return RunningTurn{}, err
	case fresh.lease.Token != l.token:
		return RunningTurn{}, l.lost(fresh.Conversation)
	}
	return fresh.lease.Turn, nil
}

// Publishable is as much of an answer's text as followers get before it is stored.
func Publishable(text string) string { return domain.Clip(text, maxPublishedBytes) }
