package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/llm/llmtest"
	"parley/shared/queue"
	"parley/shared/stage"
)

func TestTheModelGetsEightMessagesAndASummaryOfTheRest(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) {
			return llmtest.Reply{Text: "They talked about numbers."}
		}
		return llmtest.Reply{}
	})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	for turn := range 12 {
		s.admin.say(chat, fmt.Sprintf("This is message number %d.", turn))
		s.settleLater()
	}

	prompt := s.lastPrompt()
	assert.Contains(t, prompt.System, "They talked about numbers.")
	require.Len(t, prompt.Messages, 9)
	assert.Equal(t, "This is message number 7.", prompt.Messages[0].Text)

	history := s.admin.history(chat)
	require.Len(t, history, 24)
	preview := s.admin.get(chat + "/context?q=number").expect(http.StatusOK)
	assert.False(t, preview.field("data.pending").Bool())
	assert.Len(t, preview.field("data.recent").Array(), 8)
	assert.Equal(t, history[15].Get("id").Str, preview.text("data.summaryThrough"))
}

// A marker, such as q17x, stands in one message only.
var markerPattern = regexp.MustCompile(`\b[qa]\d+x\b`)

func markersIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(markerPattern.FindAllString(text, -1))))
}

// markingModel answers q17x with a17x, and summarises by listing the markers
// that it was shown. So a prompt's markers say exactly which messages reached
// it, in full or through a summary's input.
func markingModel(call llmtest.Call) llmtest.Reply {
	if isSummary(call) {
		return llmtest.Reply{Text: "Seen: " + strings.Join(markersIn(call.Text()), " ")}
	}
	asked := markerPattern.FindAllString(call.Last().Text, -1)
	return llmtest.Reply{Text: "a" + asked[len(asked)-1][1:]}
}

// withoutRecall is the markers that reach the model by the summary and the recent messages alone.
func withoutRecall(call llmtest.Call) []string {
	text := call.System
	for _, message := range call.Messages[:len(call.Messages)-1] {
		text += " " + message.Text
	}
	return markersIn(text)
}

// heldJobs keeps the summary jobs from the queue, for a test to run as it likes.
type heldJobs struct {
	mu   sync.Mutex
	jobs []queue.Job
}

type holdingQueue struct {
	queue.Sender
	held *heldJobs
}

func (q holdingQueue) Send(ctx context.Context, name queue.Name, job queue.Job, delay time.Duration) error {
	if name != queue.Summarize {
		return q.Sender.Send(ctx, name, job, delay)
	}
	q.held.mu.Lock()
	defer q.held.mu.Unlock()
	q.held.jobs = append(q.held.jobs, job)
	return nil
}

func (h *heldJobs) wrap(_ string, ports stage.Ports) stage.Ports {
	ports.Queue = holdingQueue{ports.Queue, h}
	return ports
}

// pick returns any job that was ever sent, so jobs are dropped, doubled and reordered.
func (h *heldJobs) pick(random *rand.Rand) (queue.Job, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.jobs) == 0 {
		return queue.Job{}, false
	}
	return h.jobs[random.IntN(len(h.jobs))], true
}

func sized(usual, onMoto int) int {
	if onAWS {
		return onMoto
	}
	return usual
}

