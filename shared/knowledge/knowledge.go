// Package knowledge keeps what a spark knows, and finds the passages to cite.
//
// Adding an item only records it. A worker reads it, writes its passages as
// index segments, and names them in the spark's manifest with one conditional
// write. Deleting an item hides its passages in that manifest, which every
// request reads afresh; a worker then rewrites the segments without them.
package knowledge

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"parley/shared/account"
	"parley/shared/attachment"
	"parley/shared/domain"
	"parley/shared/metering"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/store"
)

const (
	maxDescriptionLength = 2000
	maxExcerptBytes      = 200
	maxURLLength         = 2048
	maxExternalIDLength  = maxURLLength

	// maxPending is twice as long as the queue goes on trying a job.
	maxPending = 6 * time.Hour

	// maxResults is the most passages that one search gives.
	maxResults = 100
)

// Service is what a spark's owner does with its knowledge.
type Service struct {
	searcher *Searcher
	store    *store.Store
	models   *metering.Models
}

// New makes a Service on the searcher's store and queue.
func New(searcher *Searcher, models *metering.Models) *Service {
	return &Service{searcher: searcher, store: searcher.store, models: models}
}

// Source is an item as a caller describes it, with one of Text, Path and Link.
type Source struct {
	Text        string
	Path        string
	Link        string
	Title       string
	Description string
	URL         string
	ExternalID  string
	Collection  string
	Metadata    map[string]string
}

func (source Source) check() error {
	given := 0
	for _, field := range []string{strings.TrimSpace(source.Text), source.Path, source.Link} {
		if field != "" {
			given++
		}
	}
	if given != 1 {
		return domain.Invalidf("exactly one of text, path and link is required")
	}
	var pathErr error
	if source.Path != "" {
		pathErr = attachment.CheckPath("path", source.Path)
	}
	return cmp.Or(
		pathErr,
		checkAddress("link", source.Link),
		checkAddress("url", source.URL),
		domain.CheckLength("title", source.Title, domain.MaxNameLength),
		domain.CheckLength("description", source.Description, maxDescriptionLength),
		domain.CheckLength("externalId", source.ExternalID, maxExternalIDLength),
		domain.CheckLength("collection", source.Collection, maxURLLength),
		domain.CheckFilter("metadata", source.Metadata),
	)
}

