package store

import (
	"context"
	"slices"
	"strconv"

	"parley/shared/domain"
	"parley/shared/table"
)

// maxSortedDay is the most conversations of one day that are read to be put in
// order. A busier day is picked out of the account's exact list instead.
const maxSortedDay = 128

// activityList is where to find some of an account's conversations.
type activityList struct {
	accountID string
	kind      domain.ConversationKind
	// byDay holds them all, and fewer others than the account's list. It is nil without a filter.
	byDay   []span
	matches func(table.Item) bool
	format1 []span
	// read has the conversations that were read to put their day in order.
	read map[string]domain.Conversation
}

// Chats lists an account's chats by last activity.
func (s *Store) Chats(ctx context.Context, accountID string, filter domain.ChatFilter, request domain.PageRequest) (domain.Page[domain.Conversation], error) {
	sparkIDs, endUser := filter.AnyOfSparks, RefOfEndUser(filter.EndUserID)
	if filter.SparkID != "" || len(sparkIDs) == 0 {
		if len(sparkIDs) > 0 && !slices.Contains(sparkIDs, filter.SparkID) {
			return domain.Page[domain.Conversation]{}, nil
		}
		sparkIDs = []string{filter.SparkID}
	}
	list := activityList{accountID: accountID, kind: domain.KindChat}
	list.format1 = convert(sparkIDs, func(id string) span { return format1ChatActivity(accountID, id, filter.EndUserID) })
	switch {
	case filter.EndUserID != "":
		list.byDay = []span{endUserList(accountID, filter.EndUserID)}
	case filter.SparkID != "":
		list.byDay = activityShards(accountID, sparkList(filter.SparkID))
	}
	list.matches = func(item table.Item) bool {
		row, err := decodeBytes[chatActivityRow](item.Data)
		return err == nil && (endUser == "" || row.EndUser == endUser) && (sparkIDs[0] == "" || slices.Contains(sparkIDs, row.SparkID))
	}
	return s.pageByActivity(ctx, list, request)
}

// ThreadsAfter lists up to limit of an account's threads, latest update first,
// from just past one of them, or from the start if that is nil.
func (s *Store) ThreadsAfter(ctx context.Context, accountID, origin string, after *domain.Conversation, limit int) ([]domain.Conversation, error) {
	request := domain.PageRequest{Limit: limit}
	if after != nil {
		request.After = activityPosition(*after)
	}
	list := activityList{accountID: accountID, kind: domain.KindThread, format1: []span{format1ThreadActivity(accountID, origin)}}
	if origin != "" {
		list.byDay = activityShards(accountID, originList(origin))
		list.matches = func(item table.Item) bool {
			row, err := decodeBytes[conversationFields](item.Data)
			return err == nil && row.Origin == origin
		}
	}
	page, err := s.pageByActivity(ctx, list, request)
	return page.Items, err
}

func (s *Store) pageByActivity(ctx context.Context, list activityList, request domain.PageRequest) (domain.Page[domain.Conversation], error) {
	var page domain.Page[domain.Conversation]
	if err := checkPosition(request.After); err != nil {
		return page, err
	}
	list.read = map[string]domain.Conversation{}
	count := request.Limit + 1 // one more tells whether the list goes on
	// Format 1's rows are read first, so that a conversation that leaves them meanwhile is still met.
	rows, err := s.latest(ctx, shardedList{spans: list.format1, before: request.After}, count)
	if err != nil {
		return page, err
	}
	var sharded []listed
	if list.byDay == nil {
		sharded, err = s.latest(ctx, shardedList{spans: list.exact(), before: request.After}, count)
	} else {
		sharded, err = s.latestByDay(ctx, list, request.After, count)
	}
	if err != nil {
		return page, err
	}
	positions := pageOfListed(eachOnce(append(rows, sharded...)), request.Limit)
	page.Next = positions.Next
	page.Items, err = s.conversationsAt(ctx, list, positions.Items)
	return page, err
}

// conversationsAt gives those of a list's rows that still exist, and reads none twice.
func (s *Store) conversationsAt(ctx context.Context, list activityList, rows []listed) ([]domain.Conversation, error) {
	var unread []string
	for _, row := range rows {
		if _, isRead := list.read[row.id()]; !isRead {
			unread = append(unread, row.id())
		}
	}
	if len(unread) > 0 {
		more, err := s.Conversations(ctx, list.accountID, unread)
		if err != nil {
			return nil, err
		}
		for _, c := range more {
			list.read[c.ID] = c
		}
	}
	var found []domain.Conversation
	for _, row := range rows {
		if c, exists := list.read[row.id()]; exists {
			found = append(found, c)
		}
	}
	return found, nil
}

