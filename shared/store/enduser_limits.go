package store

import (
	"context"

	"parley/shared/domain"
	"parley/shared/table"
)

type limitsRow struct {
	RateLimit         int64 `json:"rate,omitzero"`
	MonthlyTokenLimit int64 `json:"tokens,omitzero"`
}

// endUser needs no row: an end user has one only after an erasure, or with limits of their own.
func (row *endUserRow) endUser(id string) domain.EndUser {
	if row == nil {
		return domain.EndUser{ID: id}
	}
	return domain.EndUser{ID: id, Generation: row.Generation, Limits: domain.EndUserLimits(row.Limits)}
}

// UpdateEndUserLimits applies change to an end user's own limits as they are now.
func (s *Store) UpdateEndUserLimits(ctx context.Context, accountID, id string, change func(*domain.EndUserLimits)) (domain.EndUser, error) {
	row, err := update(ctx, s, endUserKey(accountID, RefOfEndUser(id)), func(row *endUserRow) (endUserRow, []table.Op, error) {
		if row == nil {
			row = &endUserRow{}
		}
		change((*domain.EndUserLimits)(&row.Limits))
		return *row, nil, nil
	})
	return row.endUser(id), err
}

// PurgeEndUserCounters removes an end user's usage and rate counters from before the given generation.
func (s *Store) PurgeEndUserCounters(ctx context.Context, accountID string, endUser EndUserRef, generation int64) error {
	counters := endUserCounters(accountID, endUser)
	query := counters.query()
	query.To = counters.prefix + ordinal(generation)
	return s.deleteRange(ctx, query)
}
