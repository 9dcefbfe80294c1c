package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"parley/shared/llm/llmtest"
)

func TestAFailedAnswerThatAPageStillShowsIsNoParent(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	page := s.admin.page(s.admin.newSpark(nil), "a")
	s.model.Script(llmtest.Reply{Text: "re a"}, llmtest.Reply{BreakAfter: 2}, llmtest.Reply{Text: "re c"})
	page.send("a")
	page.send("b")
	page.send("c")
	page.messages = page.messages[:len(page.messages)-1]
	page.submit(object{"trigger": "regenerate-message"})
	assert.Equal(t, []string{"a", "re a", "c"}, s.saidTo())
}

func TestStopEndsAnAnswerWhoseLastShownMessageIsStored(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	stopWhileRunning := func(page *uiPage, body object) {
		s.model.Script(story(make(chan struct{})))
		_, rest := page.openStream(http.MethodPost, page.path, body, "옛적에")
		page.post(page.route("stop"), object{"messageId": page.messages[len(page.messages)-1]["id"]}).expect(http.StatusNoContent)
		if assert.Contains(t, page.stored(), "옛날 옛적에 ") {
			assert.Contains(t, rest().body, `"finishReason":"other"`)
		}
	}

	// A regenerated answer is not shown before its first text, and its question came from the history.
	page := s.admin.page(spark, "regenerated")
	page.send("A story")
	page.messages = []object{merged(page.messages[0], object{"id": page.get(page.route("messages")).text("data.1.id")})}
	stopWhileRunning(page, merged(page.body(), object{"trigger": "regenerate-message"}))

	// An answer that goes on after tools keeps its first id.
	page = s.admin.page(spark, "continued")
	page.more = object{"tools": object{"look": object{}}}
	s.model.Script(callingTools("look", `{}`))
	call := gjson.Get(page.send("Look").events()[2].data, "toolCallId").Str
	page.messages[1]["parts"] = []object{{"type": "tool-look", "toolCallId": call, "state": "output-available", "output": "a fox"}}
	stopWhileRunning(page, page.body())
}
