package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
)

func TestAnExportHasTheTracesThatItsCallerMayRead(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark, guest := s.admin.newSpark(object{"isPublic": true}), s.newAccount(nil)
	for _, account := range []*client{s.admin, guest} {
		d := &dialogue{client: account, model: s.model}
		d.plan(callingTools("WEB_SEARCH", `{"query":"`+planted+`"}`), llmtest.Reply{})
		chat := account.newChat(spark, object{"endUserId": "kim"})
		account.say(chat, "Look it up")
		account.say(chat, "Thanks")

		traces := account.get("/api/v1/end-users/kim/export").expect(http.StatusOK).field("data.chats.0.traces").Array()
		require.Len(t, traces, 2)
		for i, exported := range traces {
			id := account.history(chat)[2*i+1].Get("id").Str
			assert.Equal(t, id, exported.Get("messageId").Str)
			assert.JSONEq(t, account.get(chat+"/messages/"+id+"/trace").field("data.steps").Raw, exported.Get("steps").Raw)
		}
		assert.Equal(t, account == s.admin, traces[0].Get("steps.1.arguments.query").Str == planted)
	}
}
