package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// Conversation is a conversation as it was read, which a write can build on.
type Conversation struct {
	domain.Conversation
	rev        string
	generation int64
	lease      leaseRow
	memory     profileLinkRow
	alias      string // its digest; empty for none
	isSharded  bool   // false while its activity rows are format 1's
}

type conversationRow struct {
	Fields     conversationFields `json:"fields"`
	Generation int64              `json:"generation,omitzero"`
	Lease      leaseRow           `json:"lease,omitzero"`
	IsSharded  bool               `json:"sharded,omitzero"`
	Memory     profileLinkRow     `json:"memory,omitzero"`
	Alias      string             `json:"alias,omitzero"`
}

type conversationFields struct {
	ID           string                  `json:"id"`
	AccountID    string                  `json:"account"`
	Kind         domain.ConversationKind `json:"kind"`
	Name         string                  `json:"name,omitzero"`
	SparkID      string                  `json:"spark,omitzero"`
	Description  string                  `json:"description,omitzero"`
	EndUserID    string                  `json:"endUser,omitzero"`
	Instructions string                  `json:"instructions,omitzero"`
	Metadata     []byte                  `json:"metadata,omitzero"`
	Filter       map[string]string       `json:"filter,omitempty"`
	ExpiresIn    int64                   `json:"expiresIn,omitzero"`
	HasFeedback  bool                    `json:"hasFeedback,omitzero"`
	Origin       string                  `json:"origin,omitzero"`
	Head         int64                   `json:"head,omitzero"`
	CreatedAt    time.Time               `json:"created"`
	UpdatedAt    time.Time               `json:"updated"`
	Revision     int64                   `json:"revision,omitzero"`
	StaleFrom    int64                   `json:"staleFrom,omitzero"`
}

func decodeConversation(item *table.Item) (Conversation, error) {
	row, err := decodeBytes[conversationRow](item.Data)
	return Conversation{
		Conversation: domain.Conversation(row.Fields), rev: item.Rev,
		generation: row.Generation, lease: row.Lease, isSharded: row.IsSharded, memory: row.Memory, alias: row.Alias,
	}, err
}

// hasExpired spares a conversation whose turn is running, since that is activity too.
func (c Conversation) hasExpired(account domain.Account, now time.Time) bool {
	return c.HasExpired(account, now) && !c.lease.Until.After(now)
}

func (c Conversation) key() table.Key { return conversationKey(c.AccountID, c.ID) }

func (c Conversation) item() table.Item {
	return newItem(c.key(), conversationRow{conversationFields(c.Conversation), c.generation, c.lease, c.isSharded, c.memory, c.alias})
}

// CreateConversation stores an empty conversation.
func (s *Store) CreateConversation(ctx context.Context, conversation domain.Conversation) error {
	_, err := s.OpenConversation(ctx, conversation, "")
	return err
}

// rootRow reads a conversation even if it is erased or expired, or nil if it is deleted.
func (s *Store) rootRow(ctx context.Context, accountID, id string) (*Conversation, error) {
	item, err := s.getItem(ctx, conversationKey(accountID, id))
	if item == nil {
		return nil, err
	}
	c, err := decodeConversation(item)
	if err != nil {
		return nil, err
	}
	return &c, nil
}

// reread is rootRow for a conversation that was read before. A deleted one is not found.
func (s *Store) reread(ctx context.Context, c domain.Conversation) (*Conversation, error) {
	fresh, err := s.rootRow(ctx, c.AccountID, c.ID)
	if fresh == nil && err == nil {
		return nil, domain.NotFound(string(c.Kind))
	}
	return fresh, err
}

// Conversation reads a conversation, or nil for one that is deleted or erased.
func (s *Store) Conversation(ctx context.Context, accountID, id string) (*Conversation, error) {
	var conversation *Conversation
	_, err := s.resolve(ctx, nil, func(rows *snapshot) { conversation = rows.conversation(accountID, id) })
	return conversation, err
}

// Conversations reads, in order, those of the given conversations that are not deleted, erased or expired.
func (s *Store) Conversations(ctx context.Context, accountID string, ids []string) ([]domain.Conversation, error) {
	var found []domain.Conversation
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		found = found[:0]
		account := rowIn[accountRow](rows, accountKey(accountID))
		for _, id := range ids {
			if c := rows.conversation(accountID, id); c != nil && account != nil && !c.hasExpired(account.account(), s.Now()) {
				found = append(found, c.Conversation)
			}
		}
	})
	return found, err
}

