//go:build browser

package playground_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/infra/dev/devtest"
	"parley/shared/domain"
	"parley/shared/extract/reader"
	"parley/shared/llm/llmtest"
)

func TestMain(m *testing.M) {
	reader.ServeIfChild()
	os.Exit(m.Run())
}

// TestInChromium runs browser/*.test.js against parley dev and a fake provider.
// CHROMIUM names the browser, if it is not chromium on PATH.
func TestInChromium(t *testing.T) {
	variables, control, chromium := prepare(t)
	variables["PARLEY_FETCH_ALLOW"] = control.Listener.Addr().String()
	// The sign-in link and the copied commands must escape all of this.
	variables["PARLEY_DEV_KEY"] = "it's+a&key=$HOME#1"
	server := devtest.Start(t, variables)

	tests, err := filepath.Glob("browser/*.test.js")
	require.NoError(t, err)
	require.NotEmpty(t, tests)
	run(t, []string{"CHROMIUM=" + chromium, "PARLEY_URL=" + server.URL, "PARLEY_KEY=" + server.AdminKey, "MODEL_URL=" + control.URL},
		"node", append([]string{"--test", "--test-concurrency=1", "--test-reporter=spec"}, tests...)...)
}

// prepare finds the browser and starts the fake provider. It returns a stage's variables, and the provider's controls.
func prepare(t *testing.T) (variables map[string]string, control *httptest.Server, chromium string) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	require.NoError(t, err, "install Chromium, or set CHROMIUM to its path")
	if _, err := os.Stat("node_modules/playwright-core"); err != nil {
		run(t, nil, "npm", "ci", "--no-audit", "--no-fund")
	}

	provider := llmtest.NewServer()
	t.Cleanup(func() {
		provider.Close()
		assert.Empty(t, provider.Refusals())
	})
	model := &scriptedModel{release: func() {}}
	provider.Respond(model.reply)
	control = httptest.NewServer(model.controls())
	t.Cleanup(control.Close)
	variables = provider.Env(domain.OpenAI)
	variables["PARLEY_EMBEDDING_MODEL"] = "none"
	return variables, control, chromium
}

func run(t *testing.T, variables []string, name string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, arguments...)
	command.Env = append(os.Environ(), variables...)
	output, err := command.CombinedOutput()
	t.Log(string(output))
	require.NoError(t, err)
}

var (
	// citationMark is that of a passage in a prompt. A script writes § for the first.
	citationMark = regexp.MustCompile(`(\[cite:\w+\]) <material `)
	// panelAnswer is how a spark's prompt scripts its answer to a panel, whose sparks are asked in no order.
	panelAnswer = regexp.MustCompile(`Tell a panel: (.*)`)
)

// scriptedModel answers as the tests in the browser tell it to.
type scriptedModel struct {
	mu      sync.Mutex
	script  []llmtest.Reply // the last repeats
	release func()          // lets a held reply go on
	asked   []string        // the last message of each call since the script was set
}

func (m *scriptedModel) reply(call llmtest.Call) llmtest.Reply {
	if found := panelAnswer.FindStringSubmatch(call.System); found != nil {
		return llmtest.Reply{Text: found[1]}
	}
	// Summaries, and the making and reading of pictures, are not streamed.
	if !call.Stream {
		return llmtest.Reply{Text: "A short account.", Image: llmtest.PNG(96, 64)}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked = append(m.asked, call.Last().Text)
	reply := m.script[min(len(m.asked), len(m.script))-1]
	if found := citationMark.FindStringSubmatch(call.Text()); found != nil {
		reply.Text = strings.ReplaceAll(reply.Text, "§", found[1])
	}
	return reply
}

// controls serves what browser/harness.js calls, and pages to add by their links.
func (m *scriptedModel) controls() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		var err error
		switch r.URL.Path {
		case "/script":
			err = m.setScript(r.Body)
		case "/release":
			m.release()
		case "/tides":
			_, err = io.WriteString(w, "<!doctype html><title>Tides</title><p>Spring tides follow the full moon.</p>")
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/asked":
			err = json.MarshalWrite(w, m.asked)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
}

func (m *scriptedModel) setScript(body io.Reader) error {
	var replies []struct {
		Text       string        `json:"text"`
		Paints     bool          `json:"paints"`
		Calls      string        `json:"calls"`
		Finish     domain.Finish `json:"finish"`
		Cached     int           `json:"cached"`
		HoldAfter  int           `json:"holdAfter"`
		BreakAfter int           `json:"breakAfter"`
	}
	if err := json.UnmarshalRead(body, &replies); err != nil {
		return err
	}
	m.release()
	hold := make(chan struct{})
	m.script, m.asked, m.release = nil, nil, sync.OnceFunc(func() { close(hold) })
	for _, wanted := range replies {
		reply := llmtest.Reply{Text: wanted.Text, Finish: wanted.Finish, HoldAfter: wanted.HoldAfter, BreakAfter: wanted.BreakAfter}
		if wanted.HoldAfter > 0 {
			reply.Hold = hold
		}
		if wanted.Cached > 0 {
			reply.Usage = llmtest.Usage{Input: 2 * wanted.Cached, Cached: wanted.Cached, Output: 40}
		}
		if wanted.Calls != "" {
			reply.Calls = []llmtest.ToolCall{{Name: wanted.Calls, Arguments: `{"city":"Oslo"}`}}
		}
		if wanted.Paints {
			reply.Calls = []llmtest.ToolCall{{Name: "GENERATE_IMAGE", Arguments: `{"prompt":"A loom"}`}}
		}
		m.script = append(m.script, reply)
	}
	return nil
}
