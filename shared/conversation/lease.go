package conversation

import (
	"cmp"
	"context"
	"sync"
	"time"

	"parley/shared/domain"
	"parley/shared/store"
	"parley/shared/telemetry"
)

// cleanupTimeout bounds each write that must be tried even after the request's deadline.
const cleanupTimeout = 8 * time.Second

// heldLease is one request's lease on a conversation, up to its commit.
type heldLease struct {
	service      *Service
	conversation domain.Conversation
	isRemembered bool
	key          Idempotency
	// record is set when the request was done before. Nothing is then to be appended.
	record *store.IdempotencyRecord

	lease *store.Lease // nil once it is over
}

// takeLease takes the lease, looks for an earlier request with the same key, and
// runs read, all in one round trip. Unless it fails, call release.
func (s *Service) takeLease(ctx context.Context, c Snapshot, key Idempotency, turn store.RunningTurn, read func() error) (*heldLease, error) {
	if err := key.Check(); err != nil {
		return nil, err
	}
	h := &heldLease{service: s, conversation: c.Conversation, isRemembered: c.IsRemembered(), key: key}
	var leaseErr, recordErr error
	var reads sync.WaitGroup
	reads.Go(func() { h.lease, leaseErr = s.store.Lease(ctx, c, turn) })
	// Read after the conversation was, so that a head which includes the earlier
	// request comes with its record; and the lease fails on any other head.
	if key.Key != "" {
		reads.Go(func() { h.record, recordErr = s.store.IdempotencyRecord(ctx, c.Conversation, key.Key) })
	}
	readErr := read()
	reads.Wait()

	err := cmp.Or(recordErr, leaseErr, readErr)
	if h.record != nil {
		h.conversation.Head = max(c.Head, h.record.Last)
		err = key.CheckRepeats(h.record.Fingerprint)
	}
	if err != nil || h.record != nil {
		h.release(ctx)
	}
	return h, err
}

// commit numbers the messages, chains them after parent, and stores them.
func (h *heldLease) commit(ctx context.Context, caller domain.Caller, parent int64, messages []domain.Message, trace *domain.Trace) error {
	began := time.Now()
	defer func() { telemetry.Time(ctx, telemetry.CommitLatency, time.Since(began)) }()
	s, c := h.service, h.conversation
	for i := range messages {
		message := &messages[i]
		message.Seq, message.Parent, message.RequestID = c.Head+int64(i)+1, parent, caller.RequestID
		if message.CreatedAt.IsZero() {
			message.CreatedAt = s.store.Now()
		}
		parent = message.Seq
	}
	var record *store.IdempotencyRecord
	if h.key.Key != "" {
		record = &store.IdempotencyRecord{Key: h.key.Key, Fingerprint: h.key.Fingerprint, First: c.Head + 1, Last: parent}
	}

	// An answer that came just in time is still stored.
	deadline, _ := ctx.Deadline()
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), cleanupTimeout))
	defer cancel()
	if err := h.lease.Commit(writing, c, messages, record, trace); err != nil {
		return err
	}
	h.lease = nil
	return nil
}

// release frees the conversation, if the commit has not.
func (h *heldLease) release(ctx context.Context) {
	if h.lease == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err := h.lease.Release(ctx)
	h.lease = nil
	if domain.HasCode(err, domain.CodeNotFound) {
		err = h.service.purgeDeleted(ctx, h.conversation)
	}
	if err != nil && !domain.HasCode(err, domain.CodeConflict) {
		h.service.logger.WarnContext(ctx, "lease was left to run out", "error", err)
	}
}

// purgeDeleted removes what was written for a conversation that was deleted
// meanwhile, since its purge may already have passed.
func (s *Service) purgeDeleted(ctx context.Context, c domain.Conversation) error {
	_, err := s.store.PurgeConversation(ctx, c.AccountID, c.ID)
	return err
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
	go watch(running, held.lease, c.Conversation, &partialText{}, stop)
	err = work(running, held.lease)
	if err != nil && running.Err() != nil && ctx.Err() == nil {
		return context.Cause(running)
	}
	return err
}
