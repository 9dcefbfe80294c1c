package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
	"parley/shared/queue"
	"parley/shared/stage"
)

func TestAnItemThatIsAnsweredLaterKeepsItsIDAndHasNoCopy(t *testing.T) {
	t.Parallel()
	for _, isStream := range []bool{false, true} {
		s := newStage(t)
		base := object{"model": s.admin.newSpark(nil), "conversation": s.admin.newConversation(nil), "stream": isStream}
		items := conversationsPath + "/" + base["conversation"].(string) + "/items"
		s.model.Script(llmtest.Reply{Text: "Noted."})
		question := s.admin.post(items, object{"items": asking(planted)}).expect(http.StatusOK).text("data.0.id")
		answer := s.admin.respond(base)
		assert.Equal(t, []string{planted}, s.saidTo())
		assert.Equal(t, []string{answer.text("output.0.id"), question}, stringsAt(s.admin.get(items), "data.#.id"))
		s.admin.get(responsesPath + "/" + answer.text("id")).expect(http.StatusOK)

		s.admin.delete(items + "/" + question).expect(http.StatusOK)
		s.admin.respond(merged(base, object{"input": "Next"}))
		assert.NotContains(t, s.lastPrompt().Text(), planted)
		s.settleLater()
		assert.Empty(t, s.storedWith(planted))
	}
}

func TestADevelopersMessageIsNeverStoredAsTheUsers(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	s.model.Script(llmtest.Reply{Text: "Welcome."})
	secret := object{"role": "developer", "content": planted}
	for _, input := range [][]object{{secret}, {secret, asking("a")[0], {"role": "assistant", "content": "b"}}} {
		s.admin.respond(object{"model": spark, "user": "kim", "input": input})
		assert.Contains(t, s.lastPrompt().System, planted)
	}
	kim := s.admin.tokenFor("kim", spark)
	chats := kim.list("/api/v1/chats")
	require.Len(t, chats, 2)
	for _, chat := range chats {
		assert.NotContains(t, kim.get("/api/v1/chats/"+chat.Get("id").Str+"/messages").expect(http.StatusOK).body, planted)
	}
	assert.Empty(t, s.storedWith(planted))
}

type countedQueue struct {
	queue.Sender
	jobs *atomic.Int64
}

func (q countedQueue) Send(ctx context.Context, name queue.Name, job queue.Job, delay time.Duration) error {
	q.jobs.Add(1)
	return q.Sender.Send(ctx, name, job, delay)
}

func TestAResponseWithALongInputIsDeletedWithTheJobsOfOneMessage(t *testing.T) {
	t.Parallel()
	var jobs atomic.Int64
	s := newStage(t, setup{wrap: func(_ string, ports stage.Ports) stage.Ports {
		ports.Queue = countedQueue{ports.Queue, &jobs}
		return ports
	}})
	s.model.Respond(echoing)
	id := s.admin.respond(object{"model": s.admin.newSpark(nil), "input": slices.Repeat(asking(planted), 70)}).text("id")
	chat := "/api/v1/chats/" + s.admin.list("/api/v1/chats")[0].Get("id").Str
	s.admin.put(s.admin.messagePath(chat, "re ")+"/feedback", object{"rating": "down", "comment": planted}).expect(http.StatusOK)

	jobs.Store(0)
	s.admin.delete(responsesPath + "/" + id).expect(http.StatusOK)
	assert.EqualValues(t, 2, jobs.Load())
	s.settleLater()
	assert.Empty(t, s.storedWith(planted))
}

func TestReferencesAndPagesOfLargeItemsAreBounded(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	items := conversationsPath + "/" + s.admin.newConversation(nil) + "/items"
	var ids []string
	for range 4 {
		large := []object{{"role": "user", "content": strings.Repeat("tide ", 300_000)}}
		ids = append(ids, s.admin.post(items, object{"items": large}).expect(http.StatusOK).text("data.0.id"))
	}
	references := slices.Repeat([]object{{"type": "item_reference", "id": ids[0]}}, 20)
	s.admin.post(items, object{"items": references}).refuses(http.StatusRequestEntityTooLarge, "refer")

	first := s.admin.get(items + "?order=asc")
	assert.Equal(t, ids[:2], stringsAt(first, "data.#.id"))
	assert.True(t, first.field("has_more").Bool())
	rest := s.admin.get(items + "?order=asc&after=" + first.text("last_id"))
	assert.Equal(t, ids[2:], stringsAt(rest, "data.#.id"))
	assert.False(t, rest.field("has_more").Bool())
}

func TestItemsCannotBeAddedOnceTheSparkIsClosedToTheCaller(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark, guest := s.admin.newSpark(object{"isPublic": true}), s.newAccount(nil)
	id := guest.newConversation(nil)
	guest.respond(object{"model": spark, "conversation": id, "input": "Hello"})
	s.admin.put("/api/v1/sparks/"+spark, object{"isPublic": false}).expect(http.StatusOK)
	guest.post(conversationsPath+"/"+id+"/items", object{"items": asking("More")}).expect(http.StatusForbidden)
}

func TestAModelThatIsNoSparkIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	base := object{"input": "Hello", "conversation": s.admin.newConversation(nil)}
	s.admin.post(responsesPath, base).refuses(http.StatusBadRequest, "model is required")
	s.admin.respond(merged(base, object{"model": s.admin.newSpark(nil)}))
	for _, model := range []string{"gpt-4.1", "gpt-4o"} {
		s.admin.post(responsesPath, merged(base, object{"model": model})).refuses(http.StatusNotFound, "'"+model+"' is no spark")
		s.admin.post(responsesPath, object{"model": model, "input": "Hello"}).refuses(http.StatusNotFound, "'"+model+"' is no spark")
		s.admin.post(openAICompletions, object{"model": model, "messages": asking("Hello")}).refuses(http.StatusNotFound, "'"+model+"' is no spark")
	}
}

func TestAStoredOutputIsAnsweredAndThatTurnCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	base := object{"model": s.admin.newSpark(nil), "conversation": s.admin.newConversation(nil), "tools": []object{{"type": "function", "name": "look"}}}
	s.model.Script(callingTools("look", `{}`), story(make(chan struct{})))
	call := s.admin.respond(merged(base, object{"input": "Look"})).text("output.0.call_id")
	items := conversationsPath + "/" + base["conversation"].(string) + "/items"
	s.admin.post(items, object{"items": []object{{"type": "function_call_output", "call_id": call, "output": "a fox"}}}).expect(http.StatusOK)

	s.admin.openStream(http.MethodPost, responsesPath, merged(base, object{"stream": true}), "옛적에")
	assert.Contains(t, s.lastPrompt().Text(), "a fox")
	chat := "/api/v1/chats/" + s.admin.list("/api/v1/chats")[0].Get("id").Str
	assert.Equal(t, "옛날 옛적에 ", s.admin.post(chat+"/cancel", nil).expect(http.StatusOK).text("content"))
	assert.EqualValues(t, 4, s.admin.get(chat).field("data.messageCount").Int())
}
