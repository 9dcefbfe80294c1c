package e2e

import (
	"bytes"
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"parley/shared/blob/blobtest"
	"parley/shared/extract/sample"
	"parley/shared/llm/llmtest"
)

const (
	timeoutFallback = "[Processing timeout - file may be too large]"
	failureFallback = "[Processing failed - file uploaded but analysis unavailable]"
	// wordsInPixels is what the vision model makes of every picture.
	wordsInPixels = "Locker code 4711, on a yellow note."
)

// fileSite is a web server whose files a test sets. It never answers /silent.
type fileSite struct {
	url  string
	host string

	mu      sync.Mutex
	content map[string][]byte
	fetches int
}

func newFileSite(t *testing.T) *fileSite {
	site := &fileSite{content: map[string][]byte{}}
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	site.url, site.host = server.URL, server.Listener.Addr().String()
	return site
}

func (site *fileSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	site.mu.Lock()
	site.fetches++
	content, found := site.content[r.URL.Path]
	site.mu.Unlock()
	switch {
	case r.URL.Path == "/silent":
		<-r.Context().Done()
	case found:
		http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
	default:
		http.NotFound(w, r)
	}
}

// offer serves a file, and returns the entry of attachedFiles that names it.
func (site *fileSite) offer(name string, content []byte) object {
	site.mu.Lock()
	defer site.mu.Unlock()
	site.content["/"+name] = content
	return object{"url": site.url + "/" + name}
}

func (site *fileSite) fetched() int {
	site.mu.Lock()
	defer site.mu.Unlock()
	return site.fetches
}

// newFileStage starts a stage that may fetch from a site, and whose vision model
// reads wordsInPixels. Unless the setup says otherwise a file has minutes, since
// the first PDF on a machine waits for the engine to be compiled.
func newFileStage(t *testing.T, custom setup) (*testStage, *fileSite) {
	site := newFileSite(t)
	if custom.variables == nil {
		custom.variables = map[string]string{}
	}
	custom.variables["PARLEY_FETCH_ALLOW"] = site.host + "," + custom.variables["PARLEY_FETCH_ALLOW"]
	custom.fileTime = cmp.Or(custom.fileTime, 4*time.Minute)
	s := newStage(t, custom)
	s.log.forbid(site.url)
	s.log.forbid(wordsInPixels)
	s.model.Respond(transcribing(func(llmtest.Call) llmtest.Reply { return llmtest.Reply{} }))
	return s, site
}

func isTranscription(call llmtest.Call) bool {
	return strings.HasPrefix(call.System, "You transcribe pictures")
}

// transcribing answers the vision model's calls, and passes on the rest.
func transcribing(others func(llmtest.Call) llmtest.Reply) func(llmtest.Call) llmtest.Reply {
	return func(call llmtest.Call) llmtest.Reply {
		if isTranscription(call) {
			return llmtest.Reply{Text: wordsInPixels}
		}
		return others(call)
	}
}

func (s *testStage) transcriptions() int {
	return len(slices.DeleteFunc(s.model.Calls(), func(call llmtest.Call) bool { return !isTranscription(call) }))
}

// withFiles is a user's message, for a completion's list or as a chat's body.
func withFiles(content string, attached ...object) object {
	return object{"role": "user", "content": content, "metadata": object{"attachedFiles": attached}}
}

// sendFiles sends one message with files, in a completion or in a new chat.
func (c *client) sendFiles(route, spark string, message object) reply {
	c.t.Helper()
	if route == "chat" {
		return c.post(c.newChat(spark, nil)+"/messages", message)
	}
	return c.post(completionPath(spark), object{"messages": []object{message}})
}

// onBothRoutes runs a test for sendFiles' routes.
func onBothRoutes(t *testing.T, test func(t *testing.T, route string)) {
	for _, route := range []string{"completion", "chat"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			test(t, route)
		})
	}
}

// reported lists one field of each entry of metadata.attachments.
func (r reply) reported(field string) []string {
	var values []string
	for _, report := range r.field("metadata.attachments").Array() {
		values = append(values, report.Get(field).String())
	}
	return values
}

func picturesIn(call llmtest.Call) []llmtest.Image {
	var pictures []llmtest.Image
	for _, message := range call.Messages {
		pictures = append(pictures, message.Images...)
	}
	return pictures
}

func pdfSaying(line string) []byte { return sample.PDF(sample.PDFPage{Lines: []string{line}}) }

func docxSaying(line string) []byte {
	return sample.DOCX("<w:p><w:r><w:t>"+line+"</w:t></w:r></w:p>", nil)
}

// followSigned makes a request to a signed link, with no API key.
func followSigned(t *testing.T, method, link string, headers map[string]string, body []byte) reply {
	t.Helper()
	status, header, text := blobtest.Call(t, method, link, headers, string(body))
	return reply{t: t, status: status, header: header, body: text}
}

// putBytes sends a file to the link in the reply to POST /api/v1/uploads.
func (r reply) putBytes(content []byte) reply {
	r.t.Helper()
	headers := map[string]string{}
	for name, value := range r.field("data.headers").Map() {
		headers[name] = value.Str
	}
	return followSigned(r.t, r.text("data.method"), r.text("data.url"), headers, content)
}

// uploadFile uploads a file with the given fields, and returns the entry of attachedFiles that names it.
func (c *client) uploadFile(content []byte, fields object) object {
	c.t.Helper()
	ticket := c.post("/api/v1/uploads", merged(object{"name": "notes.txt", "size": len(content)}, fields)).expect(http.StatusCreated)
	ticket.putBytes(content).expect(http.StatusOK)
	return object{"path": ticket.text("data.path")}
}
