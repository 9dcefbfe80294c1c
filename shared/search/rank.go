package search

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"parley/shared/domain"
)

const (
	// maxPostings bounds the time that a question's words take, and that all the
	// earlier messages' take together.
	maxPostings = 1_000_000
	// subjectWeight is what the best passage for the message before a question
	// gains at most: about as much as for two rare words. That decides a follow-up such
	// as "Can I extend it?", and not a question that names a subject of its own.
	subjectWeight = 12
	// A model is given up to maxGiven passages that have givenShare of the best one's weight.
	maxGiven   = 5
	givenShare = 0.62
)

// Index is segments that are searched as one. A passage's position counts from
// zero through all of them in order.
type Index struct {
	segments      []*Segment
	starts        []int // the position of each segment's first passage
	length        int
	perMeanLength float32 // one over the mean number of tokens in a passage
}

// NewIndex joins segments, at no cost that grows with their size.
func NewIndex(segments ...*Segment) Index {
	index := Index{segments: segments}
	var tokens uint64
	for _, segment := range segments {
		index.starts = append(index.starts, index.length)
		index.length += segment.Len()
		tokens += segment.totalTokens()
	}
	index.perMeanLength = float32(index.length) / float32(max(tokens, 1))
	return index
}

// Len returns the number of passages.
func (x Index) Len() int { return x.length }

// Passage returns the passage at a position.
func (x Index) Passage(position int) Passage {
	segment, index := x.locate(position)
	return segment.Passage(index)
}

func (x Index) locate(position int) (*Segment, int) {
	number := sort.SearchInts(x.starts, position+1) - 1
	return x.segments[number], position - x.starts[number]
}

// Hit is a passage that has something in common with a question.
type Hit struct {
	Position int
	// Weight is the evidence for the passage, which can be compared within one
	// search. Score is the same on a scale from 0 to 1.
	Weight float32
	Score  float64
}

// Search returns the passages within a scope that have most in common with a
// question, best first, however little that is.
func (x Index) Search(query Query, scope Scope, limit int) []Hit {
	found := x.weigh(query, x.hiddenFrom(scope), cmp.Or(query.MaxPostings, maxPostings))
	return found.hits(Best(found.weights, limit))
}

// BestFew is Search for the passages that are worth giving to a model.
func (x Index) BestFew(query Query, scope Scope) []Hit {
	found := x.weigh(query, x.hiddenFrom(scope), maxPostings)
	chosen := Best(found.weights, maxGiven)
	for len(chosen) > 0 && found.weights[chosen[len(chosen)-1]] < givenShare*found.weights[chosen[0]] {
		chosen = chosen[:len(chosen)-1]
	}
	for _, leader := range found.leaders {
		if !slices.Contains(chosen, leader) {
			chosen = append(chosen, leader)
		}
	}
	return found.hits(chosen)
}

// evidence is how far each passage, by position, bears on a question.
type evidence struct {
	weights []float32
	// ideal is the weight of a passage that plainly answers.
	ideal float32
	// leaders are the best by words alone, by the question alone and, for a follow-up,
	// by the earlier messages alone. The sum may mislead, so a model is given these too.
	leaders []int
}

func (e evidence) hits(positions []int) []Hit {
	hits := make([]Hit, len(positions))
	for rank, position := range positions {
		// An ordinary passage that has all of the question scores about 0.86.
		score := 1 - math.Exp(-2*float64(e.weights[position]/e.ideal))
		hits[rank] = Hit{Position: position, Weight: e.weights[position], Score: score}
	}
	return hits
}

func (x Index) weigh(query Query, hidden []bool, postings int) evidence {
	weights, ideal := x.scoreWords(query.Text, postings)
	for position, isHidden := range hidden {
		if isHidden {
			weights[position] = 0
		}
	}
	leaders := Best(weights, 1)
	ideal += x.meaningOf(query, hidden).fuse(weights, ideal)
	if query.Previous == nil || len(weights) == 0 {
		return evidence{weights, ideal, leaders}
	}
	leaders = append(Best(weights, 1), leaders...)
	earlier := x.weigh(*query.Previous, hidden, maxPostings/maxEarlier).weights
	// An old subject gains no more than the question's own best passage has.
	own := max(slices.Max(weights), 1)
	gain := min(subjectWeight, own)
	if gain >= givenShare*own {
		leaders = append(leaders, Best(earlier, 1)...)
	}
	scale := gain / max(slices.Max(earlier), gain)
	for position, weight := range earlier {
		weights[position] += weight * scale
	}
	return evidence{weights, ideal + gain, leaders}
}

// Best returns the positions of the greatest weights above zero, greatest
// first. Of equals, the later wins: it is the more recent.
func Best(weights []float32, limit int) []int {
	// A key is a weight's bits, which are in the order of positive weights, and then
	// its position. Integers sort several times as fast as anything with a comparison function.
	var keys []uint64
	var floor float32
	trim := func() {
		slices.Sort(keys)
		if over := len(keys) - limit; over > 0 {
			floor, keys = math.Float32frombits(uint32(keys[over-1]>>32)), slices.Delete(keys, 0, over)
		}
	}
	for position := len(weights) - 1; position >= 0; position-- {
		if weights[position] <= floor {
			continue
		}
		if keys = append(keys, uint64(math.Float32bits(weights[position]))<<32|uint64(position)); len(keys) > 2*limit {
			trim()
		}
	}
	trim()
	slices.Reverse(keys)
	return domain.Map(keys, func(key uint64) int { return int(uint32(key)) })
}
