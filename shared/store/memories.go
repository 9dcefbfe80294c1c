package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// maxReplacedMemories is how many that are no longer current a profile keeps.
const maxReplacedMemories = 50

type memoryRow struct {
	ID         string    `json:"id"`
	Text       string    `json:"text"`
	CreatedAt  time.Time `json:"created"`
	UpdatedAt  time.Time `json:"updated"`
	ReplacedBy string    `json:"replacedBy,omitzero"`
	ChatID     string    `json:"chat,omitzero"`
	ActiveAt   time.Time `json:"active,omitzero"`
	ExpiresIn  int64     `json:"expiresIn,omitzero"`
	Sources    []int64   `json:"sources,omitzero"`
	After      int64     `json:"after,omitzero"`
	Through    int64     `json:"through,omitzero"`
}

func (p Profile) decodeMemories(item *table.Item) ([]domain.Memory, error) {
	rows, err := decode[[]memoryRow](item)
	if rows == nil {
		return nil, err
	}
	return convert(*rows, func(row memoryRow) domain.Memory {
		return domain.Memory{
			ID: row.ID, SparkID: p.SparkID, Text: row.Text, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt, ReplacedBy: row.ReplacedBy,
			Chat: domain.ChatRef{ID: row.ChatID, ActiveAt: row.ActiveAt, ExpiresIn: row.ExpiresIn}, Sources: row.Sources, After: row.After, Through: row.Through,
		}
	}), err
}

// memoryList is a profile's memories, read in order to be changed.
type memoryList struct {
	profile  Profile
	memories []domain.Memory
	rev      string
}

func (s *Store) readMemories(ctx context.Context, profile Profile) (memoryList, error) {
	item, err := s.getItem(ctx, profile.memoriesKey())
	if err != nil {
		return memoryList{}, err
	}
	memories, err := profile.decodeMemories(item)
	return memoryList{profile, memories, revOf(item)}, err
}

