package threads

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"parley/shared/generate"
)

// In a server, unrelated locks mostly hide from the race detector what the timer shares with the handler.
func TestASilentRunOpensWithItsIDAfterTheDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := &runStream{thread: 1, after: math.MaxInt64}
		stream.sendEvent(generate.Started{Seq: 2})
		time.Sleep(announceDelay + time.Millisecond)
		stream.stop()
		assert.EqualValues(t, 2, stream.sequence, "the id and the status")
	})
}
