package conversation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/conversation/recall"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/search"
	"parley/shared/store"
)

// maxMemoryTokens is the most that memories take of a prompt.
const maxMemoryTokens = 1000

// endUserMemory is what a turn's spark remembers of its end user.
type endUserMemory struct {
	*Service
	caller domain.Caller
	chat   Snapshot
	// own is the chat's profile, and added has the memories that the account added.
	own, added store.ProfileState
}

// readPast reads a branch, and in the same round trip the end user's memory, which is nil unless the spark keeps one.
func (s *Service) readPast(ctx context.Context, c Snapshot, tip int64, request generate.Request) (branch, *endUserMemory, error) {
	var memory *endUserMemory
	var group errgroup.Group
	if c.EndUserID != "" && request.Spark.Settings.Memory == domain.MemoryEndUser {
		memory = &endUserMemory{Service: s, caller: request.Caller, chat: c}
		group.Go(func() (err error) {
			memory.own, memory.added, err = s.store.ReadChatProfiles(ctx, c)
			return err
		})
	}
	past, err := s.readBranch(ctx, c.Conversation, tip, noLimit)
	return past, memory, cmp.Or(group.Wait(), err)
}

// mayHaveExpired reports whether a chat must be read to tell that it has not expired.
func (m *endUserMemory) mayHaveExpired(chat domain.ChatRef) bool {
	return chat.ID != m.chat.ID && chat.MayHaveExpired(m.caller.Account, m.store.Now())
}

// chatsSource is the messages of the end user's other chats, and those that the chat's own checkpoint covers.
type chatsSource struct {
	*endUserMemory
	checkpoint domain.Checkpoint
}

func (c chatsSource) Find(ctx context.Context, query search.Query, maxTokens int) (generate.Context, error) {
	if query.Text == "" {
		return generate.Context{}, nil
	}
	recalled, err := c.search(ctx, c.own, c.checkpoint.Index, query, maxTokens)
	if search.IsLost(err) {
		return c.findSeparately(ctx, query, maxTokens)
	}
	return generate.Context{Recalled: recalled}, err
}

// findSeparately is for when a segment of either index is missing. Most likely a job has just merged it into another.
func (c chatsSource) findSeparately(ctx context.Context, query search.Query, maxTokens int) (generate.Context, error) {
	half := min(recall.MaxTokens, maxTokens) / 2
	found, err := recallSource{c.Service, c.chat.Conversation, c.checkpoint}.Find(ctx, query, half)
	if err != nil {
		return found, err
	}
	profile, err := c.store.ReadProfile(ctx, c.own.Profile)
	if err != nil {
		return found, err
	}
	recalled, err := c.search(ctx, profile, nil, query, half)
	if search.IsLost(err) {
		c.logger.WarnContext(ctx, "an end user's recall index is lost", "error", err)
		c.queueProfile(ctx, profile.Profile, checkIndex)
		return found, nil
	}
	return generate.Context{Recalled: append(recalled, found.Recalled...)}, err
}

func (c chatsSource) search(ctx context.Context, profile store.ProfileState, own []byte, query search.Query, maxTokens int) ([]domain.Message, error) {
	return c.findVisible(ctx, profile, func(others recall.Chats) ([]domain.Message, error) {
		return c.recall.FindAcross(ctx, own, others, query, recall.MaxMessages, min(recall.MaxTokens, maxTokens))
	})
}

// findVisible returns what find finds in a profile's chats, but for those that have changed or gone.
func (c chatsSource) findVisible(ctx context.Context, profile store.ProfileState, find func(recall.Chats) ([]domain.Message, error)) ([]domain.Message, error) {
	others := recall.Chats{Index: profile.Index.Data, Hidden: []string{c.chat.ID}}
	for _, change := range profile.Changes {
		others.Hidden = append(others.Hidden, change.ChatID)
	}
	recalled, err := find(others)
	if err != nil {
		return nil, domain.Errorf(domain.CodeUnavailable, "The conversation's memory cannot be read; try again").Because(err).RetryIn(time.Second)
	}
	var toCheck []domain.ChatRef
	for _, message := range recalled {
		if c.mayHaveExpired(message.Chat) {
			toCheck = append(toCheck, message.Chat)
		}
	}
	isGone, err := c.goneAmong(ctx, profile.AccountID, toCheck)
	return slices.DeleteFunc(recalled, func(message domain.Message) bool {
		return isGone(message.Chat) || slices.Contains(others.Hidden, message.Chat.ID)
	}), err
}

// memoriesSource is the end user's current memories.
type memoriesSource struct {
	*endUserMemory
	// isForking leaves out those from the chat itself, which may be from the branch that the turn leaves.
	isForking bool
}

// Find gives them all, oldest first. Of more than fit, it takes those that bear on the query, and then the latest.
func (m memoriesSource) Find(ctx context.Context, query search.Query, maxTokens int) (generate.Context, error) {
	visible := domain.WithoutMemories(m.own.VisibleMemories(), func(memory domain.Memory) bool { return m.isForking && memory.Chat.ID == m.chat.ID })
	unexpired, err := m.withoutExpired(ctx, m.own.AccountID, visible, m.mayHaveExpired)
	memories := append(domain.CurrentMemories(unexpired), m.added.Memories...)
	slices.SortFunc(memories, func(a, b domain.Memory) int { return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(b.ID, a.ID)) })
	if room := min(maxMemoryTokens, maxTokens); countMemoriesWithin(memories, room) < len(memories) {
		memories = relevantFirst(memories, query)
		memories = memories[:countMemoriesWithin(memories, room)]
	}
	slices.SortFunc(memories, func(a, b domain.Memory) int { return cmp.Or(a.UpdatedAt.Compare(b.UpdatedAt), cmp.Compare(a.ID, b.ID)) })
	return generate.Context{Memories: memories}, err
}

func countMemoriesWithin(memories []domain.Memory, room int) int {
	for i, memory := range memories {
		if room -= domain.EstimateTokens(generate.MemoryLine(memory)); room < 0 {
			return i
		}
	}
	return len(memories)
}

// relevantMemories is how many are chosen for their words. It leaves room for the latest.
const relevantMemories = 20

func relevantFirst(memories []domain.Memory, query search.Query) []domain.Memory {
	index := search.NewIndex(search.Build(domain.Map(memories, func(memory domain.Memory) search.Passage { return search.Passage{Text: memory.Text} })))
	var relevant []domain.Memory
	for _, hit := range index.Search(search.Query{Text: query.Text}, search.Scope{}, relevantMemories) {
		relevant = append(relevant, memories[hit.Position])
	}
	return append(relevant, slices.DeleteFunc(memories, func(memory domain.Memory) bool { return slices.ContainsFunc(relevant, hasID(memory.ID)) })...)
}
