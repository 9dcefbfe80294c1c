package responses

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
)

// ResponseRequest asks for a response.
type ResponseRequest struct {
	Model              string          `json:"model,omitzero" doc:"A spark's id or slug. By default, that of the conversation or the previous response."`
	Input              Input           `json:"input,omitzero"`
	Instructions       string          `json:"instructions,omitzero" doc:"Given after the persona, for this response alone."`
	PreviousResponseID string          `json:"previous_response_id,omitzero"`
	Conversation       ConversationRef `json:"conversation,omitzero"`
	Store              *bool           `json:"store,omitzero" doc:"false makes a completion, of which nothing is stored."`
	Stream             bool            `json:"stream,omitzero"`

	Tools             []FunctionTool    `json:"tools,omitzero"`
	ToolChoice        answer.ToolChoice `json:"tool_choice,omitzero"`
	ParallelToolCalls *bool             `json:"parallel_tool_calls,omitzero"`
	Text              TextOptions       `json:"text,omitzero"`
	Temperature       *float64          `json:"temperature,omitzero"`
	TopP              *float64          `json:"top_p,omitzero"`
	MaxOutputTokens   *int              `json:"max_output_tokens,omitzero"`
	Filter            map[string]string `json:"filter,omitzero" doc:"Pairs that a knowledge item's metadata must all have."`

	User             string            `json:"user,omitzero" doc:"The end user."`
	SafetyIdentifier string            `json:"safety_identifier,omitzero" doc:"The same; it wins over user."`
	Metadata         map[string]string `json:"metadata,omitzero" doc:"Returned in the reply, and not stored."`

	Background  bool           `json:"background,omitzero" doc:"Only false."`
	Prompt      jsontext.Value `json:"prompt,omitzero" doc:"Refused."`
	Moderation  jsontext.Value `json:"moderation,omitzero" doc:"Refused."`
	TopLogprobs int            `json:"top_logprobs,omitzero" doc:"Only 0."`
	Include     []string       `json:"include,omitzero" doc:"Log probabilities are refused, and the rest has no effect."`
}

// FunctionTool is a tool of the caller's.
type FunctionTool struct {
	Type string `json:"type" enum:"function"`
	answer.Function
}

// TextOptions shape the text.
type TextOptions struct {
	Format TextFormat `json:"format,omitzero"`
}

// TextFormat asks for text or for JSON.
type TextFormat struct {
	Type        string         `json:"type" enum:"text,json_object,json_schema"`
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Schema      jsontext.Value `json:"schema,omitzero"`
	Strict      *bool          `json:"strict,omitzero" doc:"A reply fits its schema either way."`
}

// ConversationRef names a conversation.
type ConversationRef struct{ id string }

// ConversationLink is the object form of a ConversationRef.
type ConversationLink struct {
	ID string `json:"id"`
}

// Forms implements api.Union.
func (ConversationRef) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[ConversationLink]()}
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (r *ConversationRef) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, &r.id)
	}
	var link ConversationLink
	err := json.UnmarshalDecode(decoder, &link)
	if r.id = link.ID; err == nil && r.id == "" {
		return domain.Invalidf("needs an id")
	}
	return err
}

// Subject names the spark, the chat and the end user.
func (r *ResponseRequest) Subject() domain.Subject {
	chatID := cmp.Or(chatIDOf(r.Conversation.id), parseResponseID(r.PreviousResponseID).chatID)
	return domain.Subject{SparkRef: r.Model, ConversationID: chatID, EndUserID: r.endUser()}
}

func (r *ResponseRequest) endUser() string { return cmp.Or(r.SafetyIdentifier, r.User) }
func (r *ResponseRequest) isStored() bool  { return r.Store == nil || *r.Store }
func (r *ResponseRequest) hasPast() bool {
	return r.PreviousResponseID != "" || r.Conversation.id != ""
}

// check refuses what cannot be honoured.
func (r *ResponseRequest) check() error {
	if at := slices.IndexFunc(r.Tools, func(tool FunctionTool) bool { return tool.Type != "function" }); at >= 0 {
		return domain.Invalidf("tools[%d].type '%s' is not supported: Parley has none of OpenAI's hosted tools, and takes only \"function\". "+
			"A spark has its own knowledge, web search and MCP servers", at, domain.Clip(r.Tools[at].Type, domain.MaxNameLength))
	}
	switch format := r.Text.Format; {
	case r.Background:
		return domain.Invalidf("background mode is not supported: a stored response is finished even if its client leaves")
	case answer.Compact(r.Prompt) != nil:
		return domain.Invalidf("prompt is not supported: a spark's persona takes the place of a stored prompt")
	case answer.Compact(r.Moderation) != nil:
		return domain.Invalidf("moderation is not supported")
	case r.TopLogprobs != 0 || slices.Contains(r.Include, "message.output_text.logprobs"):
		return domain.Invalidf("logprobs are not supported")
	case r.PreviousResponseID != "" && r.Conversation.id != "":
		return domain.Invalidf("previous_response_id and conversation cannot be sent together")
	case r.hasPast() && !r.isStored():
		return domain.Invalidf("store cannot be false with previous_response_id or conversation: send the history as input")
	case r.MaxOutputTokens != nil && *r.MaxOutputTokens < 1:
		return domain.Invalidf("max_output_tokens must be at least 1")
	case !slices.Contains([]string{"", "text", "json_object", "json_schema"}, format.Type):
		return domain.Invalidf(`text.format.type must be "text", "json_object" or "json_schema"`)
	case format.Type == "json_schema" && answer.Compact(format.Schema) == nil:
		return domain.Invalidf("text.format.schema is required")
	}
	return api.EndUserID(r.endUser()).CheckGiven("safety_identifier or user")
}

func (r *ResponseRequest) options() (domain.Options, error) {
	if err := r.check(); err != nil {
		return domain.Options{}, err
	}
	options := answer.Options{
		ToolChoice: r.ToolChoice, ParallelToolCalls: r.ParallelToolCalls, Filter: r.Filter,
		Sampling: answer.Sampling{Temperature: r.Temperature, TopP: r.TopP, MaxTokens: r.MaxOutputTokens},
	}
	if r.Tools != nil {
		options.Tools = make([]answer.Tool, len(r.Tools))
	}
	for i, tool := range r.Tools {
		options.Tools[i].Function = tool.Function
	}
	if format := r.Text.Format; format.Type != "" {
		schema := &answer.JSONSchema{Name: format.Name, Description: format.Description, Schema: format.Schema}
		options.ResponseFormat = &answer.ResponseFormat{Type: format.Type, JSONSchema: schema}
	}
	return options.Domain(answer.ModelChoice{})
}
