package panel

import (
	"context"
	"time"

	"parley/shared/domain"
	"parley/shared/telemetry"
)

const (
	// successesPerSlot is how many successes win back a slot that a busy provider took away.
	successesPerSlot = 4
	// maxPauses is how often a busy provider is waited for with no success in between.
	maxPauses = 3
)

// task is one spark's turn.
type task struct {
	// passages is the size of the knowledge that it holds in memory.
	passages int
	run      func(context.Context) error
}

// try is one run of a task.
type try struct {
	index int
	// pause is how many pauses there had been when it began.
	pause int
	// err is how it ended. While it waits, it is how the try before ended, if there was one.
	err error
}

// scheduler runs tasks side by side, as many as the provider takes. Each one that
// the provider is too busy for gives up its slot and waits again, so the slots
// shrink to the number that were accepted, and nothing starts before Retry-After.
type scheduler struct {
	limits Limits
	tasks  []task
	report func(index int, err error)

	waiting  []try
	ended    chan try
	running  int
	passages int
	slots    float64

	resumeAt time.Time
	pauses   int
	// pausesInARow counts the pauses since the last success.
	pausesInARow int
}

// fanOut runs every task, and reports how each ended, one at a time, before it returns.
func fanOut(ctx context.Context, limits Limits, tasks []task, report func(index int, err error)) {
	s := &scheduler{limits: limits, tasks: tasks, report: report, ended: make(chan try), slots: float64(min(limits.Sparks, len(tasks)))}
	for i := range tasks {
		s.waiting = append(s.waiting, try{index: i})
	}
	for s.start(ctx); s.running+len(s.waiting) > 0; s.start(ctx) {
		var resumed <-chan time.Time
		var done <-chan struct{}
		if len(s.waiting) > 0 {
			done = ctx.Done()
		}
		if pause := time.Until(s.resumeAt); pause > 0 || s.running == 0 {
			resumed = time.After(pause)
		}
		select {
		case ended := <-s.ended:
			s.finish(ctx, ended)
		case <-resumed:
		case <-done:
		}
	}
}

// start begins the waiting tasks that there is room for, and reports those that will never run.
func (s *scheduler) start(ctx context.Context) {
	for ; len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		next := s.waiting[0]
		switch {
		case next.err != nil && (s.pausesInARow > maxPauses || ctx.Err() != nil):
			s.report(next.index, next.err)
		case ctx.Err() != nil:
			s.report(next.index, ctx.Err())
		case !s.hasRoom(s.tasks[next.index]):
			return
		default:
			s.running++
			s.passages += s.tasks[next.index].passages
			next.pause = s.pauses
			go func() {
				next.err = telemetry.Recovering(func() error { return s.tasks[next.index].run(ctx) })()
				s.ended <- next
			}()
		}
	}
}

func (s *scheduler) hasRoom(next task) bool {
	if time.Now().Before(s.resumeAt) {
		return false
	}
	return s.running == 0 || s.running < int(s.slots) && s.passages+next.passages <= s.limits.Passages
}

func (s *scheduler) finish(ctx context.Context, ended try) {
	s.running--
	s.passages -= s.tasks[ended.index].passages
	if ended.err == nil {
		s.pausesInARow, s.slots = 0, min(s.slots+1.0/successesPerSlot, float64(s.limits.Sparks))
	}
	if domain.HasCode(ended.err, domain.CodeProviderBusy) && s.backOff(ctx, ended) {
		s.waiting = append(s.waiting, ended)
		return
	}
	s.report(ended.index, ended.err)
}

// backOff slows down for a busy provider, and reports whether it is worth waiting for.
func (s *scheduler) backOff(ctx context.Context, refused try) bool {
	s.slots = max(s.slots-1, 1)
	// Tries that began together count as one pause.
	if refused.pause == s.pauses {
		s.pauses++
		s.pausesInARow++
	}
	resumeAt := time.Now().Add(domain.AsError(refused.err).RetryAfter)
	if deadline, hasDeadline := ctx.Deadline(); s.pausesInARow > maxPauses || hasDeadline && !resumeAt.Before(deadline) {
		return false
	}
	if resumeAt.After(s.resumeAt) {
		s.resumeAt = resumeAt
	}
	return true
}
