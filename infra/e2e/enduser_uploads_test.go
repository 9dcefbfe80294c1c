package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
)

const commonPath = "uploads/cv.txt"

func (c *client) uploadFor(endUser any, text string) {
	c.uploadFile([]byte(text), object{"name": "cv.txt", "path": commonPath, "endUserId": endUser})
}

// attachAs attaches commonPath for an end user, or for nil, in a new chat or a completion.
func (c *client) attachAs(route, spark string, endUser any) reply {
	message := withFiles("Read", object{"path": commonPath})
	if route == "completion" {
		return c.post(completionPath(spark), object{"endUserId": endUser, "messages": []object{message}})
	}
	return c.post(c.newChat(spark, object{"endUserId": endUser})+"/messages", message)
}

func TestAPathMeansTheEndUsersOwnUploadAndNeverAnothers(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, route string) {
		s := newStage(t)
		spark := s.admin.newSpark(nil)
		reads := func(endUser any, want string) {
			t.Helper()
			s.admin.attachAs(route, spark, endUser).expect(http.StatusOK)
			assert.Contains(t, s.lastPrompt().Text(), want)
		}
		s.admin.uploadFor("ann", "written by Ann")
		reads("bob", "Processing failed")
		reads(nil, "written by Ann")

		s.admin.uploadFor("bob", "written by Bob")
		reads("ann", "written by Ann")
		reads("bob", "written by Bob")
		calls := len(s.model.Calls())
		s.admin.attachAs(route, spark, nil).refuses(http.StatusBadRequest, "Several end users")
		s.admin.post("/api/v1/sparks/"+spark+"/knowledge", object{"path": commonPath}).refuses(http.StatusBadRequest, "Several end users")
		assert.Len(t, s.model.Calls(), calls)

		s.admin.uploadFor(nil, "the account's template")
		reads(nil, "the account's template")
		reads("cat", "the account's template")
		reads("ann", "written by Ann")
	})
}

func TestUploadsAreListedAndDeletedByEndUser(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	for _, endUser := range []any{"ann", "bob", "cat", nil} {
		s.admin.uploadFor(endUser, "text")
	}
	const upload = "/api/v1/uploads?path=" + commonPath
	assert.Len(t, s.admin.list("/api/v1/uploads?endUserId=ann"), 1)

	s.admin.delete(upload + "&endUserId=dan").expect(http.StatusNotFound)
	s.admin.delete(upload).expect(http.StatusNoContent)
	s.admin.delete(upload).refuses(http.StatusBadRequest, "Several end users")
	s.admin.delete(upload + "&endUserId=ann").expect(http.StatusNoContent)
	s.admin.delete("/api/v1/end-users/bob").expect(http.StatusAccepted)
	s.admin.delete(upload).expect(http.StatusNoContent)
	assert.Empty(t, s.admin.uploadedPaths())
}

func TestAHistoryIsNotGivenWhatWasReadForAnotherEndUser(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	history := []object{withFiles("Read", object{"path": commonPath}), {"role": "user", "content": "Go on"}}
	s.admin.uploadFor("ann", "written by Ann")
	s.admin.attachAs("completion", spark, nil).expect(http.StatusOK)
	s.admin.attachAs("completion", spark, "ann").expect(http.StatusOK)

	s.admin.post(completionPath(spark), object{"endUserId": "bob", "messages": history}).expect(http.StatusOK)
	assert.NotContains(t, s.lastPrompt().Text(), "written by Ann")
	s.admin.post("/api/v1/openai/chat/completions", object{"model": spark, "user": "bob", "messages": history}).expect(http.StatusOK)
	assert.NotContains(t, s.lastPrompt().Text(), "written by Ann")
	s.admin.uploadFor("bob", "written by Bob")
	s.admin.post(completionPath(spark), object{"messages": history}).refuses(http.StatusBadRequest, "Several end users")
}

func TestAnErasureTakesOnlyTheEndUsersScratch(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	// The model reads the file with an internal tool, and then pauses on the caller's.
	pause := func(endUser any, path string) {
		s.model.Script(
			llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "DOCUMENT_PROCESSING", Arguments: `{"name":"cv.txt"}`}}},
			llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "weather"}}},
		)
		message := withFiles("Read "+path, object{"path": path, "name": "cv.txt"})
		s.admin.post(completionPath(spark), object{"endUserId": endUser, "messages": []object{message}, "tools": []object{{"name": "weather"}}}).
			expect(http.StatusOK)
	}
	for path, endUser := range map[string]any{"account's": nil, "bob's": "bob"} {
		s.admin.uploadFile([]byte("kept"), object{"name": "a.txt", "path": path, "endUserId": endUser})
		pause(endUser, path)
	}
	others := s.scratch()
	require.NotEmpty(t, others)
	for _, endUser := range []any{nil, "ann"} {
		s.admin.uploadFor("ann", planted)
		pause(endUser, commonPath)
	}

	s.admin.delete("/api/v1/end-users/ann").expect(http.StatusAccepted)
	s.settleLater()

	assert.ElementsMatch(t, others, s.scratch())
	assert.Empty(t, s.storedWith(planted))
}

