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

// all yields each passage and its count.
func (p postings) all(yield func(index int, count byte) bool) {
	for index := 0; len(p) > 0; {
		posting, size := binary.Uvarint(p)
		count := byte(1)
		if posting&hasCount != 0 {
			count, size = p[size], size+1
		}
		index, p = index+int(posting>>1), p[size:]
		if !yield(index, count) {
			return
		}
	}
}

// last returns the last passage.
func (p postings) last() (index int) {
	for len(p) > 0 {
		posting, size := binary.Uvarint(p)
		index, p = index+int(posting>>1), p[size+int(posting&hasCount):]
	}
	return index
}

// appendMoved appends postings whose passages are all further on by some distance.
// That changes only the first.
func appendMoved(list, moved postings, distance int) postings {
	first, size := binary.Uvarint(moved)
	return append(binary.AppendUvarint(list, first+uint64(distance)<<1), moved[size:]...)
}
