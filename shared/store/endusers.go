package store

import (
	"cmp"
	"context"
	"iter"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// An end user's things each record the generation that they were made in. An
// erasure starts a new one, which hides them all with a single write, and lets
// the same end user begin again while purge is still at work.
type endUserRow struct {
	Generation  int64     `json:"generation"`
	RequestedAt time.Time `json:"requested,omitzero"`
	CompletedAt time.Time `json:"completed,omitzero"`
	Limits      limitsRow `json:"limits,omitzero"`
}

// HoldingKind is what a Holding points to.
type HoldingKind string

// The things that an account or an end user holds.
const (
	HoldsConversation HoldingKind = "conversation"
	HoldsUpload       HoldingKind = "upload"
)

// Holding points to a conversation or an upload, for export and erasure.
type Holding struct {
	Kind       HoldingKind `json:"kind"`
	ID         string      `json:"id"`
	Generation int64       `json:"generation,omitzero"`
}

// EndUserRef stands for an end user where the id itself must not be kept, as in a job.
type EndUserRef string

// RefOfEndUser is the reference of an end user's id.
func RefOfEndUser(endUserID string) EndUserRef { return EndUserRef(KeyDigest(endUserID)) }

// hold returns the generation that a new thing records, and the operations that
// go in the write that makes it. They fail if an erasure has begun since, whose
// purge might miss the thing. endUserID may be empty.
func (s *Store) hold(ctx context.Context, accountID, endUserID string, holding Holding) (int64, []table.Op, error) {
	endUser := RefOfEndUser(endUserID)
	var ops []table.Op
	if endUserID != "" {
		generation, unchanged, err := s.readGeneration(ctx, accountID, endUser)
		if err != nil {
			return 0, nil, err
		}
		holding.Generation, ops = generation, []table.Op{unchanged}
	}
	return holding.Generation, append(ops, table.Put(newItem(holdingKey(accountID, endUser, holding), holding))), nil
}

// Generation is an end user's present one. Holdings of an earlier one are erased.
func (s *Store) Generation(ctx context.Context, accountID string, endUser EndUserRef) (int64, error) {
	generation, _, err := s.readGeneration(ctx, accountID, endUser)
	return generation, err
}

// readGeneration also returns the condition that no erasure has begun since.
func (s *Store) readGeneration(ctx context.Context, accountID string, endUser EndUserRef) (int64, table.Op, error) {
	key := endUserKey(accountID, endUser)
	row, rev, err := getRowAndRev[endUserRow](ctx, s, key)
	return cmp.Or(row, &endUserRow{}).Generation, table.Check(key).IfRev(rev), err
}

// isErased reports whether a thing made in the given generation has been erased since.
func (rows *snapshot) isErased(accountID, endUserID string, generation int64) bool {
	if endUserID == "" {
		return false
	}
	endUser := rowIn[endUserRow](rows, endUserKey(accountID, RefOfEndUser(endUserID)))
	return endUser != nil && endUser.Generation > generation
}

// StartErasure hides everything that an end user holds.
func (s *Store) StartErasure(ctx context.Context, accountID string, endUser EndUserRef) (domain.Erasure, error) {
	row, err := update(ctx, s, endUserKey(accountID, endUser), func(row *endUserRow) (endUserRow, []table.Op, error) {
		next := endUserRow{Generation: 1, RequestedAt: s.Now()}
		if row != nil {
			next.Generation = row.Generation + 1
		}
		return next, nil, nil
	})
	return domain.Erasure{RequestedAt: row.RequestedAt}, err
}

// FinishErasure records that nothing from before the given generation is left.
func (s *Store) FinishErasure(ctx context.Context, accountID string, endUser EndUserRef, generation int64) error {
	_, err := update(ctx, s, endUserKey(accountID, endUser), func(row *endUserRow) (endUserRow, []table.Op, error) {
		if row == nil {
			return endUserRow{}, nil, domain.NotFound("Erasure")
		}
		if row.Generation == generation && row.CompletedAt.IsZero() {
			row.CompletedAt = s.Now()
		}
		return *row, nil, nil
	})
	return err
}

// Erasure reads the state of an end user's latest erasure.
func (s *Store) Erasure(ctx context.Context, accountID string, endUser EndUserRef) (domain.Erasure, error) {
	row, err := getRow[endUserRow](ctx, s, endUserKey(accountID, endUser))
	switch {
	case err != nil:
		return domain.Erasure{}, err
	case row == nil || row.Generation == 0:
		return domain.Erasure{}, domain.NotFound("Erasure")
	}
	return domain.Erasure{RequestedAt: row.RequestedAt, CompletedAt: row.CompletedAt}, nil
}

// Holdings yields what an end user holds, erased or not.
func (s *Store) Holdings(ctx context.Context, accountID string, endUser EndUserRef) iter.Seq2[Holding, error] {
	return eachRow[Holding](ctx, s, holdingsOf(accountID, endUser).query())
}

// HeldIDs yields the ids of one kind of thing that an end user holds, erased or not.
func (s *Store) HeldIDs(ctx context.Context, accountID string, endUser EndUserRef, kind HoldingKind) iter.Seq2[string, error] {
	return s.eachID(ctx, holdingsOfKind(accountID, endUser, kind))
}

// DeleteHolding removes the pointer to a thing of which nothing is left.
func (s *Store) DeleteHolding(ctx context.Context, accountID string, endUser EndUserRef, holding Holding) error {
	return s.write(ctx, table.Delete(holdingKey(accountID, endUser, holding)))
}
