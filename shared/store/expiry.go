package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

// EachExpiring visits, several at once, the stage's chats whose own lifetime ended in a half day before the given time.
func (s *Store) EachExpiring(ctx context.Context, before time.Time, visit func(accountID, id string) error) error {
	return s.eachBefore(ctx, shardSpans(expiryPartition, shardCount, ""), before, func(ids string) error {
		accountID, id, _ := strings.Cut(ids, "#")
		return visit(accountID, id)
	})
}

// EachIdle visits, several at once, an account's conversations whose last activity was before the given time.
func (s *Store) EachIdle(ctx context.Context, accountID string, before time.Time, visit func(id string) error) error {
	return s.eachBefore(ctx, slices.Concat(
		activityShards(accountID, kindList(domain.KindChat)),
		activityShards(accountID, kindList(domain.KindThread)),
		activityShards(accountID, kindList(domain.KindPanel)),
		[]span{format1ChatActivity(accountID, "", ""), format1ThreadActivity(accountID, "")},
	), before, visit)
}

// eachBefore visits the ids in lists whose positions begin with a time.
func (s *Store) eachBefore(ctx context.Context, lists []span, before time.Time, visit func(id string) error) error {
	var group errgroup.Group
	for _, list := range lists {
		group.Go(func() error {
			query := list.query()
			query.To = list.prefix + ordinal(before.UnixMilli())
			return forEach(s.each(ctx, query), func(item table.Item) error { return visit(listed{position: list.rest(item)}.id()) })
		})
	}
	return group.Wait()
}

// Expired reads a conversation if it had expired by the given time, and has not been used since.
func (s *Store) Expired(ctx context.Context, accountID, id string, by time.Time) (*Conversation, error) {
	var expired *Conversation
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		c, account := rows.conversation(accountID, id), rowIn[accountRow](rows, accountKey(accountID))
		if expired = nil; c != nil && account != nil && c.hasExpired(account.account(), by) {
			expired = c
		}
	})
	return expired, err
}

// DeleteUnchanged is DeleteConversation, unless the conversation has changed since it was read.
func (s *Store) DeleteUnchanged(ctx context.Context, c Conversation) error {
	return ignoreCondition(s.write(ctx, c.deletion()...))
}
