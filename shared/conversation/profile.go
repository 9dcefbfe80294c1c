package conversation

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"parley/shared/conversation/recall"
	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/sleep"
	"parley/shared/store"
)

// This file is the jobs that keep a profile's index in step with its chats.

// profileAttempts is how often a job starts again when another is ahead of it.
const profileAttempts = 9

// checkIndex, as the ItemID of a store.ProfileJob, has it look for lost segments.
const checkIndex = "check"

// remembering returns a chat, marked as remembered, if its spark remembers end users.
func (s *Service) remembering(ctx context.Context, c Snapshot) (*Snapshot, error) {
	if c.EndUserID == "" || c.SparkID == "" {
		return nil, nil
	}
	sparks, err := s.store.Sparks(ctx, []string{c.SparkID})
	if err != nil || sparks[c.SparkID].Settings.Memory != domain.MemoryEndUser {
		return nil, err
	}
	if c, err = s.store.StartRemembering(ctx, c); err != nil || c.EndUserID == "" {
		return nil, err
	}
	return &c, nil
}

// remember follows a turn, an import or a move. It also sees to the fold, so that a turn queues only one job.
func (s *Service) remember(ctx context.Context, c Snapshot) error {
	remembered, err := s.remembering(ctx, c)
	switch {
	case err != nil:
		return err
	case remembered != nil:
		err = s.updateProfile(ctx, remembered.Profile(), func(u *profileUpdate) error { return u.add(ctx, c.ID) })
	case c.IsRemembered():
		err = s.updateProfile(ctx, c.Profile(), nil)
	}
	past, readErr := s.readBranch(ctx, c.Conversation, c.Head, noLimit)
	if readErr != nil || len(past.window) == 0 {
		return cmp.Or(err, readErr)
	}
	switch isDue := s.isFoldDue(past); {
	case remembered != nil && s.isIdle(past.tip()):
		return errors.Join(err, s.fold(ctx, c, true))
	case remembered != nil || len(past.backlog) > 0 && !isDue:
		s.queueIdle(ctx, c.Conversation, past.tip())
	}
	if s.isFoldDue(past) {
		err = errors.Join(err, s.fold(ctx, c, false))
	}
	return err
}

// queueProfile queues a store.ProfileJob. A lost one loses nothing: what has changed stays hidden, and a turn sends another.
func (s *Service) queueProfile(ctx context.Context, profile store.Profile, itemID string) {
	s.queue(ctx, domain.Conversation{AccountID: profile.AccountID, ID: profile.Ref()}, queue.Job{Kind: store.ProfileJob, ItemID: itemID}, 0)
}

// finishProfile is a store.ProfileJob.
func (s *Service) finishProfile(ctx context.Context, job queue.Job) error {
	return s.updateProfile(ctx, store.ProfileOfRef(job.AccountID, job.ID), func(u *profileUpdate) error {
		if job.ItemID == checkIndex {
			if _, err := u.index.Find(ctx, u.state.Index.Data, search.Query{}, 1, 1); err != nil {
				return err
			}
		}
		return u.complete(ctx)
	})
}

// profileUpdate is one attempt to bring a profile up to date.
type profileUpdate struct {
	*Service
	state  store.ProfileState
	bucket *store.SegmentBucket
	index  *recall.Memory // writes through bucket
	// vectors outlast the attempt, until they are stored.
	vectors *sync.Map
}

// updateProfile goes through a profile's changes, and then runs more, which may be nil.
func (s *Service) updateProfile(ctx context.Context, profile store.Profile, more func(*profileUpdate) error) (err error) {
	vectors := &sync.Map{}
	for attempt := range profileAttempts {
		u := &profileUpdate{Service: s, bucket: s.store.SegmentBucket(profile), vectors: vectors}
		u.index = s.recall.WithBucket(u.bucket)
		if u.state, err = s.store.ReadProfile(ctx, profile); err != nil {
			return err
		}
		doneWith, _ := recall.Keys(u.state.Index.Data) // an unreadable index fails below
		if err = u.applyChanges(ctx); err == nil && more != nil {
			err = more(u)
		}
		if search.IsLost(err) {
			// If a newer index has taken the segments away, this is outdated too.
			err = cmp.Or(s.store.SaveIndex(ctx, &u.state, store.ProfileIndex{ID: rand.Text()}, nil, 0), store.ErrOutdated)
		}
		// After CodeUnavailable a write may yet land, and name what was written.
		if !domain.HasCode(err, domain.CodeUnavailable) {
			doneWith = append(doneWith, u.bucket.Written...)
		}
		if purgeErr := s.store.PurgeSegments(ctx, profile, doneWith, recall.Keys); purgeErr != nil {
			return purgeErr
		}
		if domain.HasCode(err, domain.CodeNotFound) && !s.profileExists(ctx, profile) {
			return nil
		}
		if !errors.Is(err, store.ErrOutdated) && !domain.HasCode(err, domain.CodeNotFound) {
			return err
		}
		if err := sleep.For(ctx, mathrand.N(10*time.Millisecond<<attempt)); err != nil {
			return err
		}
	}
	return err
}

