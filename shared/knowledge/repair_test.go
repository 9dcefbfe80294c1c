package knowledge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/search"
	"parley/shared/store"
	"parley/shared/table"
)

// A full spark can have this many, since segments of over a quarter of the largest size are never merged.
func TestMoreLostSegmentsThanOneWriteHoldsAreRepaired(t *testing.T) {
	f := newFixture(t)
	f.learn(fact(1))
	for range table.MaxWriteOps {
		draft, err := f.store.DraftSegment(t.Context(), f.sparkID, search.Build([]search.Passage{{Text: "Filler"}}))
		require.NoError(t, err)
		require.NoError(t, f.store.ReplaceSegments(t.Context(), f.sparkID, nil, []store.Segment{draft}))
	}
	require.NoError(t, f.Delete(t.Context(), f.segmentKeys()...))
	f.deploy("first")

	assert.Empty(t, f.find("Locker1"))
	f.work()
	assert.Equal(t, []string{fact(1)}, f.find("Locker1"))
	assert.Len(t, f.manifest().Segments, 1)
}
