package llmtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
)

// exactArguments would change if they went through a float or a sorted map.
const exactArguments = `{"z":9007199254740993,"a":1}`

func startCalling(t *testing.T) *llmtest.Server {
	server := start(t)
	server.Script(llmtest.Reply{Calls: []llmtest.ToolCall{{ID: "a", Name: "f", Arguments: exactArguments}}})
	return server
}

// assertExchange checks the neutral view of the only call, which holds the
// exchange of startCalling with its state.
func assertExchange(t *testing.T, server *llmtest.Server) {
	t.Helper()
	calls := server.Calls()
	require.Len(t, calls, 1)
	assert.True(t, calls[0].HasState)
	assert.Equal(t, []llmtest.Message{
		{Role: llmtest.RoleUser, Text: "hi"},
		{Role: llmtest.RoleAssistant, Calls: []llmtest.ToolCall{{ID: "a", Name: "f", Arguments: exactArguments}}},
		{Role: llmtest.RoleTool, Results: []llmtest.ToolResult{{CallID: "a", Name: "f", Text: "done"}}},
	}, calls[0].Messages)
	assert.Equal(t, "hi\n\nf "+exactArguments+"\n\ndone", calls[0].Text())
}

func TestReasoningTravelsWithItsSuccessor(t *testing.T) {
	server := startCalling(t)
	var reply struct {
		Output []jsontext.Value `json:"output"`
	}
	responses.accepted(t, server, `{}`, &reply)
	require.Len(t, reply.Output, 2)
	reasoning, call := string(reply.Output[0]), string(reply.Output[1])
	const rebuilt = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
	input := func(items ...string) string {
		return `{"input":[{"role":"user","content":"hi"},` + strings.Join(items, ",") + `,{"type":"function_call_output","call_id":"a","output":"done"}]}`
	}

	responses.judges(t, server, input(reasoning, call), "")
	assertExchange(t, server)
	responses.judges(t, server, input(rebuilt), "")
	assert.False(t, server.Calls()[0].HasState)
	responses.judges(t, server, input(reasoning, rebuilt), "required following item")
	responses.judges(t, server, input(call), "required 'reasoning' item")
	responses.judges(t, server, input(strings.Replace(reasoning, "openai-", "google-", 1), call), "could not be verified")
}

func TestThinkingIsBoundToItsPrefix(t *testing.T) {
	server := startCalling(t)
	var reply struct {
		Content jsontext.Value `json:"content"`
	}
	messages.accepted(t, server, `{}`, &reply)
	replay := func(question, more string) string {
		return fmt.Sprintf(`{"messages":[{"role":"user","content":%s},{"role":"assistant","content":%s},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"done"}]}]%s}`, question, reply.Content, more)
	}

	messages.judges(t, server, replay(`[{"type":"text","text":"hi","cache_control":{"type":"ephemeral"}}]`, ""), "")
	assertExchange(t, server)
	const unbound = "bound to a different conversation"
	messages.judges(t, server, replay(`"ho"`, ""), unbound)
	messages.judges(t, server, replay(`"hi"`, `,"system":"A summary."`), unbound)
	messages.judges(t, server, replay(`"hi"`, `,"tools":[{"name":"f","input_schema":{"type":"object"}}]`), unbound)
	messages.judges(t, server, replay(`"ho"`, `,"model":"claude-sonnet-4-6"`), "")
	messages.judges(t, server, strings.Replace(replay(`"hi"`, ""), "anthropic-", "openai-", 1), "invalid `signature`")
}

func TestAThoughtSignatureBelongsToItsPart(t *testing.T) {
	server := startCalling(t)
	var reply struct {
		Candidates []struct {
			Content jsontext.Value `json:"content"`
		} `json:"candidates"`
	}
	gemini.accepted(t, server, `{}`, &reply)
	require.Len(t, reply.Candidates, 1)
	replay := fmt.Sprintf(`{"contents":[{"parts":[{"text":"hi"}]},%s,
		{"parts":[{"functionResponse":{"id":"a","name":"f","response":{"output":"done"}}}]}]}`, reply.Candidates[0].Content)

	gemini.judges(t, server, replay, "")
	assertExchange(t, server)
	gemini.judges(t, server, strings.ReplaceAll(replay, `"f"`, `"g"`), "corrupted")
}
