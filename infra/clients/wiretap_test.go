//go:build clients

package clients

import (
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// So small a model answers differently when one digit of its prompt changes, so it is always given the same time and marks.
var (
	weekday = regexp.MustCompile(`[A-Z][a-z]+day (\d{4}-)`)
	date    = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	mark    = regexp.MustCompile(`\[cite:\w+\]`)
	minute  = regexp.MustCompile(`(-\d\d) \d\d:\d\d`)
)

func repeatable(body string) string {
	body = mark.ReplaceAllString(body, "[cite:1a2b3]")
	body = weekday.ReplaceAllString(body, "Monday $1")
	body = date.ReplaceAllString(body, "2026-06-01")
	return minute.ReplaceAllString(body, "$1 09:00")
}

// bounds has the server close the summarizer's JSON. The model would ramble until it is cut off, and nothing would be stored.
var bounds = strings.NewReplacer(
	`"summary":{"type":"string"`, `"summary":{"minLength":20,"maxLength":160,"type":"string"`,
	`"text":{"type":"string"`, `"text":{"maxLength":60,"type":"string"`,
	`"memories":{"type":"array","maxItems":12`, `"memories":{"type":"array","maxItems":2`,
	`"messages":{"type":"array","maxItems":8`, `"messages":{"type":"array","maxItems":1`,
)

// wiretap passes requests on to a Chat Completions server, and keeps their prompts.
type wiretap struct {
	url     string
	mu      sync.Mutex
	prompts []string
}

func tap(t *testing.T, address string) *wiretap {
	target, err := url.Parse(address)
	require.NoError(t, err)
	tapped := &wiretap{}
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, err := io.ReadAll(r.In.Body)
		assert.NoError(t, err)
		assert.NoError(t, tapped.keep(body))
		r.SetURL(target)
		sent := bounds.Replace(repeatable(string(body)))
		r.Out.Body, r.Out.ContentLength = io.NopCloser(strings.NewReader(sent)), int64(len(sent))
	}})
	t.Cleanup(server.Close)
	tapped.url = server.URL
	return tapped
}

func (w *wiretap) keep(body []byte) error {
	var request struct {
		Messages []struct {
			Content string `json:"content"`
		} `json:"messages"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	var prompt strings.Builder
	for _, message := range request.Messages {
		prompt.WriteString(message.Content)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.prompts = append(w.prompts, prompt.String())
	return nil
}

// wasGiven reports whether one prompt held all the texts, in order.
func (w *wiretap) wasGiven(texts ...string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.prompts, func(rest string) (found bool) {
		for _, text := range texts {
			if _, rest, found = strings.Cut(rest, text); !found {
				break
			}
		}
		return found
	})
}
