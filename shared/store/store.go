// Package store is the single-table design, and the only package that knows
// keys. It is written once over the table port, so it runs on DynamoDB and on
// the embedded file alike.
//
// It never scans and uses no secondary index: every read is by key or key
// range, and strongly consistent. A thing is deleted once its root row is
// gone. Ids are never reused and every later write requires the root row, so
// nothing revives it, and package purge removes the rest at leisure.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/sleep"
	"parley/shared/table"
)

// formatVersion is the first byte of every row and spilled body.
const formatVersion = 1

// writeAttempts bounds a read-change-write loop that keeps losing races.
const writeAttempts = 10

// maxBatchBytes bounds the rows that one step of a long job puts or deletes. A
// partition takes 1 MB a second, and a transaction counts each row twice.
const maxBatchBytes = table.MaxItemBytes

// Store reads and writes everything that Parley keeps.
type Store struct {
	table       table.Table
	bucket      blob.Bucket
	now         func() time.Time
	hints       hints
	sparks      *blob.Cache[*domain.Spark]
	maxPassages int
}

// New makes a store on a table and a bucket.
func New(rows table.Table, bucket blob.Bucket, now func() time.Time) *Store {
	return &Store{table: rows, bucket: bucket, now: now, hints: newHints(), sparks: newSparkCache(), maxPassages: domain.MaxPassages}
}

// Now is the stage's clock, at the precision that is stored and shown.
func (s *Store) Now() time.Time {
	return s.now().UTC().Truncate(time.Millisecond)
}

// NewID makes a UUID that sorts by time, so that a list by id is a list by age.
func NewID() string {
	return uuid.Must(uuid.NewV7()).String()
}

// encode serialises a row. Rows are plain structs, which always encode.
func encode(row any) []byte {
	data, err := json.Marshal(row, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Errorf("store: encode %T: %w", row, err))
	}
	return append([]byte{formatVersion}, data...)
}

// decodeBytes leaves the decoder's own error out, since it may quote the row.
func decodeBytes[Row any](data []byte) (Row, error) {
	var row Row
	if len(data) == 0 || data[0] != formatVersion {
		return row, fmt.Errorf("store: a %T is not in format version %d", row, formatVersion)
	}
	if json.Unmarshal(data[1:], &row) != nil {
		return row, fmt.Errorf("store: a %T is damaged", row)
	}
	return row, nil
}

// decode returns nil for a missing item.
func decode[Row any](item *table.Item) (*Row, error) {
	if item == nil {
		return nil, nil
	}
	row, err := decodeBytes[Row](item.Data)
	return &row, err
}

// newItem gives each write a Rev of its own, by which it can be recognised.
func newItem(key table.Key, row any) table.Item {
	return table.Item{Key: key, Rev: rand.Text()[:16], Data: encode(row)}
}

// putExpiring stores a row that the table may remove after a time.
func (s *Store) putExpiring(key table.Key, row any, lifetime time.Duration) table.Op {
	item := newItem(key, row)
	item.Expires = s.Now().Add(lifetime)
	return table.Put(item)
}

// putPointer stores a row whose key is all that it says.
func putPointer(key table.Key) table.Op {
	return table.Put(newItem(key, struct{}{}))
}

// getItems reads keys in one round trip. Missing items are nil.
func (s *Store) getItems(ctx context.Context, keys ...table.Key) ([]*table.Item, error) {
	items, err := s.table.Get(ctx, keys...)
	if err != nil {
		return nil, domain.StorageFailed(err)
	}
	return items, nil
}

// getItem returns nil when the key has no item.
func (s *Store) getItem(ctx context.Context, key table.Key) (*table.Item, error) {
	items, err := s.getItems(ctx, key)
	if err != nil {
		return nil, err
	}
	return items[0], nil
}

// getRow returns nil when the key has no row.
func getRow[Row any](ctx context.Context, s *Store, key table.Key) (*Row, error) {
	row, _, err := getRowAndRev[Row](ctx, s, key)
	return row, err
}

