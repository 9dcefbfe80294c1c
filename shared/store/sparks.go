package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

type sparkRow struct {
	ID           string      `json:"id"`
	OwnerID      string      `json:"owner"`
	Slug         string      `json:"slug,omitzero"`
	Name         string      `json:"name"`
	Discipline   string      `json:"discipline,omitzero"`
	Description  string      `json:"description,omitzero"`
	SystemPrompt string      `json:"prompt,omitzero"`
	IsPublic     bool        `json:"public,omitzero"`
	TeamID       string      `json:"team,omitzero"`
	Settings     settingsRow `json:"settings,omitzero"`
	CreatedAt    time.Time   `json:"created,omitzero"`
	UpdatedAt    time.Time   `json:"updated,omitzero"`
	// Version is set in both rows of a spark that has two; see splitSpark.
	Version string `json:"version,omitzero"`
}

func newSparkRow(spark domain.Spark) sparkRow {
	return sparkRow{
		ID: spark.ID, OwnerID: spark.OwnerID, Slug: spark.Slug, Name: spark.Name, Discipline: spark.Discipline,
		Description: spark.Description, SystemPrompt: spark.SystemPrompt, IsPublic: spark.IsPublic, TeamID: spark.TeamID,
		Settings: newSettingsRow(spark.Settings), CreatedAt: spark.CreatedAt, UpdatedAt: spark.UpdatedAt,
	}
}

func (row sparkRow) spark() domain.Spark {
	return domain.Spark{
		ID: row.ID, OwnerID: row.OwnerID, Slug: row.Slug, Name: row.Name, Discipline: row.Discipline,
		Description: row.Description, SystemPrompt: row.SystemPrompt, IsPublic: row.IsPublic, TeamID: row.TeamID,
		Settings: row.Settings.settings(), CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt,
	}
}

type slugRow struct {
	SparkID string `json:"spark"`
}

// pointers are the rows by which a spark is found.
func (row sparkRow) pointers() []table.Key {
	keys := []table.Key{ownSparks(row.OwnerID).key(row.ID)}
	if row.Slug != "" {
		keys = append(keys, accountSlugs(row.OwnerID).key(row.Slug))
	}
	if row.TeamID != "" {
		keys = append(keys, teamSparks(row.TeamID).key(row.ID))
	}
	return keys
}

// maxSparkBytes leaves room in an item for its key and revision.
const maxSparkBytes = table.MaxItemBytes - 256

// SaveSpark applies change to the spark as it is now, which is nil when there
// is none, and stores the result.
func (s *Store) SaveSpark(ctx context.Context, id string, change func(*domain.Spark) (domain.Spark, error)) (domain.Spark, error) {
	var spark domain.Spark
	_, err := update(ctx, s, sparkKey(id), func(current *sparkRow) (sparkRow, []table.Op, error) {
		var before []table.Key
		var stored *domain.Spark
		if current != nil {
			before = current.pointers()
			whole, err := s.Sparks(ctx, []string{id})
			if err != nil {
				return sparkRow{}, nil, err
			}
			if found, exists := whole[id]; exists {
				stored = &found
			}
		}
		var err error
		if spark, err = change(stored); err != nil {
			return sparkRow{}, nil, err
		}
		next := newSparkRow(spark)
		ops := deleteStale(before, next.pointers())
		for _, key := range next.pointers() {
			if !slices.Contains(before, key) {
				ops = append(ops, table.Put(newItem(key, slugRow{SparkID: id})).IfAbsent())
			}
		}
		if current == nil {
			// The purge of a deleted account may already have passed its sparks.
			ops = append(ops, table.Check(accountKey(spark.OwnerID)).IfExists())
			if _, err := s.Account(ctx, spark.OwnerID); err != nil {
				return next, nil, err
			}
		}
		if len(encode(next)) > maxSparkBytes {
			return next, nil, domain.Invalidf("systemPrompt is too large to store once its control characters are escaped")
		}
		root, body := splitSpark(next)
		return root, append(ops, body), s.checkSlugFree(ctx, spark)
	})
	return spark, err
}