func TestAnErasureLeavesWhatCompletionsKeepForTheSameIDAfterIt(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	complete := func(text string) {
		s.admin.uploadFor("ann", text)
		for _, endUser := range []any{nil, "ann"} {
			s.model.Script(callingTools("DOCUMENT_PROCESSING", `{"name":"cv.txt"}`), callingTools("weather", "{}"))
			if endUser != nil {
				s.model.Script(callingTools("GENERATE_IMAGE", logoRequest), callingTools("weather", "{}"))
			}
			message := withFiles("Read "+text, object{"path": commonPath, "name": "cv.txt"})
			s.admin.post(completionPath(spark), object{"endUserId": endUser, "messages": []object{message}, "tools": []object{{"name": "weather"}}}).
				expect(http.StatusOK)
		}
	}
	erase := func() { s.admin.delete("/api/v1/end-users/ann").expect(http.StatusAccepted) }
	complete(planted)
	erase()
	complete(planted + " again")
	erase()
	s.settle()
	require.Empty(t, s.scratch())

	complete("A fresh start")
	kept := s.scratch()
	require.Contains(t, strings.Join(kept, " "), "/images/")
	s.settleLater()
	assert.ElementsMatch(t, kept, s.scratch())
	assert.Empty(t, s.storedWith(planted))

	s.admin.delete("/api/v1/uploads?endUserId=ann&path=" + commonPath).expect(http.StatusNoContent)
	s.settleLater()
	assert.NotContains(t, strings.Join(s.scratch(), " "), "/uploads/")
}

func TestAToolLoopDoesNotGoOnWithWhatAnErasureHides(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	completion := completionPath(s.admin.newSpark(nil))
	s.admin.uploadFor("ann", planted)
	s.model.Script(callingTools("DOCUMENT_PROCESSING", `{"name":"cv.txt"}`), callingTools("weather", "{}"), llmtest.Reply{})
	question := withFiles("Read", object{"path": commonPath, "name": "cv.txt"})
	body := object{"endUserId": "ann", "messages": []object{question}, "tools": []object{{"name": "weather"}}}
	paused := s.admin.post(completion, body).expect(http.StatusOK)
	body["messages"] = []object{
		question,
		{"role": "assistant", "tool_calls": paused.field("tool_calls").Value()},
		{"role": "tool", "tool_call_id": paused.text("tool_calls.0.id"), "content": "Sunny"},
	}
	s.admin.post(completion, body).expect(http.StatusOK)
	require.Contains(t, s.lastPrompt().Text(), planted)

	s.admin.delete("/api/v1/end-users/ann").expect(http.StatusAccepted)
	s.admin.post(completion, body).expect(http.StatusOK)
	assert.NotContains(t, s.lastPrompt().Text(), planted)
}

func TestAnEndUsersUploadFromTheFirstVersionStaysTheirs(t *testing.T) {
	t.Parallel()
	s, recorded := newStage(t), readStoredStage(t, "testdata/format-1.json.gz")
	s.restore(recorded)
	owner := s.client(recorded.Key)
	old := owner.list("/api/v1/uploads?endUserId=kim")
	require.Len(t, old, 1)
	path := old[0].Get("path").Str
	statusFor := func(endUser any) []string {
		return owner.post(owner.newChat("ada", object{"endUserId": endUser})+"/messages", withFiles("Read", object{"path": path})).reported("status")
	}
	assert.Equal(t, []string{"ok", "ok", "failed"}, slices.Concat(statusFor("kim"), statusFor(nil), statusFor("bob")))

	for _, endUser := range []any{"bob", nil} {
		owner.uploadFile([]byte("another text"), object{"name": "a.txt", "path": path, "endUserId": endUser})
	}
	assert.Equal(t, []string{"ok"}, statusFor("kim"))
	assert.NotContains(t, s.lastPrompt().Text(), "another text")

	owner.uploadFile([]byte("a newer text"), object{"name": "a.txt", "path": path, "endUserId": "kim"})
	assert.Len(t, owner.list("/api/v1/uploads?endUserId=kim"), 1)
	assert.Len(t, owner.uploadedPaths(), 3)
}