func TestNoMessageIsLostWhateverBecomesOfTheSummaryJobs(t *testing.T) {
	t.Parallel()
	failures := []llmtest.Reply{{Status: http.StatusBadRequest}, {Text: " "}, {Text: "Seen:", Finish: domain.FinishLength}}
	refused, caughtUp := 0, 0
	for seed := range uint64(sized(4, 1)) {
		random, held := rand.New(rand.NewPCG(seed, 1)), &heldJobs{}
		s := newStage(t, setup{wrap: held.wrap, variables: map[string]string{"PARLEY_CONTEXT_TOKENS": "4000"}})
		var failure atomic.Pointer[llmtest.Reply]
		s.model.Respond(func(call llmtest.Call) llmtest.Reply {
			if reply := failure.Load(); reply != nil && isSummary(call) {
				return *reply
			}
			return markingModel(call)
		})
		chat := s.admin.newChat(s.admin.newSpark(nil), nil)
		var stored []string
		var jobs sync.WaitGroup
		for turn := range 60 {
			failure.Store(nil)
			if random.IntN(2) == 0 {
				failure.Store(&failures[random.IntN(len(failures))])
			}
			// Jobs stop altogether for a while, so that a backlog outgrows the budget.
			for range random.IntN(3) * min(turn/30, 1) {
				if job, ok := held.pick(random); ok {
					jobs.Go(func() { _ = s.workers[queue.Summarize](t.Context(), job) })
				}
			}
			before := len(s.model.Calls())
			sent := s.admin.post(chat+"/messages", object{"content": fmt.Sprintf("%s q%dx", strings.Repeat("filler ", 150), turn)})
			jobs.Wait()
			if sent.status == http.StatusServiceUnavailable {
				assert.NotEmpty(t, sent.header.Get("Retry-After"))
				refused++
				continue
			}
			sent.expect(http.StatusOK)
			require.Equal(t, markersIn(strings.Join(stored, " ")), withoutRecall(s.lastPrompt()), "seed %d, turn %d", seed, turn)
			stored = append(stored, fmt.Sprintf("q%dx a%dx", turn, turn))
			if turn < 30 && slices.ContainsFunc(s.model.Calls()[before:], isSummary) {
				caughtUp++
			}
		}
		assert.Len(t, s.admin.history(chat), 2*len(stored))
	}
	assert.Positive(t, refused, "no send met a backlog that could not be summarised")
	assert.Positive(t, caughtUp, "no send summarised its own backlog")
}

func TestNoPromptHoldsAnythingFromAnotherBranch(t *testing.T) {
	t.Parallel()
	for seed := range uint64(sized(4, 1)) {
		random, held := rand.New(rand.NewPCG(seed, 2)), &heldJobs{}
		s := newStage(t, setup{wrap: held.wrap})
		s.model.Respond(markingModel)
		thread := s.admin.newThread()
		// The markers from the root to each assistant message.
		paths, answers := map[int64]string{0: ""}, []int64{0}
		for turn := range sized(120, 50) {
			parent := answers[len(answers)-1]
			if random.IntN(4) == 0 {
				parent = answers[len(answers)-1-random.IntN(min(len(answers), 12))]
			}
			// The shared word makes recall fetch all that it can.
			question := fmt.Sprintf("harbour q%dx", turn)
			id := s.admin.run(thread, parent, question).field("metadata.assistant_message_id").Int()

			prompt := s.lastPrompt()
			require.Equal(t, markersIn(paths[parent]), withoutRecall(prompt), "seed %d, turn %d", seed, turn)
			require.Equal(t, markersIn(paths[parent]+" "+question), markersIn(prompt.Text()), "seed %d, turn %d", seed, turn)
			require.GreaterOrEqual(t, len(prompt.Messages)-1, min(8, len(markersIn(paths[parent]))))
			paths[id], answers = fmt.Sprintf("%s q%dx a%dx", paths[parent], turn, turn), append(answers, id)
			if job, ok := held.pick(random); ok && random.IntN(2) == 0 {
				require.NoError(t, s.workers[queue.Summarize](t.Context(), job))
			}
		}
		assert.True(t, slices.ContainsFunc(s.model.Calls(), func(call llmtest.Call) bool { return strings.Contains(call.System, "Seen:") }))
	}
}

func TestALateOrRepeatedSummaryJobDoesNothing(t *testing.T) {
	t.Parallel()
	held := &heldJobs{}
	s := newStage(t, setup{wrap: held.wrap})
	s.model.Respond(markingModel)
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	for turn := range 10 {
		s.admin.say(chat, fmt.Sprintf("q%dx", turn))
	}
	assert.False(t, s.admin.get(chat+"/context").field("data.pending").Bool(), "a chat in use is not folded yet")
	s.advance(time.Hour)
	assert.True(t, s.admin.get(chat+"/context").field("data.pending").Bool())
	require.NoError(t, s.workers[queue.Summarize](t.Context(), held.jobs[len(held.jobs)-1]))
	before := s.admin.get(chat + "/context").body

	s.model.Reset()
	for _, job := range held.jobs {
		require.NoError(t, s.workers[queue.Summarize](t.Context(), job))
	}
	assert.Empty(t, s.model.Calls())
	assert.JSONEq(t, before, s.admin.get(chat+"/context").body)
	assert.Contains(t, before, "Seen: a0x a1x a2x a3x a4x a5x q0x q1x q2x q3x q4x q5x\"")
}

