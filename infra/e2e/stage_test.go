package e2e

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/config"
	"parley/shared/extract/child"
	"parley/shared/extract/reader"
	"parley/shared/llm/llmtest"
	"parley/shared/llm/vendors"
	"parley/shared/queue"
	"parley/shared/stage"
	"parley/shared/stage/answering"
	"parley/shared/telemetry"
)

// adminKey is the key of the API's published examples.
const adminKey = "minds_your_api_key"

// files is shared by all tests, since starting a reader is slow.
var files *child.Extractor

func TestMain(m *testing.M) {
	reader.ServeIfChild()
	files = child.Self()
	code := m.Run()
	if files.Close() != nil {
		code = 1
	}
	os.Exit(code)
}

// setup is how a test's stage differs from the usual one.
type setup struct {
	// providers have keys; all three by default.
	providers []string
	// variables are further settings.
	variables map[string]string
	// wrap stands between a function, such as "chats" or "summarizer", and its ports.
	wrap func(function string, ports stage.Ports) stage.Ports
	// fileTime, when set, is how long the reading of a file may take.
	fileTime time.Duration
	// jobsMayFail allows a worker to return an error.
	jobsMayFail bool
}

// testStage is a whole stage. Its workers run only within settle, so a test
// decides when, and whether, background work happens.
type testStage struct {
	t     *testing.T
	url   string
	model *llmtest.Server
	admin *client
	// workers are the handlers that settle feeds.
	workers map[queue.Name]queue.Handler

	setup    setup
	settings config.Settings
	backend  *backend
	traces   *traces
	log      *logBuffer
	logger   *slog.Logger
	skew     atomic.Int64
}

// newStage starts a stage. At the test's end it checks that no provider refused
// a request, and that the log holds no key and no text that a client sent.
func newStage(t *testing.T, setups ...setup) *testStage {
	t.Helper()
	s := &testStage{t: t, model: llmtest.NewServer(), log: &logBuffer{}, traces: newTraces()}
	if len(setups) > 0 {
		s.setup = setups[0]
	}
	s.logger = telemetry.NewLogger(s.log)
	variables := s.model.Env(s.setup.providers...)
	variables["PARLEY_RATE_LIMIT"] = "1000000"
	maps.Copy(variables, s.setup.variables)
	var err error
	s.settings, err = config.Parse(variables)
	require.NoError(t, err)
	s.backend = newBackend(t, s.logger)
	t.Cleanup(func() {
		s.model.Close()
		assert.Empty(t, s.model.Refusals(), "a provider refused a request")
		s.checkLog()
	})

	s.url = s.newInstance()
	s.restartWorkers()
	_, err = stage.New(s.settings, s.ports("")).Accounts.Bootstrap(t.Context(), adminKey)
	require.NoError(t, err)
	s.admin = s.client(adminKey)
	return s
}

// restartWorkers starts a cold copy of every worker.
func (s *testStage) restartWorkers() {
	s.workers = map[queue.Name]queue.Handler{}
	for name, function := range map[queue.Name]string{queue.Summarize: "summarizer", queue.Ingest: "ingest", queue.Purge: "purge"} {
		s.workers[name] = s.function(function).Workers()[name]
	}
}

func (s *testStage) ports(function string) stage.Ports {
	ports := s.traces.watch(s.backend.ports(function))
	ports.Logger, ports.Now = s.logger, s.now
	if s.setup.wrap != nil && function != "" {
		ports = s.setup.wrap(function, ports)
	}
	return ports
}

// function wires one function, with caches of its own.
func (s *testStage) function(name string) *answering.Stage {
	router, err := vendors.New(s.settings)
	require.NoError(s.t, err)
	base := stage.New(s.settings, s.ports(name))
	base.Limits.Files.Time = cmp.Or(s.setup.fileTime, base.Limits.Files.Time)
	wired, err := answering.New(base, answering.Parts{Router: router, Extractor: s.backend.extractor(name, files)})
	require.NoError(s.t, err)
	return wired
}

// newInstance starts a cold copy of every HTTP function on the same table, and returns its address.
func (s *testStage) newInstance() string {
	gateway := http.NewServeMux()
	handlers := map[string]http.Handler{}
	for name := range answering.Unwired().Groups() {
		function := s.function(name)
		routes, paths := function.Groups()[name], map[string]bool{}
		handlers[name] = function.Serve(routes)
		for _, route := range routes {
			if !paths[route.Path] {
				paths[route.Path] = true
				gateway.Handle(route.Path, handlers[name])
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := gateway.Handler(r); pattern == "" || strings.Contains(r.URL.Path, "//") {
			handlers["accounts"].ServeHTTP(w, r)
			return
		}
		gateway.ServeHTTP(w, r)
	}))
	s.t.Cleanup(func() {
		// A held reply would keep its request, and so Close, waiting.
		s.model.Close()
		server.Close()
	})
	return server.URL
}

// now is the stage's clock: the real one, plus what advance has added.
func (s *testStage) now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

// advance moves the stage's clock, for leases, windows and expiry.
func (s *testStage) advance(by time.Duration) { s.skew.Add(int64(by)) }

// settle runs the workers until no job is due.
func (s *testStage) settle() {
	s.t.Helper()
	checked := map[queue.Name]queue.Handler{}
	for name, worker := range s.workers {
		checked[name] = func(ctx context.Context, job queue.Job) error {
			err := worker(ctx, job)
			if !s.setup.jobsMayFail {
				assert.NoError(s.t, err, "a job of the %s queue failed", name)
			}
			return err
		}
	}
	s.backend.work(s.t, checked)
}

// settleLater is settle once the jobs that were sent with a delay have come due.
func (s *testStage) settleLater() {
	s.t.Helper()
	s.settle()
	for _, delayed := range s.traces.takeDelayed() {
		require.NoError(s.t, s.backend.ports("").Queue.Send(s.t.Context(), delayed.queue, delayed.job, 0))
	}
	s.settle()
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
	// secrets are the keys and the texts that clients have sent.
	secrets map[string]bool
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// maxSecrets keeps the check quick in a test that sends thousands of messages.
const maxSecrets = 300

// forbid notes a text that must not be logged. Short ones could match by chance.
func (l *logBuffer) forbid(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.secrets == nil {
		l.secrets = map[string]bool{}
	}
	if len(text) >= 12 && len(l.secrets) < maxSecrets {
		l.secrets[text[:min(len(text), 40)]] = true
	}
}

func (s *testStage) checkLog() {
	for _, secret := range []string{llmtest.OpenAIKey, llmtest.AnthropicKey, llmtest.GoogleKey, llmtest.DefaultText} {
		s.log.forbid(secret)
	}
	log := s.log.String()
	for secret := range s.log.secrets {
		assert.False(s.t, strings.Contains(log, secret), "the log holds %q", secret)
	}
	if s.t.Failed() {
		s.t.Log("the end of the stage's log:\n" + log[max(len(log)-3000, 0):])
	}
}
