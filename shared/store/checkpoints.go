package store

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

type checkpointRow struct {
	Through   int64           `json:"through"`
	Summary   string          `json:"summary"`
	Index     []byte          `json:"index,omitzero"`
	Files     []attachmentRow `json:"files,omitzero"`
	Images    []imageRow      `json:"images,omitzero"`
	CreatedAt time.Time       `json:"created"`
	Revision  int64           `json:"revision,omitzero"`
}

// isStale reports whether a checkpoint may hold a message that has been deleted or forgotten since.
func (row checkpointRow) isStale(c domain.Conversation) bool {
	return c.StaleFrom != 0 && row.Through >= c.StaleFrom && row.Revision < c.Revision
}

// Checkpoints yields those that end at or before a message, on any branch,
// latest first, reading pageSize of them in one round trip.
func (s *Store) Checkpoints(ctx context.Context, c domain.Conversation, atMost int64, pageSize int) iter.Seq2[domain.Checkpoint, error] {
	checkpoints := checkpointsOf(c.AccountID, c.ID)
	query := checkpoints.query()
	query.To, query.Descending, query.Limit = checkpoints.prefix+ordinal(atMost), true, pageSize
	return func(yield func(domain.Checkpoint, error) bool) {
		if atMost < 1 {
			return
		}
		for row, err := range eachRow[checkpointRow](ctx, s, query) {
			if err == nil && row.isStale(c) {
				continue
			}
			checkpoint := domain.Checkpoint{
				Through: row.Through, Revision: row.Revision, Summary: row.Summary, Index: row.Index, CreatedAt: row.CreatedAt,
				Files: convert(row.Files, attachmentRow.attachment), Images: convert(row.Images, imageRow.image),
			}
			if !yield(checkpoint, err) {
				return
			}
		}
	}
}

// SaveCheckpoint stores a checkpoint, unless another job has stored one for the
// same message, and reports which. It fails as CheckCurrent does.
func (s *Store) SaveCheckpoint(ctx context.Context, c domain.Conversation, checkpoint domain.Checkpoint) (isFirst bool, err error) {
	put := putCheckpoint(c, checkpoint)
	err = s.writeWithin(ctx, c, put.IfAbsent())
	if errors.Is(err, table.ErrCondition) && c.StaleFrom != 0 {
		err = s.replaceStale(ctx, c, put)
	}
	if errors.Is(err, table.ErrCondition) {
		return false, nil
	}
	return err == nil, err
}

// replaceStale returns table.ErrCondition if the checkpoint in put's place is a good one.
func (s *Store) replaceStale(ctx context.Context, c domain.Conversation, put table.Op) error {
	row, err := getRow[checkpointRow](ctx, s, put.Item.Key)
	if err != nil || row != nil && !row.isStale(c) {
		return cmp.Or(err, table.ErrCondition)
	}
	return s.writeWithin(ctx, c, put)
}

// ReplaceCheckpoint stores a checkpoint whose index was made again.
func (s *Store) ReplaceCheckpoint(ctx context.Context, c domain.Conversation, checkpoint domain.Checkpoint) error {
	return s.writeWithin(ctx, c, putCheckpoint(c, checkpoint))
}

func putCheckpoint(c domain.Conversation, checkpoint domain.Checkpoint) table.Op {
	return table.Put(newItem(checkpointsOf(c.AccountID, c.ID).key(ordinal(checkpoint.Through)), checkpointRow{
		Through: checkpoint.Through, Revision: c.Revision, Summary: checkpoint.Summary, Index: checkpoint.Index, CreatedAt: checkpoint.CreatedAt,
		Files: convert(checkpoint.Files, attachmentRowOf), Images: convert(checkpoint.Images, imageRowOf),
	}))
}

// writeWithin writes a row of a conversation, or fails as CheckCurrent does.
func (s *Store) writeWithin(ctx context.Context, c domain.Conversation, put table.Op) error {
	err := s.write(ctx, put, table.Check(conversationKey(c.AccountID, c.ID)).IfExists(), checkRevision(c))
	if errors.Is(err, table.ErrCondition) {
		return cmp.Or(s.CheckCurrent(ctx, c), err)
	}
	return err
}

// partSummaryLifetime outlasts all the tries of a job.
const partSummaryLifetime = 24 * time.Hour

func partSummariesOf(c domain.Conversation) span {
	return span{conversationPartition(c.AccountID, c.ID), "part#"}
}

// SavePartSummary keeps the summary of one part of a message that is too large
// for one call, so that it is not paid for again when another part fails.
func (s *Store) SavePartSummary(ctx context.Context, c domain.Conversation, part, summary string) error {
	return s.writeWithin(ctx, c, s.putExpiring(partSummariesOf(c).key(digest(part)), summary, partSummaryLifetime))
}

// PartSummaries reads what SavePartSummary kept for each part: nil where there is nothing.
func (s *Store) PartSummaries(ctx context.Context, c domain.Conversation, parts []string) ([]*string, error) {
	return getRows[string](ctx, s, convert(parts, digest), partSummariesOf(c).key)
}
