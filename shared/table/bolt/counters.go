package bolt

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"parley/shared/table"
)

// counters holds the counter items that are newer than the file. An entry
// leaves only once the file has it, so a reader looks here first and then there.
type counters struct {
	mu sync.Mutex
	// unsaved is by partition and then sort key. Its records are replaced, never
	// changed. A nil one marks a deletion, so that Add cannot carry on from the
	// file's copy while that deletion is being committed.
	unsaved map[string]map[string]record
}

// The caller of set and forget holds mu.
func (c *counters) set(key table.Key, value record) {
	if c.unsaved == nil {
		c.unsaved = map[string]map[string]record{}
	}
	if c.unsaved[key.Partition] == nil {
		c.unsaved[key.Partition] = map[string]record{}
	}
	c.unsaved[key.Partition][key.Sort] = value
}

func (c *counters) forget(key table.Key) {
	delete(c.unsaved[key.Partition], key.Sort)
	if len(c.unsaved[key.Partition]) == 0 {
		delete(c.unsaved, key.Partition)
	}
}

// Add implements table.Table. A crash loses at most the last second's additions.
func (t *Table) Add(ctx context.Context, key table.Key, deltas map[string]int64, expires time.Time) (map[string]int64, error) {
	if err := table.ValidateAdd(key, deltas); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t.counters.mu.Lock()
	defer t.counters.mu.Unlock()
	select {
	case <-t.closing:
		return nil, ErrClosed
	default:
	}

	current, unsaved := t.counters.unsaved[key.Partition][key.Sort]
	item := current.item(key)
	if !unsaved {
		err := t.view(func(bucket *bbolt.Bucket) error {
			item = record(bucket.Get(encodeKey(key))).item(key)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if item == nil {
		item = &table.Item{Key: key}
	}
	if item.Counts == nil {
		item.Counts = make(map[string]int64, len(deltas))
	}
	for name, delta := range deltas {
		item.Counts[name] += delta
	}
	if !expires.IsZero() {
		item.Expires = expires
	}
	if item.Size() > table.MaxItemBytes {
		return nil, table.ErrItemFull
	}
	t.counters.set(key, encodeRecord(item))
	return item.Counts, nil
}

// flushCounters saves the counters, and drops from memory those that did not
// change meanwhile.
func (t *Table) flushCounters() error {
	var saving map[table.Key]record
	err := t.update(func(bucket *bbolt.Bucket) (bool, error) {
		saving = t.counters.all()
		for key, value := range saving {
			if err := store(bucket, encodeKey(key), value); err != nil {
				return false, err
			}
		}
		return len(saving) > 0, nil
	})
	if err != nil {
		return err
	}

	t.counters.mu.Lock()
	defer t.counters.mu.Unlock()
	for key, saved := range saving {
		if bytes.Equal(t.counters.unsaved[key.Partition][key.Sort], saved) {
			t.counters.forget(key)
		}
	}
	return nil
}

// inPartition copies the entries of one partition.
func (c *counters) inPartition(partition string) map[string]record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.unsaved[partition])
}

// all copies every entry.
func (c *counters) all() map[table.Key]record {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries := map[table.Key]record{}
	for partition, records := range c.unsaved {
		for sort, value := range records {
			entries[table.Key{Partition: partition, Sort: sort}] = value
		}
	}
	return entries
}
