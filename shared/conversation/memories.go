package conversation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"parley/shared/domain"
	"parley/shared/store"
)

func checkMemory(text string) error {
	if text == "" {
		return domain.Invalidf("text is required")
	}
	return domain.CheckLength("text", text, domain.MaxMemoryLength)
}

func isAnyChat(chat domain.ChatRef) bool { return chat.ID != "" }

// goneAmong reads chats, and reports whether one of them has expired or been deleted.
func (s *Service) goneAmong(ctx context.Context, accountID string, chats []domain.ChatRef) (func(domain.ChatRef) bool, error) {
	isGone := map[string]bool{}
	for _, chat := range chats {
		isGone[chat.ID] = true
	}
	var found []domain.Conversation
	var err error
	if len(chats) > 0 {
		found, err = s.store.Conversations(ctx, accountID, slices.Collect(maps.Keys(isGone)))
	}
	for _, c := range found {
		delete(isGone, c.ID)
	}
	return func(chat domain.ChatRef) bool { return isGone[chat.ID] }, err
}

// withoutExpired leaves out the memories from chats that have expired. It reads only the chats that may have.
func (s *Service) withoutExpired(ctx context.Context, accountID string, memories []domain.Memory, mayHaveExpired func(domain.ChatRef) bool) ([]domain.Memory, error) {
	var chats []domain.ChatRef
	for _, memory := range memories {
		if mayHaveExpired(memory.Chat) {
			chats = append(chats, memory.Chat)
		}
	}
	isGone, err := s.goneAmong(ctx, accountID, chats)
	return domain.WithoutMemories(memories, func(memory domain.Memory) bool { return isGone(memory.Chat) }), err
}

// profilesOf reads the profiles of the caller's end user that the caller may see, each without its expired memories.
func (s *Service) profilesOf(ctx context.Context, caller domain.Caller, endUserID string) ([]store.ProfileState, error) {
	profiles, err := s.store.Profiles(ctx, caller.Account.ID, store.RefOfEndUser(endUserID))
	profiles = slices.DeleteFunc(profiles, func(profile store.ProfileState) bool {
		return caller.Token != nil && !slices.Contains(caller.Token.SparkIDs, profile.SparkID)
	})
	for i := 0; err == nil && i < len(profiles); i++ {
		profiles[i].Memories, err = s.withoutExpired(ctx, caller.Account.ID, profiles[i].VisibleMemories(), isAnyChat)
	}
	return profiles, err
}

// positionOf orders memories by date.
func positionOf(memory domain.Memory) string {
	return fmt.Sprintf("%s#%s", memory.CreatedAt.UTC().Format("2006-01-02T15:04:05.000"), memory.ID)
}

func newestFirst(a, b domain.Memory) int { return cmp.Compare(positionOf(b), positionOf(a)) }

// AllMemories lists an end user's memories, newest first, with those that are no longer current.
func (s *Service) AllMemories(ctx context.Context, caller domain.Caller, endUserID string) ([]domain.Memory, error) {
	profiles, err := s.profilesOf(ctx, caller, endUserID)
	var memories []domain.Memory
	for _, profile := range profiles {
		memories = append(memories, profile.Memories...)
	}
	slices.SortFunc(memories, newestFirst)
	return memories, err
}

// Memories pages an end user's current memories, newest first. sparkID is empty for all sparks.
func (s *Service) Memories(ctx context.Context, caller domain.Caller, endUserID, sparkID string, request domain.PageRequest) (domain.Page[domain.Memory], error) {
	memories, err := s.AllMemories(ctx, caller, endUserID)
	page := domain.Page[domain.Memory]{Items: slices.DeleteFunc(domain.CurrentMemories(memories), func(memory domain.Memory) bool {
		return sparkID != "" && memory.SparkID != sparkID || request.After != "" && positionOf(memory) >= request.After
	})}
	if len(page.Items) > request.Limit {
		page.Items = page.Items[:request.Limit]
		page.Next = positionOf(page.Items[request.Limit-1])
	}
	return page, err
}

