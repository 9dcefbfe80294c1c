package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"parley/infra/client"
)

const (
	responsesPath     = "/api/v1/openai/responses"
	conversationsPath = "/api/v1/openai/conversations"
	uiPath            = "/api/v1/ai-sdk/" + spark
	// formatOverhead is the most CPU that another format may take, as a multiple of the native route's.
	formatOverhead = 1.3
	longReply      = 2000
)

// spoken is an answer in any of the formats.
type spoken struct{ id, text string }

// speak sends a text with a ticket in the body that is made around it, and checks the answer.
func (s *server) speak(ctx context.Context, path, text string, tokens int64, body func(text string) client.Object) (spoken, error) {
	var said spoken
	t := newTicket(tokens)
	response, err := s.api.Open(ctx, client.Request{Method: http.MethodPost, Path: path, Body: body(text + t.String())})
	if err != nil {
		return said, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return said, err
	}
	if said, err = readSpoken(reply); err == nil {
		_, err = t.check(said.text)
	}
	return said, err
}

// readSpoken takes a plain reply, or a stream, of whose events it joins the deltas.
func readSpoken(reply []byte) (said spoken, err error) {
	if reply[0] == '{' {
		var made identified
		if err = json.Unmarshal(reply, &made); err == nil {
			said.text, err = textOf(reply)
		}
		return spoken{made.ID, said.text}, err
	}
	var text strings.Builder
	for line := range bytes.Lines(reply) {
		var event struct {
			Type      string     `json:"type"`
			Text      string     `json:"text"`
			Delta     string     `json:"delta"`
			MessageID string     `json:"messageId"`
			Response  identified `json:"response"`
		}
		if data, isData := bytes.CutPrefix(line, []byte("data: ")); isData && data[0] == '{' {
			if err := json.Unmarshal(data, &event); err != nil {
				return said, err
			}
		}
		if text.WriteString(event.Delta); event.Type == "" {
			text.WriteString(event.Text)
		}
		if id := event.MessageID + event.Response.ID; id != "" {
			said.id = id
		}
	}
	return spoken{said.id, text.String()}, nil
}

// talk is the calls that each hold one whole chat, in one format or another.
type talk struct {
	*server
	texts    []string
	tokens   int64
	streamed bool
}

// hold takes a chat's turns. body is given the answer before.
func (t talk) hold(ctx context.Context, path string, body func(text string, last spoken) client.Object) (samples, error) {
	var last spoken
	var err error
	for turn := 0; turn < turnsPerChat && err == nil; turn++ {
		last, err = t.speak(ctx, path, t.texts[turn], t.tokens, func(text string) client.Object { return body(text, last) })
	}
	return make(samples, turnsPerChat), err
}

func (t talk) chat(ctx context.Context) (samples, error) {
	chat, err := t.newChat(ctx)
	if err != nil {
		return nil, err
	}
	return t.hold(ctx, chat+"/messages", func(text string, _ spoken) client.Object { return client.Object{"content": text, "stream": t.streamed} })
}

func (t talk) completions(ctx context.Context) (samples, error) {
	return t.hold(ctx, "/api/v1/sparks/"+spark+"/completion", func(text string, _ spoken) client.Object {
		return client.Object{"messages": []client.Object{{"role": "user", "content": text}}, "stream": t.streamed}
	})
}

func (t talk) responses(ctx context.Context, more func(last spoken) client.Object) (samples, error) {
	return t.hold(ctx, responsesPath, func(text string, last spoken) client.Object {
		body := client.Object{"model": spark, "input": text, "stream": t.streamed}
		maps.Copy(body, more(last))
		return body
	})
}

func (t talk) unstored(ctx context.Context) (samples, error) {
	return t.responses(ctx, func(spoken) client.Object { return client.Object{"store": false} })
}

func (t talk) chained(ctx context.Context) (samples, error) {
	return t.responses(ctx, func(last spoken) client.Object { return client.Object{"previous_response_id": last.id} })
}

func (t talk) conversation(ctx context.Context) (samples, error) {
	var made identified
	if err := t.api.Do(ctx, client.Request{Method: http.MethodPost, Path: conversationsPath}, &made); err != nil {
		return nil, err
	}
	return t.responses(ctx, func(spoken) client.Object { return client.Object{"conversation": made.ID} })
}

