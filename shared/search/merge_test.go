package search_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/search"
	"parley/shared/search/searchtest"
)

// mixedPassages have every kind of script, labels, and terms that occur more often than a posting can count.
func mixedPassages(random *rand.Rand, count int) []search.Passage {
	bits := []string{
		"word", "Word", "the", "Wi-Fi", "AB", "-", " ", " ", " ", ". ", "\n", "Straße", "Mueller", "queue", "café", "cafe\u0301", "ＡＢＣ", "١٢",
		"한국어", "東京", "データ", "ภาษาไทย", "हिन्दी", "привет", "λόγος", "مدرسة", "😀", "\u200d", "\xff", strings.Repeat("x", 130), strings.Repeat("ha ", 300),
	}
	text := func(most int) string {
		var joined strings.Builder
		for range random.IntN(most) {
			joined.WriteString(bits[random.IntN(len(bits))])
		}
		return joined.String()
	}
	made := make([]search.Passage, count)
	for index := range made {
		labels := search.LabelsOf(map[string]string{"team": fmt.Sprint(random.IntN(3))})
		made[index] = search.Passage{Group: uint64(index), Heading: text(3), Text: text(20), Meta: []byte(text(2)), Labels: labels}
	}
	return made
}

func TestMergingGivesWhatBuildingDoes(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		segments := make([]*search.Segment, 1+random.IntN(5))
		for index := range segments {
			made := mixedPassages(random, []int{0, 1, 5, 150}[random.IntN(4)])
			if random.IntN(3) == 0 {
				_, err := search.Embed(t.Context(), &searchtest.Embedder{}, made[:min(len(made), 5)])
				require.NoError(t, err)
			}
			segments[index] = search.Build(made)
		}
		require.Equal(t, search.Build(search.Passages(segments...)).Bytes(), search.Merge(segments...).Bytes(), "seed %d", seed)
	}
}

// Stored segments are merged and searched by their terms, so other bytes need a new format version.
func TestASegmentOfFormat2HasTheBytesThatItAlwaysHad(t *testing.T) {
	segment := search.Build(mixedPassages(rand.New(rand.NewPCG(1, 2)), 2000))
	assert.Equal(t, "bf7c2bab75308df2ca553b7a7ffb095c4a6b9de8c0d24076db84b6e6960fe097", fmt.Sprintf("%x", sha256.Sum256(segment.Bytes())))
}
