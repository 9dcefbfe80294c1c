package search

import (
	"context"
	"slices"
)

// maxMerge is the most segments in one merge, which keeps its commit within one transaction.
const maxMerge = 32

// PlanMerge returns the last run of at least minRun segments in which none is over
// twice the size of those after it together, or an empty run. Merging such runs
// keeps segments few, and rewrites a passage only when its segment grows by half.
func PlanMerge(refs []Ref, minRun int) (start, end int) {
	for end = len(refs); end >= minRun; end-- {
		start = end - 1
		for size := refs[start].Bytes; start > 0 && end-start < maxMerge; start-- {
			next := refs[start-1].Bytes
			if next > 2*size || size+next > MaxSegmentBytes {
				break
			}
			size += next
		}
		if end-start >= minRun {
			return start, end
		}
	}
	return 0, 0
}

// Rewrite builds one segment, which may be empty, of the passages of several. It
// leaves out the groups in deleted, which is sorted, and fills in the vectors that
// are missing. It returns nil if that would give what is stored already.
//
// An error is Embed's, and the segment is good all the same.
func Rewrite(ctx context.Context, embedder Embedder, deleted []uint64, segments ...*Segment) (*Segment, error) {
	all := Passages(segments...)
	kept := slices.DeleteFunc(all, func(passage Passage) bool {
		_, isDeleted := slices.BinarySearch(deleted, passage.Group)
		return isDeleted
	})
	gaveAny, err := Embed(ctx, embedder, kept)
	switch {
	case len(kept) < len(all):
		return Build(kept), err
	case len(segments) == 1 && !gaveAny && !segments[0].isUpgraded:
		return nil, err
	}
	return merge(segments, kept), err
}
