package conversation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/store"
)

// recentMessages is how many messages before a new one the model gets in full.
const recentMessages = 8

// maxWindow bounds how far that stretches to keep a tool exchange whole.
const maxWindow = 200

// A walk reads enough at first for the window and the backlog of a fold that is
// under way, and then in proportion to how much of its last read was on the branch.
const (
	firstPage = recentMessages + foldMessages + 4
	lastPage  = 4096
)

// walk follows a branch from a message towards its root. Of entries further back
// than a prompt goes it keeps outlines, so a long import does not fill the memory.
type walk struct {
	store        *store.Store
	conversation domain.Conversation
	entries      []store.Entry // newest first
	next         int64         // the parent of the oldest entry; zero at the root
	page         int64
}

// extend reads the next run of Seqs, and keeps those that are on the branch.
func (w *walk) extend(ctx context.Context) error {
	from, before := w.next, len(w.entries)
	for entry, err := range w.store.Entries(ctx, w.conversation, store.Range{First: from - w.page + 1, Last: from, Descending: true}) {
		if err != nil {
			return err
		}
		if entry.Seq != w.next {
			continue
		}
		if len(w.entries) >= maxBacklog {
			entry = entry.Outline()
		}
		// A turn that a provider filtered would have every later one filtered too.
		isFilteredQuestion := len(w.entries) > 0 && w.entries[len(w.entries)-1].Finish == domain.FinishFiltered
		entry.IsOmitted = entry.IsOmitted || isFilteredQuestion || entry.Finish == domain.FinishFiltered
		w.entries, w.next = append(w.entries, entry), entry.Parent
	}
	kept := int64(len(w.entries) - before)
	if kept == 0 {
		return w.explainMissing(ctx)
	}
	w.page = min(max(4*kept, firstPage), lastPage)
	return nil
}

// explainMissing tells a deletion from a commit that is still landing, whose
// head DynamoDB may show before a query finds its messages.
func (w *walk) explainMissing(ctx context.Context) error {
	if err := w.store.CheckExists(ctx, w.conversation); err != nil {
		return err
	}
	return domain.Errorf(domain.CodeUnavailable, "A message could not be read yet; try again").
		Because(fmt.Errorf("message %d is missing", w.next)).RetryIn(time.Second)
}

// reach extends the walk until it has count entries, or all that there are.
func (w *walk) reach(ctx context.Context, count int) error {
	for len(w.entries) < count && w.next > 0 {
		if err := w.extend(ctx); err != nil {
			return err
		}
	}
	return nil
}

// window counts the newest entries that go to the model in full: the last
// eight, and more where those begin within a tool exchange.
func (w *walk) window(ctx context.Context) (int, error) {
	for size := recentMessages; ; size++ {
		if err := w.reach(ctx, size+1); err != nil || len(w.entries) <= size {
			return len(w.entries), err
		}
		before, first, second := w.entries[size].Role, w.entries[size-1].Role, w.entries[size-2].Role
		isWithinExchange := first == domain.RoleAssistant && (before == domain.RoleTool || second == domain.RoleTool)
		if first != domain.RoleTool && (!isWithinExchange || size >= maxWindow) {
			return size, nil
		}
	}
}

// countAfter extends the walk past seq, and counts the entries that are newer.
func (w *walk) countAfter(ctx context.Context, seq int64) (int, error) {
	for w.next > seq {
		if err := w.extend(ctx); err != nil {
			return 0, err
		}
	}
	if count := slices.IndexFunc(w.entries, func(entry store.Entry) bool { return entry.Seq <= seq }); count >= 0 {
		return count, nil
	}
	return len(w.entries), nil
}

// seqBehind is the Seq of the message that has count newer ones; zero past the root.
func (w *walk) seqBehind(count int) int64 {
	if count < len(w.entries) {
		return w.entries[count].Seq
	}
	return w.next
}

// branch is everything from the root to one message, with nothing left out: a
// checkpoint, the backlog that it does not cover yet, and the window.
type branch struct {
	checkpoint domain.Checkpoint
	backlog    []store.Entry // oldest first
	window     []store.Entry // oldest first
	// loaded is the end of the window, where that has been loaded already.
	loaded []domain.Message
}

// tip is the branch's newest message. The branch must have one.
func (b branch) tip() store.Entry { return b.window[len(b.window)-1] }

// from is the same branch on a later checkpoint. It reports false, and changes
// nothing, for one that does not end in the backlog.
func (b branch) from(checkpoint domain.Checkpoint) (branch, bool) {
	at := slices.IndexFunc(b.backlog, func(entry store.Entry) bool { return entry.Seq == checkpoint.Through })
	if at < 0 {
		return b, false
	}
	b.checkpoint, b.backlog = checkpoint, b.backlog[at+1:]
	return b, true
}

