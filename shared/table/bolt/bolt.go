// Package bolt is the table in one local file, on bbolt.
//
// One goroutine does all writing. It commits every write that is waiting in a
// single transaction, so that under load many writes share the cost of a sync.
// Counters change on every request, so they are kept in memory and saved twice
// a second.
package bolt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	bucketName    = "items"
	lockWait      = 500 * time.Millisecond
	flushInterval = 500 * time.Millisecond
	sweepInterval = time.Minute
)

// ErrClosed is returned by a write to a closed table.
var ErrClosed = errors.New("table: closed")

// Table implements table.Table.
type Table struct {
	db       *bbolt.DB
	counters counters
	// reading is shared by the reads in progress, so that Scrub can wait for them.
	reading sync.RWMutex
	hadRoom atomic.Pointer[time.Time]

	writes  chan *write
	closing chan struct{}
	stopped chan struct{}
	close   func() error
}

// Open opens the table in a file, which it creates if need be. Only one process
// can have the file open.
func Open(path string) (*Table, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the table's folder: %w", err)
	}
	db, err := openFile(path)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another process; stop it, or choose another data folder", path)
	}
	if errors.Is(err, errDamaged) {
		return nil, fmt.Errorf("%s was left as it is: %w; restore the data folder from a backup, or choose another", path, err)
	}
	if err == nil {
		err = createBucket(db)
	}
	if err != nil {
		return nil, fmt.Errorf("open the table in %s: %w", path, err)
	}

	t := &Table{
		db:      db,
		writes:  make(chan *write),
		closing: make(chan struct{}),
		stopped: make(chan struct{}),
	}
	t.close = sync.OnceValue(func() error {
		close(t.closing)
		<-t.stopped
		return errors.Join(t.flushCounters(), db.Close())
	})
	go t.runWriter()
	return t, nil
}

func openFile(path string) (*bbolt.DB, error) {
	if err := verify(path); err != nil {
		return nil, err
	}
	return bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout: lockWait,
		// The list of free pages is rebuilt on opening rather than written by each commit.
		NoFreelistSync: true,
		FreelistType:   bbolt.FreelistMapType,
		NoStatistics:   true,
		// Growing the mapping stalls readers. This reserves addresses, not memory.
		InitialMmapSize: 256 << 20,
	})
}

// createBucket closes db if it fails.
func createBucket(db *bbolt.DB) error {
	err := db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists([]byte(bucketName))
		return err
	})
	if err != nil {
		return errors.Join(err, db.Close())
	}
	return nil
}

// Close saves the counters and releases the file. It may be called more than once.
func (t *Table) Close() error { return t.close() }

// runWriter is the only goroutine that commits. A flush or sweep that
// fails is made good by the next, and the same fault fails callers' writes.
func (t *Table) runWriter() {
	defer close(t.stopped)
	flush := time.NewTicker(flushInterval)
	defer flush.Stop()
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()

	var sweepFrom []byte
	for {
		select {
		case first := <-t.writes:
			t.commit(t.gather(first))
		case <-flush.C:
			_ = t.flushCounters()
		case now := <-sweep.C:
			sweepFrom, _ = t.sweep(sweepFrom, now, sweepItems)
		case <-t.closing:
			return
		}
	}
}

func (t *Table) view(read func(*bbolt.Bucket) error) error {
	t.reading.RLock()
	defer t.reading.RUnlock()
	return t.db.View(func(tx *bbolt.Tx) error {
		return read(tx.Bucket([]byte(bucketName)))
	})
}

// update commits what change did. If change reports that it did nothing, the
// disk is not touched.
func (t *Table) update(change func(*bbolt.Bucket) (bool, error)) error {
	tx, err := t.db.Begin(true)
	if err != nil {
		return err
	}
	changed, err := change(tx.Bucket([]byte(bucketName)))
	if err != nil || !changed {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
