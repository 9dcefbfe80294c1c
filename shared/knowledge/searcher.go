package knowledge

import (
	"context"
	"log/slog"
	"slices"

	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/store"
)

// Searcher finds the passages that an answer may cite. It is safe for concurrent use.
type Searcher struct {
	store    *store.Store
	cache    *search.Cache
	jobs     queue.Sender
	logger   *slog.Logger
	throttle *queue.Throttle
}

// NewSearcher makes a Searcher.
func NewSearcher(rows *store.Store, cache *search.Cache, jobs queue.Sender, logger *slog.Logger) *Searcher {
	return &Searcher{store: rows, cache: cache, jobs: jobs, logger: logger, throttle: queue.NewThrottle()}
}

// IsEmpty reports whether a spark has nothing to search.
func IsEmpty(spark domain.SparkView) bool {
	manifest, err := store.ManifestOf(spark)
	return err == nil && manifest.Passages == 0
}

// Reader is who searches a spark, and within what.
type Reader struct {
	Caller domain.Caller
	Spark  domain.SparkView
	// Filters are the request's and the chat's. An item must have every pair of each.
	Filters []map[string]string
}

// labels adds the filters that the caller did not choose, so that no search can forget them.
func (r Reader) labels() search.Labels {
	labels := search.LabelsOf(r.Filters...)
	if r.Caller.Token != nil {
		labels += search.LabelsOf(r.Caller.Token.Filter)
	}
	if r.Caller.Token != nil || r.Caller.Account.ID != r.Spark.OwnerID {
		labels += search.LabelsOf(r.Spark.Settings.GuestFilter)
	}
	return labels
}

// BestFew returns the passages to give a model, best first. On a warm instance
// it reads neither table nor bucket.
func (s *Searcher) BestFew(ctx context.Context, reader Reader, query search.Query) ([]domain.Citation, error) {
	index, scope, err := s.open(ctx, reader, query)
	if err != nil {
		return nil, err
	}
	return citationsOf(index, index.BestFew(query, scope))
}

// Search returns up to limit passages, best first, however doubtful the last are.
func (s *Searcher) Search(ctx context.Context, reader Reader, query search.Query, limit int) ([]domain.Citation, error) {
	index, scope, err := s.open(ctx, reader, query)
	if err != nil {
		return nil, err
	}
	return citationsOf(index, index.Search(query, scope, limit))
}

// open loads what there is of a spark's index, and asks for the upkeep that it needs:
// so a spark that nobody asks costs nothing.
func (s *Searcher) open(ctx context.Context, reader Reader, query search.Query) (search.Index, search.Scope, error) {
	manifest, err := store.ManifestOf(reader.Spark)
	if err != nil {
		return search.Index{}, search.Scope{}, err
	}
	// A query's vector shows that embedding can now succeed.
	model := query.Model.String()
	isStale := func(segment store.Segment) bool {
		return segment.IsOutdated() || len(query.Vector) > 0 && segment.Model != model
	}
	// This goes first, since outdated segments may take longer to load than the caller waits.
	if slices.ContainsFunc(manifest.Segments, isStale) {
		s.queueUpkeep(ctx, reader.Spark, upgradeKind)
	}
	index, err := load(ctx, s.store, s.cache, reader.Spark.ID, manifest)
	if len(index.lost) > 0 {
		s.queueUpkeep(ctx, reader.Spark, repairKind)
	}
	return search.NewIndex(index.segments...), search.Scope{Deleted: index.Deleted, Labels: reader.labels()}, err
}

func (s *Searcher) queueUpkeep(ctx context.Context, spark domain.SparkView, kind string) {
	if job := (queue.Job{Kind: kind, AccountID: spark.OwnerID, ID: spark.ID}); s.throttle.Allow(job, s.store.Now()) {
		s.warn(ctx, "the upkeep of an index was not queued", s.jobs.Send(ctx, queue.Ingest, job, 0))
	}
}

func citationsOf(index search.Index, hits []search.Hit) ([]domain.Citation, error) {
	var citations []domain.Citation
	for _, hit := range hits {
		citation, err := citationOf(index.Passage(hit.Position), hit.Score())
		if err != nil {
			return nil, err
		}
		citations = append(citations, citation)
	}
	return citations, nil
}

// warn logs a failure, if there is one, that the request survives.
func (s *Searcher) warn(ctx context.Context, what string, err error) {
	if err != nil {
		s.logger.WarnContext(ctx, what, "error", err)
	}
}

func refsOf(segments []store.Segment) []search.Ref {
	return domain.Map(segments, func(segment store.Segment) search.Ref { return segment.Ref })
}
