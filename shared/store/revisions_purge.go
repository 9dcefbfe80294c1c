package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// slowestWriter is longer than any turn or job runs.
const slowestWriter = 10 * time.Minute

// RecallPrefix starts the keys of the recall segments that are written in a
// conversation's present revision. Those of earlier ones are purged whole.
func RecallPrefix(c domain.Conversation) string {
	if c.Revision == 0 {
		return ConversationPrefix(c.AccountID, c.ID) + "recall/"
	}
	return ConversationPrefix(c.AccountID, c.ID) + "recall-" + strconv.FormatInt(c.Revision, 10) + "/"
}

// PurgeRecall removes the recall segments of the revision in which a conversation was read.
func (s *Store) PurgeRecall(ctx context.Context, c domain.Conversation) error {
	return s.deletePrefixes(ctx, RecallPrefix(c))
}

// PurgeRevisions removes what was made from a conversation's deleted and forgotten
// messages. Called again after the slowest writer has ended, it removes what that left.
func (s *Store) PurgeRevisions(ctx context.Context, read Conversation) error {
	c, revisions := read.Conversation, revisionsOf(read.Conversation)
	for row, err := range eachRow[revisionRow](ctx, s, revisions.query()) {
		if err == nil && row.Number <= c.Revision {
			err = s.purgeRevision(ctx, c, row)
		}
		if err != nil {
			return err
		}
	}
	if c.StaleFrom == 0 {
		return nil
	}
	if err := s.purgeCheckpoints(ctx, c); err != nil {
		return err
	}
	_, err := s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		if next.Revision != c.Revision {
			return nil, errUnchanged
		}
		next.StaleFrom = 0
		return nil, nil
	})
	return err
}

func (s *Store) purgeRevision(ctx context.Context, c domain.Conversation, row revisionRow) error {
	isLastLook := s.Now().Sub(row.CreatedAt) > slowestWriter
	if row.IsPurged && !isLastLook {
		return nil
	}
	before, key := c, revisionsOf(c).key(ordinal(row.Number))
	before.Revision = row.Number - 1
	if err := s.PurgeRecall(ctx, before); err != nil {
		return err
	}
	if err := s.deleteObjects(ctx, row.Objects...); err != nil {
		return err
	}
	if !row.IsPurged {
		if err := s.purgeLaterSteps(ctx, c, row); err != nil {
			return err
		}
	}
	if isLastLook {
		return s.write(ctx, table.Delete(key))
	}
	row.IsPurged = true
	return ignoreCondition(s.write(ctx, table.Put(newItem(key, row)).IfExists()))
}

func (s *Store) purgeCheckpoints(ctx context.Context, c domain.Conversation) error {
	checkpoints := checkpointsOf(c.AccountID, c.ID)
	query := checkpoints.query()
	query.From = checkpoints.prefix + ordinal(c.StaleFrom)
	for item, err := range s.each(ctx, query) {
		var row checkpointRow
		if err == nil {
			row, err = decodeBytes[checkpointRow](item.Data)
		}
		if err == nil && row.isStale(c) {
			err = ignoreCondition(s.write(ctx, table.Delete(item.Key).IfRev(item.Rev)))
		}
		if err != nil {
			return err
		}
	}
	return s.deleteRange(ctx, partSummariesOf(c).query())
}

// purgeLaterSteps removes from later answers what may quote a hidden message or its
// files: the server's tool calls with their results, and the model's reasoning.
func (s *Store) purgeLaterSteps(ctx context.Context, c domain.Conversation, revision revisionRow) error {
	messages := s.each(ctx, messagesOf(c.AccountID, c.ID).between(revision.First, revision.Head))
	if err := forEach(messages, func(item table.Item) error { return s.purgeSteps(ctx, item, revision) }); err != nil {
		return err
	}
	traces := s.each(ctx, tracesOf(c).between(revision.First, revision.Head))
	return forEach(traces, func(item table.Item) error { return s.purgeToolText(ctx, item) })
}

// hideSteps stands in for purgeLaterSteps until that has run.
func hideSteps(message domain.Message) {
	if message.Pause != nil {
		message.Pause.Steps = nil
	}
	if message.Outcome != nil {
		message.Outcome.Attachments = nil
	}
}

func (s *Store) purgeSteps(ctx context.Context, item table.Item, revision revisionRow) error {
	row, err := decodeBytes[messageRow](item.Data)
	if err != nil || row.Body.Outcome == nil {
		return err
	}
	body, err := s.bodyOfRow(ctx, row)
	if err != nil {
		return err
	}
	size := len(encode(body))
	if body.Pause != nil {
		body.Pause.Steps = nil
	}
	outcome := body.Outcome
	outcome.Attachments = slices.DeleteFunc(outcome.Attachments, func(file reportRow) bool { return slices.Contains(revision.FileNames, digest(file.Name)) })
	outcome.Images = slices.DeleteFunc(outcome.Images, func(image imageRow) bool { return slices.Contains(revision.Objects, image.Key) })
	if len(encode(body)) == size {
		return nil
	}
	// The body's pause and outcome are the row's own, unless it was spilled.
	return s.rewrite(ctx, item, row, row.Spilled, body)
}

func (s *Store) purgeToolText(ctx context.Context, item table.Item) error {
	row, err := decodeBytes[traceRow](item.Data)
	spilled := row.Spilled
	if err == nil && spilled != "" {
		row, err = getSpilled[traceRow](ctx, s, spilled)
	}
	if err != nil || !row.removeToolText() {
		return err
	}
	return s.rewrite(ctx, item, row, spilled, row)
}

// removeToolText reports whether there was any.
func (row traceRow) removeToolText() (hadText bool) {
	for _, step := range row.Steps {
		if step.Call != nil {
			hadText = hadText || len(step.Call.Arguments)+len(step.Result.Content) > 0
			step.Call.Arguments, step.Result.Content = nil, ""
		}
	}
	return hadText
}

// rewrite replaces a row, or the object that it spilled to.
func (s *Store) rewrite(ctx context.Context, item table.Item, row any, spilled string, body any) error {
	if spilled == "" {
		// If it has changed, the job fails and comes again.
		return s.write(ctx, table.Put(newItem(item.Key, row)).IfRev(item.Rev))
	}
	return s.putObject(ctx, spilled, encode(body))
}
