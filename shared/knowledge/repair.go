package knowledge

import (
	"context"
	"maps"
	"slices"

	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// repair ingests again, from their kept sources, the items that had passages in
// lost segments. Those segments leave the manifest last, so a repair that dies is begun again.
func (w *Worker) repair(ctx context.Context, job queue.Job) error {
	sparkID := job.ID
	// Items are read first: one that is ready by then is in the manifest that follows.
	items, err := w.store.AllItems(ctx, sparkID)
	if err != nil {
		return err
	}
	manifest, err := w.store.Manifest(ctx, sparkID)
	if err != nil {
		return err
	}
	index, err := load(ctx, w.store, w.cache, sparkID, manifest)
	if err != nil || len(index.lost) == 0 {
		return err
	}
	incomplete := index.incomplete(items)
	w.logger.ErrorContext(ctx, "segments of a spark's index are lost, and are being made again", "spark", sparkID, "items", len(incomplete))
	intact := slices.DeleteFunc(index.Segments, func(segment store.Segment) bool { return slices.Contains(index.lost, segment) })
	if err := w.deleteGroups(ctx, sparkID, intact, slices.Sorted(maps.Keys(incomplete))); err != nil {
		return err
	}
	for _, item := range items {
		if _, isIncomplete := incomplete[store.GroupOf(item)]; isIncomplete {
			err = w.store.ReopenItem(ctx, sparkID, item.ID)
		} else if item.Status != domain.ItemPending || item.ReopenedAt.IsZero() {
			continue
		}
		if err == nil {
			err = w.jobs.Send(ctx, queue.Ingest, queue.Job{Kind: itemKind, AccountID: job.AccountID, ID: sparkID, ItemID: item.ID}, 0)
		}
		if err != nil {
			return err
		}
	}
	for lost := range slices.Chunk(index.lost, store.MaxSegmentsAtOnce) {
		if err := w.store.ReplaceSegments(ctx, sparkID, lost, nil); err != nil {
			return err
		}
	}
	return nil
}

// incomplete counts, by group, the passages that ready items lack.
func (index loaded) incomplete(items []domain.KnowledgeItem) map[uint64]int {
	lacking := map[uint64]int{}
	for _, item := range items {
		if item.Status == domain.ItemReady {
			lacking[store.GroupOf(item)] = item.Passages
		}
	}
	for _, segment := range index.segments {
		for at := range segment.Len() {
			lacking[segment.Group(at)]--
		}
	}
	maps.DeleteFunc(lacking, func(_ uint64, count int) bool { return count <= 0 })
	return lacking
}
