package conversation

import (
	"context"
	"strconv"
	"time"

	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// The kinds of job on the summarizer's queue. One of no kind folds if that is due.
const (
	// idleJob folds if the conversation's head is still its ItemID.
	idleJob = "idle"
	// reindexJob makes the index of the checkpoint at its ItemID again.
	reindexJob = "reindex"
	// reviseJob follows the deletion or forgetting of messages.
	reviseJob = "revise"
	// rememberJob brings the end user's profile up to date with the chat.
	rememberJob = "remember"
)

// jobTime is how long a job starts new chunks before it hands the rest to
// another. It leaves the last chunk two of the function's five minutes.
const jobTime = 3 * time.Minute

// queue sends the summarizer a job. A lost one loses nothing: the next turn or preview sends another.
func (s *Service) queue(ctx context.Context, c domain.Conversation, job queue.Job, delay time.Duration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	job.AccountID, job.ID = c.AccountID, c.ID
	if err := s.jobs.Send(ctx, queue.Summarize, job, delay); err != nil {
		s.logger.WarnContext(ctx, "summary was not queued", "error", err)
	}
}

// Summarize is the summarizer's job. It works from the conversation as it is
// now, so a late or repeated one finds nothing to do.
func (s *Service) Summarize(ctx context.Context, job queue.Job) error {
	if job.Kind == store.ProfileJob {
		return s.finishProfile(ctx, job)
	}
	c, err := s.store.Conversation(ctx, job.AccountID, job.ID)
	if c == nil {
		return err
	}
	switch seq, _ := strconv.ParseInt(job.ItemID, 10, 64); {
	case job.Kind == reindexJob:
		err = s.reindex(ctx, c.Conversation, seq)
	case job.Kind == reviseJob:
		err = s.finishRevisions(ctx, *c)
	case job.Kind == rememberJob:
		err = s.remember(ctx, *c)
	case job.Kind != idleJob || seq == c.Head:
		err = s.fold(ctx, *c, job.Kind == idleJob)
	}
	// Past its limit an account can send nothing, and its next turn queues the job again.
	if err == nil || domain.HasCode(err, domain.CodeQuotaExceeded) {
		return nil
	}
	// A deletion meanwhile is the end of the job, whichever step it broke.
	if wasDeleted, purgeErr := s.store.PurgeConversation(ctx, c.AccountID, c.ID); wasDeleted {
		return purgeErr
	}
	// So is a revision, whose own job does the work again, and whose purge may have passed.
	if domain.HasCode(s.store.CheckCurrent(ctx, c.Conversation), domain.CodeConflict) {
		return s.store.PurgeRecall(ctx, c.Conversation)
	}
	return err
}
