package api

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/account"
	"parley/shared/domain"
	"parley/shared/telemetry"
)

// Call is one request, as its handler sees it.
type Call struct {
	// Pass is nil only on a route for Anyone.
	*account.Pass
	Request   *http.Request
	RequestID string

	server  *Server
	writer  http.ResponseWriter
	dialect Dialect
	body    *bytes.Buffer
	status  int // zero until the reply has begun
	events  *Events
	// stop ends the context of UntilClientLeaves, if there is one.
	stop         context.CancelCauseFunc
	stopWatching func() bool
}

// buffers holds request and reply bodies between uses.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func takeBuffer() *bytes.Buffer {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

// replyOptions mend a provider's broken UTF-8 rather than fail a finished turn.
var replyOptions = jsontext.AllowInvalidUTF8(true)

// key reads the API key from the Authorization header.
func (c *Call) key(audience Audience) (string, error) {
	scheme, key, _ := strings.Cut(c.Request.Header.Get("Authorization"), " ")
	key = strings.TrimSpace(key)
	if token, ok := strings.CutPrefix(key, "Token="); ok && c.dialect == Cortex && strings.EqualFold(scheme, "Snowflake") {
		scheme, key = "Bearer", strings.Trim(token, `"`)
	}
	if audience != Anyone && (key == "" || !strings.EqualFold(scheme, "Bearer")) {
		return "", domain.Errorf(domain.CodeUnauthorized, "An API key is required: send 'Authorization: Bearer <key>'")
	}
	return key, nil
}

func (c *Call) admit(ctx context.Context, key string, audience Audience, subject domain.Subject) error {
	began := time.Now()
	pass, err := c.server.accounts.Admit(ctx, key, subject)
	telemetry.Time(ctx, telemetry.AuthLatency, time.Since(began))
	if pass == nil {
		return err
	}
	pass.Caller.RequestID = c.RequestID
	c.Pass = pass
	// Set directly, to keep the letter case that the API is documented with.
	header := c.writer.Header()
	header["RateLimit-Limit"] = []string{strconv.FormatInt(pass.RateLimit, 10)}
	header["RateLimit-Remaining"] = []string{strconv.FormatInt(pass.RateRemaining, 10)}
	header["RateLimit-Reset"] = []string{wholeSeconds(pass.RateResetsIn)}
	if err == nil && audience == FullKeys && pass.Caller.Key.Scope != domain.ScopeFull {
		return domain.AccessDenied()
	}
	return err
}

func wholeSeconds(wait time.Duration) string {
	return strconv.Itoa(int(math.Ceil(wait.Seconds())))
}

// UntilClientLeaves is a context for work that is of use only to this client.
// On Lambda that is known only once a stream's write fails. Call it before Events.
func (c *Call) UntilClientLeaves(ctx context.Context) context.Context {
	ctx, c.stop = context.WithCancelCause(ctx)
	c.stopWatching = context.AfterFunc(c.Request.Context(), func() {
		if errors.Is(c.Request.Context().Err(), context.Canceled) {
			c.markGone()
		}
	})
	return ctx
}

func (c *Call) markGone() {
	if c.stop != nil {
		c.stop(domain.Invalidf("The client has gone").Because(context.Canceled))
	}
}

// SetHeader sets a header of the reply. Call it before Events.
func (c *Call) SetHeader(name, value string) { c.writer.Header().Set(name, value) }

func (c *Call) hasAnswered() bool { return c.status != 0 || c.events != nil }

func (c *Call) writeStatus(status int) {
	c.status = status
	header := c.writer.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	c.writer.WriteHeader(status)
}

func (c *Call) writeJSON(status int, body any) error {
	buffer := takeBuffer()
	defer buffers.Put(buffer)
	if err := json.MarshalWrite(buffer, body, replyOptions); err != nil {
		return err
	}
	header := c.writer.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(buffer.Len()))
	c.writeStatus(status)
	// A client that has gone cannot be told of it.
	_, _ = c.writer.Write(buffer.Bytes())
	// A client on a socket need not wait for the log. Lambda gives nothing out before the handler returns.
	if c.Request.Context().Value(http.ServerContextKey) != nil {
		_ = http.NewResponseController(c.writer).Flush()
	}
	return nil
}

// StreamJSON begins a 200 whose body is too large to hold. If the handler then
// fails, the document is left unfinished, so that no client takes it for whole.
func (c *Call) StreamJSON() *jsontext.Encoder {
	c.writer.Header().Set("Content-Type", "application/json")
	c.writeStatus(http.StatusOK)
	return jsontext.NewEncoder(c.writer, replyOptions)
}

func (c *Call) writeError(failure *domain.Error) {
	body := c.dialect.ErrorBody(failure, c.RequestID)
	if c.events != nil && c.events.fail(failure, c.dialect.errorEvent(), body) || c.status != 0 {
		return
	}
	if failure.RetryAfter > 0 {
		c.writer.Header().Set("Retry-After", wholeSeconds(failure.RetryAfter))
	}
	if failure.Code == domain.CodeUnauthorized {
		c.writer.Header().Set("WWW-Authenticate", "Bearer")
	}
	// An error body is plain strings and numbers, which always encode.
	_ = c.writeJSON(StatusOf(failure.Code), body)
}

func (c *Call) finish() {
	if c.stopWatching != nil {
		c.stopWatching()
	}
	if c.events != nil && c.events.close() {
		c.status = http.StatusOK
	}
	if c.body != nil {
		buffers.Put(c.body)
	}
}
