package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/queue"
)

// longMessage has about a third of a budget of 8,000 tokens, after a word for markingModel.
func longMessage(turn int) string {
	return fmt.Sprintf("q%dx ", turn) + strings.Repeat("The tide turns soon. ", 500)
}

// chatOfLongMessages has one exchange before its window, whose job is held.
func chatOfLongMessages(t *testing.T) (s *testStage, chat string, held *heldJobs) {
	held = &heldJobs{}
	s = newStage(t, setup{wrap: held.wrap, variables: map[string]string{"PARLEY_CONTEXT_TOKENS": "8000"}})
	s.model.Respond(markingModel)
	chat = s.admin.newChat(s.admin.newSpark(nil), nil)
	for turn := range 5 {
		s.admin.say(chat, longMessage(turn))
	}
	return s, chat, held
}

func TestAQuickTurnLeavesTheLastLongExchangeToItsJob(t *testing.T) {
	t.Parallel()
	s, chat, _ := chatOfLongMessages(t)
	s.admin.say(chat, longMessage(5))
	assert.False(t, slices.ContainsFunc(s.model.Calls(), isSummary))
	assert.Contains(t, s.lastPrompt().Messages[0].Text, "q0x")

	s.admin.say(chat, longMessage(6))
	assert.Contains(t, s.lastPrompt().System, "q0x q1x", "it does not wait for the job twice")
}

func TestAJobLeavesAShortBacklogToTheTurnThatIsFoldingIt(t *testing.T) {
	t.Parallel()
	s, chat, held := chatOfLongMessages(t)
	s.admin.say(chat, longMessage(5))
	job := held.jobs[len(held.jobs)-1]
	began, release := s.holdFirst(isSummary, markingModel)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		s.admin.say(chat, longMessage(6))
	}()
	<-began
	before := len(s.model.Calls())
	require.NoError(t, s.workers[queue.Summarize](t.Context(), job))
	assert.Len(t, s.model.Calls(), before)
	release()
	<-answered
	assert.Contains(t, s.lastPrompt().System, "q0x q1x")
}