func TestPollingForAFoldQueuesOneJobAMinute(t *testing.T) {
	t.Parallel()
	held := &heldJobs{}
	s := newStage(t, setup{wrap: held.wrap})
	spark := s.admin.newSpark(nil)
	chats := []string{s.admin.newChat(spark, nil), s.admin.newChat(spark, nil)}
	for _, chat := range chats {
		s.admin.importSmallTalk(chat, 5)
	}
	for range 2 {
		before := len(held.jobs)
		for range 3 {
			for _, chat := range chats {
				require.True(t, s.admin.get(chat+"/context").field("data.pending").Bool())
			}
		}
		assert.Len(t, held.jobs[before:], len(chats))
		s.advance(time.Minute)
	}
}

func TestAMessageSentWhileASummaryIsWrittenIsKept(t *testing.T) {
	t.Parallel()
	held := &heldJobs{}
	s := newStage(t, setup{wrap: held.wrap})
	began, release := make(chan struct{}), make(chan struct{})
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) {
			close(began)
			<-release
		}
		return markingModel(call)
	})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	for turn := range 6 {
		s.admin.say(chat, fmt.Sprintf("q%dx", turn))
	}
	done := make(chan error)
	go func(job queue.Job) { done <- s.workers[queue.Summarize](t.Context(), job) }(held.jobs[len(held.jobs)-1])
	<-began
	s.admin.say(chat, "q6x")
	close(release)
	require.NoError(t, <-done)

	s.admin.say(chat, "q7x")
	assert.Len(t, withoutRecall(s.lastPrompt()), 14)
	assert.Contains(t, s.lastPrompt().System, "Seen:")
}

func TestTheSummariserSeesAllOfAMessageTooLargeForOneCall(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.model.Respond(markingModel)
	var huge strings.Builder
	for i := range 100 {
		fmt.Fprintf(&huge, "%s q%dx\n", strings.Repeat("A sentence of no importance. ", 350), 1000+i)
	}
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	first := s.admin.say(chat, huge.String())
	assert.True(t, first.field("metadata.excerpted").Bool())
	assert.Less(t, domain.EstimateTokens(s.lastPrompt().Text()), 100_000)
	for turn := range 5 {
		s.admin.say(chat, fmt.Sprintf("q%dx", turn))
		s.settle()
	}
	assert.Subset(t, markersIn(s.admin.get(chat+"/context").text("data.summary")), markersIn(huge.String()))
	assert.Equal(t, huge.String(), s.admin.history(chat)[0].Get("content").Str)
}

func TestALongToolLoopKeepsItsQuestionAndIsSummarisedWhole(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	var steps atomic.Int32
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		switch {
		case isSummary(call):
			return markingModel(call)
		case call.Offers("step") && steps.Add(1) <= 9:
			return llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "step"}}}
		}
		return llmtest.Reply{}
	})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	answer := s.admin.post(chat+"/messages", object{"content": "q0x", "tools": []object{{"name": "step"}}}).expect(http.StatusOK)
	for step := 1; answer.field("tool_calls").Exists(); step++ {
		s.settleLater()
		results := []object{{"tool_call_id": answer.text("tool_calls.0.id"), "content": fmt.Sprintf("a%dx", step)}}
		answer = s.admin.post(chat+"/messages", object{"tool_results": results}).expect(http.StatusOK)
		assert.Equal(t, "q0x", s.lastPrompt().Messages[0].Text)
	}
	for range 5 {
		s.admin.say(chat, "And then?")
		s.settleLater()
	}
	assert.Len(t, markersIn(s.admin.get(chat+"/context").text("data.summary")), 10)
}
