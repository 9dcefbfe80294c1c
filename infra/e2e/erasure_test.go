package e2e

import (
	"fmt"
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
	"parley/shared/table"
)

// planted is a word that stemming leaves alone, so that it can be found in an index.
const planted = "xyzzyplugh"

// plantEverywhere gives an end user a chat with the word in its fields, messages,
// spilled bodies, files, summaries, index and stored replies. It returns the chat's path.
func plantEverywhere(s *testStage, account *client, spark, endUser string) string {
	s.t.Helper()
	s.model.Respond(func(llmtest.Call) llmtest.Reply { return llmtest.Reply{Text: "I heard " + planted} })
	file := "Notes on " + planted
	ticket := account.post("/api/v1/uploads", object{"name": planted + ".txt", "size": len(file), "endUserId": endUser}).expect(http.StatusCreated)
	headers := map[string]string{}
	for name, value := range ticket.field("data.headers").Map() {
		headers[name] = value.Str
	}
	followSigned(s.t, http.MethodPut, ticket.text("data.url"), headers, []byte(file)).expect(http.StatusOK)
	attached := object{"content": "Read this", "metadata": object{"attachedFiles": []object{{"path": ticket.text("data.path")}}}}

	chat := account.newChat(spark, object{"endUserId": endUser, "name": planted, "metadata": object{"note": planted}})
	account.with("Idempotency-Key", planted).post(chat+"/messages", attached).expect(http.StatusOK)
	account.post(completionPath(spark), object{"messages": []object{merged(attached, object{"role": "user"})}}).expect(http.StatusOK)
	account.say(chat, strings.Repeat(planted+" ", 7000)) // enough for a summary to be due
	for range 5 {
		account.say(chat, "About "+planted)
	}
	s.settle()

	places := strings.Join(s.storedWith(planted), "\n")
	for _, place := range []string{" message#", " summary#", "/bodies/", "/recall/", "/uploads/", "tmp/"} {
		require.Contains(s.t, places, place)
	}
	return chat
}

func TestAnErasureLeavesNoTraceOfTheEndUser(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	kept := s.admin.newChat(spark, object{"endUserId": "another"})
	s.admin.say(kept, "Hello")
	endUser := planted + "@example.com"
	chat, path := plantEverywhere(s, s.admin, spark, endUser), "/api/v1/end-users/"+endUser

	exported := s.admin.get(path + "/export").expect(http.StatusOK)
	assert.Equal(t, fieldOfEach(s.admin.history(chat), "content"), fieldOfEach(exported.field("data.chats.0.messages").Array(), "content"))
	assert.Equal(t, `[1,1,"I heard `+planted+`"]`, exported.field("data.[chats.#,uploads.#,chats.0.summaries.0.summary]").Raw)
	assert.Equal(t, "Notes on "+planted, followSigned(t, http.MethodGet, exported.text("data.uploads.0.url"), nil, nil).body)

	s.admin.get(path + "/erasure").expect(http.StatusNotFound)
	assert.Equal(t, "pending", s.admin.delete(path).expect(http.StatusAccepted).text("data.status"))
	s.admin.get(chat).expect(http.StatusNotFound)
	s.admin.post(chat+"/messages", object{"content": "Hello?"}).expect(http.StatusNotFound)
	for _, list := range []string{"/api/v1/chats", "/api/v1/uploads"} {
		assert.NotContains(t, s.admin.get(list).expect(http.StatusOK).body, planted)
	}
	assert.Equal(t, "[0,0]", s.admin.get(path+"/export").field("data.[chats.#,uploads.#]").Raw)
	assert.Equal(t, "pending", s.admin.get(path+"/erasure").text("data.status"))

	s.settle()
	assert.Equal(t, "done", s.admin.get(path+"/erasure").text("data.status"))
	assert.Empty(t, s.storedWith(planted))
	assert.Empty(t, s.storedWith(strings.TrimPrefix(chat, "/api/v1/chats/")))
	assert.Len(t, s.admin.history(kept), 2)
}

func TestAnEndUserCanBeginAgainWhileBeingErased(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	spark := s.admin.newSpark(nil)
	s.admin.say(s.admin.newChat(spark, object{"endUserId": "kim"}), planted)
	s.admin.delete("/api/v1/end-users/kim").expect(http.StatusAccepted)
	again := s.admin.newChat(spark, object{"endUserId": "kim"})
	s.admin.say(again, "Hello again")
	s.settleLater()
	assert.Empty(t, s.storedWith(planted))
	assert.Len(t, s.admin.history(again), 2)
}

