// Package child runs extraction in child processes, so that a file which loops,
// crashes a parser or eats memory costs one child and nothing else. It links no
// reader: the other side is reader.Serve.
//
// Children are started on demand, serve one file at a time, and are kept warm
// for a while. They share one memory budget, which the parent enforces from
// outside, since code that is stuck in WebAssembly cannot police itself.
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/sleep"
)

const (
	maxChildren = 4
	// memoryBudget binds the resident memory of all children together. It leaves
	// room under 1 GB for the parent and for growth between two measurements.
	memoryBudget = 768 << 20
	// parentBytes is left for the parent, which holds a file and its text, and for growth.
	parentBytes = 128 << 20
	// largeFileBytes is what a small machine can hold beside the 320 MB that compiling the PDF engine takes.
	largeFileBytes = 4 << 20
	idleLife       = 2 * time.Minute
	crowdedPause   = 500 * time.Millisecond
)

var (
	errClosed     = errors.New("child: the extractor is closed")
	errCrowdedOut = errors.New("child: killed to make room for others")
)

// Extractor is an extract.Extractor that is safe for concurrent use.
type Extractor struct {
	command  func() ([]string, error)
	slots    chan struct{}
	budget   int64
	idleLife time.Duration
	warmUp   sync.Once

	mu     sync.Mutex
	alive  []*process
	closed bool
}

// New returns an Extractor whose children run command, a program and its
// arguments. The program must call reader.Serve or reader.ServeIfChild.
func New(command []string) *Extractor {
	return newExtractor(func() ([]string, error) { return command, nil })
}

// Self returns an Extractor whose children are the running program, which must
// call reader.ServeIfChild first thing in main or TestMain.
func Self() *Extractor {
	return newExtractor(func() ([]string, error) {
		// On Linux this reads /proc, which a sandbox may not mount.
		path, err := os.Executable()
		if err != nil {
			path, err = exec.LookPath(os.Args[0])
		}
		return []string{path}, err
	})
}

// Within fits the children to a machine of the given memory, unless it has room
// for the whole budget. Call it before the first Extract.
func (e *Extractor) Within(memoryBytes int64) *Extractor {
	if memoryBytes > 0 {
		e.budget = min(e.budget, memoryBytes-parentBytes)
	}
	return e
}

func isSmall(budget int64) bool { return budget < memoryBudget }

func newExtractor(command func() ([]string, error)) *Extractor {
	return &Extractor{
		command:  command,
		slots:    make(chan struct{}, maxChildren),
		budget:   memoryBudget * raceOverhead,
		idleLife: idleLife,
	}
}

// Extract reads a file in a child, waiting for one if all are busy.
func (e *Extractor) Extract(ctx context.Context, file extract.File) (extract.Document, error) {
	if err := file.CheckSize(); err != nil {
		return extract.Document{}, err
	}
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	case <-ctx.Done():
	}
	if isSmall(e.budget) && len(file.Bytes) > largeFileBytes {
		// An empty PDF has the engine compiled and cached, and is then refused.
		e.warmUp.Do(func() { _, _ = e.attempt(ctx, extract.File{Bytes: []byte("%PDF-1.4\n")}) })
	}
	for ctx.Err() == nil {
		document, err := e.attempt(ctx, file)
		if !errors.Is(err, errCrowdedOut) {
			return document, err
		}
		_ = sleep.For(ctx, crowdedPause)
	}
	return extract.Document{}, fmt.Errorf("child: %w", ctx.Err())
}

func (e *Extractor) attempt(ctx context.Context, file extract.File) (extract.Document, error) {
	child, err := e.take()
	if err != nil {
		return extract.Document{}, extract.Unavailable(err)
	}
	done := make(chan exchange, 1)
	go func() { done <- child.exchange(file) }()

	measure := time.NewTicker(measureInterval())
	defer measure.Stop()
	expired := ctx.Done()
	for {
		select {
		case <-measure.C:
			e.enforceBudget()
		case <-expired:
			child.kill(fmt.Errorf("child: %w", ctx.Err()))
			expired = nil
		case outcome := <-done:
			if outcome.err != nil {
				return extract.Document{}, child.exitError()
			}
			e.release(child)
			return outcome.reply.Result()
		}
	}
}

// take returns the oldest idle child, which is the likeliest to have the PDF
// engine loaded, or else a new one.
func (e *Extractor) take() (*process, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errClosed
	}
	e.alive = slices.DeleteFunc(e.alive, (*process).ended)
	for _, child := range e.alive {
		// A timer that cannot be stopped has fired, and is killing its child.
		if child.retirement != nil && child.retirement.Stop() && child.usable() {
			child.retirement = nil
			return child, nil
		}
	}
	command, err := e.command()
	if err != nil {
		return nil, fmt.Errorf("child: find the program: %w", err)
	}
	child, err := start(command, e.budget)
	if err != nil {
		return nil, fmt.Errorf("child: start: %w", err)
	}
	e.alive = append(e.alive, child)
	return child, nil
}

func (e *Extractor) release(child *process) {
	e.mu.Lock()
	defer e.mu.Unlock()
	child.retirement = time.AfterFunc(e.idleLife, func() { child.kill(errClosed) })
}

// enforceBudget kills a child if all together are over the budget. A file is
// blamed only when its child holds most of that. Otherwise the youngest child
// gives way and its file is tried again, so that the oldest always gets on.
func (e *Extractor) enforceBudget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	var idle, greedy, youngest *process
	var total int64
	for _, child := range e.alive {
		if !child.usable() {
			continue
		}
		size := residentBytes(child.pid)
		total += size
		youngest = child
		if child.retirement != nil {
			idle = child
		} else if size > e.budget*3/4 {
			greedy = child
		}
	}
	switch {
	case total <= e.budget:
	case idle != nil:
		idle.kill(errCrowdedOut)
	case greedy != nil:
		greedy.kill(domain.Errorf(domain.CodeTooLarge, "The file needs too much memory to read; split it or save a simpler copy"))
	default:
		youngest.kill(errCrowdedOut)
	}
}

// Close kills the children, failing any extraction under way, and waits until
// they are gone.
func (e *Extractor) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for _, child := range e.alive {
		child.kill(extract.Unavailable(errClosed))
		<-child.exited
	}
	e.alive = nil
	return nil
}