// profileExists is false for the profile of an end user who has been erased, or of an account that has been deleted.
func (s *Service) profileExists(ctx context.Context, profile store.Profile) bool {
	generation, err := s.store.Generation(ctx, profile.AccountID, profile.EndUser)
	if err == nil {
		_, err = s.store.Account(ctx, profile.AccountID)
		return generation == profile.Generation && !domain.HasCode(err, domain.CodeNotFound)
	}
	return true
}

// applyChanges takes out what the changed chats have lost, which needs no model, and then adds what they have gained.
func (u *profileUpdate) applyChanges(ctx context.Context) error {
	if len(u.state.Changes) == 0 {
		return nil
	}
	// The second look, for the segments of a job that was at work before the change.
	job := queue.Job{Kind: store.ProfileJob, AccountID: u.state.AccountID, ID: u.state.Ref()}
	if err := u.jobs.Send(ctx, queue.Summarize, job, queue.MaxDelay); err != nil {
		return err
	}
	var deleted, gone, kept []string
	for _, id := range slices.Compact(domain.Map(u.state.Changes, func(change store.Change) string { return change.ChatID })) {
		c, err := u.store.Conversation(ctx, u.state.AccountID, id)
		switch {
		case err != nil:
			return err
		case c == nil:
			deleted, gone = append(deleted, id), append(gone, id)
		case c.Profile() != u.state.Profile:
			gone = append(gone, id)
		default:
			if err := u.trim(ctx, *c); err != nil {
				return err
			}
			kept = append(kept, id)
		}
	}
	err := u.deleteChats(ctx, gone, deleted)
	if err == nil {
		err = u.store.DeleteChanges(ctx, u.state.Profile, u.state.Changes)
	}
	for i := 0; err == nil && i < len(kept); i++ {
		err = u.extend(ctx, kept[i])
	}
	return err
}

// deleteChats removes the passages of chats that have left the profile, and the
// memories of those that are deleted. The others have taken theirs along.
func (u *profileUpdate) deleteChats(ctx context.Context, gone, deleted []string) (err error) {
	if len(gone) == 0 {
		return nil
	}
	index := u.state.Index
	index.Data, err = u.index.Filter(ctx, u.state.SegmentPrefix(), index.Data, gone, func(message domain.Message) bool {
		return !slices.Contains(gone, message.Chat.ID)
	})
	if err == nil {
		err = u.store.SaveIndex(ctx, &u.state, index, nil, 0)
	}
	if err != nil || len(deleted) == 0 {
		return err
	}
	return u.store.ChangeMemories(ctx, u.state.Profile, func(memories []domain.Memory) ([]domain.Memory, error) {
		return domain.WithoutMemories(memories, func(memory domain.Memory) bool { return slices.Contains(deleted, memory.Chat.ID) }), nil
	})
}

// trim leaves the profile only what it has of a chat's current branch.
func (u *profileUpdate) trim(ctx context.Context, c Snapshot) error {
	entries, err := u.branchAfter(ctx, c.Conversation, c.Head, 0)
	if err != nil {
		return err
	}
	onBranch := make(map[int64]store.Entry, len(entries))
	for _, entry := range entries {
		onBranch[entry.Seq] = entry
	}
	index, through := u.state.Index, int64(0)
	index.Data, err = u.index.Filter(ctx, u.state.SegmentPrefix(), index.Data, []string{c.ID}, func(message domain.Message) bool {
		if message.Chat.ID != c.ID {
			return true
		}
		entry, isKept := onBranch[message.Seq]
		if isKept = isKept && !entry.IsOmitted && message.Chat.ExpiresIn == c.ExpiresIn; isKept {
			through = max(through, message.Seq)
		}
		return isKept
	})
	if err == nil {
		err = u.store.SaveIndex(ctx, &u.state, index, &c, through)
	}
	if err != nil {
		return err
	}
	return u.undoOtherBranch(ctx, c, func(seq int64) bool { return onBranch[seq].Seq == 0 })
}

