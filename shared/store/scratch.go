package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/table"
)

// scratchLifetime is how long a stateless caller's leftovers can be read.
const scratchLifetime = 24 * time.Hour

type scratchRow struct {
	Body    []byte `json:"body,omitzero"`
	Spilled string `json:"spilled,omitzero"`
	// EndUsers are those whose data the row may hold. It is nil only in a row of format 1, which may hold anyone's.
	EndUsers []scratchOwner `json:"endUsers,omitzero"`
}

// scratchOwner is one generation of an end user, so that an erasure leaves what
// the same id keeps after it. It is empty for the account's own.
type scratchOwner string

func (r EndUserRef) scratchOwner(generation int64) scratchOwner {
	return scratchOwner(string(r) + GenerationSuffix(generation))
}

func scratchOwnerOf(endUser domain.EndUser) scratchOwner {
	return RefOfEndUser(endUser.ID).scratchOwner(endUser.Generation)
}

// GenerationSuffix goes in the name of what is kept for an end user, so that nothing from before an erasure is found after it.
func GenerationSuffix(generation int64) string {
	if generation == 0 {
		return ""
	}
	return "." + strconv.FormatInt(generation, 10)
}

func scratchKey(accountID, name string) table.Key { return scratchOf(accountID).key(digest(name)) }

// putScratch keeps a row of any size for a day, under a name of any length.
// The erasure of any of the end users deletes it. An empty id is none.
func (s *Store) putScratch(ctx context.Context, accountID, name string, value any, endUsers ...domain.EndUser) error {
	row := scratchRow{Body: encode(value), EndUsers: []scratchOwner{}}
	for _, endUser := range endUsers {
		if owner := scratchOwnerOf(endUser); owner != "" && !slices.Contains(row.EndUsers, owner) {
			row.EndUsers = append(row.EndUsers, owner)
		}
	}
	if len(row.Body) > maxInlineBytes {
		key, err := s.spill(ctx, ownedScratchPrefix(accountID, cmp.Or(row.EndUsers...)), row.Body)
		if err != nil {
			return err
		}
		row.Body, row.Spilled = nil, key
	}
	return s.write(ctx, s.putExpiring(scratchKey(accountID, name), row, scratchLifetime))
}

// getScratch reads what putScratch kept under each name: nil where it is gone.
func getScratch[Row any](ctx context.Context, s *Store, accountID string, names ...string) ([]*Row, error) {
	items, err := s.getItems(ctx, convert(names, func(name string) table.Key { return scratchKey(accountID, name) })...)
	if err != nil {
		return nil, err
	}
	values := make([]*Row, len(items))
	for i, item := range items {
		if item == nil || !item.Expires.After(s.Now()) {
			continue
		}
		row, err := decodeBytes[scratchRow](item.Data)
		if err != nil {
			return nil, err
		}
		if row.Spilled != "" {
			row.Body, err = s.bucket.Get(ctx, row.Spilled)
			if errors.Is(err, blob.ErrNotFound) {
				continue
			}
			if err != nil {
				return nil, domain.StorageFailed(err)
			}
		}
		if values[i], err = decode[Row](&table.Item{Data: row.Body}); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// SavePause keeps, for a day, what a stateless tool loop needs to go on.
// endUsers are those whose messages or files its steps may quote.
func (s *Store) SavePause(ctx context.Context, accountID, name string, pause domain.Pause, endUsers ...domain.EndUser) error {
	return s.putScratch(ctx, accountID, "pause "+name, pauseRowOf(&pause), endUsers...)
}

// Pauses reads what SavePause kept under each name: nil where it is gone.
func (s *Store) Pauses(ctx context.Context, accountID string, names []string) ([]*domain.Pause, error) {
	rows, err := getScratch[pauseRow](ctx, s, accountID, convert(names, func(name string) string { return "pause " + name })...)
	return convert(rows, (*pauseRow).pause), err
}
