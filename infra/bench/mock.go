package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	chatModel = "gpt-4.1-mini"
	// summaryModel tells the mock that it is asked for a summary.
	summaryModel = "summarizer"
	summaryBytes = 2000

	replyHead  = `{"id":"chatcmpl-1","created":1700000000,"model":"` + chatModel + `",`
	chunkHead  = "data: " + replyHead + `"object":"chat.completion.chunk","choices":[`
	replyUsage = `"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120}}`
)

// mock is an OpenAI-compatible provider that answers at once. It parses no
// prompt, unlike the strict fakes of llmtest, so as to leave the cores to the servers.
type mock struct {
	summary []byte
}

func serveMock(addr string) error {
	m := &mock{}
	summary, _ := jsontext.AppendQuote(nil, newProse(0, 0).text(summaryBytes)) // the text is valid UTF-8
	m.summary, _ = jsontext.AppendQuote(nil, `{"summary":`+string(summary)+`}`)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.complete)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		replyJSON(w, `{"object":"list","data":[{"id":"`+chatModel+`","object":"model","created":1700000000,"owned_by":"mock"}]}`)
	})
	return http.ListenAndServe(addr, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The mock is every server's proxy, so a call meant for the outside ends here.
		if r.Method == http.MethodConnect || r.URL.IsAbs() {
			log.Println("refused a call to", r.Host)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

func replyJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = io.WriteString(w, body)
}

// readBody gives what there is of a body. One cut short fails where it is parsed.
func readBody(r *http.Request) []byte {
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, _ = body.ReadFrom(r.Body)
	return body.Bytes()
}

func (m *mock) complete(w http.ResponseWriter, r *http.Request) {
	prompt := readBody(r)
	reply := func(quoted string) {
		replyJSON(w, replyHead+`"object":"chat.completion","choices":[{"index":0,"finish_reason":"stop",`+
			`"message":{"role":"assistant","content":`+quoted+`}}],`+replyUsage)
	}
	if bytes.HasPrefix(prompt, []byte(`{"model":"`+summaryModel+`"`)) {
		reply(string(m.summary))
		return
	}
	if bytes.HasPrefix(prompt, []byte(`{"model":"`+panelModel)) {
		reply(strconv.Quote(panelReply(prompt)))
		return
	}
	asked, ok := lastTicket(prompt)
	first := asked.echo(echo{promptBytes: int64(len(prompt)), arrived: time.Now()})
	switch {
	case !ok:
		http.Error(w, "the prompt has no ticket", http.StatusBadRequest)
	case bytes.Contains(prompt, []byte(`"include_usage"`)):
		stream(w, first, asked)
	default:
		reply(`"` + first + asked.rest() + `"`)
	}
}

// stream sends each token on its own, as a provider does.
func stream(w http.ResponseWriter, first string, asked ticket) {
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	chunk := chunkHead + `{"index":0,"finish_reason":null,"delta":{"role":"assistant","content":"` + first + "\"}}]}\n\n"
	for i := range asked.tokens {
		if _, err := io.WriteString(w, chunk); err != nil || control.Flush() != nil {
			return
		}
		chunk = chunkHead + `{"index":0,"finish_reason":null,"delta":{"content":"` + token(i) + "\"}}]}\n\n"
		time.Sleep(asked.pace)
	}
	_, _ = io.WriteString(w, chunkHead+`{"index":0,"finish_reason":"stop","delta":{}}]}`+"\n\n"+chunkHead+"],"+replyUsage+"\n\ndata: [DONE]\n\n")
}
