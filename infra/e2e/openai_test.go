package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"parley/shared/llm/llmtest"
)

const openAICompletions = "/api/v1/openai/chat/completions"

var nestedWeatherTools = json.RawMessage(`[{"type": "function", "function": {"name": "get_weather",
	"parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}}}]`)

// chunks checks that a stream is unnamed events that end in [DONE], and returns them as one list.
func (r reply) chunks() reply {
	r.t.Helper()
	var data []string
	for _, event := range r.expect(http.StatusOK).events() {
		require.Empty(r.t, event.name)
		data = append(data, event.data)
	}
	require.Equal(r.t, "[DONE]", data[len(data)-1])
	r.body = "[" + strings.Join(data[:len(data)-1], ",") + "]"
	return r
}

func TestOpenAIModelsAreTheCallersSparks(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	count := 101 // more than one page
	if onAWS {
		count = 3
	}
	var sparks []string
	for range count {
		sparks = append(sparks, s.admin.newSpark(nil))
	}
	models := s.admin.get("/api/v1/openai/models").expect(http.StatusOK)
	assert.ElementsMatch(t, sparks, stringsAt(models, "data.#.id"))
	assert.Equal(t, "model", models.text("data.0.object"))
	assert.JSONEq(t, models.text("data.0"), s.admin.get("/api/v1/openai/models/"+models.text("data.0.id")).body)
	assert.JSONEq(t, `{"object": "list", "data": []}`, s.newAccount(nil).get("/api/v1/openai/models").body)
}

func TestOpenAIShapesWorkOnEveryProvider(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, wire wireFormat) {
		s := newStage(t, wire.setup(nil))
		s.admin.newSpark(object{"slug": "ada"})
		s.model.Script(callingTools("get_weather", `{"city":"Berlin"}`), llmtest.Reply{Text: `{"sky": "grey"}`, Usage: llmtest.Usage{Input: 9, Cached: 4, Output: 2}})
		request := object{
			"model": "ada", "messages": asking(weatherQuestion), "tools": nestedWeatherTools, "response_format": object{"type": "json_object"},
			"temperature": 0.2, "max_tokens": 100, "metadata": object{"any": "text"},
		}
		called := s.admin.post(openAICompletions, request).expect(http.StatusOK)
		assert.Equal(t, []string{"chat.completion", "ada", "tool_calls"}, stringsAt(called, "[object,model,choices.0.finish_reason]"))
		message := called.field("choices.0.message")
		assert.Equal(t, "null", message.Get("content").Raw)
		assert.Equal(t, `{"city":"Berlin"}`, message.Get("tool_calls.0.function.arguments").Str)

		request["messages"] = []any{
			asking(weatherQuestion)[0], json.RawMessage(message.Raw),
			object{"role": "tool", "tool_call_id": message.Get("tool_calls.0.id").Str, "content": []object{{"type": "text", "text": "grey"}}},
		}
		final := s.admin.post(openAICompletions, request).expect(http.StatusOK)
		assert.Equal(t, wire.keepsState(), s.lastPrompt().HasState)
		assert.JSONEq(t, `[{"index": 0, "message": {"role": "assistant", "content": "{\"sky\": \"grey\"}"}, "finish_reason": "stop"}]`, final.field("choices").Raw)
		assert.JSONEq(t, `{"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11, "prompt_tokens_details": {"cached_tokens": 4}}`, final.field("usage").Raw)

		s.model.Script(llmtest.Reply{Text: "Let me look.", Calls: callingTools("get_weather", `{"city":"Berlin"}`, "get_weather", `{"city":"Seoul"}`).Calls})
		request = object{"model": "ada", "messages": asking(weatherQuestion), "tools": nestedWeatherTools, "stream": true}
		chunks := s.admin.post(openAICompletions, request).chunks()
		assert.Equal(t, "Let me look.", strings.Join(stringsAt(chunks, "#.choices.0.delta.content"), ""))
		assert.Equal(t, []string{"assistant"}, stringsAt(chunks, "#.choices.0.delta.role"))
		assert.Equal(t, []string{"0", "1"}, stringsAt(chunks, "#.choices.0.delta.tool_calls|0.#.index"))
		assert.Equal(t, "tool_calls", strings.Join(stringsAt(chunks, "#.choices.0.finish_reason"), ""))
		assert.Equal(t, "chat.completion.chunk", chunks.text("0.object"))
		assert.Empty(t, stringsAt(chunks, "#.usage"))

		last := s.admin.post(openAICompletions, merged(request, object{"stream_options": object{"include_usage": true}})).chunks().field("@reverse.0")
		assert.Equal(t, "[]", last.Get("choices").Raw)
		assert.EqualValues(t, 110, last.Get("usage.total_tokens").Int())
	})
}

func TestOpenAIImagePartsReachTheModel(t *testing.T) {
	t.Parallel()
	s, _ := newFileStage(t, setup{})
	picture := "data:image/png;base64," + base64.StdEncoding.EncodeToString(llmtest.PNG(8, 8))
	answer := s.admin.post(openAICompletions, object{"model": s.admin.newSpark(nil), "messages": []object{{"role": "user", "content": []object{
		{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": object{"url": picture, "detail": "low"}},
	}}}}).expect(http.StatusOK)
	assert.Len(t, s.lastPrompt().Last().Images, 1)
	assert.Equal(t, "ok", answer.text("parley_metadata.attachments.0.status"))
}

func TestOpenAIErrorsHaveOpenAIsShape(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	request := object{"model": s.admin.newSpark(nil), "messages": asking("Hi"), "stream": true}
	const shape = `{"error": {"message": %q, "type": "invalid_request_error", "param": null, "code": %q}}`
	assert.JSONEq(t, fmt.Sprintf(shape, "Access denied", "forbidden"), s.newAccount(nil).post(openAICompletions, request).expect(http.StatusForbidden).body)
	assert.JSONEq(t, fmt.Sprintf(shape, "The model 'gpt-4o' is no spark: give a spark's id or slug", "not_found"),
		s.admin.post(openAICompletions, merged(request, object{"model": "gpt-4o"})).expect(http.StatusNotFound).body)
	s.admin.post(openAICompletions, object{"messages": asking("Hi")}).refuses(http.StatusBadRequest, "model is required")
	assert.Equal(t, "unauthorized", s.client("").post(openAICompletions, request).expect(http.StatusUnauthorized).text("error.code"))

	s.model.Script(llmtest.Reply{BreakAfter: 1})
	events := s.admin.post(openAICompletions, request).events()
	require.Len(t, events, 2)
	assert.Empty(t, events[1].name)
	assert.Equal(t, "server_error", gjson.Get(events[1].data, "error.type").Str)
}
