package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"parley/shared/domain"
	"parley/shared/llm/llmtest"
)

func TestToolChoiceHoldsOnEveryProvider(t *testing.T) {
	t.Parallel()
	prose := llmtest.Reply{Text: "I would rather talk."}
	create, search := callingTools("create_case", newCase), callingTools("search_precedents", precedents)
	everywhere(t, func(t *testing.T, d *dialogue) {
		d.restart(prose)
		assert.Equal(t, prose.Text, d.ask("Go", legalTools, `"tool_choice": "auto"`).text("content"))
		assert.Equal(t, llmtest.ChoiceAuto, d.prompt().Choice.Mode)

		d.restart(create, prose)
		answer := d.ask("Go", legalTools, `"tool_choice": "none"`)
		assert.Equal(t, prose.Text, answer.text("content"))
		assert.False(t, answer.field("tool_calls").Exists())
		assert.False(t, d.model.Calls()[0].Offers("create_case"))
		assert.True(t, d.model.Calls()[0].Offers("GENERATE_IMAGE"), "the choice concerns only the caller's tools")

		// An internal tool does not count as the call that is required.
		d.restart(callingTools("GENERATE_IMAGE", "{}"), prose, create)
		answer = d.ask("Go", legalTools, `"tool_choice": "required"`)
		assert.Equal(t, []string{"create_case"}, stringsAt(answer, "tool_calls.#.name"))
		assert.Empty(t, answer.text("content"))
		if first := d.model.Calls()[0]; d.wire.provider == domain.Anthropic {
			assert.Contains(t, first.System, "must call")
		} else {
			assert.Equal(t, llmtest.ChoiceRequired, first.Choice.Mode)
		}

		for _, named := range []string{`{"name": "search_precedents"}`, `{"type": "function", "function": {"name": "search_precedents"}}`} {
			d.restart(prose, create, search)
			assert.Equal(t, []string{"search_precedents"}, stringsAt(d.ask("Go", legalTools, `"tool_choice": `+named), "tool_calls.#.name"))
		}

		d.restart(prose)
		failed := d.try(asking("Go")[0], legalTools, `"tool_choice": "required"`)
		failed.refuses(http.StatusBadGateway, "no valid reply in 3 tries. The reply was text, where a tool call is required.")
		assert.NotContains(t, failed.body, "Call one of", "the words of the repair are for the model")
		assert.Len(t, d.model.Calls(), 3)
	})
}

func TestSingleCallsHoldThroughAToolLoop(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, d *dialogue) {
		d.restart(callingTools("create_case", newCase, "search_precedents", precedents))
		assert.Equal(t, []string{"create_case"}, stringsAt(d.ask("Go", legalTools, `"parallel_tool_calls": false`), "tool_calls.#.name"))
		assert.Len(t, d.giveResults([]string{"made"}).field("tool_calls").Array(), 1)
		assert.Equal(t, []string{"made"}, d.toldResults())
	})
}

func numberedTools(count int) string {
	tools := make([]string, count)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name": "tool_%d", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}}`, i)
	}
	return `"tools": [` + strings.Join(tools, ",") + `]`
}

func TestEachOf128ToolsCanBeCalledBesideTheInternalOnes(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, d *dialogue) {
		// Providers take 128 in all, so those past that are reached through the last.
		d.model.Respond(func(call llmtest.Call) llmtest.Reply {
			if call.Last().Role == llmtest.RoleTool {
				return llmtest.Reply{}
			}
			last := call.Tools[len(call.Tools)-1]
			assert.Contains(t, string(last.Schema), "tool_127")
			assert.Contains(t, string(last.Schema), "GENERATE_IMAGE")
			return callingTools("tool_0", `{"n":0}`, last.Name, `{"name":"tool_127","arguments":{"n":127}}`)
		})
		called := d.ask("Go", numberedTools(128))
		assert.Equal(t, []string{"tool_0", "tool_127"}, stringsAt(called, "tool_calls.#.name"))
		assert.Equal(t, `{"n":127}`, called.text("tool_calls.1.arguments"))
		d.giveResults([]string{"first", "last"})
		assert.Equal(t, []string{"first", "last"}, d.toldResults())

		d.restart(callingTools("tool_127", `{"n":1}`))
		d.ask("Go", numberedTools(128), `"tool_choice": {"name": "tool_127"}`)
		assert.True(t, d.prompt().Offers("tool_127"))
	})
}

