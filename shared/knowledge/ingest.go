package knowledge

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"parley/shared/domain"
	"parley/shared/fetch"
	"parley/shared/metering"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/store"
)

// The kinds of job on the ingest queue.
const (
	// itemKind follows the adding or the deleting of an item.
	itemKind = "item"
	// upgradeKind fills in the vectors that a spark's passages lack, and rewrites segments of an earlier format.
	upgradeKind = "embed"
	// repairKind makes lost segments again.
	repairKind = "repair"
)

const (
	// maxAttempts is below the queue's own limit, so that an item whose reading
	// kills the worker still ends as failed.
	maxAttempts = 4
	// Each wait before another attempt is four times the last.
	firstBackoff = 5 * time.Second
	// longestBackoff is the longest delay that SQS allows.
	longestBackoff = 15 * time.Minute
	longestOutage  = 24 * time.Hour
)

func itemJob(spark domain.SparkView, itemID string) queue.Job {
	return queue.Job{Kind: itemKind, AccountID: spark.OwnerID, ID: spark.ID, ItemID: itemID}
}

// Worker does the jobs of the ingest queue. Any number may work on one spark at once.
type Worker struct {
	store  *store.Store
	cache  *search.Cache
	jobs   queue.Sender
	models *metering.Models
	files  FileReader
	logger *slog.Logger
}

// NewWorker makes a Worker.
func NewWorker(rows *store.Store, cache *search.Cache, jobs queue.Sender, models *metering.Models, files FileReader, logger *slog.Logger) *Worker {
	return &Worker{store: rows, cache: cache, jobs: jobs, models: models, files: files, logger: logger}
}

// Ingest is the queue.Handler of the ingest queue.
func (w *Worker) Ingest(ctx context.Context, job queue.Job) error {
	// Past the account's limit, text is still indexed by its words, and gets its vectors later.
	payer, err := w.store.ReadPayer(ctx, domain.Payer{AccountID: job.AccountID})
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	meter := w.models.Deferred(payer)
	defer meter.Wait()
	if job.Kind == upgradeKind || job.Kind == repairKind {
		err = w.upgradeOrRepair(ctx, meter, job)
	} else {
		err = w.ingestItem(ctx, meter, job)
	}
	if err == nil {
		err = w.compact(ctx, job)
	}
	if isGone(err) {
		return nil
	}
	return err
}

// isGone reports whether the store says that the spark is deleted, or that the
// item is deleted or no longer pending.
func isGone(err error) bool { return domain.HasCode(err, domain.CodeNotFound) }

// ingestItem makes a pending item ready or failed, or queues another attempt: the
// queue's own retry would come half an hour later.
func (w *Worker) ingestItem(ctx context.Context, meter *metering.Meter, job queue.Job) error {
	item, err := w.store.StartIngestion(ctx, job.ID, job.ItemID)
	if err == nil {
		failure := w.index(ctx, meter, job.ID, item)
		if failure != nil {
			w.logger.WarnContext(ctx, "a knowledge item was not indexed", "item", item.ID, "attempt", item.Attempts, "error", failure)
			if domain.HasCode(failure, domain.CodeUnavailable) && !errors.Is(failure, context.DeadlineExceeded) {
				return w.postpone(ctx, job)
			}
			if isTransient(failure) && item.Attempts < maxAttempts {
				return w.retry(ctx, job, item.Attempts, failure)
			}
			err = w.store.FailIngestion(ctx, job.ID, item.ID, causeOf(failure))
		}
	}
	if err != nil && !isGone(err) {
		return err
	}
	return w.store.DeleteUnusedSource(ctx, job.ID, job.ItemID)
}

// retry queues another attempt, and leaves the cause of this one's failure on the item.
func (w *Worker) retry(ctx context.Context, job queue.Job, attempts int, failure error) error {
	if err := w.store.FailAttempt(ctx, job.ID, job.ItemID, causeOf(failure)); err != nil && !isGone(err) {
		return err
	}
	return w.jobs.Send(ctx, queue.Ingest, job, firstBackoff<<(2*(attempts-1)))
}

// postpone keeps an item pending through an outage of storage or of the
// extractor, which says nothing about its file. Each wait doubles the time so far.
func (w *Worker) postpone(ctx context.Context, job queue.Job) error {
	pending, err := w.store.PostponeIngestion(ctx, job.ID, job.ItemID)
	if err == nil && pending < longestOutage {
		return w.jobs.Send(ctx, queue.Ingest, job, min(max(pending, firstBackoff), longestBackoff))
	}
	if err == nil {
		err = w.store.FailIngestion(ctx, job.ID, job.ItemID, "The service was unavailable for a day; add the item again")
	}
	if err != nil && !isGone(err) {
		return err
	}
	return w.store.DeleteUnusedSource(ctx, job.ID, job.ItemID)
}

// isTransient reports whether another attempt could end otherwise.
func isTransient(err error) bool {
	switch domain.AsError(err).Code {
	case domain.CodeInvalid, domain.CodeNotFound, domain.CodeForbidden, domain.CodeTooLarge, domain.CodeProviderRefused, domain.CodeQuotaExceeded:
		return fetch.IsBusy(err)
	}
	return true
}

func causeOf(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "The item could not be read in time"
	}
	return domain.AsError(err).Message
}

// index returns nil too when the item or its spark was deleted meanwhile.
func (w *Worker) index(ctx context.Context, meter *metering.Meter, sparkID string, item domain.KnowledgeItem) error {
	if item.Attempts > maxAttempts {
		return domain.Errorf(domain.CodeInternal, "The item could not be read in %d attempts", maxAttempts)
	}
	pages, err := w.read(ctx, meter, sparkID, &item)
	if err != nil {
		return err
	}
	passages, err := passagesOf(item, pages)
	if err != nil {
		return err
	}
	item.Passages = len(passages)
	if _, err := search.Embed(ctx, meter, passages); err != nil {
		w.logger.WarnContext(ctx, "a knowledge item is indexed without vectors for now", "item", item.ID, "error", err)
	}
	err = w.publish(ctx, sparkID, search.BuildAll(passages), func(drafts []store.Segment) error {
		return w.store.FinishIngestion(ctx, sparkID, item, drafts)
	})
	if isGone(err) {
		return nil
	}
	return err
}

// publish stores the segments that are not empty, for commit to put in the manifest.
func (w *Worker) publish(ctx context.Context, sparkID string, segments []*search.Segment, commit func([]store.Segment) error) error {
	var drafts []store.Segment
	for _, segment := range segments {
		if segment.Len() == 0 {
			continue
		}
		draft, err := w.store.DraftSegment(ctx, sparkID, segment)
		if err != nil {
			return err
		}
		drafts = append(drafts, draft)
	}
	err := commit(drafts)
	// When storage failed the commit may yet land, so its drafts are left to expire.
	if err != nil && !domain.HasCode(err, domain.CodeUnavailable) {
		return cmp.Or(w.store.DeleteDrafts(ctx, sparkID, drafts), err)
	}
	return err
}
