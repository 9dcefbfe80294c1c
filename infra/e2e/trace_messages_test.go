package e2e

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestATraceShowsWhatWasRecalledFromAnotherChatUntilThatIsTakenBack(t *testing.T) {
	t.Parallel()
	for name, takeBack := range map[string]func(kim person, chat, message string){
		"message deleted": func(kim person, chat, message string) {
			kim.delete(chat + "/messages/" + message).expect(http.StatusNoContent)
		},
		"chat deleted": func(kim person, chat, _ string) { kim.delete(chat).expect(http.StatusNoContent) },
		"chat expired": func(kim person, _, _ string) { kim.stage.advance(48 * time.Hour) },
		"memory deleted": func(kim person, _, _ string) {
			kim.delete(kim.path() + "/" + kim.get(kim.path()).text("data.0.id")).expect(http.StatusNoContent)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kim := newPerson(newStage(t))
			first, second := kim.tell(lockerFact, object{"expiresIn": 86_400}), kim.chat()
			source := kim.history(first)[0].Get("id").Str
			trace := second + "/messages/" + kim.say(second, lockerQuestion).text("messageId") + "/trace?include=messages"
			assert.Equal(t, []string{source, path.Base(first), lockerFact}, stringsAt(kim.get(trace), "data.messages.0.[id,chatId,content]"))

			takeBack(kim, first, source)
			after := kim.get(trace).expect(http.StatusOK)
			assert.NotContains(t, after.body, lockerFact)
			assert.Contains(t, stringsAt(after, "data.recalled"), source)
		})
	}
}

func TestATraceShowsItsOwnChatsRecalledMessagesAndTheEndOfItsSummary(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	chat, messages := s.admin.newChat(s.admin.newSpark(nil), nil), importedMessages(0, 40)
	messages[0]["content"] = lockerFact
	s.admin.post(chat+"/import", object{"messages": messages}).expect(http.StatusOK)
	s.settle()
	route := chat + "/messages/" + s.admin.say(chat, lockerQuestion).text("messageId") + "/trace"
	trace := s.admin.get(route + "?include=messages").expect(http.StatusOK)
	assert.Equal(t, lockerFact, trace.text("data.messages.0.content"))
	assert.Subset(t, stringsAt(trace, "data.messages.#.id"), append(stringsAt(trace, "data.recalled"), trace.text("data.summary")))
	assert.False(t, s.admin.get(route).field("data.messages").Exists())
	s.admin.get(route+"?include=all").refuses(http.StatusBadRequest, `include must be "messages"`)
}

func TestATraceMarksAMessageThatItCuts(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	chat, messages := s.admin.newChat(s.admin.newSpark(nil), nil), importedMessages(0, 40)
	long := lockerFact + strings.Repeat(" And so on.", 400)
	messages[0]["content"] = long
	s.admin.post(chat+"/import", object{"messages": messages}).expect(http.StatusOK)
	s.settle()
	trace := s.admin.get(chat + "/messages/" + s.admin.say(chat, lockerQuestion).text("messageId") + "/trace?include=messages")
	assert.Equal(t, long[:4000]+" […]", trace.text("data.messages.0.content"))
}
