package bolt

import (
	"errors"
	"path/filepath"
	"time"
)

// roomBytes is what a turn may need, at the limits of its question and its answer.
const roomBytes = 4 << 20

// roomLasts is how long room is taken to last: much less than a model takes to answer.
const roomLasts = 10 * time.Millisecond

// ErrFull means that a write of a turn's size may not fit.
var ErrFull = errors.New("table: the disk is full")

// CheckRoom returns ErrFull unless the disk has room, and the file may grow into
// it. A small write is no test of that, since it can use a page that is free.
func (t *Table) CheckRoom() error {
	if found := t.hadRoom.Load(); found != nil && time.Since(*found) < roomLasts {
		return nil
	}
	free, err := freeBytes(filepath.Dir(t.db.Path()))
	// A disk that will not say is taken to have room.
	if err == nil && free < roomBytes || !t.mayGrow() {
		return ErrFull
	}
	t.hadRoom.Store(new(time.Now()))
	return nil
}
