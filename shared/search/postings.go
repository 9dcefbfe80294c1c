package search

import (
	"encoding/binary"
	"math"
)

// postings lists the passages that have a term. Each is a varint: twice its
// distance from the one before, plus hasCount if a byte follows that counts the
// term there. Most terms occur once.
type postings []byte

const hasCount = 1

func appendPosting(list postings, distance int, count uint32) postings {
	if count == 1 {
		return binary.AppendUvarint(list, uint64(distance)<<1)
	}
	return append(binary.AppendUvarint(list, uint64(distance)<<1|hasCount), byte(min(count, math.MaxUint8)))
}

// posting is how often a passage has a term.
type posting struct{ passage, count uint32 }

// decode appends all the postings.
func (p postings) decode(all []posting) []posting {
	for passage := uint32(0); len(p) > 0; {
		encoded, size := binary.Uvarint(p)
		size += int(encoded & hasCount)
		count := uint32(p[size-1])
		if encoded&hasCount == 0 {
			count = 1
		}
		passage, p = passage+uint32(encoded>>1), p[size:]
		all = append(all, posting{passage, count})
	}
	return all
}

// last returns the last passage.
func (p postings) last() (index int) {
	for len(p) > 0 {
		encoded, size := binary.Uvarint(p)
		index, p = index+int(encoded>>1), p[size+int(encoded&hasCount):]
	}
	return index
}

// appendMoved appends postings whose passages are all further on by some distance.
// That changes only the first.
func appendMoved(list, moved postings, distance int) postings {
	first, size := binary.Uvarint(moved)
	return append(binary.AppendUvarint(list, first+uint64(distance)<<1), moved[size:]...)
}
