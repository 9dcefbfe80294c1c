package search

import (
	"math/rand/v2"
	"slices"
)

// slotsPerTerm leaves most slots free, so that a search seldom takes a second step.
const slotsPerTerm = 4

// dictionary numbers terms from one, and counts them in texts. A text has about
// as many terms as bytes, so this is a hash table of its own, with linear probing,
// which is faster than a map. It is not safe for concurrent use.
type dictionary struct {
	terms []term   // by number
	slots []uint32 // numbers, and zero where free
	// multiplier is random, so that no text can be written to collide.
	multiplier term

	counts []uint32 // by number; those of terms are zero between calls of count
	seen   []uint32 // room for count
}

func newDictionary() *dictionary {
	return &dictionary{terms: []term{0}, counts: []uint32{0}, slots: make([]uint32, 1<<10), multiplier: term(rand.Uint64() | 1)}
}

// slot returns the slot that has a term's number, or the free one where it belongs.
func (d *dictionary) slot(wanted term) *uint32 {
	d.terms[0] = wanted // a sentinel: a free slot ends the search as a match does
	for at := int((wanted ^ wanted>>32) * d.multiplier >> 32); ; at++ {
		if slot := &d.slots[at&(len(d.slots)-1)]; d.terms[*slot] == wanted {
			return slot
		}
	}
}

// add numbers those of some terms that are new.
func (d *dictionary) add(terms []term) {
	for _, added := range terms {
		if slot := d.slot(added); *slot == 0 {
			*slot, d.terms, d.counts = uint32(len(d.terms)), append(d.terms, added), append(d.counts, 0)
			if len(d.terms)*slotsPerTerm > len(d.slots) {
				d.grow()
			}
		}
	}
}

func (d *dictionary) grow() {
	d.slots = make([]uint32, 2*len(d.slots))
	for number := 1; number < len(d.terms); number++ {
		*d.slot(d.terms[number]) = uint32(number)
	}
}

// termCount is how often a text has the term of some number.
type termCount struct{ number, count uint32 }

// count counts those of some terms that were added.
func (d *dictionary) count(terms []term) []termCount {
	d.seen = slices.Grow(d.seen, len(terms))
	seen, distinct := d.seen[:len(terms)], 0
	d.counts[0] = 1 // so the other terms are never seen for the first time
	for _, found := range terms {
		number := *d.slot(found)
		// The next term overwrites this unless it is new, which spares a branch.
		seen[distinct] = number
		if d.counts[number] == 0 {
			distinct++
		}
		d.counts[number]++
	}
	counts := make([]termCount, distinct)
	for at, number := range seen[:distinct] {
		counts[at], d.counts[number] = termCount{number, d.counts[number]}, 0
	}
	return counts
}
