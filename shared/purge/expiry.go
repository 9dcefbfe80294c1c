package purge

import (
	"context"
	"time"

	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// The jobs of expiry. An expired conversation is hidden by whoever reads it, so they only remove.
const (
	// KindExpiry is the job that a schedule queues every ExpiryInterval, for the whole stage.
	KindExpiry    = "expiry"
	kindRetention = "retention"
)

// ExpiryInterval leaves time, within a day, for the half day by which expiring chats are listed.
const ExpiryInterval = 3 * time.Hour

// expiryGrace outlasts a request that found its conversation just before it expired.
const expiryGrace = 15 * time.Minute

// expire deletes the chats whose own lifetime has ended, and queues a job for each account with a retention.
func (s *Service) expire(ctx context.Context) error {
	err := s.store.EachAccount(ctx, func(account domain.Account) error {
		if account.RetentionDays == 0 {
			return nil
		}
		return s.queue(ctx, queue.Job{Kind: kindRetention, AccountID: account.ID}, 0)
	})
	if err != nil {
		return err
	}
	by := s.store.Now().Add(-expiryGrace)
	return s.store.EachExpiring(ctx, by, func(accountID, id string) error { return s.deleteIfExpired(ctx, accountID, id, by) })
}

func (s *Service) applyRetention(ctx context.Context, accountID string) error {
	account, err := s.store.Account(ctx, accountID)
	switch {
	case domain.HasCode(err, domain.CodeNotFound):
		return nil
	case err != nil || account.RetentionDays == 0:
		return err
	}
	by := s.store.Now().Add(-expiryGrace)
	return s.store.EachIdle(ctx, accountID, by.Add(-account.Retention()), func(id string) error { return s.deleteIfExpired(ctx, accountID, id, by) })
}

func (s *Service) deleteIfExpired(ctx context.Context, accountID, id string, by time.Time) error {
	c, err := s.store.Expired(ctx, accountID, id, by)
	if c == nil || err != nil {
		return err
	}
	return s.start(ctx, conversationJob(*c), func() error { return s.store.DeleteUnchanged(ctx, *c) })
}

func conversationJob(c store.Conversation) queue.Job {
	return queue.Job{Kind: kindConversation, AccountID: c.AccountID, ID: c.ID, ItemID: string(store.RefOfEndUser(c.EndUserID))}
}
