package search

import (
	"encoding/binary"
	"math"
)

// Merge gives what Build would for the passages of several segments, but
// joins their postings and does not analyse their text again.
func Merge(segments ...*Segment) *Segment { return merge(segments, Passages(segments...)) }

// merge is given the segments' passages, whose vectors may have changed.
func merge(segments []*Segment, passages []Passage) *Segment {
	merged, index := &Segment{}, NewIndex(segments...)
	merged.reserveRecords(passages)
	for position, passage := range passages {
		segment, at := index.locate(position)
		merged.addRecord(passage, segment.tokens(at))
	}
	merged.mergePostings(index)
	merged.finish(passages)
	return merged
}

// mergePostings walks through the terms of all the segments together, in order.
func (s *Segment) mergePostings(index Index) {
	var entriesSize, postingsSize int
	for _, segment := range index.segments {
		entriesSize, postingsSize = entriesSize+len(segment.entries), postingsSize+len(segment.postings)
	}
	s.entries, s.postings = make([]byte, 0, entriesSize), make([]byte, 0, postingsSize)

	// A term's postings in one segment, whose first passage is at start.
	type part struct {
		list  postings
		start int
	}
	var parts []part
	rows := make([]int, len(index.segments))
	for next, isAny := leastTerm(index.segments, rows); isAny; next, isAny = leastTerm(index.segments, rows) {
		total := 0
		parts = parts[:0]
		for number, segment := range index.segments {
			if row := rows[number]; row < segment.terms() && segment.termAt(row) == next {
				having, list := segment.postingsAt(row)
				total, parts = total+having, append(parts, part{list, index.starts[number]})
				rows[number]++
			}
		}
		s.postings = binary.AppendUvarint(s.postings, uint64(total))
		for at, own := range parts {
			last := 0
			if at > 0 {
				last = parts[at-1].start + parts[at-1].list.last()
			}
			s.postings = appendMoved(s.postings, own.list, own.start-last)
		}
		s.endEntry(next)
	}
}

// leastTerm returns the least of the terms at one row of each segment, unless all are at their end.
func leastTerm(segments []*Segment, rows []int) (least term, isAny bool) {
	least = math.MaxUint64
	for number, segment := range segments {
		if rows[number] < segment.terms() {
			least, isAny = min(least, segment.termAt(rows[number])), true
		}
	}
	return least, isAny
}
