package knowledge_test

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"parley/shared/account"
	"parley/shared/blob"
	"parley/shared/config"
	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/knowledge"
	"parley/shared/llm"
	"parley/shared/metering"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/search/searchtest"
	"parley/shared/spark"
	"parley/shared/store"
	"parley/shared/table/bolt"
)

const apiKey = "test-key"

// fixture is a spark whose jobs run only when a test says so. It is its own
// bucket, queue and file reader.
type fixture struct {
	blob.Bucket
	t        *testing.T
	store    *store.Store
	accounts *account.Service
	service  *knowledge.Service
	searcher *knowledge.Searcher
	worker   *knowledge.Worker
	embedder *searchtest.Embedder
	sparkID  string

	mutex    sync.Mutex
	objects  map[string][]byte
	jobs     []queue.Job
	later    []queue.Job // held back for queue.MaxDelay
	skew     time.Duration
	sendErr  error
	afterPut func() error
	read     func() (extract.Document, error)
}

type provider struct {
	llm.Provider
	*searchtest.Embedder
}

func newFixture(t *testing.T) *fixture {
	rows, err := bolt.Open(filepath.Join(t.TempDir(), "table"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, rows.Close()) })
	f := &fixture{t: t, objects: map[string][]byte{}}
	f.store = store.New(rows, f, func() time.Time { return time.Now().Add(f.skew) })
	f.accounts = account.New(f.store, 1_000_000)
	_, err = f.accounts.Bootstrap(t.Context(), apiKey)
	require.NoError(t, err)
	guide, err := spark.New(f.store).Create(t.Context(), f.pass().Caller, func(spark *domain.Spark) { spark.Name = "Guide" })
	require.NoError(t, err)
	f.sparkID = guide.ID
	f.deploy("first")
	return f
}

// deploy starts cold instances with an embedding model.
func (f *fixture) deploy(model string) {
	f.embedder = &searchtest.Embedder{Name: model, Synonyms: map[string]string{"automobile": "car"}}
	settings := config.Settings{EmbeddingModel: "openai/" + model}
	router, err := llm.NewRouter(settings, map[string]llm.Provider{domain.OpenAI: provider{Embedder: f.embedder}})
	require.NoError(f.t, err)
	logger := slog.New(slog.DiscardHandler)
	models := metering.NewModels(router, f.store, logger)
	f.searcher = knowledge.NewSearcher(f.store, search.NewCache(f, 1<<24), f, logger)
	f.service = knowledge.New(f.searcher, models)
	f.worker = knowledge.NewWorker(f.store, search.NewCache(f, 1<<24), f, models, f, logger)
}

func (f *fixture) Put(_ context.Context, key string, data []byte) error {
	f.mutex.Lock()
	f.objects[key] = data
	hook := f.afterPut
	f.afterPut = nil
	f.mutex.Unlock()
	if hook != nil {
		return hook()
	}
	return nil
}

func (f *fixture) Get(_ context.Context, key string) ([]byte, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if data, isThere := f.objects[key]; isThere {
		return data, nil
	}
	return nil, blob.ErrNotFound
}

func (f *fixture) Delete(_ context.Context, keys ...string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	maps.DeleteFunc(f.objects, func(key string, _ []byte) bool { return slices.Contains(keys, key) })
	return nil
}

func (f *fixture) DeletePrefix(_ context.Context, prefix string) error {
	maps.DeleteFunc(f.objects, func(key string, _ []byte) bool { return strings.HasPrefix(key, prefix) })
	return nil
}

func (f *fixture) Send(_ context.Context, _ queue.Name, job queue.Job, delay time.Duration) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case f.sendErr != nil:
	case delay == queue.MaxDelay:
		f.later = append(f.later, job)
	default:
		f.jobs = append(f.jobs, job)
	}
	return f.sendErr
}

func (f *fixture) ReadKeeping(_ context.Context, _ *metering.Meter, ref domain.FileRef, keep func(extract.File) error) (extract.Document, error) {
	if err := keep(extract.File{Bytes: []byte("bytes of " + ref.Path + ref.URL)}); err != nil {
		return extract.Document{}, err
	}
	return f.read()
}

func (f *fixture) ReadFile(context.Context, *metering.Meter, extract.File) (extract.Document, error) {
	return f.read()
}

var errOutage = errors.New("outage")

func (f *fixture) pass() *account.Pass {
	pass, err := f.accounts.Admit(f.t.Context(), apiKey, domain.Subject{SparkRef: f.sparkID})
	require.NoError(f.t, err)
	return pass
}

func (f *fixture) add(source knowledge.Source) string {
	item, err := f.service.Add(f.t.Context(), f.pass(), source)
	require.NoError(f.t, err)
	return item.ID
}

func (f *fixture) learn(text string) string {
	id := f.add(knowledge.Source{Text: text})
	f.work()
	return id
}

// work does the queued jobs, and those that they queue.
func (f *fixture) work() {
	for len(f.jobs) > 0 {
		job := f.jobs[0]
		f.jobs = f.jobs[1:]
		require.NoError(f.t, f.worker.Ingest(f.t.Context(), job))
	}
}

func (f *fixture) workLater() {
	f.jobs, f.later = append(f.jobs, f.later...), nil
	f.work()
}

func (f *fixture) items() []domain.KnowledgeItem {
	page, err := f.service.List(f.t.Context(), f.pass(), domain.ItemFilter{}, domain.PageRequest{Limit: 10})
	require.NoError(f.t, err)
	return page.Items
}

func (f *fixture) item(id string) domain.KnowledgeItem {
	item, err := f.service.Get(f.t.Context(), f.pass(), id)
	require.NoError(f.t, err)
	return item
}

func (f *fixture) find(question string) []string {
	citations, err := f.service.Search(f.t.Context(), f.pass(), question, nil, 10)
	require.NoError(f.t, err)
	var texts []string
	for _, citation := range citations {
		texts = append(texts, citation.Text)
	}
	return texts
}

func (f *fixture) manifest() store.Manifest {
	manifest, err := f.store.Manifest(f.t.Context(), f.sparkID)
	require.NoError(f.t, err)
	return manifest
}

func (f *fixture) bucketHolds(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.objects)), func(data []byte) bool {
		return strings.Contains(string(data), text)
	})
}

func (f *fixture) segmentKeys() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(f.objects)), func(key string) bool { return !strings.Contains(key, "/segments/") })
}
