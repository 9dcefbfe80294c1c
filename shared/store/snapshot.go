package store

import (
	"context"
	"errors"

	lru "github.com/hashicorp/golang-lru/v2"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/table"
)

// maxSharedRowBytes bounds, with hintCapacity, the rows that an instance keeps decoded.
const maxSharedRowBytes = 1024

// A snapshot lets code follow rows one after another while they are read
// together. Asking for a row that has not been read gives nil and notes its
// key; resolve then reads all the noted keys and runs the code again.
type snapshot struct {
	items  map[table.Key]*table.Item
	wanted []table.Key
	used   []table.Key
	err    error

	decoded         *lru.Cache[string, any]
	sparks          *blob.Cache[*domain.Spark]
	oversizedSparks []*table.Item
	rereads         int
}

// resolve runs follow until it has had every row that it asks for, and returns
// their keys. Given those keys as its plan, it makes one round trip.
func (s *Store) resolve(ctx context.Context, plan []table.Key, follow func(*snapshot)) ([]table.Key, error) {
	rows := snapshot{items: make(map[table.Key]*table.Item, len(plan)), wanted: plan, decoded: s.hints.decoded, sparks: s.sparks}
	for {
		if len(rows.wanted) > 0 {
			items, err := s.table.Get(ctx, rows.wanted...)
			if err != nil {
				return nil, domain.StorageFailed(err)
			}
			for i, key := range rows.wanted {
				rows.items[key] = items[i]
			}
		}
		rows.wanted, rows.used = nil, make([]table.Key, 0, len(rows.items))
		rows.oversizedSparks = nil
		follow(&rows)
		if rows.err != nil || len(rows.wanted) == 0 {
			return rows.used, rows.err
		}
	}
}

func (rows *snapshot) item(key table.Key) *table.Item {
	rows.used = append(rows.used, key)
	item, _ := rows.itemOnce(key)
	return item
}

// itemOnce is item for a row that the next such request will not need.
func (rows *snapshot) itemOnce(key table.Key) (item *table.Item, isRead bool) {
	if item, isRead = rows.items[key]; !isRead {
		rows.wanted = append(rows.wanted, key)
	}
	return item, isRead
}

// readAgain asks anew for rows that were found to disagree.
func (rows *snapshot) readAgain(keys ...table.Key) {
	if rows.rereads++; rows.rereads > writeAttempts {
		rows.err = errors.New("store: two rows that are written together disagree")
	}
	rows.wanted = append(rows.wanted, keys...)
}

func rowIn[Row any](rows *snapshot, key table.Key) *Row {
	row, err := decode[Row](rows.item(key))
	if err != nil {
		rows.err = err
		return nil
	}
	return row
}

// sharedRowIn is rowIn for a row that many requests read and none may modify. It
// is still read afresh, but is decoded again only when it has been written.
func sharedRowIn[Row any](rows *snapshot, key table.Key) *Row {
	item := rows.items[key]
	if item == nil || item.Rev == "" || len(item.Data) > maxSharedRowBytes {
		return rowIn[Row](rows, key)
	}
	cached, _ := rows.decoded.Get(item.Rev)
	if row, isCached := cached.(*Row); isCached {
		rows.used = append(rows.used, key)
		return row
	}
	row := rowIn[Row](rows, key)
	if row != nil {
		rows.decoded.Add(item.Rev, row)
	}
	return row
}