func TestArgumentsAreHeldToTheirSchemaUnlessNotStrict(t *testing.T) {
	t.Parallel()
	const schema = `{"type": "object", "additionalProperties": false, "required": ["code", "note"], "properties": {
		"code": {"type": "string", "pattern": "^(?!XX)[A-Z]{2}-\\d+$"}, "note": {"type": ["string", "null"]}, "extra": {"type": "integer"}}}`
	const sound = `{"code":"DE-1","note":null}`
	everywhere(t, func(t *testing.T, d *dialogue) {
		d.restart(callingTools("record", sound, "record", `{"code":"XX-1","note":null}`), callingTools("unknown tool", "{}"), callingTools("record", sound))
		assert.Equal(t, []string{sound}, stringsAt(d.ask("Go", toolTaking(schema)), "tool_calls.#.arguments"))
		assert.Contains(t, d.prompt().Text(), "does not match pattern")

		if d.wire.provider == domain.OpenAI {
			// In strict mode OpenAI must write every property, and writes null for one that it omits.
			d.restart(callingTools("get_weather", `{"city":"Berlin","units":null}`))
			assert.Equal(t, `{"city":"Berlin"}`, d.ask("Go", weatherTools).text("tool_calls.0.arguments"))
		}

		d.restart(callingTools("record", `{"code":7}`))
		lax := `"tools": [{"type": "function", "function": {"name": "record", "strict": false, "parameters": ` + schema + `}}]`
		assert.Equal(t, `{"code":7}`, d.ask("Go", lax).text("tool_calls.0.arguments"))

		cutOff := callingTools("record", "{}")
		cutOff.Finish = domain.FinishLength
		d.restart(cutOff, callingTools("record", sound))
		assert.Equal(t, sound, d.ask("Go", lax).text("tool_calls.0.arguments"))

		d.restart(callingTools("ping", ""))
		assert.Equal(t, "{}", d.ask("Go", `"tools": [{"name": "ping"}]`).field("tool_calls.0.arguments").Raw)
	})
}

func TestOpaqueStateSurvivesAToolLoop(t *testing.T) {
	t.Parallel()
	weather := callingTools("get_weather", berlinInCelsius)
	weather.Text = "Let me look."
	onEveryWire(t, func(t *testing.T, wire wireFormat) {
		s := newStage(t, wire.setup(nil))
		s.inEveryDialogue(wire, func(t *testing.T, d *dialogue) {
			d.restart(weather, weather, llmtest.Reply{}, weather, llmtest.Reply{})
			assert.Equal(t, weather.Text, d.ask(weatherQuestion, weatherTools).text("content"))
			d.client = d.at(s.newInstance())
			for range 2 {
				d.giveResults([]string{berlinWeather})
				assert.Equal(t, wire.keepsState(), d.prompt().HasState)
			}

			d.ask("And tomorrow?", weatherTools)
			assert.False(t, d.prompt().HasState, "a finished loop's state was sent")
			s.advance(25 * time.Hour)
			assert.Equal(t, llmtest.DefaultText, d.giveResults([]string{berlinWeather}).text("content"))
			assert.Equal(t, wire.keepsState() && d.isChat, d.prompt().HasState, "only a chat keeps state for more than a day")
		})
	})
}

