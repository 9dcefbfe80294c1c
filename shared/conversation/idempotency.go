package conversation

import (
	"cmp"
	"context"

	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/store"
)

const maxKeyBytes = 255

// Idempotency makes a request safe to repeat. It is zero without an Idempotency-Key.
type Idempotency struct {
	Key string
	// Fingerprint is a hash of the request.
	Fingerprint string
}

// Check refuses a key that is too long.
func (key Idempotency) Check() error {
	if len(key.Key) > maxKeyBytes {
		return domain.Invalidf("Idempotency-Key must be at most %d bytes", maxKeyBytes)
	}
	return nil
}

// CheckRepeats refuses a key that was first used by a request with another fingerprint.
func (key Idempotency) CheckRepeats(fingerprint string) error {
	if fingerprint != key.Fingerprint {
		return domain.Errorf(domain.CodeKeyReused, "This Idempotency-Key was already used with another request")
	}
	return nil
}

// repeat emits the answer of an earlier request with the same key.
func (s *Service) repeat(ctx context.Context, c domain.Conversation, seq int64, emit func(generate.Event) bool) error {
	answer, err := s.Message(ctx, c, seq)
	if err == nil {
		emitStored(answer, emit)
	}
	return err
}

// followRepeat follows the turn that keeps a conversation busy, if it has the same key.
func (s *Service) followRepeat(ctx context.Context, c domain.Conversation, key Idempotency, busy error, emit func(generate.Event) bool) error {
	now, err := s.Reread(ctx, c)
	if err != nil {
		return err
	}
	if turn, isRunning := s.store.RunningTurn(now); isRunning && turn.KeyDigest == store.KeyDigest(key.Key) {
		if err := key.CheckRepeats(turn.Fingerprint); err != nil {
			return err
		}
		return s.follow(ctx, now, markFollowed, emit)
	}
	// It may have ended just now.
	record, err := s.store.IdempotencyRecord(ctx, c, key.Key)
	if record == nil || record.Fingerprint != key.Fingerprint {
		return cmp.Or(err, busy)
	}
	now.Head = max(now.Head, record.Last)
	return s.repeat(ctx, now.Conversation, record.Last, emit)
}