func uiMessage(id, role, text string) client.Object {
	return client.Object{"id": id, "role": role, "parts": []client.Object{{"type": "text", "text": text}}}
}

// useChat sends the whole history each time, as that does by default.
func (t talk) useChat(ctx context.Context, id string) (samples, error) {
	var messages []client.Object
	return t.hold(ctx, uiPath, func(text string, last spoken) client.Object {
		if last.id != "" {
			messages = append(messages, uiMessage(last.id, "assistant", last.text))
		}
		messages = append(messages, uiMessage(rand.Text(), "user", text))
		return client.Object{"id": id, "messages": messages, "trigger": "submit-message"}
	})
}

func (t talk) newUIChat(ctx context.Context) (samples, error) { return t.useChat(ctx, rand.Text()) }

func (s *server) requesting(method, path string, body any) call {
	return func(ctx context.Context) (samples, error) {
		return timed(func() error { return s.api.Do(ctx, client.Request{Method: method, Path: path, Body: body}, nil) })
	}
}

// formatCase is the same work through a native route and through another format's.
type formatCase struct {
	name          string
	native, other call
}

func (b *bench) formatCases(ctx context.Context, s *server) ([]formatCase, error) {
	plain := talk{server: s, texts: b.texts(smallBytes), tokens: shortReply}
	streamed, long := plain, plain
	streamed.streamed, long.streamed, long.tokens = true, true, longReply
	if _, err := streamed.useChat(ctx, "listed"); err != nil {
		return nil, err
	}
	chats, err := client.Data[[]identified](ctx, s.api, http.MethodGet, "/api/v1/chats", nil)
	if err != nil {
		return nil, err
	}
	get := func(path string) call { return s.requesting(http.MethodGet, path, nil) }
	chat, conversation := "/api/v1/chats/"+chats[0].ID, conversationsPath+"/"+chats[0].ID
	return []formatCase{
		// Both pages hold the whole chat.
		{"List a conversation's items", get(chat + "/messages"), get(conversation + "/items?limit=50")},
		{"List UI messages", get(chat + "/messages"), get(uiPath + "/listed/messages")},
		{"Read a conversation", get(chat), get(conversation)},
		{"Create a conversation", s.requesting(http.MethodPost, "/api/v1/chats", client.Object{"sparkId": spark}), s.requesting(http.MethodPost, conversationsPath, nil)},
		{"Response, not stored", plain.completions, plain.unstored},
		{"Response, not stored, streamed", streamed.completions, streamed.unstored},
		{"Response after another", plain.chat, plain.chained},
		{"Response after another, streamed", streamed.chat, streamed.chained},
		{"Response in a conversation", plain.chat, plain.conversation},
		{"Response, 2,000-token stream", long.chat, long.chained},
		{"UI message stream", streamed.chat, streamed.newUIChat},
		{"UI message stream, 2,000 tokens", long.chat, long.newUIChat},
	}, nil
}

// formats compares the CPU of the Responses and AI SDK routes with that of the native ones.
func (b *bench) formats(ctx context.Context) error {
	return withServers(ctx, []starter{b.startParley}, func(servers []*server) error {
		s := servers[0]
		cases, err := b.formatCases(ctx, s)
		if err != nil {
			return err
		}
		compared := newTable("CPU a request, ms", "Native", "This format", "Ratio", "Target")
		for _, c := range cases {
			if !b.wants(c.name) {
				continue
			}
			var cpu [2]time.Duration
			// The first round only warms up.
			for round := range rounds + 1 {
				for i, do := range []call{c.native, c.other} {
					took, err := s.measure(func() (samples, error) { return repeat(ctx, 2, 1, b.duration/rounds, do) })
					if err != nil {
						return fmt.Errorf("%s: %w", c.name, err)
					}
					if round > 0 {
						cpu[i] += took.cpu / rounds
					}
				}
			}
			ratio := ms(cpu[1]) / ms(cpu[0])
			compared.add(c.name, number(ms(cpu[0])), number(ms(cpu[1])), times(ratio), b.report.judge(c.name, ratio <= formatOverhead, "at most %.1f×", formatOverhead))
		}
		b.report.publish("formats", compared)
		return nil
	})
}
