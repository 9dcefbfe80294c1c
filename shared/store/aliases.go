package store

import (
	"context"
	"slices"

	"parley/shared/domain"
	"parley/shared/table"
)

// An alias is a client's own id for a chat, within an account, an end user and a
// spark. It points to the chat and is not its id, so it can be used again once
// that chat is gone, while the id never is. Its row exists for as long as
// exactly one root row names it.
type aliasRow struct {
	ChatID string `json:"chat"`
}

// aliasKey takes the alias as its digest.
func aliasKey(accountID, endUserID, sparkID, alias string) table.Key {
	return table.Key{Partition: "alias#" + accountID + "#" + digest(string(RefOfEndUser(endUserID))+sparkID+alias), Sort: "alias"}
}

func (c Conversation) aliasKey() table.Key {
	return aliasKey(c.AccountID, c.EndUserID, c.SparkID, c.alias)
}

// aliased returns nil if an alias names no chat.
func (rows *snapshot) aliased(accountID string, key table.Key) *Conversation {
	if row := rowIn[aliasRow](rows, key); row != nil {
		return rows.conversation(accountID, row.ChatID)
	}
	return nil
}

// OpenConversation stores an empty conversation, and returns it. If its alias, which
// may be empty, names a chat already, it returns that one instead.
func (s *Store) OpenConversation(ctx context.Context, draft domain.Conversation, alias string) (Conversation, error) {
	var chat Conversation
	err := retryRaces(ctx, func() error {
		generation, ops, err := s.hold(ctx, draft.AccountID, draft.EndUserID, Holding{Kind: HoldsConversation, ID: draft.ID})
		if err != nil {
			return err
		}
		chat = Conversation{Conversation: draft, generation: generation, isSharded: true, alias: KeyDigest(alias)}
		taken, holder, err := s.takeAlias(ctx, chat)
		if err != nil {
			return err
		}
		if holder != nil {
			if live, err := s.Conversations(ctx, holder.AccountID, []string{holder.ID}); len(live) > 0 || err != nil {
				chat = *holder
				return err
			}
		}
		root := chat.item()
		chat.rev = root.Rev
		return s.write(ctx, slices.Concat([]table.Op{table.Put(root).IfAbsent()}, ops, taken, moveActivity(nil, draft))...)
	})
	return chat, err
}

// takeAlias returns the operations that point a chat's alias to it, and the chat
// that loses the alias by them, which may be erased or expired and not yet purged.
func (s *Store) takeAlias(ctx context.Context, chat Conversation) ([]table.Op, *Conversation, error) {
	if chat.alias == "" {
		return nil, nil, nil
	}
	row, rev, err := getRowAndRev[aliasRow](ctx, s, chat.aliasKey())
	ops := []table.Op{table.Put(newItem(chat.aliasKey(), aliasRow{chat.ID})).IfRev(rev)}
	if row == nil || err != nil {
		return ops, nil, err
	}
	holder, err := s.rootRow(ctx, chat.AccountID, row.ChatID)
	if holder == nil {
		return ops, nil, err
	}
	unnamed := *holder
	unnamed.alias = ""
	return append(ops, table.Put(unnamed.item()).IfRev(holder.rev)), holder, nil
}

// moveAlias lets a chat's new end user find it by the same alias.
func (s *Store) moveAlias(ctx context.Context, before, next Conversation) ([]table.Op, error) {
	taken, _, err := s.takeAlias(ctx, next)
	return append(taken, before.deleteAlias()...), err
}

func (c Conversation) deleteAlias() []table.Op {
	if c.alias == "" {
		return nil
	}
	return []table.Op{table.Delete(c.aliasKey())}
}