func TestOpaqueStateStaysWithinItsAccount(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	d := &dialogue{client: s.admin, model: s.model, spark: s.admin.newSpark(object{"isPublic": true})}
	d.restart(callingTools("get_weather", berlinInCelsius), llmtest.Reply{})
	d.ask(weatherQuestion, weatherTools)
	d.client = s.newAccount(nil)
	d.giveResults([]string{berlinWeather})
	assert.False(t, d.prompt().HasState)
}

func TestTheProviderCanChangeWithinAToolLoop(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, d *dialogue) {
		d.restart(callingTools("create_case", newCase, "search_precedents", precedents))
		d.ask("Go", legalTools)
		for _, next := range slices.Concat(wireFormats[2:], []wireFormat{d.wire}) {
			answer := d.giveResults([]string{"made", "found"}, fmt.Sprintf(`"model": %q, "provider": %q`, next.model, next.provider))
			assert.Equal(t, next.provider, answer.text("provider"))
			assert.Equal(t, []string{"made", "found"}, d.toldResults())
		}
	})
}

func TestASummaryThatLandsWithinAToolLoopWaitsForItsEnd(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, wire wireFormat) {
		s := newStage(t, wire.setup(nil))
		d := &dialogue{client: s.admin, model: s.model, spark: s.admin.newSpark(nil), isChat: true}
		const summary = "They spoke of the weather."
		s.model.Respond(func(call llmtest.Call) llmtest.Reply {
			switch {
			case isSummary(call):
				return llmtest.Reply{Text: summary}
			case call.Offers("get_weather"):
				return callingTools("get_weather", berlinInCelsius, "get_weather", `{"city":"Seoul"}`)
			}
			return llmtest.Reply{}
		})
		for turn := range 6 {
			d.ask(fmt.Sprintf("Small talk %d", turn))
		}
		d.ask(weatherQuestion, weatherTools)
		// The loop outgrows the eight recent messages, so a cut would fall within it.
		for range 6 {
			s.settleLater()
			d.giveResults([]string{"mild", "cold"})
			assert.Equal(t, wire.keepsState(), d.prompt().HasState)
			assert.Equal(t, "Small talk 0", d.prompt().Messages[0].Text)
		}
		require.Equal(t, summary, d.get(d.chat+"/context").text("data.summary"))

		// Wherever the cut falls from here on, the provider finds every result with its call.
		for turn := range 6 {
			d.ask(fmt.Sprintf("More talk %d", turn))
			assert.Contains(t, d.prompt().System, summary)
			assert.False(t, d.prompt().HasState)
			s.settle()
		}
	})
}

func TestToolResultsInheritTheirTurnsOptions(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	d := &dialogue{client: s.admin, model: s.model, spark: s.admin.newSpark(nil), isChat: true}
	d.restart(callingTools("get_weather", berlinInCelsius), llmtest.Reply{Text: "Sunny."}, llmtest.Reply{Text: positiveSentiment})
	called := d.ask(weatherQuestion, weatherTools, sentimentFormat, `"tool_choice": "required"`, `"model": "gemini-3.7-flash", "provider": "google"`)
	assert.False(t, called.field("parsed").Exists())

	result := object{"tool_call_id": called.text("tool_calls.0.id"), "content": "mild"}
	picture := object{"type": "image_url", "image_url": object{"url": "data:image/png;base64,AAAA"}}
	for message, body := range map[string]object{
		"tool_results[0].tool_call_id 'other' answers no open call": {"tool_results": []object{{"tool_call_id": "other"}}},
		"tool_results[1].tool_call_id":                              {"tool_results": []object{result, result}},
		"tool_results[0].content must be text":                      {"tool_results": []object{merged(result, object{"content": []object{picture}})}},
		"tool_results cannot be sent together":                      {"tool_results": []object{result}, "content": "Hi"},
	} {
		d.post(d.chat+"/messages", body).refuses(http.StatusBadRequest, message)
	}
	require.Len(t, s.model.Calls(), 1)

	assert.JSONEq(t, positiveSentiment, d.giveResults([]string{"mild"}).field("parsed").Raw)
	assert.Equal(t, "gemini-3.7-flash", d.prompt().Model)
	assert.True(t, d.prompt().Offers("get_weather"))
	assert.Equal(t, llmtest.ChoiceAuto, d.prompt().Choice.Mode, "an inherited demand for a call would never let the loop end")
	d.post(d.chat+"/messages", object{"tool_results": []object{result}}).refuses(http.StatusBadRequest, "no tool call is open")

	assert.False(t, d.ask("Thanks").field("parsed").Exists())
	assert.Equal(t, llmtest.Responses, d.prompt().API)
	assert.False(t, d.prompt().Offers("get_weather"))
}