// CheckExists returns CodeNotFound if a conversation has been deleted since it was read.
func (s *Store) CheckExists(ctx context.Context, c domain.Conversation) error {
	_, err := s.reread(ctx, c)
	return err
}

// UpdateConversation applies change to the conversation as it is now. It can
// run during a turn, and neither undoes the other.
func (s *Store) UpdateConversation(ctx context.Context, read Conversation, change func(*domain.Conversation)) (domain.Conversation, error) {
	saved, err := s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		before := *next
		change(&next.Conversation)
		s.touch(next)
		if next.EndUserID == before.EndUserID {
			return s.moveMemories(ctx, before, next)
		}
		held, err := s.moveHolding(ctx, before, next)
		if err != nil {
			return nil, err
		}
		aliased, err := s.moveAlias(ctx, before, *next)
		if err != nil {
			return nil, err
		}
		moved, err := s.moveMemories(ctx, before, next)
		return slices.Concat(held, aliased, moved), err
	})
	return saved.Conversation, err
}

// moveHolding gives a conversation to its new end user. The operations fail if
// either end user's erasure has begun since, so that it is erased with exactly one.
func (s *Store) moveHolding(ctx context.Context, before Conversation, next *Conversation) ([]table.Op, error) {
	holding := Holding{Kind: HoldsConversation, ID: before.ID}
	generation, release, err := s.hold(ctx, before.AccountID, before.EndUserID, holding)
	switch {
	case err != nil:
		return nil, err
	case generation != before.generation:
		return nil, domain.NotFound(string(before.Kind))
	}
	// The last of hold's operations puts the holding; those before it are its conditions.
	release[len(release)-1] = table.Delete(release[len(release)-1].Item.Key)
	var held []table.Op
	next.generation, held, err = s.hold(ctx, next.AccountID, next.EndUserID, holding)
	return append(release, held...), err
}

// touch moves UpdatedAt forward, even within one millisecond or across a skewed clock.
func (s *Store) touch(c *Conversation) {
	c.UpdatedAt = c.UpdatedAt.Add(time.Millisecond)
	if now := s.Now(); now.After(c.UpdatedAt) {
		c.UpdatedAt = now
	}
}

// errUnchanged, from a change, has changeConversation write nothing and succeed.
var errUnchanged = errors.New("store: nothing to change")

// changeConversation writes a changed root row, with the operations that change
// returns, on condition that the row is as it was read. If it is not, it reads
// the row again and asks change again.
func (s *Store) changeConversation(
	ctx context.Context, current Conversation, change func(*Conversation) ([]table.Op, error),
) (Conversation, error) {
	var next Conversation
	err := retryRaces(ctx, func() error {
		next = current
		more, err := change(&next)
		if err != nil {
			return err
		}
		if !next.UpdatedAt.Equal(current.UpdatedAt) {
			next.isSharded = true
			more = slices.Concat(more, moveActivity(current.activityKeys(), next.Conversation))
		}
		item := next.item()
		next.rev = item.Rev
		ops := append([]table.Op{table.Put(item).IfRev(current.rev)}, more...)
		if err = s.write(ctx, ops...); !errors.Is(err, table.ErrCondition) {
			return err
		}
		fresh, err := s.Conversation(ctx, current.AccountID, current.ID)
		switch {
		case err != nil:
			return err
		case fresh == nil:
			return domain.NotFound(string(current.Kind))
		}
		current = *fresh
		return table.ErrCondition
	})
	if errors.Is(err, errUnchanged) {
		return current, nil
	}
	return next, err
}

// DeleteConversation removes a conversation's root row and takes it off its lists.
func (s *Store) DeleteConversation(ctx context.Context, accountID, id string) error {
	return retryRaces(ctx, func() error {
		c, err := s.rootRow(ctx, accountID, id)
		if c == nil {
			return err
		}
		return s.write(ctx, c.deletion()...)
	})
}

// deletion fails if the conversation has changed since it was read.
func (c Conversation) deletion() []table.Op {
	return slices.Concat([]table.Op{table.Delete(c.key()).IfRev(c.rev)}, deleteStale(c.activityKeys(), nil), c.deleteAlias(), markChanged(&c, c.Profile(), true))
}
