package store

import (
	"context"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

// parallelLoads bounds the bodies read from the bucket at once.
const parallelLoads = 8

type messageRow struct {
	Seq       int64       `json:"seq"`
	Parent    int64       `json:"parent,omitzero"`
	Role      domain.Role `json:"role"`
	Author    string      `json:"author,omitzero"`
	RequestID string      `json:"request,omitzero"`
	ClientID  string      `json:"client,omitzero"`
	CreatedAt time.Time   `json:"created"`
	Tokens    int         `json:"tokens"`
	Body      messageBody `json:"body,omitzero"`
	// A large body is in the bucket, and the row keeps only what an Entry needs of it.
	Spilled      string `json:"spilled,omitzero"`
	SpilledBytes int    `json:"bytes,omitzero"`
	IsDeleted    bool   `json:"deleted,omitzero"`
	IsForgotten  bool   `json:"forgotten,omitzero"`
}

// Entry is a stored message whose body may not have been loaded yet. It says
// enough to walk a branch and to budget a prompt or a page.
type Entry struct {
	Seq       int64
	Parent    int64
	Role      domain.Role
	Tokens    int // estimated
	Bytes     int // as stored
	Files     int // attached; zero too if the body is in the bucket
	CreatedAt time.Time
	RequestID string
	ClientID  string
	// Finish and Provider are empty for a message that no model wrote here.
	Finish   domain.Finish
	Provider string
	// IsOmitted keeps the message out of prompts, summaries and recall. Whoever walks a branch may set it too.
	IsOmitted bool
	IsDeleted bool
	row       *messageRow
}

// EntryOf is what a reader will see of a message that has just been stored, but for its size in bytes.
func EntryOf(message domain.Message) Entry {
	entry := Entry{Seq: message.Seq, Parent: message.Parent, Role: message.Role, Tokens: message.Tokens(), CreatedAt: message.CreatedAt}
	if outcome := message.Outcome; outcome != nil {
		entry.Finish, entry.Provider = outcome.Finish, outcome.Model.Provider
	}
	return entry
}

// Outline is the entry in a hundred bytes or so, whatever its size. Load reads its row again.
func (e Entry) Outline() Entry {
	e.row, e.RequestID, e.ClientID = nil, "", ""
	return e
}

// putMessages returns one put a message, and the keys of the bodies that it spilled.
func (s *Store) putMessages(ctx context.Context, c domain.Conversation, messages []domain.Message) ([]table.Op, []string, error) {
	ops := make([]table.Op, len(messages))
	var spilled []string
	for i, message := range messages {
		key := messagesOf(c.AccountID, c.ID).key(ordinal(message.Seq))
		row := messageRow{
			Seq: message.Seq, Parent: message.Parent, Role: message.Role, Author: message.Author,
			RequestID: message.RequestID, ClientID: message.ClientID, CreatedAt: message.CreatedAt, Tokens: message.Tokens(), Body: bodyOf(message),
			IsDeleted: message.IsDeleted, IsForgotten: message.IsForgotten,
		}
		item := newItem(key, row)
		if len(item.Data) > maxInlineBytes {
			body := encode(row.Body)
			object, err := s.spill(ctx, ConversationPrefix(c.AccountID, c.ID), body)
			spilled = append(spilled, object)
			if err != nil {
				return nil, spilled, err
			}
			row.Body, row.Spilled, row.SpilledBytes = messageBody{}, object, len(body)
			if outcome := message.Outcome; outcome != nil {
				row.Body.Outcome = &outcomeRow{Model: modelRow(outcome.Model), Finish: outcome.Finish}
			}
			item = newItem(key, row)
		}
		ops[i] = table.Put(item)
	}
	return ops, spilled, nil
}

// Range selects a conversation's messages by Seq, across its branches.
type Range struct {
	First, Last int64
	Descending  bool
	// PageSize is how many are read in one round trip; zero for as many as fit.
	PageSize int
}

// Entries yields the messages in a range, never past the head.
func (s *Store) Entries(ctx context.Context, c domain.Conversation, selected Range) iter.Seq2[Entry, error] {
	first, last := max(selected.First, 1), min(selected.Last, c.Head)
	if first > last {
		return func(func(Entry, error) bool) {}
	}
	query := messagesOf(c.AccountID, c.ID).between(first, last)
	query.Descending, query.Limit = selected.Descending, selected.PageSize
	return mapEach(s.each(ctx, query), decodeEntry)
}

func decodeEntry(item table.Item) (Entry, error) {
	row, err := decodeBytes[messageRow](item.Data)
	entry := Entry{
		Seq: row.Seq, Parent: row.Parent, Role: row.Role, Tokens: row.Tokens, Bytes: len(item.Data) + row.SpilledBytes,
		Files: len(row.Body.Attachments), CreatedAt: row.CreatedAt, IsOmitted: row.IsDeleted || row.IsForgotten, IsDeleted: row.IsDeleted, row: &row,
		RequestID: row.RequestID, ClientID: row.ClientID,
	}
	if outcome := row.Body.Outcome; outcome != nil {
		entry.Finish, entry.Provider = outcome.Finish, outcome.Model.Provider
	}
	return entry, err
}

// Load returns entries of a conversation as whole messages.
func (s *Store) Load(ctx context.Context, c domain.Conversation, entries []Entry) ([]domain.Message, error) {
	rows, err := s.rowsOf(ctx, c, entries)
	if err != nil {
		return nil, err
	}
	messages := make([]domain.Message, len(rows))
	var group errgroup.Group
	group.SetLimit(parallelLoads)
	for i, stored := range rows {
		if stored.Spilled == "" {
			messages[i] = stored.message()
			continue
		}
		group.Go(func() (err error) {
			row := *stored
			row.Body, err = getSpilled[messageBody](ctx, s, row.Spilled)
			messages[i] = row.message()
			return err
		})
	}
	err = group.Wait()
	for _, message := range messages {
		if c.StaleFrom != 0 && message.Seq >= c.StaleFrom {
			hideSteps(message)
		}
	}
	return messages, err
}

// rowsOf reads the table only if there are outlines among the entries.
func (s *Store) rowsOf(ctx context.Context, c domain.Conversation, entries []Entry) ([]*messageRow, error) {
	var outlined []string
	for _, entry := range entries {
		if entry.row == nil {
			outlined = append(outlined, ordinal(entry.Seq))
		}
	}
	read, err := getRows[messageRow](ctx, s, outlined, messagesOf(c.AccountID, c.ID).key)
	if err != nil {
		return nil, err
	}
	if slices.Contains(read, nil) {
		return nil, domain.NotFound(string(c.Kind))
	}
	rows := make([]*messageRow, len(entries))
	for i, entry := range entries {
		if rows[i] = entry.row; rows[i] == nil {
			rows[i], read = read[0], read[1:]
		}
	}
	return rows, nil
}

func (row messageRow) message() domain.Message {
	message := row.Body.message(row.Role)
	message.Seq, message.Parent = row.Seq, row.Parent
	message.Author, message.RequestID, message.CreatedAt = row.Author, row.RequestID, row.CreatedAt
	message.ClientID, message.IsDeleted, message.IsForgotten = row.ClientID, row.IsDeleted, row.IsForgotten
	return message
}
