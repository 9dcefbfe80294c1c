package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"parley/shared/llm/llmtest"
)

// proseModel is behind a server that ignores response_format. It writes the tags
// that it is asked for, and no JSON, and gives the refusal to what holds "grenade".
func proseModel(refusal string) func(llmtest.Call) llmtest.Reply {
	return func(call llmtest.Call) llmtest.Reply {
		reply := markingModel(call)
		switch reply.Verbatim = true; {
		case !isSummary(call):
		case strings.Contains(call.Text(), "grenade"):
			reply.Text = refusal
		case strings.Contains(call.Last().Text, "</summary>"):
			reply.Text = "Here it is.\n<summary>\n" + reply.Text + "\n</summary>"
		}
		return reply
	}
}

func TestALongChatGoesOnWithAModelThatWritesNoJSON(t *testing.T) {
	t.Parallel()
	s := newStage(t, wireFormats[1].setup(map[string]string{"PARLEY_CONTEXT_TOKENS": "4000"}))
	s.model.Respond(proseModel(""))
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	s.admin.importBacklog(chat, 12)
	s.admin.say(chat, "q99x")
	assert.Contains(t, s.lastPrompt().System, "\">\nSeen: q0x q1x q2x q3x\n</material>")
}

func TestARefusalOfAModelThatWritesNoJSONIsNoSummary(t *testing.T) {
	t.Parallel()
	for _, refusal := range []string{
		"I'm sorry, but I can't help with that.",
		"I cannot write that between <summary> and </summary> tags.",
		"<summary></summary>",
	} {
		s := newStage(t, wireFormats[1].setup(nil))
		s.model.Respond(proseModel(refusal))
		chat, messages := s.admin.newChat(s.admin.newSpark(nil), nil), importedMessages(0, 14)
		for i, message := range messages {
			message["content"] = fmt.Sprintf("q%dx", i)
		}
		messages[3]["content"] = "A grenade q3x"
		s.admin.post(chat+"/import", object{"messages": messages}).expect(http.StatusOK)
		s.settle()
		assert.Equal(t, `["Seen: q0x q1x q2x q4x q5x",false]`, s.admin.get(chat+"/context").field("data.[summary,pending]").Raw, refusal)
	}
}
