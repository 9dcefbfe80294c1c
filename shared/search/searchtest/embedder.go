// Package searchtest has an embedder for the tests of search and its users.
package searchtest

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"parley/shared/domain"
	"parley/shared/llm"
)

const dimensions = 256

// Embedder gives each word a random direction, and a text the sum of its
// words', in which the longer count for more.
type Embedder struct {
	// Name is the model's. Each name has directions of its own.
	Name string
	// Synonyms maps a word to the one whose direction it shares.
	Synonyms map[string]string
	// Bias makes all texts alike, as some real models do: at 1, unrelated texts
	// have a cosine of about a half.
	Bias float64
	// Down makes every call fail.
	Down atomic.Bool
}

// EmbeddingModel implements search.Embedder.
func (e *Embedder) EmbeddingModel() (domain.Model, bool) {
	return domain.Model{Provider: "test", Name: e.Name}, true
}

// Embed implements search.Embedder.
func (e *Embedder) Embed(_ context.Context, request llm.EmbedRequest) (llm.EmbedResponse, error) {
	var response llm.EmbedResponse
	if e.Down.Load() {
		return response, errors.New("the embedder is down")
	}
	for _, text := range request.Texts {
		sum := make([]float32, dimensions)
		for _, word := range strings.Fields(strings.ToLower(text)) {
			word = strings.Trim(word, ".,?!")
			if synonym, isKnown := e.Synonyms[word]; isKnown {
				word = synonym
			}
			e.add(sum, word, float64(len(word)))
		}
		e.add(normalize(sum), " ", e.Bias)
		response.Vectors = append(response.Vectors, normalize(sum))
	}
	return response, nil
}

func (e *Embedder) add(sum []float32, word string, length float64) {
	random := rand.New(rand.NewPCG(xxhash.Sum64String(e.Name), xxhash.Sum64String(word)))
	for dimension := range sum {
		sum[dimension] += float32(random.NormFloat64() * length / math.Sqrt(dimensions))
	}
}

func normalize(values []float32) []float32 {
	var squares float32
	for _, value := range values {
		squares += value * value
	}
	for dimension := range values {
		values[dimension] /= float32(math.Sqrt(float64(squares)))
	}
	return values
}
