// Package purge deletes things with all that hangs on them.
//
// A deletion first queues a delayed job, then removes the thing's root row, so
// that it is gone at once, and then queues the job to run now. The jobs do
// nothing while the root row exists. So a crash at any point leaves either the
// whole thing or a job to finish it off, and the delayed job is also the second
// look, after the slowest turn or worker that could still write has ended.
package purge

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"parley/shared/account"
	"parley/shared/attachment"
	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// The kinds of job on the purge queue.
const (
	kindConversation = "conversation"
	kindSpark        = "spark"
	kindEndUser      = "endUser"
	kindAccount      = "account"
)

// workTime is how long a job runs before it hands the rest to another.
const workTime = 4 * time.Minute

// Service starts deletions, and is the worker that finishes them.
type Service struct {
	store  *store.Store
	jobs   queue.Sender
	logger *slog.Logger
}

// New makes a Service.
func New(rows *store.Store, jobs queue.Sender, logger *slog.Logger) *Service {
	return &Service{store: rows, jobs: jobs, logger: logger}
}

func (s *Service) queue(ctx context.Context, job queue.Job, delay time.Duration) error {
	if err := s.jobs.Send(ctx, queue.Purge, job, delay); err != nil {
		return domain.Errorf(domain.CodeUnavailable, "The deletion could not be queued; try again").Because(err).RetryIn(time.Second)
	}
	return nil
}

// start runs mark, which hides the thing, between the job's two sendings.
func (s *Service) start(ctx context.Context, job queue.Job, mark func() error) error {
	if err := s.queue(ctx, job, queue.MaxDelay); err != nil {
		return err
	}
	if err := mark(); err != nil {
		return err
	}
	if err := s.queue(ctx, job, 0); err != nil {
		s.logger.WarnContext(ctx, "purge is left to its delayed job", "error", err)
	}
	return nil
}

// DeleteConversation deletes the request's chat or thread.
func (s *Service) DeleteConversation(ctx context.Context, pass *account.Pass, kind domain.ConversationKind) error {
	c, err := pass.Conversation(kind)
	if err != nil {
		return err
	}
	return s.deleteConversation(ctx, c)
}

// DeleteUnused deletes a chat that a request made before it failed, and that nobody has been told of.
func (s *Service) DeleteUnused(ctx context.Context, c store.Conversation) {
	if err := s.deleteConversation(ctx, c); err != nil {
		s.logger.WarnContext(ctx, "an empty chat was left", "error", err)
	}
}

func (s *Service) deleteConversation(ctx context.Context, c store.Conversation) error {
	return s.start(ctx, conversationJob(c), func() error { return s.store.DeleteConversation(ctx, c.AccountID, c.ID) })
}

// DeleteSpark deletes the request's spark, with its knowledge and shares. Chats with it stay readable.
func (s *Service) DeleteSpark(ctx context.Context, pass *account.Pass) error {
	spark, err := pass.OwnSpark()
	if err != nil {
		return err
	}
	return s.start(ctx, queue.Job{Kind: kindSpark, ID: spark.ID}, func() error { return s.store.DeleteSpark(ctx, spark.ID) })
}

// DeleteAccount deletes another account, with all that it holds.
func (s *Service) DeleteAccount(ctx context.Context, admin account.Admin, caller domain.Caller, id string) error {
	if id == caller.Account.ID {
		return domain.Invalidf("An admin cannot delete its own account")
	}
	if _, err := admin.Account(ctx, id); err != nil {
		return err
	}
	return s.start(ctx, queue.Job{Kind: kindAccount, AccountID: id}, func() error { return s.store.DeleteAccount(ctx, id) })
}

// EraseEndUser hides all the chats and uploads of one of the caller's end users, and has them removed.
func (s *Service) EraseEndUser(ctx context.Context, caller domain.Caller, endUserID string) (domain.Erasure, error) {
	var erasure domain.Erasure
	endUser := store.RefOfEndUser(endUserID)
	err := s.start(ctx, queue.Job{Kind: kindEndUser, AccountID: caller.Account.ID, ID: string(endUser)}, func() (err error) {
		erasure, err = s.store.StartErasure(ctx, caller.Account.ID, endUser)
		return err
	})
	return erasure, err
}

// Erasure reads how far the latest erasure of an end user has come.
func (s *Service) Erasure(ctx context.Context, caller domain.Caller, endUserID string) (domain.Erasure, error) {
	return s.store.Erasure(ctx, caller.Account.ID, store.RefOfEndUser(endUserID))
}

// Purge is the worker's job. It can be repeated, and goes on from where an earlier run stopped.
func (s *Service) Purge(ctx context.Context, job queue.Job) error {
	work, cancel := context.WithTimeout(ctx, workTime)
	defer cancel()
	err := s.purge(work, job)
	if err != nil && work.Err() != nil {
		return s.queue(ctx, job, 0)
	}
	return err
}

