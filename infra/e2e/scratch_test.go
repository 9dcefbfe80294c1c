package e2e

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
	"parley/shared/table"
)

func TestARunWithoutAThreadShowsTheImageThatItMade(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	d := &dialogue{client: s.admin, model: s.model}
	d.plan(callingTools("GENERATE_IMAGE", logoRequest), llmtest.Reply{})
	answer := s.admin.post(inlineRunPath, object{"messages": runMessages("Make a logo"), "stream": false}).expect(http.StatusOK)
	d.assertGeneratedImage(answer.text("metadata.images.0.url"))
}

// scratch names the rows and objects that stateless calls have left.
func (s *testStage) scratch() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.stored())), func(name string) bool {
		return !strings.HasPrefix(name, "scratch#") && !strings.HasPrefix(name, "tmp/")
	})
}

func TestAnErasureSoonAfterAnUpgradeLeavesOthersScratch(t *testing.T) {
	t.Parallel()
	s, recorded := newStage(t), readStoredStage(t, "testdata/format-1.json.gz")
	s.restore(recorded)
	old, d := s.scratch(), &dialogue{client: s.client(recorded.Key), model: s.model}
	require.NotEmpty(t, old)
	d.uploadFile([]byte("kept"), object{"name": "a.txt", "path": "a.txt"})
	for _, endUser := range []any{nil, "bob"} {
		d.plan(callingTools("GENERATE_IMAGE", logoRequest), callingTools("weather", "{}"))
		message := withFiles("Make a logo", object{"path": "a.txt"})
		d.post(completionPath("ada"), object{"endUserId": endUser, "messages": []object{message}, "tools": []object{{"name": "weather"}}}).expect(http.StatusOK)
	}
	others := slices.DeleteFunc(s.scratch(), func(name string) bool { return slices.Contains(old, name) })
	require.Contains(t, strings.Join(others, " "), "/images/")

	d.delete("/api/v1/end-users/kim").expect(http.StatusAccepted)
	s.settleLater()

	assert.ElementsMatch(t, others, s.scratch())
}

// An object in scratch outlasts its row by a day or two.
func TestWhatTheFirstVersionReadOfAnUploadGoesWithIt(t *testing.T) {
	t.Parallel()
	for _, isErasure := range []bool{true, false} {
		s, recorded := newStage(t), readStoredStage(t, "testdata/format-1.json.gz")
		recorded.Rows = slices.DeleteFunc(recorded.Rows, func(row table.Item) bool { return strings.HasPrefix(row.Partition, "scratch#") })
		s.restore(recorded)
		owner := s.client(recorded.Key)
		objects := slices.Collect(maps.Keys(recorded.Objects))
		upload := objects[slices.IndexFunc(objects, func(key string) bool { return strings.HasSuffix(key, "/file") })]
		text := "tmp/" + strings.TrimSuffix(upload, "file") + "A/text"
		require.NoError(t, s.ports("").Bucket.Put(t.Context(), text, []byte(planted)))

		if isErasure {
			owner.delete("/api/v1/end-users/kim").expect(http.StatusAccepted)
		} else {
			owner.delete("/api/v1/uploads?path=" + url.QueryEscape(owner.uploadedPaths()[0])).expect(http.StatusNoContent)
		}
		s.settleLater()

		assert.NotContains(t, s.scratch(), text)
		if isErasure {
			assert.Empty(t, s.scratch())
		}
	}
}