// undoOtherBranch takes back the memories from a branch that a chat has left.
func (u *profileUpdate) undoOtherBranch(ctx context.Context, c Snapshot, isLeft func(seq int64) bool) error {
	through, err := u.store.FactsThrough(ctx, c.Conversation)
	if err != nil || through == 0 || !isLeft(through) {
		return err
	}
	left, err := u.branchAfter(ctx, c.Conversation, through, 0)
	if err != nil {
		return err
	}
	lastShared := int64(0)
	for _, entry := range left {
		if !isLeft(entry.Seq) {
			lastShared = entry.Seq
		}
	}
	return u.store.UndoFacts(ctx, c, lastShared+1, isLeft)
}

// add indexes what is new in a chat, and for a new index the end user's other chats too.
func (u *profileUpdate) add(ctx context.Context, chatID string) error {
	if err := u.extend(ctx, chatID); err != nil {
		return err
	}
	// The job that is ahead goes on to do the same, and all would pay for the same chats.
	if err := u.complete(ctx); !errors.Is(err, store.ErrOutdated) {
		return err
	}
	return nil
}

// complete adds the chats from before the index: the spark may only now have
// begun to remember, or the index have been lost.
func (u *profileUpdate) complete(ctx context.Context) error {
	if u.state.Index.IsComplete || u.state.Index.ID == "" {
		return nil
	}
	stop := u.store.Now().Add(jobTime)
	for id, err := range u.store.HeldIDs(ctx, u.state.AccountID, u.state.EndUser, store.HoldsConversation) {
		if err == nil && u.store.Now().After(stop) {
			u.queueProfile(ctx, u.state.Profile, "")
			return nil
		}
		if err == nil {
			err = u.extend(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	index := u.state.Index
	index.IsComplete = true
	return u.store.SaveIndex(ctx, &u.state, index, nil, 0)
}

// extend indexes the rest of a chat's current branch, if the chat is the profile's.
func (u *profileUpdate) extend(ctx context.Context, chatID string) error {
	c, err := u.store.Conversation(ctx, u.state.AccountID, chatID)
	if err != nil || c == nil || c.Profile() != u.state.Profile {
		return err
	}
	if *c, err = u.store.StartRemembering(ctx, *c); err != nil || c.Profile() != u.state.Profile {
		return err
	}
	index := u.state.Index
	index.ID = cmp.Or(index.ID, rand.Text())
	through, err := u.store.IndexedThrough(ctx, c.Conversation, index)
	if err != nil || through >= c.Head {
		return err
	}
	rest, err := u.branchAfter(ctx, c.Conversation, c.Head, through)
	if err != nil {
		return err
	}
	// Past its token limit an account's messages are found by their words.
	var embedder search.Embedder
	if meter, err := u.models.ForPayer(ctx, c.AccountID, c.EndUserID); err == nil {
		defer meter.Wait()
		embedder = cachingEmbedder{meter, u.vectors}
	}
	for len(rest) > 0 {
		chunk := rest[:chunkSize(rest, maxChunkBytes/16)]
		if index.Data, err = u.withChunk(ctx, embedder, c.Conversation, index.Data, chunk); err != nil {
			return err
		}
		if err := u.store.SaveIndex(ctx, &u.state, index, c, chunk[len(chunk)-1].Seq); err != nil {
			return err
		}
		rest = rest[len(chunk):]
		u.vectors.Clear()
	}
	return nil
}

func (u *profileUpdate) withChunk(ctx context.Context, embedder search.Embedder, c domain.Conversation, index []byte, chunk []store.Entry) ([]byte, error) {
	messages, err := u.load(ctx, c, chunk)
	if err == nil {
		messages, err = u.withTextForRecall(ctx, messages)
	}
	if err != nil {
		// What a deletion has just taken from the chat must not pass for a lost segment.
		return nil, cmp.Or(outdatedBy(u.store.CheckCurrent(ctx, c)), errors.New(err.Error()))
	}
	for i := range messages {
		messages[i].Chat = c.Ref()
	}
	return u.index.Extend(ctx, embedder, u.state.SegmentPrefix(), index, messages)
}

// outdatedBy is store.ErrOutdated for the error of a chat that is no longer as it was read.
func outdatedBy(err error) error {
	if domain.HasCode(err, domain.CodeConflict) || domain.HasCode(err, domain.CodeNotFound) {
		return store.ErrOutdated
	}
	return err
}
