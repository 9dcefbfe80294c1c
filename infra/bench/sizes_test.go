package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOneRouteThatGrowsTooFastMissesTheTarget(t *testing.T) {
	took := func(milliseconds time.Duration) samples { return samples{{total: milliseconds * time.Millisecond}} }
	var b bench
	usual := timings{"slow": took(100), "steep": took(2)}
	b.addSteepest(newTable(), "one", bySize{usual, {"slow": took(900), "steep": took(25)}})
	assert.Empty(t, b.report.missed)
	b.addSteepest(newTable(), "another", bySize{usual, {"slow": took(900), "steep": took(26)}})
	assert.Equal(t, []string{"Ten times the size, through another: steep (at most 12.5×)"}, b.report.missed)
}
