package store

import (
	"context"
	"strings"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// Feedback lives in its chat's partition, and so goes with it. The account's
// lists have only pointers, which hold no comment.
type feedbackRow struct {
	ChatID    string        `json:"chat"`
	Seq       int64         `json:"seq"`
	SparkID   string        `json:"spark"`
	Rating    domain.Rating `json:"rating"`
	Comment   string        `json:"comment,omitzero"`
	UpdatedAt time.Time     `json:"updated"`
}

type feedbackPointerRow struct {
	Rating domain.Rating `json:"rating"`
}

func feedbackOf(accountID, chatID string) span {
	return span{conversationPartition(accountID, chatID), "feedback#"}
}

// feedbackList is a prefix within an account's activity shards. sparkID is empty for all sparks.
func feedbackList(sparkID string) string { return "feedback#" + sparkID + "#" }

func (row feedbackRow) pointers(accountID string) []table.Key {
	chat, position := domain.Conversation{ID: row.ChatID, AccountID: accountID}, positionAt(row.UpdatedAt, row.ChatID+"#"+ordinal(row.Seq))
	return []table.Key{activityShard(chat, feedbackList("")).key(position), activityShard(chat, feedbackList(row.SparkID)).key(position)}
}

// SaveFeedback stores feedback, in place of any on the same message.
func (s *Store) SaveFeedback(ctx context.Context, chat Conversation, feedback domain.Feedback) error {
	if !chat.HasFeedback {
		// This is no activity, so it leaves UpdatedAt alone.
		_, err := s.changeConversation(ctx, chat, func(next *Conversation) ([]table.Op, error) {
			next.HasFeedback = true
			return nil, nil
		})
		if err != nil {
			return err
		}
	}
	next, attempts := feedbackRow(feedback), 0
	_, err := update(ctx, s, feedbackOf(chat.AccountID, chat.ID).key(ordinal(next.Seq)), func(current *feedbackRow) (feedbackRow, []table.Op, error) {
		ops := []table.Op{table.Check(conversationKey(chat.AccountID, chat.ID)).IfExists()}
		for _, key := range next.pointers(chat.AccountID) {
			ops = append(ops, table.Put(newItem(key, feedbackPointerRow{next.Rating})))
		}
		if current != nil {
			ops = append(ops, deleteStale(current.pointers(chat.AccountID), next.pointers(chat.AccountID))...)
		}
		if attempts++; attempts > 1 {
			// The condition that failed may be the chat's.
			return next, ops, s.CheckExists(ctx, chat.Conversation)
		}
		return next, ops, nil
	})
	return err
}

// DeleteFeedback removes the feedback on a message, if it has any.
func (s *Store) DeleteFeedback(ctx context.Context, accountID, chatID string, seq int64) error {
	return remove(ctx, s, feedbackOf(accountID, chatID).key(ordinal(seq)), func(row feedbackRow) []table.Key { return row.pointers(accountID) })
}

// FeedbackBetween reads the feedback on a chat's messages from one Seq through another, oldest message first.
func (s *Store) FeedbackBetween(ctx context.Context, chat domain.Conversation, first, last int64) ([]domain.Feedback, error) {
	if !chat.HasFeedback {
		return nil, nil
	}
	rows := eachRow[feedbackRow](ctx, s, feedbackOf(chat.AccountID, chat.ID).between(first, last))
	return collect(rows, func(row feedbackRow) domain.Feedback { return domain.Feedback(row) })
}

// purgeFeedback takes a deleted chat's feedback off the account's lists.
func (s *Store) purgeFeedback(ctx context.Context, accountID, chatID string) error {
	return forEach(eachRow[feedbackRow](ctx, s, feedbackOf(accountID, chatID).query()), func(row feedbackRow) error {
		return s.DeleteFeedback(ctx, accountID, chatID, row.Seq)
	})
}

// Feedback lists an account's feedback, latest first, but for that in chats that are deleted, erased or expired.
func (s *Store) Feedback(ctx context.Context, account domain.Account, filter domain.FeedbackFilter, request domain.PageRequest) (domain.Page[domain.ChatFeedback], error) {
	var page domain.Page[domain.ChatFeedback]
	if err := checkPosition(request.After); err != nil {
		return page, err
	}
	list := shardedList{spans: activityShards(account.ID, feedbackList(filter.SparkID)), before: request.After}
	list.matches = func(item table.Item) bool {
		row, err := decodeBytes[feedbackPointerRow](item.Data)
		return err == nil && (filter.Rating == "" || row.Rating == filter.Rating)
	}
	found, err := s.latest(ctx, list, request.Limit+1)
	if err != nil {
		return page, err
	}
	pointers := pageOfListed(found, request.Limit)
	page.Next = pointers.Next
	_, err = s.resolve(ctx, nil, func(rows *snapshot) {
		page.Items = page.Items[:0]
		for _, pointer := range pointers.Items {
			chatID, seq, _ := strings.Cut(pointer.id(), "#")
			row, chat := rowIn[feedbackRow](rows, feedbackOf(account.ID, chatID).key(seq)), rows.conversation(account.ID, chatID)
			if row != nil && chat != nil && !chat.hasExpired(account, s.Now()) {
				page.Items = append(page.Items, domain.ChatFeedback{Feedback: domain.Feedback(*row), Chat: chat.Conversation})
			}
		}
	})
	return page, err
}