func TestWorkInFlightDoesNotOutliveAnErasure(t *testing.T) {
	t.Parallel()
	held := &heldJobs{}
	s := newStage(t, setup{wrap: held.wrap})
	chat := s.admin.newChat(s.admin.newSpark(nil), object{"endUserId": "kim"})
	for range 6 {
		s.admin.say(chat, strings.Repeat(planted+" ", 2000))
	}
	began, release := s.holdModel()
	job := make(chan error, 1)
	go func() { job <- s.workers[queue.Summarize](t.Context(), held.jobs[len(held.jobs)-1]) }()
	<-began
	turn := inBackground(func() reply {
		return s.admin.post(chat+"/messages", object{"content": strings.Repeat(planted+" ", 5000)})
	})
	<-began

	s.admin.delete("/api/v1/end-users/kim").expect(http.StatusAccepted)
	s.settle()
	release()
	require.NoError(t, <-job)
	(<-turn).expect(http.StatusNotFound)
	assert.Empty(t, s.storedWith(planted))
}

func TestTheSecondLookRemovesWhatACrashedWorkerLeft(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	account := s.newAccount(nil)
	chat := account.newChat(account.newSpark(nil), object{"endUserId": "kim"})
	account.delete("/api/v1/end-users/kim").expect(http.StatusAccepted)
	s.settle()
	late := fmt.Sprintf("accounts/%s/conversations/%s/recall/late", account.id, strings.TrimPrefix(chat, "/api/v1/chats/"))
	require.NoError(t, s.ports("").Bucket.Put(t.Context(), late, []byte(planted)))
	s.settleLater()
	assert.Empty(t, s.storedWith(planted))
}

func TestADeletedAccountLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	p := newPeople(s)
	spark := p.owner.newSpark(object{"slug": "ada", "teamId": p.team, "systemPrompt": planted})
	p.owner.put("/api/v1/sparks/ada/shares/"+p.sharee.id, nil).expect(http.StatusNoContent)
	p.sharee.put("/api/v1/sparks/"+p.sharee.newSpark(nil)+"/shares/"+p.owner.id, nil).expect(http.StatusNoContent)
	others := p.sharee.newChat(spark, nil)
	p.sharee.say(others, "Hello")
	p.owner.post("/api/v1/sparks/ada/knowledge", object{"text": "A fact about " + planted}).expect(http.StatusAccepted)
	plantEverywhere(s, p.owner, spark, "kim")
	p.owner.run(p.owner.newThread(), 0, planted)

	s.admin.delete("/api/v1/admin/accounts/"+s.admin.get("/api/v1/auth/me").text("data.id")).refuses(http.StatusBadRequest, "its own account")
	s.admin.delete("/api/v1/admin/accounts/" + p.owner.id).expect(http.StatusNoContent)
	p.owner.get("/api/v1/auth/me").expect(http.StatusUnauthorized)
	s.settle()
	assert.Empty(t, s.storedWith(planted))
	assert.Empty(t, s.storedWith(p.owner.id))
	// The other account's chat stays, and with it the spark's id.
	assert.Empty(t, slices.DeleteFunc(s.storedWith(spark), func(place string) bool {
		return strings.HasPrefix(place, "conversation#"+p.sharee.id) || strings.HasPrefix(place, "activity#"+p.sharee.id)
	}))
	assert.Len(t, p.sharee.history(others), 2)
}

func TestAnExportOfManyChatsWaitsAboutOnceForEach(t *testing.T) {
	t.Parallel()
	var queries, gets atomic.Int64
	var isExporting atomic.Bool
	tracesRead := make(chan struct{}, 1000)
	s := newStage(t, hooking(map[string]tableHooks{"chats": {
		beforeGet: func() { gets.Add(1) },
		// A chat's traces are no wait of their own if they are read before its messages have arrived.
		afterQuery: func(query table.Query, _ *table.Page) {
			if strings.HasPrefix(query.From, "trace#") {
				tracesRead <- struct{}{}
				return
			}
			queries.Add(1)
			if strings.HasPrefix(query.From, "message#") && isExporting.Load() {
				select {
				case <-tracesRead:
				case <-time.After(time.Minute):
					t.Error("a chat's traces were not read beside its messages")
					isExporting.Store(false)
				}
			}
		},
	}}))
	spark := s.admin.newSpark(nil)
	chats := make([]string, sized(120, 20))
	for i := range chats {
		chat := s.admin.newChat(spark, object{"endUserId": "kim"})
		s.admin.post(chat+"/import", object{"messages": importedMessages(0, 2)}).expect(http.StatusOK)
		chats[i] = strings.TrimPrefix(chat, "/api/v1/chats/")
	}
	s.admin.delete("/api/v1/chats/" + chats[0]).expect(http.StatusNoContent)
	before := queries.Load() + gets.Load()
	isExporting.Store(true)

	exported := s.admin.get("/api/v1/end-users/kim/export").expect(http.StatusOK).field("data.chats").Array()
	assert.ElementsMatch(t, chats[1:], fieldOfEach(exported, "id"))
	assert.Equal(t, []string{`[2,"` + spark + `"]`}, slices.Compact(fieldOfEach(exported, "[messages.#,sparks.0.id]")))
	assert.Less(t, queries.Load()+gets.Load()-before, int64(len(chats)+20))
}
