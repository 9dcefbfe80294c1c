package openai

import (
	"slices"
	"strings"

	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/llm/transport"
	"parley/shared/schema"
)

// chatRequest has only what compatible servers commonly accept. Chat
// Completions stores nothing unless it is asked to.
type chatRequest struct {
	Model             string        `json:"model"`
	Messages          []chatMessage `json:"messages"`
	Tools             []chatTool    `json:"tools,omitzero"`
	ToolChoice        string        `json:"tool_choice,omitzero"`
	ParallelToolCalls *bool         `json:"parallel_tool_calls,omitzero"`
	ResponseFormat    struct {
		Type       string `json:"type"`
		JSONSchema format `json:"json_schema,omitzero"`
	} `json:"response_format,omitzero"`
	Temperature         *float64 `json:"temperature,omitzero"`
	TopP                *float64 `json:"top_p,omitzero"`
	MaxTokens           int      `json:"max_tokens,omitzero"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitzero"`
	Stop                []string `json:"stop,omitempty"`
	Stream              bool     `json:"stream,omitzero"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role       string         `json:"role"`
	Content    any            `json:"content"` // a string or a list of parts
	ToolCalls  []chatCall     `json:"tool_calls,omitzero"`
	ToolCallID string         `json:"tool_call_id,omitzero"`
	Reasoning  map[string]any `json:",embed"`
}

type chatContent struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Reasoning map[string]any `json:",embed"`
}

// quirks are a server's departures from the common form. Most show only in its refusals.
type quirks struct {
	shortIDs         bool // Mistral
	demandsReasoning bool // DeepSeek and Kimi, even on calls that they did not make
	refusesReasoning bool
	completionTokens bool // OpenAI's own name for max_tokens
	noSchemas        bool // DeepSeek, which has only JSON mode
}

func quirksOf(model domain.Model) quirks {
	name := strings.ToLower(model.Name)
	isMistral := strings.Contains(name, "stral") || strings.Contains(name, "xtral")
	return quirks{shortIDs: isMistral, completionTokens: llm.CapabilitiesOf(model).Phases}
}

func newChatRequest(request llm.Request, plan schema.Plan, server quirks) *chatRequest {
	body := &chatRequest{
		Model:       request.Model.Name,
		Messages:    make([]chatMessage, 0, len(request.Messages)+1),
		Temperature: request.Sampling.Temperature,
		TopP:        request.Sampling.TopP,
		MaxTokens:   request.Sampling.MaxOutputTokens,
		Stop:        transport.StopSequences(request),
		Stream:      request.OnText != nil,
	}
	if server.completionTokens {
		body.MaxTokens, body.MaxCompletionTokens = 0, body.MaxTokens
	}
	body.StreamOptions.IncludeUsage = body.Stream
	body.setTools(request.Choice, plan.Tools)

	// Compatible servers may ignore a choice, and hold a model to a format's
	// schema without showing it, so both are put in words too. Their grammar
	// for a format leaves no room for a call, so a demand for one comes first.
	demand := transport.CallInstruction(request.Options)
	if demand == "" {
		demand = transport.FormatInstruction(request.Format)
		body.setFormat(request.Format, plan, server)
	}
	if system := transport.Join(append(slices.Clip(request.System), demand)...); system != "" {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: system})
	}
	body.addHistory(request, server)
	return body
}

func (r *chatRequest) setFormat(asked *domain.Format, plan schema.Plan, server quirks) {
	switch {
	case plan.Schema != nil && !server.noSchemas:
		r.ResponseFormat.Type, r.ResponseFormat.JSONSchema = "json_schema", formatOf(asked, plan)
	case asked != nil && (asked.Schema == nil || server.noSchemas):
		r.ResponseFormat.Type = "json_object"
	}
}

func (r *chatRequest) setTools(choice domain.ToolChoice, tools []domain.Tool) {
	if len(tools) == 0 {
		return
	}
	r.Tools = make([]chatTool, 0, len(tools))
	for i := range tools {
		// llama.cpp ignores a choice that names a tool, so that tool is the only one offered.
		if choice.Name == "" || choice.Name == tools[i].Name {
			r.Tools = append(r.Tools, chatTool{Type: "function", Function: functionOf(&tools[i])})
		}
	}
	r.ToolChoice = toolMode(choice)
	if choice.Single {
		r.ParallelToolCalls = new(false)
	}
}

// addHistory joins messages of one role, since many chat templates demand that roles alternate.
func (r *chatRequest) addHistory(request llm.Request, server quirks) {
	ids := transport.CallIDs{Short: server.shortIDs, Verbatim: !server.shortIDs}
	for messages := request.Messages; len(messages) > 0; {
		role, parts := messages[0].Role, slices.Clip(messages[0].Parts)
		for messages = messages[1:]; len(messages) > 0 && messages[0].Role == role; messages = messages[1:] {
			parts = append(parts, messages[0].Parts...)
		}
		switch role {
		case domain.RoleAssistant:
			r.Messages = append(r.Messages, assistantMessage(parts, request.Model, &ids, server))
		case domain.RoleTool:
			for _, result := range (domain.Message{Parts: parts}).Results() {
				r.Messages = append(r.Messages, chatMessage{Role: "tool", Content: resultText(&result), ToolCallID: ids.ForResult(result.CallID)})
			}
			// Mistral refuses a user's message straight after a tool's.
			if len(messages) > 0 && messages[0].Role == domain.RoleUser {
				r.Messages = append(r.Messages, chatMessage{Role: "assistant", Content: "Noted."})
			}
		default:
			r.Messages = append(r.Messages, chatMessage{Role: "user", Content: chatContentOf(parts)})
		}
	}
}

func assistantMessage(parts []domain.Part, model domain.Model, ids *transport.CallIDs, server quirks) chatMessage {
	message := chatMessage{Role: "assistant"}
	var reasoning chatState
	var texts []string
	for _, part := range parts {
		var state chatState
		hasState := !server.refusesReasoning && transport.ReadState(part, model, &state)
		switch {
		case part.Call != nil:
			call := chatCall{ID: ids.ForCall(part.Call.ID), Type: "function", Reasoning: state.Members}
			call.Function.Name, call.Function.Arguments = part.Call.Name, string(transport.Arguments(part.Call))
			message.ToolCalls = append(message.ToolCalls, call)
		case hasState:
			reasoning = state
		}
		texts = append(texts, part.Text)
	}
	text := transport.Join(reasoning.Thought, transport.Join(texts...))
	message.Content, message.Reasoning = text, reasoning.Members
	if reasoning.Parts != nil {
		if text != "" {
			reasoning.Parts = append(reasoning.Parts, chatContent{Type: "text", Text: text})
		}
		message.Content = reasoning.Parts
	}
	if server.demandsReasoning && message.Reasoning == nil {
		message.Reasoning = map[string]any{"reasoning_content": " "}
	}
	return message
}

// chatContentOf prefers a plain string, which every server takes.
func chatContentOf(parts []domain.Part) any {
	if len(parts) == 1 && parts[0].Image == nil {
		return parts[0].Text
	}
	var texts []string
	var content []chatContent
	for _, part := range parts {
		if part.Image != nil {
			image := chatContent{Type: "image_url"}
			image.ImageURL.URL = dataURL(part.Image)
			content = append(content, image)
		} else if part.Text != "" {
			texts = append(texts, part.Text)
			content = append(content, chatContent{Type: "text", Text: part.Text})
		}
	}
	if len(texts) == len(content) {
		return transport.Join(texts...)
	}
	return content
}
