package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/llm/llmtest"
	"parley/shared/queue"
	"parley/shared/table"
)

func TestTheSecondLookRemovesASegmentThatNoIndexCameToName(t *testing.T) {
	t.Parallel()
	var hasFailed atomic.Bool
	failOnce := hooking(map[string]tableHooks{"summarizer": {beforeWrite: func(ops []table.Op) error {
		if slices.ContainsFunc(ops, func(op table.Op) bool { return strings.HasSuffix(op.Item.Sort, "#index") }) && !hasFailed.Swap(true) {
			return errors.New("the reply was lost")
		}
		return nil
	}}})
	failOnce.jobsMayFail = true
	s := newStage(t, failOnce)
	kim := newPerson(s)
	chat := kim.chat()
	kim.say(chat, strings.Repeat(planted+" ", 2000))
	job := queue.Job{Kind: "remember", AccountID: s.admin.get("/api/v1/auth/me").text("data.id"), ID: strings.TrimPrefix(chat, "/api/v1/chats/")}
	require.Error(t, s.workers[queue.Summarize](t.Context(), job))

	kim.delete(chat).expect(http.StatusNoContent)
	s.settle()
	require.Contains(t, strings.Join(s.storedWith(planted), "\n"), "/memory/", "its write might yet have landed")
	s.advance(queue.MaxDelay)
	s.settleLater()
	assert.Empty(t, s.storedWith(planted))
}

func TestMemoriesOfTheWrongShapeCostNoSummaryAndWrongSourcesAreMended(t *testing.T) {
	t.Parallel()
	for memories, expected := range map[string]int{
		`"none"`:                          0,
		`[{"text":"Qqq","messages":[2]}]`: 0,
		`[{"text":"Has the locker combination 31-7-44","messages":[2,99]}]`: 1,
	} {
		s := newStage(t)
		kim := newPerson(s)
		chat := kim.chat()
		kim.say(chat, lockerFact)
		s.model.Script(llmtest.Reply{Text: `{"summary":"All is well.","memories":` + memories + `}`, Verbatim: true})
		kim.importSmallTalk(chat, 4)
		assert.Equal(t, "All is well.", kim.get(chat+"/context").text("data.summary"))
		made := kim.list(kim.path())
		require.Len(t, made, expected)
		for _, memory := range made {
			assert.Equal(t, "["+kim.history(chat)[0].Get("id").Raw+"]", memory.Get("sourceMessageIds").Raw)
		}
	}
}

func TestMemoriesThatAreCutOffCostNoSummaryAndAreTakenInSmallerCalls(t *testing.T) {
	t.Parallel()
	const rambling = "Go on and on"
	s := newStage(t)
	kim := newPerson(s)
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) && strings.Contains(call.System, "memories") && strings.Contains(call.Text(), rambling) {
			return llmtest.Reply{Text: `{"summary":"All is well.","memories":[{"text":"My`, Verbatim: true, Finish: domain.FinishLength}
		}
		return rememberingModel(call)
	})
	chat := kim.chat()
	filler := slices.Repeat([]string{strings.Repeat("Thanks. ", 200)}, 7)
	for _, text := range slices.Concat([]string{"My cat is Miso"}, filler, []string{rambling}, filler[1:], []string{"My dog is Bori"}) {
		kim.say(chat, text)
	}
	s.settle()
	assert.NotEmpty(t, kim.get(chat+"/context").text("data.summary"))
	assert.Empty(t, kim.memories())

	s.settleLater()
	assert.ElementsMatch(t, []string{"My cat is Miso", "My dog is Bori"}, kim.memories())
}

func TestAJobThatAnotherGetsAheadOfDoesNotEmbedAgain(t *testing.T) {
	t.Parallel()
	var overtake atomic.Pointer[func()]
	s := newStage(t, hooking(map[string]tableHooks{"summarizer": {beforeWrite: func(ops []table.Op) error {
		if strings.HasSuffix(ops[0].Item.Sort, "#index") {
			if other := overtake.Swap(nil); other != nil {
				(*other)()
			}
		}
		return nil
	}}}))
	kim := newPerson(s)
	kim.tell("Hello")
	remember := func(chat string) {
		job := queue.Job{Kind: "remember", AccountID: s.admin.get("/api/v1/auth/me").text("data.id"), ID: strings.TrimPrefix(chat, "/api/v1/chats/")}
		assert.NoError(t, s.workers[queue.Summarize](t.Context(), job))
	}
	slow, quick := kim.chat(), kim.chat()
	kim.say(slow, lockerFact)
	kim.say(quick, "My cat is Miso")
	s.model.Reset()
	overtake.Store(new(func() { remember(quick) }))
	remember(slow)
	assert.Len(t, s.model.EmbeddingCalls(), 2)
	assert.Contains(t, kim.given(lockerQuestion), lockerFact)
	assert.Contains(t, kim.given("Is my cat Miso?"), "Miso")
}
