package stage

import (
	"time"

	"parley/shared/attachment"
	"parley/shared/domain"
)

const (
	// fullMemoryMB is the least memory in which the full limits fit.
	fullMemoryMB = 1024
	// reservedMB is left to the runtime, a request's own data and garbage.
	reservedMB  = 256
	minMemoryMB = 512
)

// Limits are the bounds that follow a process's memory.
type Limits struct {
	// Passages is the most that a spark may have. A search holds them all, so they fit KnowledgeCacheBytes.
	Passages            int
	KnowledgeCacheBytes int
	// RecallCacheBytes is apart, since every conversation that passes through
	// leaves segments, which would otherwise fill the larger cache.
	RecallCacheBytes int
	Files            attachment.Limits
	// PanelSparks is how many of a panel's sparks answer at once.
	PanelSparks int
}

// LimitsFor fits the limits to a function's memory. Zero gives the full ones.
func LimitsFor(memoryMB int64) Limits {
	if memoryMB == 0 {
		memoryMB = fullMemoryMB
	}
	room := min(max(memoryMB, minMemoryMB), fullMemoryMB) - reservedMB
	share := func(full int64) int { return int(full * room / (fullMemoryMB - reservedMB)) }
	return Limits{
		Passages:            share(domain.MaxPassages),
		KnowledgeCacheBytes: share(448 << 20),
		RecallCacheBytes:    share(48 << 20),
		PanelSparks:         share(150),
		Files: attachment.Limits{
			CacheBytes: share(attachment.DefaultCacheBytes),
			HeldBytes:  max(share(attachment.DefaultHeldBytes), domain.MaxFileBytes),
			// Lambda gives processor time in proportion to memory, so less of it reads a file more slowly.
			Time: attachment.DefaultTimeLimit * (fullMemoryMB - reservedMB) / time.Duration(room),
		},
	}
}
