//go:build clients

package clients

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRealModelIsGivenAnEarlierChatAndItsMemories(t *testing.T) {
	const fact, added, question = "I live in Busan with my cat Miso.", "Travels by train.", "Which city do I live in?"
	// A stop of the server's own would cut the summary's JSON short.
	model := tap(t, startLlamaWith(t))
	settings := compatible(model.url, "smol")
	settings["PARLEY_INTERNAL_TOOLS"] = "none" // so small a model cannot choose among tools
	parley := startParley(t, settings)
	spark := parley.create(t, "/api/v1/sparks", object{"name": "Guide", "systemPrompt": persona, "memory": "endUser"})
	first := "/api/v1/chats/" + parley.create(t, "/api/v1/chats", object{"sparkId": spark, "endUserId": "kim"})
	second := "/api/v1/chats/" + parley.create(t, "/api/v1/chats", object{"sparkId": spark, "endUserId": "kim"})
	parley.create(t, "/api/v1/end-users/kim/memories", object{"sparkId": spark, "text": added})

	// Ten imported messages are folded at once, and their memories come in the summary's call.
	messages := []object{{"role": "user", "content": fact}, {"role": "assistant", "content": "Noted."}}
	for range 4 {
		messages = append(messages, object{"role": "user", "content": "Thanks."}, object{"role": "assistant", "content": "You are welcome."})
	}
	parley.call(t, http.MethodPost, first+"/import", object{"messages": messages}, &struct{}{})
	var context struct {
		Data struct {
			Summary  string `json:"summary"`
			Memories []struct {
				Text string `json:"text"`
			} `json:"memories"`
		} `json:"data"`
	}
	for deadline := time.Now().Add(startLimit); context.Data.Summary == ""; time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the model gave no summary in the format that has memories")
		parley.call(t, http.MethodGet, first+"/context", nil, &context)
	}
	assert.True(t, model.wasGiven(`"memories"`, "#1 ", fact), "the summary's call asks for memories")
	t.Logf("Memories: %v", context.Data.Memories)

	var reply answer
	parley.call(t, http.MethodPost, second+"/messages", object{"content": question, "max_tokens": 60}, &reply)
	require.NotEmpty(t, reply.Content)
	t.Logf("%s %s", question, reply.Content)
	for _, memory := range context.Data.Memories {
		assert.True(t, model.wasGiven(persona, memory.Text, question), "a memory reaches the model")
	}
	assert.True(t, model.wasGiven(persona, added, fact, question), "the other chat reaches the model")
}
