package conversation

import (
	"context"

	"parley/shared/domain"
	"parley/shared/store"
)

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

// WithLease runs work that is no turn while it keeps a conversation's lease, as a
// turn does. The work's context ends if the lease is lost or the conversation deleted.
func (s *Service) WithLease(ctx context.Context, c Snapshot, work func(context.Context, *store.Lease) error) error {
	held, err := s.takeLease(ctx, c, Idempotency{}, store.RunningTurn{}, func() error { return nil })
	if err != nil {
		return err
	}
	defer held.release(ctx)
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watch(running, held.lease, c.Conversation, &draft{}, stop)
	err = work(running, held.lease)
	if err != nil && running.Err() != nil && ctx.Err() == nil {
		return context.Cause(running)
	}
	return err
}
