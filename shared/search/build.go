package search

import (
	"encoding/binary"
	"slices"
)

// MaxSegmentBytes is the size past which segments are not merged: a cold
// function reads several at once, and a deletion rewrites only one.
const MaxSegmentBytes = 16 << 20

// Build indexes passages, in order. A segment has the vectors of one model:
// that of the last passage that has a vector. Any others are dropped.
func Build(passages []Passage) *Segment {
	segment := &Segment{}
	segment.addText(passages)
	segment.finish(passages)
	return segment
}

// finish adds the vectors and the totals to a segment that has its passages' text.
func (s *Segment) finish(passages []Passage) {
	var tokens uint64
	for index := range passages {
		tokens += uint64(s.tokens(index))
	}
	s.totals = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, tokens), s.addVectors(passages))
	s.seal()
}

// Pack stores a few passages in a fraction of the room, by leaving their analysis to Open.
func Pack(passages []Passage) []byte {
	segment := &Segment{}
	for _, passage := range passages {
		segment.addRecord(passage, 0)
	}
	segment.addVectors(passages)
	segment.seal()
	return segment.Bytes()
}

// BuildAll indexes passages, in order, as segments of about MaxSegmentBytes at most.
func BuildAll(passages []Passage) []*Segment {
	var segments []*Segment
	start, size := 0, 0
	for index, passage := range passages {
		// Postings take about as much room as the text that they index.
		size += 2*(len(passage.Heading)+len(passage.Text)) + len(passage.Meta) + len(passage.vector) + passageBytes
		if size >= MaxSegmentBytes || index == len(passages)-1 {
			segments = append(segments, Build(passages[start:index+1]))
			start, size = index+1, 0
		}
	}
	return segments
}

func (s *Segment) addText(passages []Passage) {
	s.reserveRecords(passages)
	known := newDictionary()
	counts := make([][]termCount, len(passages))
	var terms []term
	for index, passage := range passages {
		terms = appendTerms(appendTerms(terms[:0], passage.Heading), passage.Text)
		s.addRecord(passage, uint32(len(terms)))
		terms = slices.AppendSeq(terms, passage.Labels.terms())
		known.add(terms)
		counts[index] = known.count(terms)
	}
	s.addPostings(known, counts)
}

// addPostings turns each passage's terms into each term's passages. It first
// measures the terms' postings, and then writes each in its place.
func (s *Segment) addPostings(known *dictionary, counts [][]termCount) {
	lists := make([]struct{ having, last, size, end uint32 }, len(known.terms))
	scratch, total := make(postings, 0, binary.MaxVarintLen64), 0
	for passage, own := range counts {
		for _, found := range own {
			list := &lists[found.number]
			size := len(appendPosting(scratch, passage-int(list.last), found.count))
			list.having, list.last, list.size = list.having+1, uint32(passage), list.size+uint32(size)
			total += size
		}
	}
	sorted := slices.Clone(known.terms[1:])
	slices.Sort(sorted)
	s.entries, s.postings = make([]byte, 0, len(sorted)*entryBytes), make([]byte, 0, total+2*len(sorted))
	for _, found := range sorted {
		list := &lists[*known.slot(found)]
		s.postings = binary.AppendUvarint(s.postings, uint64(list.having))
		list.last, list.end = 0, uint32(len(s.postings))
		s.postings = append(s.postings, make([]byte, list.size)...)
		s.endEntry(found)
	}
	for passage, own := range counts {
		for _, found := range own {
			list := &lists[found.number]
			written := appendPosting(s.postings[:list.end], passage-int(list.last), found.count)
			list.last, list.end = uint32(passage), uint32(len(written))
		}
	}
}

func (s *Segment) reserveRecords(passages []Passage) {
	size := 0
	for _, passage := range passages {
		size += len(passage.Heading) + len(passage.Meta) + len(passage.Labels) + len(passage.Text) + 3*binary.MaxVarintLen16
	}
	s.records = make([]byte, 0, size)
}

func (s *Segment) addRecord(passage Passage, tokens uint32) {
	s.records = appendField(appendField(s.records, passage.Heading), passage.Meta)
	s.records = append(appendField(s.records, string(passage.Labels)), passage.Text...)
	s.passages = binary.LittleEndian.AppendUint64(s.passages, passage.Group)
	s.passages = binary.LittleEndian.AppendUint32(s.passages, tokens)
	s.passages = binary.LittleEndian.AppendUint32(s.passages, uint32(len(s.records)))
}

// endEntry follows a term's postings. It must be called in order of term.
func (s *Segment) endEntry(added term) {
	s.entries = binary.LittleEndian.AppendUint64(s.entries, uint64(added))
	s.entries = binary.LittleEndian.AppendUint32(s.entries, uint32(len(s.postings)))
}

func (s *Segment) addVectors(passages []Passage) (count uint32) {
	var chosen *space
	for _, passage := range passages {
		if passage.space != nil {
			chosen = passage.space
		}
	}
	if chosen == nil {
		return 0
	}
	size := len(chosen.background)
	s.model, s.background = []byte(chosen.model), chosen.background
	s.vectors = make([]byte, len(passages)*size)
	for index, passage := range passages {
		if passage.space.is(chosen.model, chosen.background.dimensions()) {
			copy(s.vectors[index*size:], passage.vector)
			count++
		}
	}
	if len(passages) > minShortlist {
		s.addSketches(count)
	}
	return count
}

func (s *Segment) addSketches(vectors uint32) {
	values := make([]float32, vector(s.background).dimensions())
	for stored := range slices.Chunk(s.vectors, len(s.background)) {
		vector(stored).addTo(values, 1/float32(vectors))
	}
	s.centre = quantize(values)
	for stored := range slices.Chunk(s.vectors, len(s.background)) {
		clear(values)
		vector(stored).addTo(values, 1)
		s.sketches = appendSketch(s.sketches, values, s.centre)
	}
}
