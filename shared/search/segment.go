package search

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sort"
)

// A segment is a magic string, a version byte, the sections in the order of
// (*Segment).sections, each after its length, and a checksum of all before it.
// Integers are little-endian.
const (
	magic = "PSEG"
	// Format 1 has no labels, and the terms of another analysis.
	formatVersion = 2

	passageBytes = 16 // group (8), number of tokens (4), end of its record (4)
	entryBytes   = 12 // term (8), end of its postings (4)
)

// ErrDamaged is for bytes that are not a whole segment.
var ErrDamaged = errors.New("search: damaged segment")

// Passage is the unit that is indexed and found.
type Passage struct {
	// Group is shared by the passages of one source, such as an item or a message.
	Group uint64
	// Heading is searched along with Text, but is no part of it.
	Heading string
	Text    string
	// Meta is the caller's own, and is not searched.
	Meta []byte
	// Labels are what a Scope selects by.
	Labels Labels

	// space and vector are set by Embed, or come from the passage's segment.
	space  *space
	vector vector
}

// Segment is an immutable index of passages. It is searched in its stored form,
// so opening one costs only its checksum. It is safe for concurrent use.
type Segment struct {
	data []byte

	totals   []byte // number of tokens (8), number of vectors (4)
	passages []byte // passageBytes each
	records  []byte // heading, meta and labels, each after its length, then text
	entries  []byte // entryBytes each, in order of term
	postings []byte // for a term: how many passages have it, then their postings

	model      []byte
	background []byte // see space
	vectors    []byte // one for each passage; zero where it has none
	centre     []byte // the mean vector, when there are sketches
	sketches   []byte // see appendSketch

	space *space // nil without vectors
	// isUpgraded is set if what is stored has an earlier format.
	isUpgraded bool
}

func (s *Segment) sections() []*[]byte {
	return []*[]byte{
		&s.totals, &s.passages, &s.records, &s.entries, &s.postings,
		&s.model, &s.background, &s.vectors, &s.centre, &s.sketches,
	}
}

// Open reads what Bytes gave. The segment keeps data, which must not change.
// Text that is stored without terms, or with an earlier format's, is analysed again.
func Open(data []byte) (*Segment, error) {
	end := len(data) - crc32.Size
	if end <= len(magic) || string(data[:len(magic)]) != magic {
		return nil, ErrDamaged
	}
	version := data[len(magic)]
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, ErrDamaged
	}
	if version > formatVersion {
		return nil, fmt.Errorf("search: segment has format %d, and this build reads %d", version, formatVersion)
	}
	segment := &Segment{}
	segment.attach(data)
	if version == 1 && takesTaskInText(string(segment.model)) {
		// Format 1 sent such a model no task, so these vectors do not go with today's queries.
		segment.background = nil
	}
	if version < formatVersion || len(segment.entries) == 0 {
		segment = Build(Passages(segment))
		segment.isUpgraded = version < formatVersion
	}
	return segment, nil
}

// seal joins the sections that were built one by one into the stored form.
func (s *Segment) seal() {
	size := len(magic) + 1 + crc32.Size
	for _, section := range s.sections() {
		size += binary.MaxVarintLen32 + len(*section)
	}
	data := append(append(make([]byte, 0, size), magic...), formatVersion)
	for _, section := range s.sections() {
		data = appendField(data, *section)
	}
	s.attach(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func (s *Segment) attach(data []byte) {
	s.data = data
	rest := data[len(magic)+1:]
	for _, section := range s.sections() {
		*section, rest = cutField(rest)
	}
	if len(s.model) > 0 {
		s.space = &space{model: string(s.model), background: s.background}
	}
}

func appendField[T string | []byte](data []byte, field T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func cutField(data []byte) (field, rest []byte) {
	size, start := binary.Uvarint(data)
	end := start + int(size)
	return data[start:end:end], data[end:]
}

// Bytes returns the stored form, which must not be changed.
func (s *Segment) Bytes() []byte { return s.data }

// Len returns the number of passages.
func (s *Segment) Len() int { return len(s.passages) / passageBytes }

// Model names the embedding model that every passage has a vector from. It is
// empty when some have none.
func (s *Segment) Model() string {
	if int(binary.LittleEndian.Uint32(s.totals[8:])) < s.Len() {
		return ""
	}
	return string(s.model)
}

// Group returns the Group of a passage without reading its text.
func (s *Segment) Group(index int) uint64 {
	return binary.LittleEndian.Uint64(s.passages[index*passageBytes:])
}

// Passage returns one passage, counting from zero. Its Meta must not be changed.
func (s *Segment) Passage(index int) Passage {
	heading, rest := cutField(span(s.records, s.passages, passageBytes, index))
	meta, text := cutField(rest)
	var labels []byte
	if s.data[len(magic)] > 1 {
		labels, text = cutField(text)
	}
	passage := Passage{Group: s.Group(index), Heading: string(heading), Text: string(text), Meta: meta, Labels: Labels(labels)}
	if stored := s.vector(index); stored != nil {
		passage.space, passage.vector = s.space, stored
	}
	return passage
}

// Passages returns those of all the segments, in order and with their vectors.
func Passages(segments ...*Segment) []Passage {
	var all []Passage
	for _, segment := range segments {
		for index := range segment.Len() {
			all = append(all, segment.Passage(index))
		}
	}
	return all
}

// span returns the part of data that belongs to a row of table. The last four
// bytes of a row say where its part ends.
func span(data, table []byte, rowBytes, row int) []byte {
	var start uint32
	if row > 0 {
		start = binary.LittleEndian.Uint32(table[row*rowBytes-4:])
	}
	return data[start:binary.LittleEndian.Uint32(table[(row+1)*rowBytes-4:])]
}

func (s *Segment) totalTokens() uint64 { return binary.LittleEndian.Uint64(s.totals) }

func (s *Segment) tokens(index int) uint32 {
	return binary.LittleEndian.Uint32(s.passages[index*passageBytes+8:])
}

// lookUp returns how many passages have a term, and their postings.
func (s *Segment) lookUp(wanted term) (int, postings) {
	row := sort.Search(s.terms(), func(row int) bool { return s.termAt(row) >= wanted })
	if row == s.terms() || s.termAt(row) != wanted {
		return 0, nil
	}
	return s.postingsAt(row)
}

func (s *Segment) postingsAt(row int) (int, postings) {
	list := span(s.postings, s.entries, entryBytes, row)
	count, size := binary.Uvarint(list)
	return int(count), list[size:]
}

func (s *Segment) terms() int { return len(s.entries) / entryBytes }

func (s *Segment) termAt(row int) term {
	return term(binary.LittleEndian.Uint64(s.entries[row*entryBytes:]))
}

// vector returns nil for a passage that has none.
func (s *Segment) vector(index int) vector {
	size := len(s.background)
	stored := vector(s.vectors[index*size : (index+1)*size])
	if size == 0 || stored.scale() == 0 {
		return nil
	}
	return stored
}
