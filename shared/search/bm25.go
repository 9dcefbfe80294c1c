package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// saturation and lengthNorm are BM25's k1 and b.
	saturation = 0.9
	lengthNorm = 0.75
	// unseenPassages are imagined beside the real ones, so that in a collection
	// of one passage a word is not held common for being in it.
	unseenPassages = 10
)

// idf is BM25's inverse document frequency.
func idf(having, passages int) float32 {
	return float32(math.Log(1 + (float64(passages+unseenPassages-having)+0.5)/(float64(having)+0.5)))
}

// frequency is BM25's worth of count occurrences in a passage whose length is
// the given multiple of the mean. One occurrence at the mean length is worth 1.
func frequency(count, relativeLength float32) float32 {
	return count * (saturation + 1) / (count + saturation*(1-lengthNorm+lengthNorm*relativeLength))
}

// queryTerms returns a question's terms, each once.
func queryTerms(text string) []term {
	terms := appendTerms(nil, trimQuery(text, maxQueryTokens))
	slices.Sort(terms)
	return slices.Compact(terms)
}

// queryTerm is how many passages have a term of a question, and its postings in each segment.
type queryTerm struct {
	having   int
	postings []postings
}

// scoreWords returns each passage's BM25, and that of an ordinary passage that has
// the whole question. The unit is a term that only one passage has. Past
// a budget of postings it leaves out the commonest terms, which say the least.
func (x Index) scoreWords(text string, budget int) (scores []float32, ideal float32) {
	scores = make([]float32, x.Len())
	var decoded []posting
	for _, wanted := range x.lookUp(text) {
		if budget -= wanted.having; budget < 0 {
			break
		}
		weight := idf(max(wanted.having, 1), x.Len()) / idf(1, x.Len())
		ideal += weight
		for number, list := range wanted.postings {
			segment, own := x.segments[number], scores[x.starts[number]:]
			decoded = list.decode(decoded[:0])
			for _, found := range decoded {
				own[found.passage] += weight * frequency(float32(found.count), float32(segment.tokens(int(found.passage)))*x.perMeanLength)
			}
		}
	}
	return scores, ideal
}

// lookUp returns a question's terms, the rarest first.
func (x Index) lookUp(text string) []queryTerm {
	wanted := queryTerms(text)
	terms := make([]queryTerm, len(wanted))
	lists := make([]postings, len(wanted)*len(x.segments))
	for at := range terms {
		terms[at].postings, lists = lists[:len(x.segments)], lists[len(x.segments):]
	}
	for number, segment := range x.segments {
		for at := range terms {
			having, list := segment.lookUp(wanted[at])
			terms[at].having += having
			terms[at].postings[number] = list
		}
	}
	slices.SortStableFunc(terms, func(a, b queryTerm) int { return cmp.Compare(a.having, b.having) })
	return terms
}
