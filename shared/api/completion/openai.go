package completion

import (
	"cmp"
	"context"
	"slices"
	"time"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
	"parley/shared/generate"
)

// OpenAIRequest is a Chat Completions request.
type OpenAIRequest struct {
	Model         string           `json:"model" doc:"A spark's id or slug."`
	Messages      []answer.Message `json:"messages"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage,omitzero"`
	} `json:"stream_options,omitzero"`
	User             string `json:"user,omitzero" doc:"The end user, as a completion's endUserId."`
	SafetyIdentifier string `json:"safety_identifier,omitzero" doc:"The same; it wins over user."`
	answer.Options
}

// Subject names the spark and the end user.
func (r *OpenAIRequest) Subject() domain.Subject {
	return domain.Subject{SparkRef: r.Model, EndUserID: cmp.Or(r.SafetyIdentifier, r.User)}
}

// OpenAIReply is a chat.completion or, in a stream, a chunk of one.
type OpenAIReply struct {
	ID       string          `json:"id"`
	Object   string          `json:"object"`
	Created  int64           `json:"created"`
	Model    string          `json:"model"`
	Choices  []OpenAIChoice  `json:"choices"`
	Usage    *OpenAIUsage    `json:"usage,omitzero"`
	Metadata answer.Metadata `json:"parley_metadata,omitempty" doc:"Parley's citations, images and attachments."`
}

// OpenAIChoice has a message, or in a chunk a delta.
type OpenAIChoice struct {
	Index        int            `json:"index"`
	Message      *OpenAIMessage `json:"message,omitzero"`
	Delta        *OpenAIMessage `json:"delta,omitzero"`
	FinishReason *domain.Finish `json:"finish_reason"`
}

// OpenAIMessage is the assistant's message.
type OpenAIMessage struct {
	Role        domain.Role        `json:"role,omitzero"`
	Content     *string            `json:"content"`
	ToolCalls   []OpenAIToolCall   `json:"tool_calls,omitempty"`
	Annotations []OpenAIAnnotation `json:"annotations,omitempty" doc:"The citations that have a URL."`
}

// OpenAIAnnotation cites a page.
type OpenAIAnnotation struct {
	Type     string             `json:"type" enum:"url_citation"`
	Citation answer.URLCitation `json:"url_citation"`
}

// OpenAIToolCall is a call, with its arguments in a string.
type OpenAIToolCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// OpenAIUsage counts tokens.
type OpenAIUsage struct {
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	Details          struct {
		CachedTokens int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (h handlers) completeAsOpenAI(ctx context.Context, call *api.Call, request OpenAIRequest) (OpenAIReply, error) {
	reply := OpenAIReply{ID: "chatcmpl-" + answer.NewMessageID(), Object: "chat.completion", Created: time.Now().Unix(), Model: request.Model}
	endUser := api.EndUserID(cmp.Or(request.SafetyIdentifier, request.User))
	if err := endUser.CheckGiven("safety_identifier or user"); err != nil {
		return reply, err
	}
	spark, err := answer.SparkAsModel(call, request.Model, "")
	if err != nil {
		return reply, err
	}
	run, err := Request{Messages: endingInAQuestion(request.Messages), EndUserID: endUser, Options: request.Options}.request(call, spark)
	if err != nil {
		return reply, err
	}
	events := h.engine.Run(call.UntilClientLeaves(ctx), run)
	var stream *chunks
	var onEvent func(generate.Event)
	if request.Stream {
		stream = &chunks{events: call.Events(), envelope: reply, role: domain.RoleAssistant}
		stream.envelope.Object = "chat.completion.chunk"
		onEvent = stream.sendText
	}
	message, err := generate.Collect(events, onEvent)
	if err != nil {
		return reply, err
	}
	if reply.Metadata, err = answer.MetadataOf(ctx, h.files, message.Outcome); err != nil {
		return reply, err
	}
	reply.Usage = openAIUsage(message.Outcome.Usage)
	choice := OpenAIChoice{Message: openAIMessage(message), FinishReason: &message.Outcome.Finish}
	reply.Choices = []OpenAIChoice{choice}
	if request.Stream {
		stream.finish(reply, request.StreamOptions.IncludeUsage)
	}
	return reply, nil
}

// endingInAQuestion takes a history that ends in system messages, as OpenAI does.
// They go before the user's last message or, if nothing awaits an answer, stand for one.
func endingInAQuestion(messages []answer.Message) []answer.Message {
	end := len(messages)
	for end > 0 && (messages[end-1].Role == "system" || messages[end-1].Role == "developer") {
		end--
	}
	switch {
	case end == len(messages):
	case end == 0 || messages[end-1].Role == "assistant":
		messages[len(messages)-1].Role = "user"
	default:
		// Wherever they stand, they become part of the instructions, in order.
		at := slices.IndexFunc(messages, func(message answer.Message) bool { return message.Role != "system" && message.Role != "developer" })
		return slices.Concat(messages[:at], messages[end:], messages[at:end])
	}
	return messages
}

func openAIMessage(message domain.Message) *OpenAIMessage {
	text := message.Text()
	wire := &OpenAIMessage{Role: domain.RoleAssistant, Content: &text}
	for i, call := range message.Calls() {
		wireCall := OpenAIToolCall{Index: i, ID: call.ID, Type: "function"}
		wireCall.Function.Name, wireCall.Function.Arguments = call.Name, string(call.Arguments)
		wire.ToolCalls, wire.Content = append(wire.ToolCalls, wireCall), api.OrNull(text)
	}
	for _, cited := range answer.CitedSpans(message) {
		if citation := cited.URLCitation(); citation != nil {
			wire.Annotations = append(wire.Annotations, OpenAIAnnotation{Type: "url_citation", Citation: *citation})
		}
	}
	return wire
}

func openAIUsage(usage domain.Usage) *OpenAIUsage {
	wire := &OpenAIUsage{PromptTokens: usage.InputTokens, CompletionTokens: usage.OutputTokens, TotalTokens: usage.InputTokens + usage.OutputTokens}
	wire.Details.CachedTokens = usage.CachedInputTokens
	return wire
}

// chunks is a streamed reply.
type chunks struct {
	events   *api.Events
	envelope OpenAIReply
	role     domain.Role // goes on the first delta only
}

func (c *chunks) sendText(event generate.Event) {
	if text, isText := event.(generate.Text); isText {
		c.send(OpenAIMessage{Content: new(string(text))}, nil)
	}
}

func (c *chunks) send(delta OpenAIMessage, finish *domain.Finish) {
	delta.Role, c.role = c.role, ""
	c.envelope.Choices = []OpenAIChoice{{Delta: &delta, FinishReason: finish}}
	c.events.Send("", &c.envelope)
}

// finish sends what the deltas of text have not.
func (c *chunks) finish(reply OpenAIReply, includeUsage bool) {
	choice := reply.Choices[0]
	if calls := choice.Message.ToolCalls; len(calls) > 0 {
		c.send(OpenAIMessage{ToolCalls: calls}, nil)
	}
	c.envelope.Metadata = reply.Metadata
	c.send(OpenAIMessage{Annotations: choice.Message.Annotations}, choice.FinishReason)
	if includeUsage {
		c.envelope.Choices, c.envelope.Usage, c.envelope.Metadata = nil, reply.Usage, answer.Metadata{}
		c.events.Send("", &c.envelope)
	}
	c.events.SendDone("")
}
