package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/telemetry"
)

const (
	batchTimeout    = time.Minute
	batchTexts      = 64
	parallelBatches = 4
)

var errBadVectors = errors.New("search: the embedding model gave the wrong number or size of vectors")

// Embedder gives vectors for texts. A nil Embedder stands for one with no model.
type Embedder interface {
	// EmbeddingModel returns false when the stage has none.
	EmbeddingModel() (domain.Model, bool)
	Embed(ctx context.Context, request llm.EmbedRequest) (llm.EmbedResponse, error)
}

func modelOf(embedder Embedder) (domain.Model, bool) {
	if embedder == nil {
		return domain.Model{}, false
	}
	return embedder.EmbeddingModel()
}

// takesTaskInText reports whether a model, given as provider/model, reads its task from a prefix of each text.
func takesTaskInText(name string) bool {
	model, err := llm.ParseModel(name)
	return err == nil && llm.CapabilitiesOf(model).TaskInText
}

// Embed gives a vector to each passage that has none from the embedder's model,
// and reports whether it gave any. After an error some are still without, and
// all can be built and found by their words: it leaves the caller half of the
// time that ctx has for that.
func Embed(ctx context.Context, embedder Embedder, passages []Passage) (gaveAny bool, err error) {
	model, isOn := modelOf(embedder)
	if !isOn {
		return false, nil
	}
	name := model.String()
	hasVector := func(passage *Passage) bool { return passage.space != nil && passage.space.model == name }
	var lacking []*Passage
	for index := range passages {
		if !hasVector(&passages[index]) {
			lacking = append(lacking, &passages[index])
		}
	}
	if deadline, isSet := ctx.Deadline(); isSet {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelBatches)
	for batch := range slices.Chunk(lacking, batchTexts) {
		group.Go(telemetry.Recovering(func() error { return embedBatch(ctx, embedder, model, batch) }))
	}
	err = group.Wait()
	return slices.ContainsFunc(lacking, hasVector), err
}

// embedBatch halves a batch that the model refuses, until it finds the passages
// that are the cause. Those get a vector that is near to nothing, and so are not sent again.
func embedBatch(ctx context.Context, embedder Embedder, model domain.Model, batch []*Passage) error {
	vectors, shared, err := embedPassages(ctx, embedder, model, batch)
	switch {
	case !domain.HasCode(err, domain.CodeProviderRefused):
	case len(batch) > 1:
		if err := embedBatch(ctx, embedder, model, batch[:len(batch)/2]); err != nil {
			return err
		}
		return embedBatch(ctx, embedder, model, batch[len(batch)/2:])
	default:
		// A model that refuses even an empty batch is at fault itself.
		_, shared, err = embedPassages(ctx, embedder, model, nil)
		if err == nil {
			vectors = [][]float32{make([]float32, shared.background.dimensions())}
		}
	}
	for index, values := range vectors {
		batch[index].space, batch[index].vector = shared, quantize(values)
	}
	return err
}

func embedPassages(ctx context.Context, embedder Embedder, model domain.Model, batch []*Passage) ([][]float32, *space, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	var texts []string
	for _, passage := range batch {
		texts = append(texts, strings.TrimSpace(passage.Heading+"\n"+passage.Text))
	}
	// These make the background. They ride along so that it costs no call of its own.
	texts = append(texts, "Moss covered the quarry's north wall.", "Tighten each bolt by a quarter turn.", "The oboe enters in the ninth bar.")
	vectors, err := embed(ctx, embedder, llm.EmbedRequest{Model: model, Texts: texts})
	if err != nil {
		return nil, nil, err
	}
	unrelated := vectors[len(batch):]
	mean := make([]float32, len(vectors[0]))
	for _, values := range unrelated {
		quantize(values).addTo(mean, 1/float32(len(unrelated)))
	}
	return vectors[:len(batch)], &space{model: model.String(), background: quantize(mean)}, nil
}

func embed(ctx context.Context, embedder Embedder, request llm.EmbedRequest) ([][]float32, error) {
	response, err := embedder.Embed(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("embed: %w", err)
	}
	vectors := response.Vectors
	isOdd := func(values []float32) bool { return len(values) == 0 || len(values) != len(vectors[0]) }
	if len(vectors) != len(request.Texts) || slices.ContainsFunc(vectors, isOdd) {
		return nil, errBadVectors
	}
	return vectors, nil
}
