package main

import (
	"io"
	"sync"
	"time"
)

// batchTime is too short for a person to notice, and is all of the log that a crash can lose.
const batchTime = 20 * time.Millisecond

// batchWriter joins the lines that are logged close together into one write.
type batchWriter struct {
	mu      sync.Mutex
	to      io.Writer
	pending []byte
}

func (w *batchWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) == 0 {
		time.AfterFunc(batchTime, w.flush)
	}
	w.pending = append(w.pending, line...)
	return len(line), nil
}

// flush holds the lock, so a reader that stalls holds up the server and not an ever longer batch.
func (w *batchWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(w.pending) // a failure to log has nowhere to be logged
	w.pending = w.pending[:0]
}
