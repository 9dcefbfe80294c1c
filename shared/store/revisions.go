package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// Deleting or forgetting a message starts a new revision of its conversation.
// That one write hides every checkpoint that may hold the message, refuses what
// jobs have made from the revision before, and records what is left to purge.

// MaxHiddenAtOnce keeps a revision within one transaction.
const MaxHiddenAtOnce = 60

// MaxDeletedAtOnce is half of that, since a deleted message's trace goes in the same transaction.
const MaxDeletedAtOnce = MaxHiddenAtOnce / 2

// revisionRow is what is left to purge for one revision.
type revisionRow struct {
	Number int64 `json:"number"`
	// The messages after First, through Head, were written with a hidden one in sight.
	First   int64    `json:"first"`
	Head    int64    `json:"head"`
	Objects []string `json:"objects,omitzero"`
	// FileNames are digests.
	FileNames []string  `json:"files,omitzero"`
	CreatedAt time.Time `json:"created"`
	IsPurged  bool      `json:"purged,omitzero"`
}

func revisionsOf(c domain.Conversation) span {
	return span{conversationPartition(c.AccountID, c.ID), "revision#"}
}

// revisionKey is a row whose Rev is the revision. A job's writes cannot rest on
// the root row's Rev, which every turn changes.
func revisionKey(c domain.Conversation) table.Key {
	return table.Key{Partition: conversationPartition(c.AccountID, c.ID), Sort: "revised"}
}

func checkRevision(c domain.Conversation) table.Op {
	if c.Revision == 0 {
		return table.Check(revisionKey(c)).IfAbsent()
	}
	return table.Check(revisionKey(c)).IfRev(ordinal(c.Revision))
}

func revised() error {
	return domain.Errorf(domain.CodeConflict, "A message of this chat was deleted or forgotten meanwhile, so nothing was stored; try again").RetryIn(time.Second)
}

// CheckCurrent returns CodeNotFound if a conversation has been deleted since it
// was read, and CodeConflict if one of its messages has been deleted or forgotten.
func (s *Store) CheckCurrent(ctx context.Context, c domain.Conversation) error {
	fresh, err := s.reread(ctx, c)
	if err == nil && fresh.Revision != c.Revision {
		return revised()
	}
	return err
}

// revise starts a revision. It ends a running turn, whose prompt may hold the
// message, unless that is the turn of the request which asks.
func (s *Store) revise(next *Conversation, requestID string, row revisionRow) []table.Op {
	next.Revision++
	next.StaleFrom = min(cmp.Or(next.StaleFrom, row.First), row.First)
	if running := next.lease.Turn.RequestID; running != "" && running != requestID {
		next.lease = leaseRow{}
	}
	current := newItem(revisionKey(next.Conversation), struct{}{})
	current.Rev = ordinal(next.Revision)
	row.Number, row.Head, row.CreatedAt = next.Revision, next.Head, s.Now()
	pending := newItem(revisionsOf(next.Conversation).key(ordinal(row.Number)), row)
	return append(markChanged(next, next.Profile(), false), table.Put(current), table.Put(pending))
}

// DeleteMessages blanks the messages from one Seq through another, at most MaxDeletedAtOnce, and
// removes their traces and their feedback. PurgeRevisions removes the rest. Deleting them again changes nothing.
func (s *Store) DeleteMessages(ctx context.Context, read Conversation, first, last int64) (Conversation, error) {
	c := read.Conversation
	var ordinals []string
	for seq := first; seq <= last; seq++ {
		ordinals = append(ordinals, ordinal(seq))
	}
	saved, err := s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		rows, err := getRows[messageRow](ctx, s, ordinals, messagesOf(c.AccountID, c.ID).key)
		switch {
		case err != nil:
			return nil, err
		case last > next.Head || slices.Contains(rows, nil):
			return nil, domain.NotFound("Message")
		}
		var revision revisionRow
		var blanks []table.Op
		for _, row := range rows {
			ops, err := s.blank(ctx, c, *row, &revision)
			if err != nil {
				return nil, err
			}
			blanks = append(blanks, ops...)
		}
		if len(blanks) == 0 {
			return nil, errUnchanged
		}
		ops, err := s.undoFactsOfMessages(ctx, next, revision.First, last)
		return slices.Concat(ops, s.revise(next, "", revision), blanks), err
	})
	if err != nil {
		return saved, err
	}
	rated, err := s.FeedbackBetween(ctx, saved.Conversation, first, last)
	for _, feedback := range rated {
		err = cmp.Or(err, s.DeleteFeedback(ctx, c.AccountID, c.ID, feedback.Seq))
	}
	return saved, err
}