func (s *Service) purge(ctx context.Context, job queue.Job) error {
	switch job.Kind {
	case kindConversation:
		wasDeleted, err := s.store.PurgeConversation(ctx, job.AccountID, job.ID)
		if !wasDeleted || err != nil {
			return err
		}
		if err := s.queueProfiles(ctx, job); err != nil {
			return err
		}
		return s.store.DeleteHolding(ctx, job.AccountID, store.EndUserRef(job.ItemID), store.Holding{Kind: store.HoldsConversation, ID: job.ID})
	case attachment.PurgeUploadJob:
		return s.store.PurgeUpload(ctx, job.AccountID, store.EndUserRef(job.ItemID), job.ID)
	case kindSpark:
		return s.store.PurgeSpark(ctx, job.ID)
	case kindEndUser:
		return s.purgeEndUser(ctx, job.AccountID, store.EndUserRef(job.ID))
	case KindExpiry:
		return s.expire(ctx)
	case kindRetention:
		return s.applyRetention(ctx, job.AccountID)
	case kindAccount:
		return s.purgeAccount(ctx, job.AccountID)
	default:
		return fmt.Errorf("unknown kind of purge %q", job.Kind)
	}
}

// queueProfiles has the summarizer remove what is remembered from a deleted chat.
func (s *Service) queueProfiles(ctx context.Context, job queue.Job) error {
	if job.ItemID == "" {
		return nil
	}
	profiles, err := s.store.Profiles(ctx, job.AccountID, store.EndUserRef(job.ItemID))
	for _, profile := range profiles {
		if err == nil && len(profile.Changes) > 0 {
			err = s.jobs.Send(ctx, queue.Summarize, queue.Job{Kind: store.ProfileJob, AccountID: job.AccountID, ID: profile.Ref()}, 0)
		}
	}
	return err
}

func (s *Service) purgeEndUser(ctx context.Context, accountID string, endUser store.EndUserRef) error {
	generation, err := s.store.Generation(ctx, accountID, endUser)
	if generation == 0 {
		return err
	}
	for holding, err := range s.store.Holdings(ctx, accountID, endUser) {
		if err == nil && holding.Generation < generation {
			err = s.purgeHolding(ctx, accountID, endUser, holding)
		}
		if err != nil {
			return err
		}
	}
	if err := s.store.PurgeEndUserCounters(ctx, accountID, endUser, generation); err != nil {
		return err
	}
	if err := s.store.PurgeProfiles(ctx, accountID, endUser, generation); err != nil {
		return err
	}
	// What completions keep for a day may quote the end user's uploads.
	if err := s.store.PurgeScratch(ctx, accountID, endUser, generation); err != nil {
		return err
	}
	if err := s.store.Scrub(ctx); err != nil {
		return err
	}
	if err := s.store.FinishErasure(ctx, accountID, endUser, generation); !domain.HasCode(err, domain.CodeNotFound) {
		return err
	}
	return nil // the account has been deleted since
}

func (s *Service) purgeHolding(ctx context.Context, accountID string, endUser store.EndUserRef, holding store.Holding) error {
	job := queue.Job{Kind: kindConversation, AccountID: accountID, ID: holding.ID, ItemID: string(endUser)}
	remove := s.store.DeleteConversation
	if holding.Kind == store.HoldsUpload {
		job.Kind, remove = attachment.PurgeUploadJob, s.store.DeleteUploadRow
	}
	return s.purgeNow(ctx, job, func() error { return remove(ctx, accountID, holding.ID) })
}

// purgeNow is start within a job: it does the work itself, and has it done again
// after the slowest writer has ended.
func (s *Service) purgeNow(ctx context.Context, job queue.Job, mark func() error) error {
	if err := s.queue(ctx, job, queue.MaxDelay); err != nil {
		return err
	}
	if err := mark(); err != nil {
		return err
	}
	return s.purge(ctx, job)
}

func (s *Service) purgeAccount(ctx context.Context, id string) error {
	if _, err := s.store.Account(ctx, id); !domain.HasCode(err, domain.CodeNotFound) {
		return err
	}
	for sparkID, err := range s.store.OwnSparkIDs(ctx, id) {
		if err == nil {
			err = s.purgeNow(ctx, queue.Job{Kind: kindSpark, ID: sparkID}, func() error { return s.store.DeleteSpark(ctx, sparkID) })
		}
		if err != nil {
			return err
		}
	}
	if err := s.store.PurgeAccount(ctx, id); err != nil {
		return err
	}
	return s.store.Scrub(ctx)
}
