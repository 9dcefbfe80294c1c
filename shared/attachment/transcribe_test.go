package attachment

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/config"
	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/llm"
	"parley/shared/metering"
)

// downProvider is a provider in an outage.
type downProvider struct{}

func (downProvider) Generate(context.Context, llm.Request) (llm.Response, error) {
	return llm.Response{}, llm.Unreachable(errors.New("outage"))
}

// recordingProvider notes the models that are asked.
type recordingProvider struct {
	llm.Provider
	asked *[]string
}

func (p recordingProvider) Generate(ctx context.Context, request llm.Request) (llm.Response, error) {
	*p.asked = append(*p.asked, request.Model.Name)
	return p.Provider.Generate(ctx, request)
}

func TestInAnOutageAnotherProvidersSmallModelReadsPictures(t *testing.T) {
	for _, test := range []struct {
		settings config.Settings
		asked    []string
	}{
		{config.Settings{Fallback: true}, []string{"claude-haiku-5-5"}},
		{config.Settings{}, nil},
		{config.Settings{Fallback: true, OpenAIBaseURL: "http://127.0.0.1/own"}, nil},
	} {
		r := newRig(t)
		var asked []string
		router, err := llm.NewRouter(test.settings, map[string]llm.Provider{domain.OpenAI: downProvider{}, domain.Anthropic: recordingProvider{r, &asked}})
		require.NoError(t, err)
		meter := metering.NewModels(router, r.store, slog.New(slog.DiscardHandler)).Deferred(callerOf("ann"))

		document, err := r.Read(t.Context(), meter, r.host("photo.png", pngStart+"gate"))
		meter.Wait()

		assert.Equal(t, test.asked, asked)
		if test.asked == nil {
			assert.True(t, llm.IsProviderFault(err))
		} else {
			assert.Equal(t, "seen gate", Markdown(document))
		}
	}
}

func TestKnowledgeDoesNotLoseAPageToAnOutage(t *testing.T) {
	r := newRig(t)
	keep := func(extract.File) error { return nil }

	_, err := r.ReadKeeping(t.Context(), r.meter, r.host("a.pdf", "typed|scan:down"), keep)
	assert.True(t, llm.IsProviderFault(err), "the worker tries again")
	_, err = r.ReadFile(t.Context(), r.meter, extract.File{Bytes: []byte("typed|scan:down")})
	assert.True(t, llm.IsProviderFault(err))

	for _, page := range []string{"blurred", "filtered"} {
		document, err := r.ReadKeeping(t.Context(), r.meter, r.host("b.pdf", "typed|scan:"+page), keep)
		require.NoError(t, err, "another attempt would end the same way")
		assert.Equal(t, unreadScan, document.Pages[1].Text)
	}
	document, err := r.Read(t.Context(), r.meter, r.link("a.pdf"))
	require.NoError(t, err, "a turn cannot wait")
	assert.Equal(t, unreadScan, document.Pages[1].Text)
}
