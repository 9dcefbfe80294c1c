package search

import (
	"sort"

	"parley/shared/domain"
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

// Group returns that of the passage at a position.
func (x Index) Group(position int) uint64 {
	segment, index := x.locate(position)
	return segment.Group(index)
}

// Outline returns the Meta of the passage at a position, which must not be
// changed, and about how many bytes its text has. It copies nothing.
func (x Index) Outline(position int) (meta []byte, textBytes int) {
	segment, index := x.locate(position)
	_, rest := cutField(span(segment.records, segment.passages, passageBytes, index))
	meta, rest = cutField(rest)
	return meta, len(rest)
}

// Like returns the query that finds what is like the passage at a position. It
// has a vector if the passage has one from the model.
func (x Index) Like(position int, model domain.Model) Query {
	passage := x.Passage(position)
	query := Query{Text: passage.Text}
	if passage.space != nil && passage.space.model == model.String() {
		query.Model, query.Vector = model, make([]float32, passage.vector.dimensions())
		passage.vector.addTo(query.Vector, 1)
	}
	return query
}