// put stores the list, if nobody else has, without the oldest past the limits.
func (l memoryList) put() table.Op {
	slices.SortStableFunc(l.memories, func(a, b domain.Memory) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	for current := domain.CurrentMemories(l.memories); len(current) > domain.MaxMemories; current = domain.CurrentMemories(l.memories) {
		l.memories = domain.WithoutMemories(l.memories, func(memory domain.Memory) bool { return memory.ID == current[0].ID })
	}
	for len(l.memories) > len(domain.CurrentMemories(l.memories))+maxReplacedMemories {
		oldest := l.memories[slices.IndexFunc(l.memories, func(memory domain.Memory) bool { return memory.ReplacedBy != "" })]
		l.memories = domain.WithoutMemories(l.memories, func(memory domain.Memory) bool { return memory.ID == oldest.ID })
	}
	return table.Put(newItem(l.profile.memoriesKey(), convert(l.memories, func(memory domain.Memory) memoryRow {
		return memoryRow{
			ID: memory.ID, Text: memory.Text, CreatedAt: memory.CreatedAt, UpdatedAt: memory.UpdatedAt, ReplacedBy: memory.ReplacedBy,
			ChatID: memory.Chat.ID, ActiveAt: memory.Chat.ActiveAt, ExpiresIn: memory.Chat.ExpiresIn,
			Sources: memory.Sources, After: memory.After, Through: memory.Through,
		}
	}))).IfRev(l.rev)
}

// ChangeMemories applies change to a profile's memories as they are now.
func (s *Store) ChangeMemories(ctx context.Context, profile Profile, change func([]domain.Memory) ([]domain.Memory, error)) error {
	return retryRaces(ctx, func() error {
		generation, err := s.checkGeneration(ctx, profile)
		if err != nil {
			return err
		}
		list, err := s.readMemories(ctx, profile)
		if err != nil {
			return err
		}
		if list.memories, err = change(list.memories); err != nil {
			return err
		}
		return s.write(ctx, list.put(), generation, table.Check(accountKey(profile.AccountID)).IfExists())
	})
}

// factsKey has the Seq through which a chat has been read for memories. It is
// written only together with its profile's memories, whose Rev so guards it.
func factsKey(c domain.Conversation) table.Key {
	return table.Key{Partition: conversationPartition(c.AccountID, c.ID), Sort: "facts"}
}

// FactsThrough is the Seq of the last of a chat's messages that has been read for memories.
func (s *Store) FactsThrough(ctx context.Context, c domain.Conversation) (int64, error) {
	through, err := getRow[int64](ctx, s, factsKey(c))
	return *cmp.Or(through, new(int64)), err
}

// changeFacts returns the operations that change a chat's memories and its FactsThrough.
func (s *Store) changeFacts(ctx context.Context, c Conversation, change func(list *memoryList, through *int64) error) ([]table.Op, error) {
	list, err := s.readMemories(ctx, c.Profile())
	if err != nil {
		return nil, err
	}
	through, err := s.FactsThrough(ctx, c.Conversation)
	if err == nil {
		err = change(&list, &through)
	}
	return []table.Op{list.put(), table.Put(newItem(factsKey(c.Conversation), through))}, err
}

// writeFacts is changeFacts for a job. It may return ErrOutdated.
func (s *Store) writeFacts(ctx context.Context, c Conversation, change func(list *memoryList, through *int64) error) error {
	return retryRaces(ctx, func() error {
		unchanged, err := s.checkUnchanged(ctx, &c)
		if err != nil {
			return err
		}
		ops, err := s.changeFacts(ctx, c, change)
		if err != nil {
			return err
		}
		return s.write(ctx, append(ops, unchanged...)...)
	})
}

// SaveFacts records that a chat's messages after one Seq and through another
// have been read, and lets add give its profile their memories. It may return ErrOutdated.
func (s *Store) SaveFacts(ctx context.Context, c Conversation, after, through int64, add func([]domain.Memory) []domain.Memory) error {
	return s.writeFacts(ctx, c, func(list *memoryList, stored *int64) error {
		if *stored != after {
			return ErrOutdated
		}
		list.memories, *stored = add(list.memories), through
		return nil
	})
}

// UndoFacts removes the memories that were made with a message from a Seq on in
// sight, so that they are made again. A corrected one stays, unless it has lost a source.
func (s *Store) UndoFacts(ctx context.Context, c Conversation, from int64, isLost func(seq int64) bool) error {
	return s.writeFacts(ctx, c, undoFacts(c.ID, from, isLost))
}

func undoFacts(chatID string, from int64, isLost func(seq int64) bool) func(*memoryList, *int64) error {
	return func(list *memoryList, through *int64) error {
		isUndone := func(memory domain.Memory) bool {
			return memory.Chat.ID == chatID && memory.Through >= from && (!memory.IsCorrected() || slices.ContainsFunc(memory.Sources, isLost))
		}
		*through = min(*through, from-1)
		for _, memory := range list.memories {
			if isUndone(memory) {
				*through = min(*through, memory.After)
			}
		}
		list.memories = domain.WithoutMemories(list.memories, isUndone)
		return nil
	}
}

// undoFactsOfMessages goes in the write that deletes the messages from one Seq through another.
func (s *Store) undoFactsOfMessages(ctx context.Context, next *Conversation, first, last int64) ([]table.Op, error) {
	if !next.IsRemembered() {
		return nil, nil
	}
	return s.changeFacts(ctx, *next, undoFacts(next.ID, first, func(source int64) bool { return first <= source && source <= last }))
}

// moveMemories goes in the write that changes a chat's end user, filter or lifetime.
func (s *Store) moveMemories(ctx context.Context, before Conversation, next *Conversation) ([]table.Op, error) {
	from, to := before.Profile(), next.Profile()
	if !next.memory.IsRemembered || from == to && before.ExpiresIn == next.ExpiresIn {
		return nil, nil
	}
	forked, err := s.getItem(ctx, from.changeKey(Change{ChatID: before.ID, HidesMemories: true}))
	if err != nil {
		return nil, err
	}
	source, err := s.readMemories(ctx, from)
	if err != nil {
		return nil, err
	}
	for i, memory := range source.memories {
		if memory.Chat.ID == before.ID {
			source.memories[i].Chat = next.Ref()
		}
	}
	ops := markChanged(next, to, forked != nil)
	if from == to {
		return append(ops, source.put()), nil
	}
	moved := domain.WithoutMemories(source.memories, func(memory domain.Memory) bool { return memory.Chat.ID != before.ID })
	source.memories = domain.WithoutMemories(source.memories, func(memory domain.Memory) bool { return memory.Chat.ID == before.ID })
	if from.EndUser != "" {
		ops = append(append(ops, source.put()), markChanged(next, from, false)...)
	}
	if to.EndUser == "" {
		return append(ops, table.Delete(factsKey(next.Conversation))), nil
	}
	target, err := s.readMemories(ctx, to)
	target.memories = append(target.memories, moved...)
	return append(ops, target.put()), err
}
