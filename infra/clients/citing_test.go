//go:build clients

package clients

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRealModelCitesWhatItUses(t *testing.T) {
	settings := compatible(tap(t, startLlama(t)).url, "smol")
	settings["PARLEY_INTERNAL_TOOLS"] = "none" // so small a model cannot choose among tools
	parley := startParley(t, settings)
	spark := "/api/v1/sparks/" + parley.createSpark(t, persona)
	facts := map[string]string{
		"When does the harbour museum open?": "The harbour museum opens at nine on weekdays and at noon on Sundays.",
		"What does a ferry ticket cost?":     "A ferry ticket to the island costs twelve euros for an adult.",
		"Where can I rent a bicycle?":        "Bicycles can be rented behind the old railway station.",
	}
	for _, fact := range slices.Sorted(maps.Values(facts)) {
		item := spark + "/knowledge/" + parley.create(t, spark+"/knowledge", object{"text": fact})
		for deadline := time.Now().Add(startLimit); ; time.Sleep(50 * time.Millisecond) {
			var read struct {
				Data object `json:"data"`
			}
			if parley.call(t, http.MethodGet, item, nil, &read); read.Data["status"] == "ready" {
				break
			}
			require.True(t, time.Now().Before(deadline), "the item is not ready")
		}
	}
	facts["Hello, how are you?"] = ""
	for _, question := range slices.Sorted(maps.Keys(facts)) {
		var reply struct {
			Content  string `json:"content"`
			Metadata struct {
				Citations []struct {
					Snippet string `json:"snippet"`
				} `json:"ragCitations"`
			} `json:"metadata"`
		}
		body := object{"messages": []object{{"role": "user", "content": question}}, "temperature": 0, "max_tokens": 60}
		parley.call(t, http.MethodPost, spark+"/completion", body, &reply)
		t.Logf("%s %s (%d cited)", question, reply.Content, len(reply.Metadata.Citations))
		cited := ""
		for _, citation := range reply.Metadata.Citations {
			cited += citation.Snippet
		}
		assert.Equal(t, facts[question], cited, question)
		assert.NotContains(t, reply.Content, "[cite")
	}
}
