package conversation

import (
	"context"
	"strings"
	"sync"

	"parley/shared/llm"
	"parley/shared/search"
)

// cachingEmbedder embeds the same texts once. A job that another has got ahead of
// then pays nothing to try again, and is quick enough to win.
type cachingEmbedder struct {
	search.Embedder
	// responses are by the texts of their request.
	responses *sync.Map
}

func (k cachingEmbedder) Embed(ctx context.Context, request llm.EmbedRequest) (llm.EmbedResponse, error) {
	key := strings.Join(request.Texts, "\x00")
	if kept, isKept := k.responses.Load(key); isKept {
		return kept.(llm.EmbedResponse), nil
	}
	response, err := k.Embedder.Embed(ctx, request)
	if err == nil {
		k.responses.Store(key, response)
	}
	return response, err
}
