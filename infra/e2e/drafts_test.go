package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"parley/shared/domain"
)

func TestADraftIsPreviewedWholeWithItsFiles(t *testing.T) {
	t.Parallel()
	s, site := newFileStage(t, setup{})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	text, notes := strings.Repeat("A long draft. ", 1000), strings.Repeat("Lamp oil is in crate nine. ", 400)
	draft := withFiles(text, site.offer("notes.txt", []byte(notes)), s.admin.uploadFile([]byte(notes), nil))
	delete(draft, "role")
	tokens := func(body object) int64 {
		return s.admin.post(chat+"/context", body).expect(http.StatusOK).field("data.estimatedTokens").Int()
	}

	shown := tokens(draft)
	assert.Equal(t, shown, tokens(draft))
	assert.Equal(t, 1, site.fetched(), "a draft's file is read once, however often it is previewed")
	assert.Greater(t, shown-tokens(object{"content": text}), int64(domain.EstimateTokens(notes)*2))
	assert.Empty(t, s.admin.history(chat))

	s.admin.post(chat+"/messages", draft).expect(http.StatusOK)
	sent := s.lastPrompt()
	assert.InEpsilon(t, domain.EstimateTokens(sent.System+sent.Last().Text), shown, 0.02)
}

func TestADraftIsPreviewedOnItsOwnBranch(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	first := s.admin.say(chat, "First").text("messageId")
	s.admin.post(chat+"/messages", object{"content": "Second", "parentMessageId": "root"}).expect(http.StatusOK)

	assert.Equal(t, "Second", s.admin.post(chat+"/context", object{}).text("data.recent.0.content"))
	assert.Equal(t, "First", s.admin.post(chat+"/context", object{"parentMessageId": first}).text("data.recent.0.content"))
	s.admin.post(chat+"/context", object{"parentMessageId": "msg_0"}).refuses(http.StatusBadRequest, "parentMessageId names no message")
}

func TestChatsAreSearchedByName(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	for i := range 50 {
		name := fmt.Sprint("Other ", i)
		if i%24 == 0 {
			name = fmt.Sprint("Été ", i)
		}
		s.admin.newChat(spark, object{"name": name})
		s.advance(time.Second)
	}
	for _, limit := range []string{"1", "7", "100"} {
		assert.Equal(t, []string{"Été 48", "Été 24", "Été 0"}, fieldOfEach(s.admin.list("/api/v1/chats?search=%C3%A9T%C3%89&limit="+limit), "name"))
	}
	assert.Empty(t, s.newAccount(nil).list("/api/v1/chats?search=Other"))
}

func TestANameOfOnlySpacesIsNoName(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	assert.Equal(t, "API Chat", s.admin.get(s.admin.newChat(spark, object{"name": " \t"})).text("data.name"))

	knowledge := "/api/v1/sparks/" + spark + "/knowledge"
	added := s.admin.post(knowledge, object{"title": "  ", "text": "\nQuinces set firm. " + strings.Repeat("한", 100)}).expect(http.StatusAccepted)
	assert.Equal(t, "null", added.field("data.title").Raw)
	assert.Equal(t, []string{"Quinces set firm. " + strings.Repeat("한", 60)}, fieldOfEach(s.admin.list(knowledge+"?search=quince"), "excerpt"))
}

func TestACallerIsToldTheScopeOfItsKey(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	narrow := s.client(s.admin.post("/api/v1/api-keys", object{"scope": "chat"}).text("data.key"))
	assert.Equal(t, "full", s.admin.get("/api/v1/auth/me").text("data.scope"))
	assert.Equal(t, "chat", narrow.get("/api/v1/auth/me").text("data.scope"))
}

func TestAPreviewRefusesTheParentThatASendWould(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	s.admin.say(chat, "Hello")
	draft := object{"content": "Hi", "parentMessageId": s.admin.history(chat)[0].Get("id").Str}
	for _, route := range []string{"/messages", "/context"} {
		s.admin.post(chat+route, draft).refuses(http.StatusBadRequest, "parentMessageId must be an assistant message")
	}
}