// blank returns the operations that delete a message, and adds to revision what they leave to purge.
func (s *Store) blank(ctx context.Context, c domain.Conversation, row messageRow, revision *revisionRow) ([]table.Op, error) {
	if row.IsDeleted {
		return nil, nil
	}
	body, err := s.bodyOfRow(ctx, row)
	if err != nil {
		return nil, err
	}
	objects, err := s.objectsOf(ctx, c, row, body)
	if err != nil {
		return nil, err
	}
	revision.First, revision.Objects = cmp.Or(revision.First, row.Seq), append(revision.Objects, objects...)
	for _, file := range body.Attachments {
		revision.FileNames = append(revision.FileNames, digest(file.Name))
	}
	blank := messageRow{Seq: row.Seq, Parent: row.Parent, Role: row.Role, RequestID: row.RequestID, CreatedAt: row.CreatedAt, IsDeleted: true}
	if outcome := row.Body.Outcome; outcome != nil {
		blank.Body.Outcome = &outcomeRow{Model: outcome.Model, Finish: outcome.Finish, Usage: outcome.Usage}
	}
	return []table.Op{table.Put(newItem(messagesOf(c.AccountID, c.ID).key(ordinal(row.Seq)), blank)), table.Delete(traceKey(c, row.Seq))}, nil
}

// objectsOf lists the objects that are a message's own, and its trace's.
func (s *Store) objectsOf(ctx context.Context, c domain.Conversation, row messageRow, body messageBody) ([]string, error) {
	trace, err := getRow[traceRow](ctx, s, traceKey(c, row.Seq))
	if err != nil {
		return nil, err
	}
	objects := append(body.objects(), row.Spilled)
	if trace != nil {
		objects = append(objects, trace.Spilled)
	}
	// An answer may only have shown again an earlier message's image.
	if body.Outcome != nil && len(body.Outcome.Images) > 0 {
		for entry, err := range s.Entries(ctx, c, Range{First: 1, Last: row.Seq - 1}) {
			if err == nil {
				body, err = s.bodyOfRow(ctx, *entry.row)
			}
			if err != nil {
				return nil, err
			}
			objects = slices.DeleteFunc(objects, func(key string) bool { return slices.Contains(body.objects(), key) })
		}
	}
	return slices.DeleteFunc(objects, func(key string) bool { return key == "" }), nil
}

func (s *Store) bodyOfRow(ctx context.Context, row messageRow) (messageBody, error) {
	if row.Spilled == "" {
		return row.Body, nil
	}
	return getSpilled[messageBody](ctx, s, row.Spilled)
}

// objects may have empty keys among them.
func (body messageBody) objects() []string {
	var keys []string
	for _, file := range body.Attachments {
		keys = append(keys, file.SourceKey, file.TextKey, file.ImageKey)
	}
	if body.Outcome != nil {
		keys = append(keys, convert(body.Outcome.Images, func(image imageRow) string { return image.Key })...)
	}
	return keys
}

// ForgetMessages keeps up to MaxHiddenAtOnce/2 messages, and the answer to each,
// in the history and out of prompts.
func (s *Store) ForgetMessages(ctx context.Context, read Conversation, requestID string, seqs []int64) (Conversation, error) {
	var candidates []int64
	for _, seq := range seqs {
		candidates = append(candidates, seq, seq+1)
	}
	candidates = slices.Compact(slices.Sorted(slices.Values(candidates)))
	messages := messagesOf(read.AccountID, read.ID)
	return s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		rows, err := getRows[messageRow](ctx, s, convert(candidates, ordinal), messages.key)
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(row *messageRow) bool {
			if row == nil || row.Seq > next.Head || row.IsDeleted || row.IsForgotten {
				return true
			}
			isAnswer := row.Role == domain.RoleAssistant && slices.Contains(seqs, row.Parent)
			return !isAnswer && !slices.Contains(seqs, row.Seq)
		})
		if len(rows) == 0 {
			return nil, errUnchanged
		}
		ops := s.revise(next, requestID, revisionRow{First: rows[0].Seq})
		for _, row := range rows {
			row.IsForgotten = true
			ops = append(ops, table.Put(newItem(messages.key(ordinal(row.Seq)), row)))
		}
		return ops, nil
	})
}

// AreShown reports whether messages of an account's chats are all still there, and not forgotten.
func (s *Store) AreShown(ctx context.Context, accountID string, messages []domain.MessageRef) (areShown bool, err error) {
	_, err = s.resolve(ctx, nil, func(rows *snapshot) {
		areShown = true
		for _, message := range messages {
			chat, row := rows.conversation(accountID, message.ChatID), rowIn[messageRow](rows, messagesOf(accountID, message.ChatID).key(ordinal(message.Seq)))
			areShown = areShown && chat != nil && row != nil && !row.IsDeleted && !row.IsForgotten
		}
	})
	return areShown, err
}