func (list activityList) exact() []span { return activityShards(list.accountID, kindList(list.kind)) }

// eachOnce sorts rows, and keeps the latest of a conversation that moved while they were read.
func eachOnce(rows []listed) []listed {
	slices.SortFunc(rows, latestFirst)
	seen := make(map[string]bool, len(rows))
	return slices.DeleteFunc(rows, func(row listed) bool {
		wasSeen := seen[row.id()]
		seen[row.id()] = true
		return wasSeen
	})
}

// latestByDay finds at least the first count positions below cursor, in any order, a day or several at a time.
func (s *Store) latestByDay(ctx context.Context, list activityList, cursor string, count int) ([]listed, error) {
	var found []listed
	days := shardedList{spans: list.byDay, matches: list.matches}
	if cursor != "" {
		// No day's row is later than its conversation, and "~" follows any id in the cursor's own millisecond.
		days.before = cursor[:min(len(cursor), len(ordinal(0)))] + "~"
	}
	for len(found) < count {
		rows, err := s.latest(ctx, days, maxSortedDay+1)
		if err != nil || len(rows) == 0 {
			return found, err
		}
		whole := wholeDays(rows, count-len(found))
		var more []listed
		if len(whole) > 0 {
			days.before = whole[len(whole)-1].time()
			more, err = s.exactPositions(ctx, list, whole, cursor)
		} else {
			days.before = rows[0].time()
			busyDay := shardedList{spans: list.exact(), from: days.before, before: dayEnd(days.before, cursor), matches: list.matches}
			more, err = s.latest(ctx, busyDay, count-len(found))
		}
		if err != nil {
			return nil, err
		}
		found = eachOnce(append(found, more...))
		if len(whole) == len(rows) {
			break
		}
	}
	return found, nil
}

// dayEnd is the position at which a day ends, or cursor if that comes earlier.
func dayEnd(day, cursor string) string {
	start, _ := strconv.ParseInt(day, 10, 64) // ordinal wrote it
	end := ordinal(start + oneDay.Milliseconds())
	if cursor == "" {
		return end
	}
	return min(end, cursor)
}

// wholeDays takes rows up to the end of the day in which there are enough, but no day that was cut short.
func wholeDays(rows []listed, enough int) []listed {
	end := 0
	for i := 1; i < len(rows) && end < enough; i++ {
		if rows[i].time() != rows[i-1].time() {
			end = i
		}
	}
	if end < enough && len(rows) <= maxSortedDay {
		return rows
	}
	return rows[:end]
}

// exactPositions reads the places of conversations, and keeps those below cursor.
func (s *Store) exactPositions(ctx context.Context, list activityList, rows []listed, cursor string) ([]listed, error) {
	conversations, err := s.conversationsAt(ctx, list, rows)
	var found []listed
	for _, c := range conversations {
		if position := activityPosition(c); cursor == "" || position < cursor {
			found = append(found, listed{position: position})
		}
	}
	return found, err
}

// Threads lists all an account's threads, latest update first. It reads the
// other way, where a thread that changes meanwhile moves ahead of the reader,
// and so may be met twice but is never missed.
func (s *Store) Threads(ctx context.Context, account domain.Account, origin string) ([]domain.Conversation, error) {
	var rows []listed
	threads := map[string]domain.Conversation{}
	for _, spans := range [][]span{{format1ThreadActivity(account.ID, origin)}, activityShards(account.ID, kindList(domain.KindThread))} {
		items, err := s.readAll(ctx, convert(spans, span.query))
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			fields, err := decodeBytes[conversationFields](item.Data)
			if err != nil {
				return nil, err
			}
			thread := domain.Conversation(fields)
			if (origin == "" || thread.Origin == origin) && !thread.HasExpired(account, s.Now()) {
				threads[thread.ID] = thread
				rows = append(rows, listed{position: activityPosition(thread)})
			}
		}
	}
	return convert(eachOnce(rows), func(row listed) domain.Conversation { return threads[row.id()] }), nil
}
