package conversation

import (
	"context"
	"slices"
	"time"

	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// DeleteMessage blanks a message. From then on no prompt holds it, and a job
// removes what was made from it and makes that again without it.
func (s *Service) DeleteMessage(ctx context.Context, c Snapshot, seq int64) error {
	return s.DeleteMessages(ctx, c, seq, seq)
}

// DeleteMessages deletes the messages from one Seq through another. If it fails halfway, the last is still there.
func (s *Service) DeleteMessages(ctx context.Context, c Snapshot, first, last int64) error {
	if first < 1 || last > c.Head {
		return domain.NotFound("Message")
	}
	return s.revise(ctx, c, func() (revised Snapshot, err error) {
		revised = c
		for from := first; from <= last && err == nil; from += store.MaxDeletedAtOnce {
			revised, err = s.store.DeleteMessages(ctx, revised, from, min(from+store.MaxDeletedAtOnce-1, last))
		}
		return revised, err
	})
}

// revise runs hide between two sendings of its job, as package purge does: the
// delayed one finishes the work after a crash, and looks again after the slowest writer.
func (s *Service) revise(ctx context.Context, c Snapshot, hide func() (Snapshot, error)) error {
	job := queue.Job{Kind: reviseJob, AccountID: c.AccountID, ID: c.ID}
	if err := s.jobs.Send(ctx, queue.Summarize, job, queue.MaxDelay); err != nil {
		return domain.Errorf(domain.CodeUnavailable, "The deletion could not be queued; try again").Because(err).RetryIn(time.Second)
	}
	revised, err := hide()
	if err == nil {
		s.queue(ctx, revised.Conversation, job, 0)
	}
	return err
}

// finishRevisions purges first, which needs no model, and then makes again the
// current branch's summary, its index and its memories.
func (s *Service) finishRevisions(ctx context.Context, c Snapshot) error {
	err := s.store.PurgeRevisions(ctx, c)
	if err == nil && c.IsRemembered() {
		err = s.updateProfile(ctx, c.Profile(), nil)
	}
	if err == nil {
		err = s.fold(ctx, c, c.IsRemembered())
	}
	if err != nil {
		return err
	}
	past, err := s.readBranch(ctx, c.Conversation, c.Head, noLimit)
	if err != nil || past.checkpoint.Through == 0 || past.checkpoint.Revision == c.Revision {
		return err
	}
	return s.reindex(ctx, c.Conversation, past.checkpoint.Through)
}

// checkContextCurrent returns a reason to end a turn whose prompt holds what has been deleted
// or forgotten since it began. A check that cannot be made lets the turn go on.
func (h *heldLease) checkContextCurrent(ctx context.Context, memory *endUserMemory, given domain.Trace) error {
	if _, err := h.lease.Poll(ctx, h.conversation); domain.HasCode(err, domain.CodeConflict) || domain.HasCode(err, domain.CodeNotFound) {
		return err
	}
	if len(given.Memories)+len(given.RecalledElsewhere) == 0 {
		return nil
	}
	own, added, profileErr := memory.store.ReadChatProfiles(ctx, memory.chat)
	memories := append(own.VisibleMemories(), added.Memories...)
	isMissing := slices.ContainsFunc(given.Memories, func(id string) bool { return !slices.ContainsFunc(memories, hasID(id)) })
	areShown, err := memory.store.AreShown(ctx, h.conversation.AccountID, given.RecalledElsewhere)
	if profileErr == nil && isMissing || err == nil && !areShown {
		return domain.Errorf(domain.CodeConflict, "Something that this turn remembered was deleted or forgotten meanwhile; send the message again").
			RetryIn(time.Second)
	}
	return nil
}
