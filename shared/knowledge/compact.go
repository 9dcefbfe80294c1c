package knowledge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/store"
)

// minMerge is the fewest segments that are worth a merge.
const minMerge = 4

// compact rewrites segments until none has deleted text and few are small, and
// removes the old ones. A reader who misses one reads the manifest again.
func (w *Worker) compact(ctx context.Context, job queue.Job) error {
	sparkID := job.ID
	for misses := 0; ; {
		isDone, err := w.compactOnce(ctx, sparkID)
		switch {
		case search.IsLost(err) && misses < maxRereads:
			misses++
		case search.IsLost(err):
			return w.jobs.Send(ctx, queue.Ingest, queue.Job{Kind: repairKind, AccountID: job.AccountID, ID: sparkID}, firstBackoff)
		case isDone || errors.Is(err, store.ErrSuperseded):
			// The worker who won reads the manifest again, and so takes over.
			return w.store.DeleteOrphans(ctx, sparkID)
		case err != nil:
			return err
		}
	}
}

func (w *Worker) compactOnce(ctx context.Context, sparkID string) (isDone bool, err error) {
	manifest, err := w.store.Manifest(ctx, sparkID)
	if err != nil {
		return false, err
	}
	if len(manifest.Deleted) > 0 {
		if err := w.deleteGroups(ctx, sparkID, manifest.Segments, manifest.Deleted); err != nil {
			return false, err
		}
		return false, w.store.DeleteTombstones(ctx, sparkID, manifest.Deleted)
	}
	bySize := slices.SortedFunc(slices.Values(manifest.Segments), func(a, b store.Segment) int { return cmp.Compare(b.Bytes, a.Bytes) })
	start, end := search.PlanMerge(refsOf(bySize), minMerge)
	if start == end {
		return true, nil
	}
	isKept := func(segment store.Segment) bool { return !slices.Contains(bySize[start:end], segment) }
	return false, w.rewrite(ctx, nil, sparkID, nil, slices.DeleteFunc(manifest.Segments, isKept)...)
}

// deleteGroups rewrites each segment that has passages of some groups, which are sorted.
func (w *Worker) deleteGroups(ctx context.Context, sparkID string, segments []store.Segment, groups []uint64) error {
	for _, segment := range segments {
		next, _ := slices.BinarySearch(groups, segment.Lowest)
		if next == len(groups) || groups[next] > segment.Highest {
			continue
		}
		if err := w.rewrite(ctx, nil, sparkID, groups, segment); err != nil {
			return err
		}
	}
	return nil
}

// rewrite puts what search.Rewrite makes of some segments in their place.
func (w *Worker) rewrite(ctx context.Context, embedder search.Embedder, sparkID string, deleted []uint64, old ...store.Segment) error {
	segments, err := w.cache.Load(ctx, refsOf(old)...)
	if err != nil {
		return err
	}
	segment, embedErr := search.Rewrite(ctx, embedder, deleted, segments...)
	if segment != nil {
		defer w.cache.Delete(refsOf(old)...)
		err = w.publish(ctx, sparkID, []*search.Segment{segment}, func(drafts []store.Segment) error {
			return w.store.ReplaceSegments(ctx, sparkID, old, drafts)
		})
	}
	if err == nil && embedErr != nil {
		return errors.Join(errNotEmbedded, embedErr)
	}
	return err
}
