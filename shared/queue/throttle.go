package queue

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	throttleInterval = time.Minute
	throttledJobs    = 1024
)

// Throttle is for the jobs that a read sends. A read may be repeated many times
// a second, and a job may call a model. It is safe for concurrent use.
type Throttle struct {
	allowed *lru.Cache[Job, time.Time]
}

// NewThrottle makes a Throttle.
func NewThrottle() *Throttle {
	allowed, _ := lru.New[Job, time.Time](throttledJobs) // fails only for a capacity below one
	return &Throttle{allowed: allowed}
}

// Allow reports whether to send a job, which it does once a minute for each.
func (t *Throttle) Allow(job Job, now time.Time) bool {
	if last, _ := t.allowed.Get(job); now.Sub(last) < throttleInterval {
		return false
	}
	t.allowed.Add(job, now)
	return true
}
