package openai

import (
	"cmp"
	"context"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/llm/transport"
	"parley/shared/schema"
)

// chatBody is a whole completion, or one chunk of a stream.
type chatBody struct {
	Choices []chatChoice     `json:"choices"`
	Usage   *usage           `json:"usage"`
	Error   *transport.Fault `json:"error"`
}

type chatChoice struct {
	Message      chatOutput `json:"message"`
	Delta        chatOutput `json:"delta"`
	FinishReason string     `json:"finish_reason"`
}

type chatOutput struct {
	Role      string         `json:"role"`    // kept out of Others, which most replies then lack
	Content   jsontext.Value `json:"content"` // a string or a list of parts
	Refusal   string         `json:"refusal"`
	ToolCalls []chatCallPart `json:"tool_calls"`
	Others    map[string]any `json:",embed"`
}

type chatCallPart struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"function"`
	Others map[string]any `json:",embed"`
}

// openCall is a tool call that a stream may still add to.
type openCall struct {
	domain.ToolCall
	arguments pieceDecoder
	state     chatState
}

type chatReader struct {
	*transport.Reply
	body    chatBody
	content pieceDecoder
	think   thinkFilter
	state   chatState
	calls   []*openCall
	byIndex map[int]*openCall
}

// complete asks again when a server refuses something that it can do without.
func (p *Provider) complete(ctx context.Context, request llm.Request, plan schema.Plan) (llm.Response, error) {
	const unsupported = `(unavailable|not supported|unsupported|not support|unknown variant)`
	const noSchemas = `(response_format|json_schema).{0,30}` + unsupported + `|` + unsupported + `.{0,30}(response_format|json_schema)`
	quirks := quirksOf(request.Model)
	for {
		response, err := p.completeOnce(ctx, request, newChatRequest(request, plan, quirks))
		refusedFor := func(pattern string) bool { return transport.RefusedFor(response, err, pattern) }
		switch {
		case !quirks.shortIDs && refusedFor(`tool.?(call|use).{0,8}\b_?ids?\b|tool_call_id`):
			quirks.shortIDs = true
		case !quirks.demandsReasoning && refusedFor(`reasoning_content.*(missing|passed back)|missing.*reasoning_content`):
			quirks.demandsReasoning = true
		case !quirks.refusesReasoning && refusedFor(`reasoning(_content|_details)?\b.*(not permitted|unsupported|not supported)`):
			quirks.refusesReasoning = true
		case !quirks.completionTokens && refusedFor(`max_completion_tokens`):
			quirks.completionTokens = true
		case !quirks.noSchemas && plan.Schema != nil && refusedFor(noSchemas) && !refusedFor(`invalid schema`):
			quirks.noSchemas = true
		case err == nil && request.Sampling.Stop != nil && len(response.Message.Parts) == 0 && response.Finish == domain.FinishStop:
			// A server also stops within the model's reasoning. The router applies Stop to the answer alone.
			request.Sampling.Stop = nil
			again, err := p.complete(ctx, request, plan)
			again.Usage = again.Usage.Plus(response.Usage)
			return again, err
		default:
			return response, err
		}
	}
}

func (p *Provider) completeOnce(ctx context.Context, request llm.Request, body *chatRequest) (llm.Response, error) {
	const path = "/chat/completions"
	reader := &chatReader{Reply: transport.NewReply(request), byIndex: map[int]*openCall{}}
	var err error
	if request.OnText != nil {
		err = p.client.Stream(ctx, path, body, reader.readChunk)
	} else if err = p.client.Post(ctx, path, body, &reader.body); err == nil {
		_, err = reader.readBody()
		if err == nil && len(reader.body.Choices) == 0 {
			err = llm.Broken("completion has no choice")
		}
	}
	if err == nil {
		reader.finish()
	}
	return reader.End(err)
}

func (r *chatReader) finish() {
	r.Write(r.think.flush())
	if len(r.calls) == 0 {
		return
	}
	r.state.Thought = r.think.thought.String()
	if state := r.state.encode(); state != nil {
		r.AddReasoning(state)
	}
	for _, call := range r.calls {
		r.AddCall(call.ToolCall, call.state.encode())
	}
}

func (r *chatReader) readChunk(data []byte) (transport.Progress, error) {
	if string(data) == "[DONE]" {
		return transport.Ended, nil
	}
	r.body = chatBody{Choices: r.body.Choices[:0]}
	if err := transport.Unmarshal(data, &r.body); err != nil {
		return transport.Partial, err
	}
	return r.readBody()
}

func (r *chatReader) readBody() (transport.Progress, error) {
	if r.body.Usage != nil {
		r.Usage = r.body.Usage.neutral()
	}
	if r.body.Error != nil {
		return transport.Partial, r.body.Error.Err()
	}
	if len(r.body.Choices) == 0 {
		return transport.Partial, nil
	}
	choice := &r.body.Choices[0]
	// A server may answer a request for a stream with one whole message.
	if choice.Delta.Content != nil || choice.Delta.ToolCalls != nil || choice.Delta.Others != nil || choice.Delta.Refusal+choice.Delta.Role != "" {
		r.readOutput(&choice.Delta, r.readContent(choice.Delta.Content))
	} else {
		for i := range choice.Message.ToolCalls {
			choice.Message.ToolCalls[i].Index = i
		}
		r.readOutput(&choice.Message, withOpeningTag(r.readContent(choice.Message.Content)))
	}
	switch choice.FinishReason {
	case "":
		return transport.Partial, nil
	case "error":
		return transport.Partial, llm.Broken("completion failed")
	case "length", "model_length":
		r.SetFinish(domain.FinishLength)
	case "content_filter":
		r.SetFinish(domain.FinishFiltered)
	}
	return transport.Whole, nil
}

func (r *chatReader) readOutput(output *chatOutput, text string) {
	r.Write(r.think.write(text))
	if output.Refusal != "" {
		r.Write(output.Refusal)
		r.SetFinish(domain.FinishFiltered)
	}
	r.state.addMembers(output.Others)
	for _, piece := range output.ToolCalls {
		r.readCallPiece(piece)
	}
}

// readContent returns the text of a content, and keeps its other parts as state.
func (r *chatReader) readContent(content jsontext.Value) string {
	if content.Kind() != '[' {
		return r.content.decode(content)
	}
	text := ""
	for _, part := range gjson.ParseBytes(content).Array() {
		switch part.Get("type").Str {
		case "text", "output_text":
			text += r.content.decode(jsontext.Value(part.Get("text").Raw))
		case "refusal":
			text += part.Get("refusal").Str
			r.SetFinish(domain.FinishFiltered)
		case "thinking", "reasoning", "redacted_thinking":
			r.state.Parts = joinBlocks(r.state.Parts, []any{part.Value()})
		}
	}
	return text
}

// readCallPiece also copes with servers that give every call the index 0.
func (r *chatReader) readCallPiece(piece chatCallPart) {
	call := r.byIndex[piece.Index]
	if call == nil || piece.Function.Name != "" && call.Name != "" && (piece.ID == "" || piece.ID != call.ID) {
		call = &openCall{}
		r.calls = append(r.calls, call)
		r.byIndex[piece.Index] = call
	}
	call.ID = cmp.Or(call.ID, piece.ID)
	call.Name = cmp.Or(call.Name, piece.Function.Name)
	call.Arguments = append(call.Arguments, call.arguments.decode(piece.Function.Arguments)...)
	call.state.addMembers(piece.Others)
}

// splitPair matches a JSON string that ends in the first half of a surrogate pair.
var splitPair = regexp.MustCompile(`[^\\](?:\\\\)*\\u[dD][89abAB][[:xdigit:]]{2}"$`)

// pieceDecoder decodes the JSON strings that are the pieces of one text. Servers
// that count in UTF-16 may cut a character in two, so a first half waits for its second.
type pieceDecoder struct {
	half   string
	buffer []byte
}

// decode takes an object as its own JSON text, which is how some servers send arguments.
func (d *pieceDecoder) decode(piece jsontext.Value) string {
	const halfAndQuote = len(`\ud83d"`)
	switch piece.Kind() {
	case '{':
		return string(piece)
	case '"':
	default:
		return ""
	}
	if d.half != "" {
		piece, d.half = append([]byte(`"`+d.half), piece[1:]...), ""
	}
	if at := len(piece) - halfAndQuote; at > 0 && piece[at] == '\\' && splitPair.Match(piece) {
		d.half = string(piece[at : len(piece)-1])
		piece = append(piece[:at:at], '"')
	}
	d.buffer, _ = jsontext.AppendUnquote(d.buffer[:0], piece) // what is still invalid becomes U+FFFD
	return string(d.buffer)
}
