// Package attachment turns the files and links on a message into what a model
// can be given: text, and for an image a picture. It also keeps the uploads that
// a message may name.
//
// The results are immutable objects in the bucket, and a message holds only
// their keys. A file that cannot be read is an outcome and not an error: the
// turn goes on, and the model is told.
package attachment

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/fetch"
	"parley/shared/store"
)

// The Limits of a function that has the full memory.
const (
	DefaultTimeLimit  = 30 * time.Second
	DefaultHeldBytes  = 2 * domain.MaxFileBytes
	DefaultCacheBytes = 64 << 20
)

// Limits bound what a Service uses.
type Limits struct {
	// Time is how long the reading of one file may take.
	Time time.Duration
	// HeldBytes bounds the large files that are in memory at one time.
	HeldBytes  int
	CacheBytes int
}

// Service reads files and serves the results. A process needs only one, which
// is safe for concurrent use.
type Service struct {
	store     *store.Store
	bucket    blob.Bucket
	fetcher   *fetch.Client
	extractor extract.Extractor
	logger    *slog.Logger
	timeLimit time.Duration
	memory    *semaphore.Weighted
	downloads *downloads
	cache     *blob.Cache[string]
}

// New makes a Service.
func New(rows *store.Store, bucket blob.Bucket, fetcher *fetch.Client, extractor extract.Extractor, logger *slog.Logger, limits Limits) *Service {
	return &Service{
		store:     rows,
		bucket:    bucket,
		fetcher:   fetcher,
		extractor: extractor,
		logger:    logger,
		timeLimit: limits.Time,
		memory:    semaphore.NewWeighted(int64(limits.HeldBytes)),
		downloads: &downloads{byAccount: map[string]*accountDownloads{}},
		cache:     newCache(limits.CacheBytes),
	}
}

// warn logs a failure that the request survives.
func (s *Service) warn(ctx context.Context, what string, err error) {
	s.logger.WarnContext(ctx, what, slog.Any("error", err))
}

func newCache(maxBytes int) *blob.Cache[string] {
	return blob.NewCache(maxBytes, func(content string) int { return len(content) })
}
