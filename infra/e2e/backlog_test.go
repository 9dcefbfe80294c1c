package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/llm/llmtest"
	"parley/shared/queue"
	"parley/shared/stage"
)

// importBacklog appends messages of which each fills one summary call, at a budget of 4,000 tokens.
func (c *client) importBacklog(chat string, count int) {
	c.t.Helper()
	messages := importedMessages(0, count)
	for i, message := range messages {
		message["content"] = fmt.Sprintf("%s q%dx", strings.Repeat("filler ", 700), i)
	}
	c.post(chat+"/import", object{"messages": messages}).expect(http.StatusOK)
}

func TestJobsThatMeetOnALongBacklogLeaveItToOne(t *testing.T) {
	t.Parallel()
	const backlog, jobCount = 30, 5
	s := newStage(t, setup{variables: map[string]string{"PARLEY_CONTEXT_TOKENS": "4000"}})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	s.admin.importBacklog(chat, backlog+8)
	// No job gets its first summary until all have begun.
	var calls atomic.Int32
	allBegan := make(chan struct{})
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if calls.Add(1) == jobCount {
			close(allBegan)
		}
		<-allBegan
		return markingModel(call)
	})
	job := queue.Job{AccountID: s.admin.get("/api/v1/auth/me").text("data.id"), ID: strings.TrimPrefix(chat, "/api/v1/chats/")}
	var jobs sync.WaitGroup
	for range jobCount {
		jobs.Go(func() { assert.NoError(t, s.workers[queue.Summarize](t.Context(), job)) })
	}
	jobs.Wait()

	assert.LessOrEqual(t, int(calls.Load()), backlog+4*jobCount)
	preview := s.admin.get(chat + "/context").expect(http.StatusOK)
	assert.False(t, preview.field("data.pending").Bool())
	assert.Len(t, markersIn(preview.text("data.summary")), backlog)
}

func TestABacklogTooLongForOneJobIsHandedOn(t *testing.T) {
	t.Parallel()
	const backlog, callTime, functionTimeout = 12, time.Minute, 5 * time.Minute
	s := newStage(t, setup{variables: map[string]string{"PARLEY_CONTEXT_TOKENS": "4000"}})
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		s.advance(callTime)
		return markingModel(call)
	})
	summarize := s.workers[queue.Summarize]
	s.workers[queue.Summarize] = func(ctx context.Context, job queue.Job) error {
		began := s.now()
		err := summarize(ctx, job)
		assert.Less(t, s.now().Sub(began), functionTimeout)
		return err
	}
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	s.admin.importBacklog(chat, backlog+8)
	s.settle()
	require.Len(t, markersIn(s.admin.get(chat+"/context").text("data.summary")), backlog)
}

func TestAMessageThatTheSummaryModelRefusesDoesNotEndItsChat(t *testing.T) {
	t.Parallel()
	for _, refusal := range []llmtest.Reply{{Status: http.StatusBadRequest}, {Text: "I cannot", Finish: domain.FinishFiltered}} {
		s := newStage(t, setup{variables: map[string]string{"PARLEY_CONTEXT_TOKENS": "4000", "PARLEY_SUMMARY_MODEL": "openai/gpt-wary"}})
		var fallbackCalls atomic.Int32
		s.model.Respond(func(call llmtest.Call) llmtest.Reply {
			if call.Model == "gpt-wary" && strings.Contains(call.Text(), "filler  q1x") {
				return refusal
			}
			if call.Model != "gpt-wary" && isSummary(call) {
				fallbackCalls.Add(1)
			}
			return markingModel(call)
		})
		chat := s.admin.newChat(s.admin.newSpark(nil), nil)
		s.admin.importBacklog(chat, 12)

		s.admin.say(chat, "q99x")
		assert.Contains(t, s.lastPrompt().System, "Seen: q0x q1x q2x q3x")
		assert.EqualValues(t, 1, fallbackCalls.Load())
	}
}

