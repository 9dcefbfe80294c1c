//go:build clients

package clients

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const persona = "You are a travel guide. You answer in one short sentence."

// answer is the reply to a completion or a send.
type answer struct {
	Content string         `json:"content"`
	Parsed  jsontext.Value `json:"parsed"`
	Calls   []struct {
		ID        string         `json:"id"`
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"tool_calls"`
}

func TestALongChatWithTheRealModelEndsInASummary(t *testing.T) {
	// A stop of the server's own would cut the summary's JSON short.
	model := tap(t, startLlamaWith(t))
	parley := startParley(t, compatible(model.url, "smol"))
	chat := "/api/v1/chats/" + parley.create(t, "/api/v1/chats", object{"sparkId": parley.createSpark(t, persona)})
	send := func(text string) {
		var reply answer
		parley.call(t, http.MethodPost, chat+"/messages", object{"content": text, "stop": []string{". ", "\n"}}, &reply)
		require.NotEmpty(t, reply.Content)
		t.Logf("%s %s", text, reply.Content)
	}
	for country := range strings.FieldsSeq("France Japan Italy Spain Egypt Peru Kenya Canada Greece Norway Cuba India China Mali Iran Chad") {
		send("What is the capital of " + country + "?")
	}

	var context struct {
		Data struct {
			Summary string `json:"summary"`
			Recent  []any  `json:"recent"`
			Pending bool   `json:"pending"`
		} `json:"data"`
	}
	settle := func() {
		for deadline := time.Now().Add(startLimit); ; time.Sleep(200 * time.Millisecond) {
			if parley.call(t, http.MethodGet, chat+"/context?q=next", nil, &context); !context.Data.Pending {
				return
			}
			require.True(t, time.Now().Before(deadline), "the summary is still pending")
		}
	}
	settle()
	summary := context.Data.Summary
	require.NotEmpty(t, summary)
	t.Logf("Summary: %s", summary)

	const next = "What is the capital of Chile?"
	send(next)
	assert.True(t, model.wasGiven(persona, summary, next), "the summary reaches the model")
	settle()
	assert.NotEmpty(t, context.Data.Summary)
	assert.Len(t, context.Data.Recent, 10)

	var history struct {
		Data []any `json:"data"`
	}
	parley.call(t, http.MethodGet, chat+"/messages", nil, &history)
	assert.Len(t, history.Data, 34)
}

func TestTheRealModelUsesAToolAndFollowsASchema(t *testing.T) {
	settings := compatible(tap(t, startLlama(t)).url, "smol")
	settings["PARLEY_INTERNAL_TOOLS"] = "none" // so small a model cannot choose among tools
	parley := startParley(t, settings)
	completion := "/api/v1/sparks/" + parley.createSpark(t, persona) + "/completion"
	schema := jsontext.Value(citySchema)

	t.Run("schema", func(t *testing.T) {
		var reply answer
		parley.call(t, http.MethodPost, completion, object{
			"messages":        []object{{"role": "user", "content": "What is the capital of France?"}},
			"response_format": object{"type": "json_schema", "json_schema": object{"name": "place", "schema": schema}},
		}, &reply)
		assert.JSONEq(t, parisJSON, string(reply.Parsed))
	})

	t.Run("tool loop", func(t *testing.T) {
		// The model was not trained to call tools, but can follow an example.
		messages := []object{
			{"role": "user", "content": "What is the weather in Seoul?"},
			{"role": "assistant", "tool_calls": []object{{"id": "call_1", "name": weatherTool.Name, "arguments": object{"city": "Seoul"}}}},
			{"role": "tool", "tool_call_id": "call_1", "content": "rain"},
			{"role": "assistant", "content": "Seoul has rain."},
			{"role": "user", "content": "What is the weather in Paris?"},
		}
		tools := []object{{"name": weatherTool.Name, "description": weatherTool.Description, "parameters": schema}}
		var asked, answered answer
		parley.call(t, http.MethodPost, completion, object{"messages": messages, "tools": tools, "tool_choice": "required"}, &asked)
		require.Len(t, asked.Calls, 1)
		assert.JSONEq(t, parisJSON, string(asked.Calls[0].Arguments))

		messages = append(messages,
			object{"role": "assistant", "tool_calls": asked.Calls},
			object{"role": "tool", "tool_call_id": asked.Calls[0].ID, "content": "snow"})
		parley.call(t, http.MethodPost, completion, object{"messages": messages, "tools": tools}, &answered)
		assert.Contains(t, answered.Content, "snow")
	})
}
