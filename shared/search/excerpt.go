package search

import (
	"math/bits"
	"strings"

	"parley/shared/domain"
)

// Gap stands in an excerpt where text was left out.
const Gap = "\n[…]\n"

const (
	// An excerpt is made of about excerptPieces pieces, within these sizes.
	excerptPieces  = 8
	minPieceTokens = 32
	maxPieceTokens = 256
	// A query of more than longQueryTokens is mostly pasted text, whose n-grams match
	// everywhere by chance. That much of its two ends is matched, by whole words.
	longQueryTokens = 500
)

// Excerpt returns text itself if it fits in maxTokens. Otherwise it returns, in
// their order, the start, the parts that best match the query, and in the room
// that is left an even spread of the rest.
func Excerpt(text, query string, maxTokens int) (excerpt string, cut bool) {
	if fits(text, maxTokens) {
		return text, false
	}
	gapTokens := domain.EstimateTokens(Gap)
	room := maxTokens - gapTokens
	if room <= 0 {
		return "", true
	}
	if room < 2*minPieceTokens {
		return head(text, room) + Gap, true
	}
	pieces := Split(text, min(max(room/excerptPieces, minPieceTokens), maxPieceTokens))
	chosen := make([]bool, len(pieces))
	choose := func(index int) {
		if index >= 0 && index < len(pieces) && !chosen[index] && fits(pieces[index], room-gapTokens) {
			chosen[index] = true
			room -= domain.EstimateTokens(pieces[index]) + gapTokens
		}
	}
	choose(0)
	// What was asked about may run over the edge of its piece, so the best few
	// bring their neighbours.
	const withNeighbours = 2
	for rank, index := range Best(scorePieces(pieces, query), maxTokens/minPieceTokens) {
		choose(index)
		if rank < withNeighbours {
			choose(index + 1)
			choose(index - 1)
		}
	}
	choose(len(pieces) - 1)
	// Counting with the bits reversed halves the widest gap each time.
	width := bits.Len(uint(len(pieces)))
	for step := uint(0); step < 1<<width && room > minPieceTokens; step++ {
		choose(int(bits.Reverse(step)>>(bits.UintSize-width)) * len(pieces) >> width)
	}
	return joinChosen(pieces, chosen), true
}

// fits reads no further into a text than maxTokens go.
func fits(text string, maxTokens int) bool { return domain.ClipTokens(text, maxTokens) == text }

func joinChosen(pieces []string, chosen []bool) string {
	var joined strings.Builder
	for index, piece := range pieces {
		if chosen[index] {
			joined.WriteString(piece)
		} else if index == 0 || chosen[index-1] {
			joined.WriteString(Gap)
		}
	}
	return joined.String()
}

// scorePieces is BM25 in one pass and with no index, for text that is searched
// once. The pieces are of much the same length.
func scorePieces(pieces []string, query string) []float32 {
	termsOf := appendTerms
	if !fits(query, longQueryTokens) {
		termsOf, query = wholeWords(), trimQuery(query, longQueryTokens)
	}
	asked := termsOf(nil, query)
	if len(asked) == 0 {
		return nil
	}
	wanted := newDictionary()
	wanted.add(asked)
	matches, having := make([][]termCount, len(pieces)), make([]int, len(wanted.terms))
	var terms []term
	for index, piece := range pieces {
		terms = termsOf(terms[:0], piece)
		matches[index] = wanted.count(terms)
		for _, match := range matches[index] {
			having[match.number]++
		}
	}
	weights := domain.Map(having, func(count int) float32 { return idf(count, len(pieces)) })
	return domain.Map(matches, func(own []termCount) (score float32) {
		for _, match := range own {
			score += weights[match.number] * frequency(float32(match.count), 1)
		}
		return score
	})
}
