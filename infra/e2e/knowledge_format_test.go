package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"testing"

	"parley/shared/blob"
	"parley/shared/llm/llmtest"
	"parley/shared/stage"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKnowledgeOfFormat1IsFoundByTheNewAnalysisAndThenRewritten(t *testing.T) {
	t.Parallel()
	s := newStage(t, setup{variables: map[string]string{"PARLEY_EMBEDDING_MODEL": "none"}})
	recorded := readStoredStage(t, "testdata/format-1.json.gz")
	s.restore(recorded)
	formats := func() (versions []byte) {
		for name, data := range s.stored() {
			if strings.HasPrefix(name, "sparks/") && strings.Contains(name, "/segments/") {
				versions = append(versions, data[len("PSEG")])
			}
		}
		return versions
	}
	owner := s.client(recorded.Key)
	books := owner.library(owner.get("/api/v1/sparks/ada").expect(http.StatusOK).text("data.id"))
	for _, format := range []byte{1, 2} {
		require.Equal(t, []byte{format}, formats())
		assert.Len(t, books.found("magicien"), 1, "no stem of this is in the passage")
		s.settle()
	}
}

// embeddedBy makes a recorded stage's knowledge look as if another model had embedded it.
func (recorded storedStage) embeddedBy(t *testing.T, model string) {
	const recordedModel = "openai/text-embedding-3-small"
	withLength := func(name string) []byte { return append([]byte{byte(len(name))}, name...) }
	for key, data := range recorded.Objects {
		if strings.HasPrefix(key, "sparks/") && strings.Contains(key, "/segments/") {
			require.Contains(t, string(data), recordedModel)
			data = bytes.Replace(data[:len(data)-crc32.Size], withLength(recordedModel), withLength(model), 1)
			recorded.Objects[key] = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
		}
	}
	for index, row := range recorded.Rows {
		if row.Sort == "manifest" {
			recorded.Rows[index].Data = bytes.ReplaceAll(row.Data, []byte(recordedModel), []byte(model))
		}
	}
}

// segmentWatcher calls onPut before a spark's segment is stored.
type segmentWatcher struct {
	blob.Bucket
	onPut func()
}

func (w segmentWatcher) Put(ctx context.Context, key string, data []byte) error {
	if strings.HasPrefix(key, "sparks/") && strings.Contains(key, "/segments/") {
		w.onPut()
	}
	return w.Bucket.Put(ctx, key, data)
}

func TestTheFirstTurnHasAnIndexOfFormat1RewrittenOnceAndOnlyOutdatedVectorsMadeAgain(t *testing.T) {
	t.Parallel()
	// For each write of the segment, how often its passage had been embedded by then.
	for model, want := range map[string][]int{"openai/text-embedding-3-small": {0}, "google/gemini-embedding-2": {0, 1}} {
		var s *testStage
		var writes []int
		onPut := func() {
			others := func(call llmtest.Call) bool { return !strings.Contains(string(call.Body), "is a magic word") }
			writes = append(writes, len(slices.DeleteFunc(s.model.EmbeddingCalls(), others)))
		}
		s = newStage(t, setup{variables: map[string]string{"PARLEY_EMBEDDING_MODEL": model}, wrap: func(function string, ports stage.Ports) stage.Ports {
			if function == "ingest" {
				ports.Bucket = segmentWatcher{ports.Bucket, onPut}
			}
			return ports
		}})
		recorded := readStoredStage(t, "testdata/format-1.json.gz")
		recorded.embeddedBy(t, model)
		s.restore(recorded)
		owner := s.client(recorded.Key)
		spark := owner.get("/api/v1/sparks/ada").expect(http.StatusOK).text("data.id")

		for range 2 {
			for range 2 {
				owner.at(s.newInstance()).library(spark).ask("Which word is magic?")
				assert.Contains(t, s.lastPrompt().Text(), "is a magic word")
			}
			s.settle()
			assert.Equal(t, want, writes, model)
		}
	}
}
