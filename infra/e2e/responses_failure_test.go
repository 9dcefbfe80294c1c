package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
)

func TestAFailedResponseGivesItsConversationNoSparkOrEndUser(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	id := s.admin.newConversation(object{"items": asking(planted)})
	fail := func(body object) {
		s.model.Script(llmtest.Reply{Status: http.StatusBadRequest, Text: "No."}, llmtest.Reply{Text: "Yes."})
		require.NotEqual(t, http.StatusOK, s.admin.post(responsesPath, body).status)
		s.settle()
	}
	fail(object{"conversation": id, "input": "a", "model": s.admin.newSpark(object{"memory": "endUser"}), "user": "kim"})
	assert.NotContains(t, s.admin.get(endUserPath("kim")+"/export").body, planted)
	s.admin.delete(endUserPath("kim"))
	s.settleLater()

	spark := s.admin.newSpark(nil)
	base := object{"conversation": id, "input": "a", "model": spark}
	s.admin.respond(base)
	fail(merged(base, object{"user": "max"}))
	s.admin.respond(merged(base, object{"user": "lee"}))

	// What an answered request gave it stays.
	fail(merged(base, object{"user": "lee"}))
	s.admin.post(responsesPath, merged(base, object{"user": "max"})).refuses(http.StatusBadRequest, "another end user")
	s.admin.post(responsesPath, merged(base, object{"model": s.admin.newSpark(nil)})).refuses(http.StatusBadRequest, spark)
}

func TestMismatchedToolOutputsAreRefusedInTheRoutesOwnWords(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	call := func(id string) object {
		return object{"type": "function_call", "call_id": id, "name": "look", "arguments": "{}"}
	}
	answer := func(callID string, items ...object) reply {
		output := object{"type": "function_call_output", "call_id": callID, "output": "seen"}
		return s.admin.post(responsesPath, object{"model": spark, "conversation": s.admin.newConversation(object{"items": items}), "input": []object{output}})
	}
	question := asking("Look")[0]
	answer("x", question).refuses(http.StatusBadRequest, "input has a tool's result, but no tool call is open")
	answer("z", question, call("x")).refuses(http.StatusBadRequest, "input has a result for 'z', which answers no open call")
	answer("x", question, call("x"), call("y")).refuses(http.StatusBadRequest, "input has no result for the call 'y'")

	page := s.admin.page(spark, "a")
	page.more = object{"tools": object{"look": object{"parameters": object{"type": "object"}}}}
	s.model.Script(callingTools("look", `{}`))
	page.send("Look")
	page.messages[1]["parts"] = []object{{"type": "tool-look", "toolCallId": "z", "state": "output-available", "output": "seen"}}
	page.post(page.path, page.body()).refuses(http.StatusBadRequest, "The last message has a result for 'z', which answers no open call")
}