func TestASendOfContentClosesOpenCalls(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, wire wireFormat) {
		s := newStage(t, wire.setup(map[string]string{"PARLEY_INTERNAL_TOOLS": "none"}))
		d := &dialogue{client: s.admin, model: s.model, spark: s.admin.newSpark(nil), isChat: true}
		d.restart(callingTools("create_case", newCase, "search_precedents", precedents), llmtest.Reply{})
		ids := stringsAt(d.ask("Go", legalTools), "tool_calls.#.id")
		d.post(d.chat+"/messages", object{"tool_results": []object{{"tool_call_id": ids[0], "content": "made"}}}).
			refuses(http.StatusBadRequest, "no result for the call '"+ids[1]+"'")

		for range 2 {
			d.ask("Never mind")
			assert.Equal(t, 2, strings.Count(d.prompt().Text(), "The tool was not run"))
		}
		assert.Equal(t, ids[1], d.history(d.chat)[1].Get("tool_calls.1.id").Str)
	})
}

func TestACallsIDIsNeverUsedTwice(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, d *dialogue) {
		d.restart(llmtest.Reply{Calls: []llmtest.ToolCall{{ID: "call_0", Name: "get_weather", Arguments: berlinInCelsius}}})
		first := d.ask(weatherQuestion, weatherTools).text("tool_calls.0.id")
		assert.NotEqual(t, first, d.giveResults([]string{"mild"}).text("tool_calls.0.id"))
		d.giveResults([]string{"cold"})
		assert.Equal(t, []string{"cold"}, d.toldResults())
	})
}

func TestSchemaKeysKeepTheirOrderThroughStorage(t *testing.T) {
	t.Parallel()
	const schema = `{"type": "object", "required": ["reasoning", "answer"], "properties": {"reasoning": {"type": "string"},
		"answer": {"type": "object", "required": ["zeta", "alpha"], "properties": {"zeta": {"type": "string"}, "alpha": {"type": "string"}}}}}`
	const value = `{"reasoning":"r","answer":{"zeta":"z","alpha":"a"}}`
	everywhere(t, func(t *testing.T, d *dialogue) {
		d.restart(callingTools("record", value), llmtest.Reply{Text: value})
		assert.Equal(t, value, d.ask("Go", toolTaking(schema), schemaFormat(schema)).text("tool_calls.0.arguments"))
		assert.Equal(t, value, d.giveResults([]string{"noted"}).field("parsed").Raw)
		prompt := d.prompt()
		schemas := [][]byte{prompt.Tools[0].Schema}
		if prompt.Format != nil {
			schemas = append(schemas, prompt.Format.Schema)
		} else {
			assert.Regexp(t, `(?s)"reasoning": ?\{.*"answer": ?\{.*"zeta": ?\{.*"alpha": ?\{`, prompt.System)
		}
		for _, sent := range schemas {
			assert.Equal(t, `["reasoning","answer"]`, gjson.GetBytes(sent, "properties.@keys").Raw)
			assert.Equal(t, `["zeta","alpha"]`, gjson.GetBytes(sent, "properties.answer.properties.@keys").Raw)
		}
	})
}
