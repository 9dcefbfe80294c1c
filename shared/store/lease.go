package store

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// LeaseTime is how long a conversation stays locked after its holder has crashed.
const LeaseTime = 20 * time.Second

// idempotencyLifetime is how long an Idempotency-Key is remembered.
const idempotencyLifetime = 24 * time.Hour

// messagesPerWrite leaves room in a transaction, of 100 actions, for the root
// row, eight activity rows, a trace and an idempotency record.
const messagesPerWrite = 88

type leaseRow struct {
	Token string      `json:"token"`
	Until time.Time   `json:"until"`
	Turn  RunningTurn `json:"turn,omitzero"`
}

// Lease is the sole right to append to a conversation. It lives in the root
// row, so one condition covers the lease, the head and deletion.
type Lease struct {
	store *Store
	token string
	// revision is the conversation's when the lease was taken.
	revision int64

	mu    sync.Mutex
	state Conversation
}

func busy(kind domain.ConversationKind) error {
	return domain.Errorf(domain.CodeConflict, "%s is busy with another message; try again when it has been answered", kind).
		RetryIn(time.Second)
}

// Lease takes the conversation, provided that it has no newer message than when it was read.
// turn is zero for an import.
func (s *Store) Lease(ctx context.Context, read Conversation, turn RunningTurn) (*Lease, error) {
	lease := &Lease{store: s, token: rand.Text(), revision: read.Revision, state: read}
	var err error
	lease.state, err = s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		isTaken := next.lease.Token != lease.token && next.lease.Until.After(s.Now())
		// What is said for an end user must not be stored where their erasure no longer reaches.
		isUnbound := read.SparkID != "" && next.SparkID == "" || read.EndUserID != "" && next.EndUserID == ""
		if isTaken || next.Head != read.Head || isUnbound && turn.RequestID != "" {
			return nil, busy(read.Kind)
		}
		if turn.RequestID != "" && next.Revision != read.Revision {
			return nil, revised()
		}
		next.lease = leaseRow{Token: lease.token, Until: s.Now().Add(LeaseTime), Turn: turn}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	return lease, nil
}

// lost says why the lease is no longer its holder's.
func (l *Lease) lost(now domain.Conversation) error {
	if now.Revision != l.revision {
		return revised()
	}
	return busy(now.Kind)
}

// change writes under the lease. A lease that has run out still serves, so long as nobody took it.
func (l *Lease) change(ctx context.Context, change func(*Conversation) []table.Op) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	state, err := l.store.changeConversation(ctx, l.state, func(next *Conversation) ([]table.Op, error) {
		if next.lease.Token != l.token {
			return nil, l.lost(next.Conversation)
		}
		return change(next), nil
	})
	if err == nil {
		l.state = state
	}
	return err
}

// Renew keeps the lease for another LeaseTime, and publishes its turn's text, which may be empty.
func (l *Lease) Renew(ctx context.Context, text string) error {
	return l.renewWith(ctx, text, nil)
}

func (l *Lease) renewWith(ctx context.Context, text string, ops []table.Op) error {
	return l.change(ctx, func(next *Conversation) []table.Op {
		next.lease.Until, next.lease.Turn.Text = l.store.Now().Add(LeaseTime), text
		return ops
	})
}

// Release gives the lease up with nothing appended.
func (l *Lease) Release(ctx context.Context) error {
	return l.change(ctx, func(next *Conversation) []table.Op {
		next.lease = leaseRow{}
		return nil
	})
}

// IdempotencyRecord remembers which messages a request with an Idempotency-Key appended.
type IdempotencyRecord struct {
	Key string `json:"-"`
	// Fingerprint is a hash of the request, to tell a repeat from a reuse of the key.
	Fingerprint string `json:"fingerprint"`
	First       int64  `json:"first"`
	Last        int64  `json:"last"`
}

// IdempotencyRecord reads what a key was used for, or nil when it is new or forgotten.
func (s *Store) IdempotencyRecord(ctx context.Context, c domain.Conversation, key string) (*IdempotencyRecord, error) {
	return getUnexpired[IdempotencyRecord](ctx, s, idempotencyRecordKey(c, key))
}

// Commit appends messages, whose Seq must follow the head, and ends the lease.
// They appear together or not at all: those that do not fit in the last write
// go ahead of it, past the head, where no reader looks. record, and the trace
// of the last message, may be nil.
//
// After an error with CodeUnavailable the outcome is unknown; after any other,
// nothing was appended and nothing is left in the bucket.
func (l *Lease) Commit(ctx context.Context, c domain.Conversation, messages []domain.Message, record *IdempotencyRecord, trace *domain.Trace) error {
	s := l.store
	ops, spilled, err := s.putMessages(ctx, c, messages)
	if err != nil {
		s.deleteBodies(ctx, spilled)
		return err
	}
	last := ops[len(ops)-1]
	for count := firstWrite(ops); err == nil && count < len(ops); count = firstWrite(ops) {
		err = l.renewWith(ctx, "", ops[:count])
		ops = ops[count:]
	}
	if record != nil {
		ops = append(ops, s.putExpiring(idempotencyRecordKey(c, record.Key), record, idempotencyLifetime))
	}
	if trace != nil && err == nil {
		put, objects, putErr := s.putTrace(ctx, c, messages[len(messages)-1].Seq, *trace)
		if ops, spilled = append(ops, put), append(spilled, objects...); putErr != nil {
			s.deleteBodies(ctx, spilled)
			return putErr
		}
	}
	if err == nil {
		err = l.change(ctx, func(next *Conversation) []table.Op {
			isFork := messages[0].Parent != next.Head
			next.Head = messages[len(messages)-1].Seq
			next.lease = leaseRow{}
			s.touch(next)
			if isFork {
				return slices.Concat(ops, markChanged(next, next.Profile(), true))
			}
			return ops
		})
	}
	if err == nil || domain.HasCode(err, domain.CodeUnavailable) {
		return err
	}
	// The write may have landed unheard, and the next turn have changed the root row since.
	item, readErr := s.getItem(ctx, last.Item.Key)
	switch {
	case readErr != nil:
		return readErr
	case revOf(item) == last.Item.Rev:
		return nil
	}
	s.deleteBodies(ctx, spilled)
	return err
}

// firstWrite counts the messages that go in the next write.
func firstWrite(puts []table.Op) int {
	size := 0
	for i, put := range puts {
		if size += put.Item.Size(); i == messagesPerWrite || size > maxBatchBytes && i > 0 {
			return i
		}
	}
	return len(puts)
}

// deleteBodies removes the bodies of messages that were not stored. If it cannot,
// they go with the rest of the conversation's objects.
func (s *Store) deleteBodies(ctx context.Context, keys []string) {
	_ = s.deleteObjects(ctx, keys...)
}
