package knowledge

import (
	"context"
	"errors"
	"time"

	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/store"
)

// upkeepClaim is as long as a worker runs. After a failure it is left to
// expire, which spaces out the attempts.
const upkeepClaim = 5 * time.Minute

// upgradeOrRepair does an upgrade or a repair, unless another worker is at one.
func (w *Worker) upgradeOrRepair(ctx context.Context, embedder search.Embedder, job queue.Job) error {
	isOurs, err := w.store.ClaimUpkeep(ctx, job.ID, upkeepClaim)
	switch {
	case !isOurs:
		return err
	case job.Kind == repairKind:
		return errors.Join(w.repair(ctx, job), w.store.ReleaseUpkeep(ctx, job.ID))
	}
	return w.upgrade(ctx, embedder, job.ID)
}

// upgrade rewrites the segments that have an earlier format, and then those that lack
// vectors from the stage's model, until it runs out of time. A later search asks for the rest.
// The format goes first: it slows every cold load, and embedding may take several jobs.
func (w *Worker) upgrade(ctx context.Context, embedder search.Embedder, sparkID string) error {
	err := w.rewriteStale(ctx, nil, sparkID)
	if err == nil {
		err = w.rewriteStale(ctx, embedder, sparkID)
	}
	if errors.Is(err, errNotEmbedded) {
		w.logger.WarnContext(ctx, "some of a spark's passages are still without vectors", "spark", sparkID, "error", err)
		return nil
	}
	if err != nil {
		return err
	}
	return w.store.ReleaseUpkeep(ctx, sparkID)
}

func (w *Worker) rewriteStale(ctx context.Context, embedder search.Embedder, sparkID string) error {
	manifest, err := w.store.Manifest(ctx, sparkID)
	if err != nil {
		return err
	}
	for _, segment := range manifest.Segments {
		if !segment.NeedsRewrite(embedder) {
			continue
		}
		err := w.rewrite(ctx, embedder, sparkID, manifest.Deleted, segment)
		if err != nil && !search.IsLost(err) && !errors.Is(err, store.ErrSuperseded) {
			return err
		}
	}
	return nil
}

var errNotEmbedded = errors.New("knowledge: not embedded")
