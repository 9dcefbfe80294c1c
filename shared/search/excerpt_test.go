package search_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/search"
)

func awkwardText(random *rand.Rand) string {
	bits := []string{"word", " ", " ", ". ", "\n", "\n\n", "한국어", "。", "😀", "é", strings.Repeat("x", 300)}
	var text strings.Builder
	for range random.IntN(600) {
		text.WriteString(bits[random.IntN(len(bits))])
	}
	return text.String()
}

func TestSplitLosesNothingAndKeepsToItsSize(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		text, limit := awkwardText(random), 2+random.IntN(200)
		pieces := search.Split(text, limit)
		require.Equal(t, text, strings.Join(pieces, ""))
		for _, piece := range pieces {
			require.True(t, piece != "" && utf8.ValidString(piece))
			require.LessOrEqual(t, domain.EstimateTokens(piece), limit)
		}
	}
}

func TestSplitEndsPiecesAtSentences(t *testing.T) {
	for _, piece := range search.Split(strings.Repeat("The tide comes in twice a day. ", 100), 50) {
		assert.True(t, strings.HasSuffix(piece, "day. "), piece)
	}
}

func TestExcerptKeepsToItsBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		text, limit := awkwardText(random), random.IntN(1500)
		excerpt, cut := search.Excerpt(text, "word", limit)
		require.LessOrEqual(t, domain.EstimateTokens(excerpt), limit)
		require.Equal(t, excerpt != text, cut)
		require.True(t, utf8.ValidString(excerpt))
	}
}

func report(sections int) string {
	var text strings.Builder
	for number := range sections {
		fmt.Fprintf(&text, "Section %05d records routine figures for the depot, and nothing else.\n\n", number)
		if number == sections*2/3 {
			text.WriteString("The vault's combination is 7-31-4.\n\n")
		}
	}
	return text.String()
}

func TestExcerptKeepsTheStartAndWhatWasAskedFor(t *testing.T) {
	text := report(5000)
	excerpt, _ := search.Excerpt(text, "What is the combination of the depot's vault?", 600)
	assert.True(t, strings.HasPrefix(excerpt, "Section 00000"))
	assert.Contains(t, excerpt, "7-31-4")
	for part := range strings.SplitSeq(excerpt, search.Gap) {
		var isInOrder bool
		_, text, isInOrder = strings.Cut(text, part)
		require.True(t, isInOrder, part)
	}
}

func TestExcerptFindsAQuestionAtEitherEndOfAPastedText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	prose := func(words int) string {
		var text strings.Builder
		for range words {
			for range 3 {
				text.WriteString(string("bdklmnrst"[random.IntN(9)]) + string("aeiou"[random.IntN(5)]))
			}
			text.WriteString(" ")
		}
		return text.String()
	}
	const question = "What is the vault's combination?"
	for range 10 {
		text := prose(9000) + "The vault's combination is 7-31-4. " + prose(4000)
		for _, query := range []string{question + "\n" + prose(2000), prose(2000) + question} {
			excerpt, _ := search.Excerpt(text, query, 2500)
			require.True(t, strings.Contains(excerpt, "7-31-4"))
		}
	}
}

func TestExcerptSpreadsWhenNothingMatches(t *testing.T) {
	excerpt, _ := search.Excerpt(report(5000), "Summarise this", 1000)
	for thousand := range 5 {
		assert.Contains(t, excerpt, fmt.Sprintf("Section 0%d", thousand))
	}
	assert.Contains(t, excerpt, "Section 04999")
}

func BenchmarkExcerpt(b *testing.B) {
	text := report(100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		search.Excerpt(text, "What is the vault's combination?", 8000)
	}
}