// AddMemory tells a spark, which the caller may talk to, something about an end user.
func (s *Service) AddMemory(ctx context.Context, caller domain.Caller, endUserID, sparkID, text string) (domain.Memory, error) {
	now := s.store.Now()
	memory := domain.Memory{ID: store.NewID(), SparkID: sparkID, Text: strings.TrimSpace(text), CreatedAt: now, UpdatedAt: now}
	if err := checkMemory(memory.Text); err != nil {
		return memory, err
	}
	generation, err := s.store.Generation(ctx, caller.Account.ID, store.RefOfEndUser(endUserID))
	if err != nil {
		return memory, err
	}
	profile := store.AddedProfile(caller.Account.ID, domain.EndUser{ID: endUserID, Generation: generation}, sparkID)
	return memory, s.store.ChangeMemories(ctx, profile, func(memories []domain.Memory) ([]domain.Memory, error) {
		if slices.ContainsFunc(memories, hasID(memory.ID)) {
			return memories, nil
		}
		if len(memories) >= domain.MaxMemories {
			return nil, domain.Invalidf("At most %d memories can be added for one end user and spark; delete one first", domain.MaxMemories)
		}
		return append(memories, memory), nil
	})
}

func hasID(id string) func(domain.Memory) bool {
	return func(memory domain.Memory) bool { return memory.ID == id }
}

// profileWith finds the profile that has a memory.
func (s *Service) profileWith(ctx context.Context, caller domain.Caller, endUserID, id string) (store.ProfileState, error) {
	profiles, err := s.profilesOf(ctx, caller, endUserID)
	at := slices.IndexFunc(profiles, func(profile store.ProfileState) bool { return slices.ContainsFunc(profile.Memories, hasID(id)) })
	if err != nil || at < 0 {
		return store.ProfileState{}, cmp.Or(err, error(domain.NotFound("Memory")))
	}
	return profiles[at], nil
}

// UpdateMemory corrects a memory's text.
func (s *Service) UpdateMemory(ctx context.Context, caller domain.Caller, endUserID, id, text string) (corrected domain.Memory, err error) {
	text = strings.TrimSpace(text)
	if err := checkMemory(text); err != nil {
		return corrected, err
	}
	profile, err := s.profileWith(ctx, caller, endUserID, id)
	if err != nil {
		return corrected, err
	}
	err = s.store.ChangeMemories(ctx, profile.Profile, func(memories []domain.Memory) ([]domain.Memory, error) {
		at := slices.IndexFunc(memories, hasID(id))
		if at < 0 {
			return nil, domain.NotFound("Memory")
		}
		memory := &memories[at]
		memory.Text, memory.UpdatedAt = text, memory.UpdatedAt.Add(time.Millisecond)
		if now := s.store.Now(); now.After(memory.UpdatedAt) {
			memory.UpdatedAt = now
		}
		corrected = *memory
		return memories, nil
	})
	return corrected, err
}

// DeleteMemory forgets a memory and those that it replaced. Their source
// messages stay in the history, and out of prompts.
func (s *Service) DeleteMemory(ctx context.Context, caller domain.Caller, endUserID, id string) error {
	profile, err := s.profileWith(ctx, caller, endUserID, id)
	if err != nil {
		return err
	}
	return s.forget(ctx, caller, profile, hasID(id), map[string][]int64{})
}

// forget hides some messages, by chat, and the sources of a profile's chosen
// memories. The memories go last, so that after a failure it can be asked again.
func (s *Service) forget(ctx context.Context, caller domain.Caller, profile store.ProfileState, isChosen func(domain.Memory) bool, messages map[string][]int64) error {
	isForgotten := map[string]bool{}
	for count := -1; count < len(isForgotten); {
		count = len(isForgotten)
		for _, memory := range profile.Memories {
			if !isForgotten[memory.ID] && (isChosen(memory) || isForgotten[memory.ReplacedBy]) {
				isForgotten[memory.ID] = true
				messages[memory.Chat.ID] = append(messages[memory.Chat.ID], memory.Sources...)
			}
		}
	}
	for chatID, seqs := range messages {
		for some := range slices.Chunk(seqs, store.MaxHiddenAtOnce/2) {
			if err := s.forgetMessages(ctx, caller, chatID, some); err != nil && !domain.HasCode(err, domain.CodeNotFound) {
				return err
			}
		}
	}
	if len(isForgotten) == 0 {
		return nil
	}
	return s.store.ChangeMemories(ctx, profile.Profile, func(memories []domain.Memory) ([]domain.Memory, error) {
		return domain.WithoutMemories(memories, func(memory domain.Memory) bool { return isForgotten[memory.ID] }), nil
	})
}

func (s *Service) forgetMessages(ctx context.Context, caller domain.Caller, chatID string, seqs []int64) error {
	c, err := s.Reread(ctx, domain.Conversation{AccountID: caller.Account.ID, ID: chatID})
	if err != nil {
		return err
	}
	return s.revise(ctx, c, func() (Snapshot, error) { return s.store.ForgetMessages(ctx, c, caller.RequestID, seqs) })
}
