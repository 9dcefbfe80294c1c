package search

import (
	"math"
	"slices"
)

const (
	// Words are trusted in full when the best passage has sureShare of the question,
	// or a plain BM25 of sureScore. Below that, trust falls with the cube.
	sureShare     = 0.6
	sureScore     = 60
	leastSureness = 0.1
	// A passage gains, in the units of scoreWords, for each standard deviation by
	// which it is nearer to the question than the others: leastGain where words are
	// trusted in full, and up to mostGain where they are not.
	leastGain = 0.5
	mostGain  = 4
	// plainlyNear is that many deviations for a passage that answers.
	plainlyNear = 3
	// commonDiscount is how much of what all passages have in common is taken
	// out of the question, since it tells none from another.
	commonDiscount = 0.6

	// sentenceTerms is how many terms a sentence has.
	sentenceTerms = 64
	// minCandidates is how many of the best by words are compared by meaning too.
	minCandidates = 100
	// sampleSize vectors stand for the collection.
	sampleSize = 128
	// minSpread stands in for the deviation of a collection too small to have one.
	minSpread = 0.03
)

// meaning compares a question with the passages that have a vector from its model.
type meaning struct {
	index  Index
	hidden []bool
	model  string
	values []float32
}

func (x Index) meaningOf(query Query, hidden []bool) meaning {
	return meaning{index: x, hidden: hidden, model: query.Model.String(), values: query.Vector}
}

// vectorAt returns nil for a passage that cannot be compared.
func (m meaning) vectorAt(position int) vector {
	segment, index := m.index.locate(position)
	if !segment.space.is(m.model, len(m.values)) {
		return nil
	}
	return segment.vector(index)
}

// fuse adds the evidence of vectors to that of words, whose ideal it is given. It
// returns what a plainly near passage gains, or zero if none has a vector.
//
// Meaning decides where words match by chance, and a weak model cannot reorder
// passages that have most of a question's words.
func (m meaning) fuse(weights []float32, ideal float32) float32 {
	positions := m.nearest()
	if len(positions) == 0 {
		return 0
	}
	positions = append(positions, Best(weights, minCandidates)...)
	slices.Sort(positions)
	top := slices.Max(weights)
	sureness := min(1, max(top/max(ideal, 1)/sureShare, top*idf(1, len(weights))/sureScore, leastSureness))
	trust := sureness * sureness * sureness
	gain := min(leastGain/trust, mostGain)
	for position := range weights {
		weights[position] *= trust * gain / leastGain
	}
	sample := m.drawSample()
	question := m.distinctive(sample)
	mean, spread := spreadOf(question, sample)
	for _, position := range slices.Compact(positions) {
		if passage := m.vectorAt(position); passage != nil {
			// A few words lie near to many questions and answer none.
			segment, index := m.index.locate(position)
			substance := min(1, float32(segment.tokens(index))*max(m.index.perMeanLength, 1.0/sentenceTerms))
			weights[position] += gain * substance * max(0, question.dot(passage)-mean) / spread
		}
	}
	return gain * plainlyNear
}

// nearest returns the positions of each segment's shortlist.
func (m meaning) nearest() []int {
	var positions []int
	for number, segment := range m.index.segments {
		if !segment.space.is(m.model, len(m.values)) {
			continue
		}
		start := m.index.starts[number]
		for _, index := range segment.shortlist(m.values, m.hidden[start:]) {
			positions = append(positions, start+index)
		}
	}
	return positions
}

// drawSample returns vectors from all over the collection. With them are some of
// the background, against which even a lone passage can stand out.
func (m meaning) drawSample() []vector {
	var sample []vector
	// An odd step takes from both sides of a conversation.
	for position := 0; position < m.index.Len(); position += m.index.Len()/sampleSize | 1 {
		if passage := m.vectorAt(position); passage != nil && !m.hidden[position] {
			sample = append(sample, passage)
		}
	}
	for _, segment := range m.index.segments {
		if segment.space.is(m.model, len(m.values)) {
			return append(sample, slices.Repeat([]vector{segment.background}, unseenPassages)...)
		}
	}
	return sample
}

// distinctive returns the question less a part of its likeness to the sample's mean.
func (m meaning) distinctive(sample []vector) vector {
	sum := make([]float32, len(m.values))
	for _, passage := range sample {
		passage.addTo(sum, 1)
	}
	common, values := quantize(sum), slices.Clone(m.values)
	if length := common.dot(common); length > 0 {
		common.addTo(values, -commonDiscount*quantize(values).dot(common)/length)
	}
	return quantize(values)
}

// spreadOf returns the mean and the standard deviation of the sample's likeness to question.
func spreadOf(question vector, sample []vector) (mean, spread float32) {
	var squares float32
	for _, passage := range sample {
		likeness := question.dot(passage)
		mean += likeness / float32(len(sample))
		squares += likeness * likeness / float32(len(sample))
	}
	return mean, float32(math.Sqrt(float64(max(squares-mean*mean, minSpread*minSpread))))
}