// getRowAndRev is getRow for a write that is to hold only if the row, or its absence, has not changed.
func getRowAndRev[Row any](ctx context.Context, s *Store, key table.Key) (*Row, string, error) {
	item, err := s.getItem(ctx, key)
	if err != nil {
		return nil, "", err
	}
	row, err := decode[Row](item)
	if err != nil {
		return nil, "", err
	}
	return row, revOf(item), nil
}

// getUnexpired is getRow for a row with a lifetime, which the table may keep for longer.
func getUnexpired[Row any](ctx context.Context, s *Store, key table.Key) (*Row, error) {
	item, err := s.getItem(ctx, key)
	if item == nil || !item.Expires.After(s.Now()) {
		return nil, err
	}
	return decode[Row](item)
}

// getRows reads the rows of the given ids in one round trip. Missing ones are nil.
func getRows[Row any](ctx context.Context, s *Store, ids []string, keyOf func(id string) table.Key) ([]*Row, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	items, err := s.getItems(ctx, convert(ids, keyOf)...)
	if err != nil {
		return nil, err
	}
	rows := make([]*Row, len(items))
	for i, item := range items {
		if rows[i], err = decode[Row](item); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// write applies ops, all or none. It returns table.ErrCondition as it is, unless
// its first put reads back, which shows that the write met its own repeated self.
func (s *Store) write(ctx context.Context, ops ...table.Op) error {
	err := s.table.Write(ctx, ops...)
	if err == nil || s.landed(ctx, ops[0]) {
		return nil
	}
	// Trying again cannot mend a write that is over the table's limits.
	if errors.Is(err, table.ErrCondition) || errors.Is(err, table.ErrInvalid) {
		return err
	}
	return domain.StorageFailed(err)
}

// writeOrNotFound is write for operations whose only condition is that a thing exists.
func (s *Store) writeOrNotFound(ctx context.Context, thing string, ops ...table.Op) error {
	err := s.write(ctx, ops...)
	if errors.Is(err, table.ErrCondition) {
		return domain.NotFound(thing)
	}
	return err
}

func ignoreCondition(err error) error {
	if errors.Is(err, table.ErrCondition) {
		return nil
	}
	return err
}

// landed reads a put back, for when the outcome of its write is unknown.
func (s *Store) landed(ctx context.Context, op table.Op) bool {
	if op.Action != table.ActionPut {
		return false
	}
	item, err := s.getItem(ctx, op.Item.Key)
	return err == nil && item != nil && item.Rev == op.Item.Rev
}

// retryRaces repeats a read-change-write step while it loses to other writers.
func retryRaces(ctx context.Context, step func() error) error {
	for attempt := range writeAttempts {
		if err := step(); !errors.Is(err, table.ErrCondition) {
			return err
		}
		if err := sleep.For(ctx, mathrand.N(time.Millisecond<<attempt)); err != nil {
			return domain.StorageFailed(err)
		}
	}
	return domain.Errorf(domain.CodeConflict, "Too many changes at once; try again").RetryIn(time.Second)
}

// update changes the row at key, which is nil for change when there is none.
// change returns the new row and any further operations of the same write.
func update[Row any](ctx context.Context, s *Store, key table.Key, change func(*Row) (Row, []table.Op, error)) (Row, error) {
	var next Row
	err := retryRaces(ctx, func() error {
		current, rev, err := getRowAndRev[Row](ctx, s, key)
		if err != nil {
			return err
		}
		var ops []table.Op
		if next, ops, err = change(current); err != nil {
			return err
		}
		put := table.Put(newItem(key, next)).IfRev(rev)
		return s.write(ctx, append([]table.Op{put}, ops...)...)
	})
	return next, err
}

// remove deletes the row at key, if there is one, with the rows that point to it.
func remove[Row any](ctx context.Context, s *Store, key table.Key, pointers func(Row) []table.Key) error {
	return retryRaces(ctx, func() error {
		row, rev, err := getRowAndRev[Row](ctx, s, key)
		if row == nil {
			return err
		}
		return s.write(ctx, append([]table.Op{table.Delete(key).IfRev(rev)}, convert(pointers(*row), table.Delete)...)...)
	})
}

func revOf(item *table.Item) string {
	if item == nil {
		return ""
	}
	return item.Rev
}