// deleteStale deletes the pointers that a change leaves behind.
func deleteStale(before, after []table.Key) []table.Op {
	var ops []table.Op
	for _, key := range before {
		if !slices.Contains(after, key) {
			ops = append(ops, table.Delete(key))
		}
	}
	return ops
}

func (s *Store) checkSlugFree(ctx context.Context, spark domain.Spark) error {
	if spark.Slug == "" {
		return nil
	}
	holder, err := getRow[slugRow](ctx, s, accountSlugs(spark.OwnerID).key(spark.Slug))
	if holder != nil && holder.SparkID != spark.ID {
		return domain.Errorf(domain.CodeConflict, "slug '%s' belongs to another of your sparks", spark.Slug)
	}
	return err
}

// DeleteSpark removes a spark's root row, and frees its slug.
func (s *Store) DeleteSpark(ctx context.Context, id string) error {
	return remove(ctx, s, sparkKey(id), sparkRow.pointers)
}

// Sparks reads those of the given sparks that exist, by id.
func (s *Store) Sparks(ctx context.Context, ids []string) (map[string]domain.Spark, error) {
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	sparks := make(map[string]domain.Spark, len(distinct))
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		clear(sparks)
		for _, id := range distinct {
			if spark := rows.wholeSpark(id); spark != nil {
				sparks[id] = *spark
			}
		}
	})
	return sparks, err
}

// SparkCandidates lists the sparks that the caller owns, was given, or has in its
// team, each with the facts that decide whether that still holds.
func (s *Store) SparkCandidates(ctx context.Context, caller domain.Caller, request domain.PageRequest) (domain.Page[domain.SparkView], error) {
	var page domain.Page[domain.SparkView]
	lists := []span{ownSparks(caller.Account.ID), sharedSparks(caller.Account.ID)}
	if caller.Team.ID != "" {
		lists = append(lists, teamSparks(caller.Team.ID))
	}
	pages := make([]domain.Page[string], len(lists))
	var group errgroup.Group
	for i, list := range lists {
		group.Go(func() (err error) {
			pages[i], err = s.pageOfIDs(ctx, list, request)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return page, err
	}
	found := map[string]bool{}
	more := false
	for _, ids := range pages {
		more = more || ids.Next != ""
		for _, id := range ids.Items {
			found[id] = true
		}
	}
	ids := slices.Sorted(maps.Keys(found))
	slices.Reverse(ids)
	if more || len(ids) > request.Limit {
		ids = ids[:request.Limit]
		page.Next = ids[request.Limit-1]
	}
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		page.Items = page.Items[:0]
		for _, id := range ids {
			if view := rows.spark(caller.Account.ID, id); view != nil {
				page.Items = append(page.Items, *view)
			}
		}
	})
	return page, err
}

// Share lets an account talk to a spark.
func (s *Store) Share(ctx context.Context, sparkID, accountID string) error {
	return s.writeForSpark(ctx, sparkID, putPointer(sharedSparks(accountID).key(sparkID)), putPointer(sparkShares(sparkID).key(accountID)))
}

// Unshare undoes Share.
func (s *Store) Unshare(ctx context.Context, sparkID, accountID string) error {
	return s.write(ctx, table.Delete(sharedSparks(accountID).key(sparkID)), table.Delete(sparkShares(sparkID).key(accountID)))
}

// SparkViews reads sparks by id, or by a slug of the caller's. One that is not found is nil.
func (s *Store) SparkViews(ctx context.Context, callerID string, refs []string) ([]*domain.SparkView, error) {
	views := make([]*domain.SparkView, len(refs))
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		for i, ref := range refs {
			if id := rows.sparkID(callerID, domain.Subject{SparkRef: ref}, nil); id != "" {
				views[i] = rows.sparkWithManifest(callerID, id)
			}
		}
	})
	return views, err
}
