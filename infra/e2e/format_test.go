package e2e

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
	"parley/shared/table"
)

var recordFormat = flag.String("record-format", "", "write what this build stores to a new file, such as testdata/format-3.json.gz")

// storedStage is all that a stage held in some version of the stored format,
// with what it then answered. A recorded file is never changed.
type storedStage struct {
	Rows    []table.Item
	Objects map[string][]byte
	// Key is the owner's. Replies is the body that each path gave to a GET with it.
	Key     string
	Replies map[string]string
	// Chat ends in a call that awaits its result.
	Chat, CallID string
	// Later is nil in format 1.
	Later *laterData
}

// Signed links differ from one read to the next.
var signedLink = regexp.MustCompile(`"url":"http[^"]*"`)

func withoutLinks(body string) string { return signedLink.ReplaceAllString(body, `"url":""`) }

func TestWhatEarlierVersionsStoredOpensWhole(t *testing.T) {
	t.Parallel()
	if *recordFormat != "" {
		recordStoredStage(t, *recordFormat)
	}
	paths, err := filepath.Glob("testdata/format-*.json.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		s, recorded := newStage(t), readStoredStage(t, path)
		s.restore(recorded)
		if recorded.Later != nil {
			s.advance(time.Until(recorded.Later.RecordedAt))
		}

		owner := s.client(recorded.Key)
		for route, body := range recorded.Replies {
			var then, now any
			require.NoError(t, json.Unmarshal([]byte(body), &then))
			require.NoError(t, json.Unmarshal([]byte(withoutLinks(owner.get(route).expect(http.StatusOK).body)), &now))
			assert.Equal(t, then, withFieldsOf(then, now), route)
		}
		owner.post(recorded.Chat+"/messages", object{"tool_results": []object{{"tool_call_id": recorded.CallID, "content": "Sunny"}}}).expect(http.StatusOK)
		s.model.Respond(citingAll)
		answer := owner.say(recorded.Chat, "What did the notes say about "+planted+"?")
		assert.NotEmpty(t, answer.field("metadata.ragCitations").Array())
		assert.Contains(t, s.lastPrompt().Last().Text, "Notes on "+planted, "the attachment was not recalled")
		s.settle()
		if recorded.Later != nil {
			recorded.Later.goOn(owner)
		}
	}
}

// withFieldsOf drops from now the fields that a reply has gained since then.
func withFieldsOf(then, now any) any {
	switch now := now.(type) {
	case object:
		fields, _ := then.(object)
		for name := range now {
			if old, wasThere := fields[name]; wasThere {
				now[name] = withFieldsOf(old, now[name])
			} else {
				delete(now, name)
			}
		}
	case []any:
		items, _ := then.([]any)
		for i := range min(len(items), len(now)) {
			now[i] = withFieldsOf(items[i], now[i])
		}
	}
	return now
}

func readStoredStage(t *testing.T, path string) storedStage {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	var recorded storedStage
	require.NoError(t, json.NewDecoder(unzipped).Decode(&recorded))
	return recorded
}

func recordStoredStage(t *testing.T, path string) {
	s := newStage(t)
	p := newPeople(s)
	owner := p.owner
	spark := owner.newSpark(object{"slug": "ada", "teamId": p.team, "systemPrompt": "Be exact."})
	p.sharee.put("/api/v1/sparks/"+p.sharee.newSpark(nil)+"/shares/"+owner.id, nil).expect(http.StatusNoContent)
	owner.post("/api/v1/sparks/ada/knowledge", object{"text": "The notes say that " + planted + " is a magic word."}).expect(http.StatusAccepted)
	s.settle()
	recorded := storedStage{Key: owner.key, Chat: plantEverywhere(s, owner, spark, "kim"), Replies: map[string]string{}, Objects: map[string][]byte{}}
	thread := owner.newThread()
	owner.run(thread, 0, "One root")
	owner.run(thread, 0, "Another")
	s.model.Script(llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "weather"}}}, llmtest.Reply{})
	recorded.CallID = owner.post(recorded.Chat+"/messages", object{"content": "Weather?", "tools": []object{{"name": "weather"}}}).text("tool_calls.0.id")
	s.settle()
	later, laterRoutes := recordLaterData(owner)
	recorded.Later = later

	for _, route := range append(laterRoutes,
		"/api/v1/auth/me", "/api/v1/api-keys", "/api/v1/usage?from=2000-01-01&to=2999-01-01", "/api/v1/sparks", "/api/v1/sparks/ada/knowledge",
		"/api/v1/chats?endUserId=kim", recorded.Chat+"/messages", "/api/v1/uploads", "/api/v1/end-users/kim/export", threadsPath, threadsPath+"/"+thread,
	) {
		recorded.Replies[route] = withoutLinks(owner.get(route).expect(http.StatusOK).body)
	}
	for name, data := range s.stored() {
		partition, sort, isRow := strings.Cut(name, " ")
		if !isRow {
			recorded.Objects[name] = data
			continue
		}
		items, err := s.ports("").Table.Get(t.Context(), table.Key{Partition: partition, Sort: sort})
		require.NoError(t, err)
		recorded.Rows = append(recorded.Rows, *items[0])
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	zipped := gzip.NewWriter(file)
	require.NoError(t, json.NewEncoder(zipped).Encode(recorded))
	require.NoError(t, errors.Join(zipped.Close(), file.Close()))
}

// restore puts what was recorded in the stage's table and bucket.
func (s *testStage) restore(recorded storedStage) {
	t := s.t
	var err error
	ports := s.ports("")
	for _, row := range recorded.Rows {
		if len(row.Counts) > 0 {
			_, err = ports.Table.Add(t.Context(), row.Key, row.Counts, row.Expires)
		} else {
			err = ports.Table.Write(t.Context(), table.Put(row))
		}
		require.NoError(t, err)
	}
	for key, data := range recorded.Objects {
		require.NoError(t, ports.Bucket.Put(t.Context(), key, data))
	}
}