// load returns the messages of the entries that are not omitted.
func (s *Service) load(ctx context.Context, c domain.Conversation, entries []store.Entry) ([]domain.Message, error) {
	messages, err := s.store.Load(ctx, c, slices.DeleteFunc(slices.Clone(entries), func(entry store.Entry) bool { return entry.IsOmitted }))
	// An outline's row is read again, and may have changed.
	return slices.DeleteFunc(messages, func(message domain.Message) bool { return message.IsDeleted || message.IsForgotten }), err
}

// branchAfter reads the entries after a Seq of the branch that ends in tip, oldest first.
func (s *Service) branchAfter(ctx context.Context, c domain.Conversation, tip, after int64) ([]store.Entry, error) {
	w := walk{store: s.store, conversation: c, next: tip, page: min(tip-after, lastPage)}
	count, err := w.countAfter(ctx, after)
	slices.Reverse(w.entries[:count])
	return w.entries[:count], err
}

// noLimit lets readBranch use any checkpoint, and tokensOf count all.
const noLimit = 1 << 53

// readBranch reads the branch that ends in tip, on the nearest checkpoint of its
// own that is before the window and not after newest. While the summary keeps
// up, that is one round trip, however long the conversation.
func (s *Service) readBranch(ctx context.Context, c domain.Conversation, tip, newest int64) (branch, error) {
	var checkpoint domain.Checkpoint
	var group errgroup.Group
	group.Go(func() (err error) {
		checkpoint, err = s.latestCheckpoint(ctx, c, min(tip-recentMessages, newest))
		return err
	})
	w := walk{store: s.store, conversation: c, next: tip, page: firstPage}
	window, walkErr := w.window(ctx)
	if err := group.Wait(); err != nil {
		return branch{}, err
	}
	if walkErr != nil {
		return branch{}, walkErr
	}
	for {
		count, err := w.countAfter(ctx, checkpoint.Through)
		if err != nil {
			return branch{}, err
		}
		if count >= window && w.seqBehind(count) == checkpoint.Through {
			entries := w.entries[:count]
			slices.Reverse(entries)
			return branch{checkpoint: checkpoint, backlog: entries[:count-window], window: entries[count-window:]}, nil
		}
		// That checkpoint is within the window, or on another branch.
		if checkpoint, err = s.latestCheckpoint(ctx, c, w.seqBehind(max(count, window))); err != nil {
			return branch{}, err
		}
	}
}

// latestCheckpoint is zero when there is none at or before the message.
func (s *Service) latestCheckpoint(ctx context.Context, c domain.Conversation, atMost int64) (domain.Checkpoint, error) {
	for checkpoint, err := range s.store.Checkpoints(ctx, c, atMost, 1) {
		return checkpoint, err
	}
	return domain.Checkpoint{}, nil
}

// The bounds of the unsummarised messages in one prompt, however few their words.
// Bytes count what is stored with them, such as the tools of a paused answer.
const (
	maxBacklog      = 400
	maxBacklogBytes = 16 << 20
)

// mustCatchUp reports whether the backlog is too much to send in full before a
// message of the given role. Tool results do not count the window, which their
// own loop fills: a new summary would cost the model its reasoning so far. One
// huge message does not hold a turn up: the model gets parts of it, as it did while that was recent.
// Nor does the exchange that has just left a window which is cut whatever is folded.
// The job is summarising that, and the turn would pay for the same summary.
func (b branch) mustCatchUp(next domain.Role, contextTokens int) bool {
	const exchange = 2
	isLeftToJob := len(b.backlog) <= exchange && tokensOf(b.window, noLimit) > contextTokens
	return b.isOverfull(contextTokens, next != domain.RoleTool && !isLeftToJob)
}

func (b branch) isOverfull(contextTokens int, countsWindow bool) bool {
	tokens := tokensOf(b.backlog, contextTokens/4)
	if countsWindow && len(b.backlog) > 0 {
		tokens += tokensOf(b.window, contextTokens/4)
	}
	return len(b.backlog) > maxBacklog || tokens > contextTokens*2/5 || countWithin(b.backlog, maxBacklogBytes) < len(b.backlog)
}

// tokensOf counts at most limit for each entry.
func tokensOf(entries []store.Entry, limit int) int {
	tokens := 0
	for _, entry := range entries {
		tokens += min(entry.Tokens, limit)
	}
	return tokens
}
