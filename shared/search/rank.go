package search

import (
	"cmp"
	"math"
	"slices"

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

// Hit is a passage that has something in common with a question.
type Hit struct {
	Position int
	// Weight is the evidence for the passage, which can be compared within one search.
	Weight float32
	// Share is its weight over that of a passage that plainly answers.
	Share float64
}

// Score is the hit's share on a scale from 0 to 1. An ordinary passage that has all of the question scores about 0.86.
func (h Hit) Score() float64 { return 1 - math.Exp(-2*h.Share) }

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
		hits[rank] = Hit{Position: position, Weight: e.weights[position], Share: float64(e.weights[position] / e.ideal)}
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