func TestAToolLoopWithLargeResultsKeepsItsSummary(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if call.Offers("step") {
			return llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "step"}}}
		}
		return markingModel(call)
	})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	for turn := range 6 {
		s.admin.say(chat, fmt.Sprintf("q%dx", turn))
	}
	s.settleLater()
	answer := s.admin.post(chat+"/messages", object{"content": "Look it up", "tools": []object{{"name": "step"}}}).expect(http.StatusOK)
	system := s.lastPrompt().System
	for range 3 {
		s.settleLater()
		results := []object{{"tool_call_id": answer.text("tool_calls.0.id"), "content": strings.Repeat("rows ", 22_000)}}
		answer = s.admin.post(chat+"/messages", object{"tool_results": results}).expect(http.StatusOK)
		require.Equal(t, system, s.lastPrompt().System)
	}
}

func TestEveryMessageOfAVeryLongBacklogIsSummarisedInOrder(t *testing.T) {
	t.Parallel()
	const backlog = 450
	s := newStage(t)
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	messages, markers := importedMessages(0, backlog+8), []string{}
	for i, message := range messages {
		markers = append(markers, fmt.Sprintf("q%dx", i))
		message["content"] = markers[i]
	}
	messages[1]["content"] = strings.Repeat("filler ", 5000) + markers[1]
	s.admin.post(chat+"/import", object{"messages": messages}).expect(http.StatusOK)
	var given []string
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		given = append(given, markerPattern.FindAllString(call.Text(), -1)...)
		return llmtest.Reply{Text: "Noted"}
	})
	s.settle()
	assert.Equal(t, markers[:backlog], given)
}

// A paused answer is stored with its tools, which count for no tokens.
func TestABacklogOfFewWordsAndManyBytesIsLoadedInParts(t *testing.T) {
	t.Parallel()
	const turns = 14
	s := newStage(t)
	var summaries atomic.Int32
	s.model.Respond(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) {
			summaries.Add(1)
			return llmtest.Reply{Text: "Noted"}
		}
		return llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "step"}}}
	})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	tools := []object{{"name": "step", "description": strings.Repeat("tide ", 400_000)}}
	for range turns {
		s.admin.post(chat+"/messages", object{"content": "Go on", "tools": tools}).expect(http.StatusOK)
	}
	assert.Greater(t, summaries.Load(), int32(1))
}

func TestTheFilesOfABacklogAreIndexedInParts(t *testing.T) {
	t.Parallel()
	const turnsWithFiles = 3
	s := newStage(t, setup{variables: map[string]string{"PARLEY_EMBEDDING_MODEL": "none"}})
	s.model.Respond(markingModel)
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	file := s.admin.uploadFile([]byte(strings.Repeat("The tide turns soon.\n", 50_000)), nil)
	for turn := range turnsWithFiles {
		s.admin.post(chat+"/messages", withFiles(fmt.Sprintf("q%dx", turn), file, file, file)).expect(http.StatusOK)
	}
	s.admin.post(chat+"/import", object{"messages": importedMessages(0, 8)}).expect(http.StatusOK)
	s.settle()
	assert.Len(t, s.storedWith(" summary#"), 2)
	assert.Len(t, markersIn(s.admin.get(chat+"/context").text("data.summary")), 2*turnsWithFiles)
}

// bodyReads counts the reads of messages that are too large for their rows.
type bodyReads struct {
	blob.Bucket
	count *atomic.Int32
}

func (b bodyReads) Get(ctx context.Context, key string) ([]byte, error) {
	if strings.Contains(key, "/bodies/") {
		b.count.Add(1)
	}
	return b.Bucket.Get(ctx, key)
}

func TestToolResultsReadTheirLargeCallOnce(t *testing.T) {
	t.Parallel()
	var reads atomic.Int32
	s := newStage(t, setup{wrap: func(_ string, ports stage.Ports) stage.Ports {
		ports.Bucket = bodyReads{ports.Bucket, &reads}
		return ports
	}})
	s.model.Script(llmtest.Reply{Text: "Let me look", Calls: []llmtest.ToolCall{{Name: "step"}}}, llmtest.Reply{Text: "Done"})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	tools := []object{{"name": "step", "description": strings.Repeat("tide ", 8000)}}
	paused := s.admin.post(chat+"/messages", object{"content": "Look it up", "tools": tools}).expect(http.StatusOK)
	results := []object{{"tool_call_id": paused.text("tool_calls.0.id"), "content": "High at noon"}}
	s.admin.post(chat+"/messages", object{"tool_results": results}).expect(http.StatusOK)
	assert.EqualValues(t, 1, reads.Load())
	assert.Contains(t, s.lastPrompt().Text(), "Let me look")
}
