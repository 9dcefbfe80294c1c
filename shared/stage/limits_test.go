package stage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"parley/shared/domain"
	"parley/shared/stage"
)

func TestLimitsLeaveRoomInEverySizeOfFunction(t *testing.T) {
	for _, memoryMB := range []int64{512, 768, 1024, 10240} {
		limits := stage.LimitsFor(memoryMB)
		held := limits.KnowledgeCacheBytes + limits.RecallCacheBytes + limits.Files.CacheBytes + limits.Files.HeldBytes
		assert.Less(t, int64(held), memoryMB<<20*2/3, memoryMB)
		assert.GreaterOrEqual(t, limits.Files.HeldBytes, domain.MaxFileBytes, "the largest file must fit")
	}
	assert.Equal(t, stage.LimitsFor(1024), stage.LimitsFor(0))
	assert.Equal(t, domain.MaxPassages, stage.LimitsFor(1024).Passages)
	assert.Equal(t, 33_333, stage.LimitsFor(512).Passages)
	assert.Equal(t, 90*time.Second, stage.LimitsFor(512).Files.Time)
}