// checkAddress is strict because all who talk to the spark are shown the address as a link.
func checkAddress(field, address string) error {
	if address == "" {
		return nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil {
		return domain.Invalidf("%s must be an http or https address with no user name or password", field)
	}
	return domain.CheckLength(field, address, maxURLLength)
}

// Add records an item of the request's spark, and queues its ingestion.
func (s *Service) Add(ctx context.Context, pass *account.Pass, source Source) (domain.KnowledgeItem, error) {
	spark, err := pass.OwnSpark()
	if err != nil {
		return domain.KnowledgeItem{}, err
	}
	source.ExternalID = cmp.Or(source.ExternalID, source.Link)
	_, limitErr := s.meter(pass.Caller)
	if err := cmp.Or(source.check(), limitErr, checkRoom(spark, source)); err != nil {
		return domain.KnowledgeItem{}, err
	}
	if source.Path != "" {
		if _, err := s.store.UploadAt(ctx, spark.OwnerID, "", source.Path); err != nil {
			return domain.KnowledgeItem{}, err
		}
	}
	item := domain.KnowledgeItem{
		ID: store.NewID(), Status: domain.ItemPending, CreatedAt: s.store.Now(),
		Path: source.Path, Link: source.Link,
		Title: strings.TrimSpace(source.Title), Description: source.Description, URL: source.URL, ExternalID: source.ExternalID,
		Collection: source.Collection, Metadata: source.Metadata,
	}
	text := []byte(source.Text)
	if isText(item) {
		item.DescribeText(text)
		item.Excerpt = domain.Clip(strings.TrimSpace(source.Text), maxExcerptBytes)
	}
	// The delayed job finds the item if this function dies before it queues the other.
	job := itemJob(spark, item.ID)
	if err := s.searcher.jobs.Send(ctx, queue.Ingest, job, queue.MaxDelay); err != nil {
		return domain.KnowledgeItem{}, unavailable(err)
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.store.AddItem(ctx, spark.ID, item); err != nil {
		return domain.KnowledgeItem{}, err
	}
	if isText(item) {
		if err := s.store.PutSource(ctx, spark.ID, item.ID, text); err != nil {
			s.searcher.warn(ctx, "a knowledge item without its text is left to fail", s.store.DeleteItem(ctx, spark.ID, item.ID))
			return domain.KnowledgeItem{}, unavailable(err)
		}
	}
	s.searcher.warn(ctx, "a knowledge item is left to its delayed job", s.searcher.jobs.Send(ctx, queue.Ingest, job, 0))
	return item, nil
}

// checkRoom refuses early what is sure not to fit. The exact check is the
// worker's, which knows a file's size and what an external id replaces.
func checkRoom(spark domain.SparkView, source Source) error {
	manifest, err := store.ManifestOf(spark)
	if err != nil || source.ExternalID != "" {
		return err
	}
	return manifest.CheckRoom(max(1, len(Split(source.Text))))
}

// meter refuses a caller past the token limit, but only if a model is sure to be used.
// The worker refuses a picture or a scan.
func (s *Service) meter(caller domain.Caller) (*metering.Meter, error) {
	meter := s.models.Deferred(caller)
	if _, isOn := meter.EmbeddingModel(); !isOn {
		return meter, nil
	}
	return s.models.For(caller)
}

// List pages through the items of the request's spark.
func (s *Service) List(ctx context.Context, pass *account.Pass, filter domain.ItemFilter, request domain.PageRequest) (domain.Page[domain.KnowledgeItem], error) {
	spark, err := pass.OwnSpark()
	if err != nil {
		return domain.Page[domain.KnowledgeItem]{}, err
	}
	page, err := s.store.Items(ctx, spark.ID, filter, request)
	for index, item := range page.Items {
		page.Items[index] = s.asShown(item)
	}
	return page, err
}

// Get reads an item of the request's spark.
func (s *Service) Get(ctx context.Context, pass *account.Pass, id string) (domain.KnowledgeItem, error) {
	spark, err := pass.OwnSpark()
	if err != nil {
		return domain.KnowledgeItem{}, err
	}
	item, err := s.store.Item(ctx, spark.ID, id)
	return s.asShown(item), err
}

// asShown calls an item failed whose jobs must have ended as dead letters, since
// no worker is left to say so. Its row stays pending, for them to be sent back.
func (s *Service) asShown(item domain.KnowledgeItem) domain.KnowledgeItem {
	if item.Status == domain.ItemPending && s.store.Now().Sub(item.PendingSince()) > maxPending {
		item.Status, item.Error = domain.ItemFailed, "The item was not indexed in time; delete it and add it again"
	}
	return item
}

// Original reads an item of the request's spark, and gives a signed link to the
// text or the file that it was made from.
func (s *Service) Original(ctx context.Context, pass *account.Pass, id string) (domain.KnowledgeItem, string, error) {
	spark, err := pass.OwnSpark()
	if err != nil {
		return domain.KnowledgeItem{}, "", err
	}
	item, err := s.store.Item(ctx, spark.ID, id)
	if err != nil {
		return domain.KnowledgeItem{}, "", err
	}
	if item.Status != domain.ItemReady && item.ReopenedAt.IsZero() || item.Source.SHA256 == "" {
		return domain.KnowledgeItem{}, "", domain.Errorf(domain.CodeNotFound, "The item has no source to download")
	}
	link, err := s.store.SourceLink(ctx, spark.ID, item)
	return item, link, err
}

// Delete removes an item of the request's spark. No later request cites it.
func (s *Service) Delete(ctx context.Context, pass *account.Pass, id string) error {
	spark, err := pass.OwnSpark()
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.store.DeleteItem(ctx, spark.ID, id); err != nil {
		return err
	}
	err = s.searcher.jobs.Send(ctx, queue.Ingest, itemJob(spark, id), 0)
	s.searcher.warn(ctx, "a deleted item's text stays in the bucket until the spark's next change", err)
	return nil
}

// Search finds the best passages of the request's spark for a question.
func (s *Service) Search(ctx context.Context, pass *account.Pass, question string, filter map[string]string, limit int) ([]domain.Citation, error) {
	spark, err := pass.OwnSpark()
	switch err := cmp.Or(err, domain.CheckFilter("filter", filter)); {
	case err != nil:
		return nil, err
	case strings.TrimSpace(question) == "":
		return nil, domain.Invalidf("query is required")
	case limit < 1 || limit > maxResults:
		return nil, domain.Invalidf("limit must be a whole number from 1 to %d", maxResults)
	case IsEmpty(spark):
		return nil, nil
	}
	meter, err := s.meter(pass.Caller)
	if err != nil {
		return nil, err
	}
	defer meter.Wait()
	reader := Reader{Caller: pass.Caller, Spark: spark, Filters: []map[string]string{filter}}
	return s.searcher.Search(ctx, reader, search.NewQuery(ctx, meter, question), limit)
}

func isText(item domain.KnowledgeItem) bool { return item.Path == "" && item.Link == "" }

func unavailable(cause error) error {
	return domain.Errorf(domain.CodeUnavailable, "The spark's knowledge is unavailable; try again").Because(cause)
}
