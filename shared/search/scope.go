package search

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
)

// labelBit is set in a label's term and in no other, so no text can pass for a label.
const labelBit = 1 << 63

// Labels are pairs of key and value, in the form in which a segment keeps them.
type Labels string

// LabelsOf gathers the pairs of some maps. A key may so have several values.
func LabelsOf(sets ...map[string]string) Labels {
	var labels []byte
	for _, set := range sets {
		for _, key := range slices.Sorted(maps.Keys(set)) {
			digest := sha256.Sum256(append(appendField(nil, key), set[key]...))
			labels = append(labels, digest[:8]...)
		}
	}
	return Labels(labels)
}

func (l Labels) terms() iter.Seq[term] {
	return func(yield func(term) bool) {
		for label := range slices.Chunk([]byte(l), 8) {
			if !yield(term(binary.LittleEndian.Uint64(label)) | labelBit) {
				return
			}
		}
	}
}

// Scope is the passages that a search may find. The zero Scope has them all.
type Scope struct {
	// Deleted holds, sorted, groups that are left out.
	Deleted []uint64
	// Hides, if set, leaves out further groups.
	Hides func(group uint64) bool
	// Labels are those that a passage must all have.
	Labels Labels
}

// hiddenFrom says by position which passages are outside a scope.
func (x Index) hiddenFrom(scope Scope) []bool {
	hidden := make([]bool, x.Len())
	for number, segment := range x.segments {
		own := hidden[x.starts[number]:][:segment.Len()]
		for index := 0; len(scope.Deleted) > 0 && index < len(own); index++ {
			_, own[index] = slices.BinarySearch(scope.Deleted, segment.Group(index))
		}
		for index := 0; scope.Hides != nil && index < len(own); index++ {
			own[index] = own[index] || scope.Hides(segment.Group(index))
		}
		for label := range scope.Labels.terms() {
			has := make([]bool, len(own))
			_, list := segment.lookUp(label)
			for _, found := range list.decode(nil) {
				has[found.passage] = true
			}
			for index := range own {
				own[index] = own[index] || !has[index]
			}
		}
	}
	return hidden
}
