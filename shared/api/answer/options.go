// Package answer holds the wire types that the generating routes share: a
// caller's options and messages on the way in, and an answer on the way out.
package answer

import (
	"bytes"
	"cmp"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

// noParameters is the schema of a tool that declares none.
const noParameters = `{"type":"object","properties":{}}`

// Options are the fields that shape an answer, wherever one is asked for.
type Options struct {
	ResponseFormat    *ResponseFormat   `json:"response_format,omitzero"`
	Tools             []Tool            `json:"tools,omitzero" doc:"At most 128, with unique names."`
	ToolChoice        ToolChoice        `json:"tool_choice,omitzero" doc:"\"auto\", \"required\", \"none\" or {name}."`
	ParallelToolCalls *bool             `json:"parallel_tool_calls,omitzero" doc:"false allows at most one call in the reply."`
	Filter            map[string]string `json:"filter,omitzero" doc:"Pairs that a knowledge item's metadata must all have."`
	Stream            bool              `json:"stream,omitzero" doc:"true answers with server-sent events."`
	Sampling
	Unsupported
}

// ModelChoice is a caller's override of the model.
type ModelChoice struct {
	Model    string `json:"model,omitzero"`
	Provider string `json:"provider,omitzero" doc:"openai, anthropic, google or bedrock."`
}

// CheckPaired refuses a model without its provider, or the reverse.
func (c ModelChoice) CheckPaired() error {
	if (c.Model == "") != (c.Provider == "") {
		return domain.Invalidf("model and provider must be sent together, or both left out")
	}
	return nil
}

// ResponseFormat asks for JSON.
type ResponseFormat struct {
	Type       string      `json:"type" enum:"text,json_object,json_schema"`
	JSONSchema *JSONSchema `json:"json_schema,omitzero"`
}

// JSONSchema is the schema that a reply is guaranteed to fit.
type JSONSchema struct {
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Schema      jsontext.Value `json:"schema"`
}

// Function describes a tool.
type Function struct {
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters,omitzero" doc:"A JSON Schema of an object."`
	Strict      *bool          `json:"strict,omitzero" doc:"Unless false, returned arguments fit parameters."`
}

// Tool is a Function, flat or in OpenAI's nested form.
type Tool struct {
	Function
	Type   string    `json:"type,omitzero" enum:"function"`
	Nested *Function `json:"function,omitzero"`
}

// ToolChoice is a mode, or the one tool to call.
type ToolChoice struct{ choice domain.ToolChoice }

// NamedTool is the object form of a ToolChoice.
type NamedTool struct {
	Name     string    `json:"name,omitzero"`
	Function *Function `json:"function,omitzero"`
}

// Forms implements api.Union.
func (ToolChoice) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[NamedTool]()}
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *ToolChoice) UnmarshalJSON(data []byte) error {
	var named NamedTool
	switch string(data) {
	case `"auto"`, `null`:
	case `"required"`:
		c.choice.Mode = domain.ToolsRequired
	case `"none"`:
		c.choice.Mode = domain.ToolsNone
	default:
		if json.Unmarshal(data, &named) == nil && named.Function != nil {
			named.Name = named.Function.Name
		}
		if named.Name == "" {
			return domain.Invalidf(`must be "auto", "required", "none" or {"name": "<a tool>"}`)
		}
		c.choice = domain.ToolChoice{Mode: domain.ToolsRequired, Name: named.Name}
	}
	return nil
}

// Domain translates the options. Tools stays nil when the caller sent no list.
func (o Options) Domain(model ModelChoice) (domain.Options, error) {
	options := domain.Options{Model: domain.Model{Provider: model.Provider, Name: model.Model}, Choice: o.ToolChoice.choice}
	options.Choice.Single = o.ParallelToolCalls != nil && !*o.ParallelToolCalls
	if o.Tools != nil {
		options.Tools = make([]domain.Tool, len(o.Tools))
	}
	for i, tool := range o.Tools {
		if tool.Type != "" && tool.Type != "function" {
			return options, domain.Invalidf(`tools[%d].type must be "function"`, i)
		}
		options.Tools[i] = cmp.Or(tool.Nested, &tool.Function).Domain()
	}
	options.AddFilters(o.Filter)
	var formatErr, samplingErr error
	options.Format, formatErr = o.ResponseFormat.domain()
	options.Sampling, samplingErr = o.Sampling.Domain()
	return options, cmp.Or(formatErr, samplingErr, domain.CheckFilter("filter", o.Filter), o.check())
}

// Domain translates a tool.
func (f Function) Domain() domain.Tool {
	tool := domain.Tool{Name: f.Name, Description: f.Description, Parameters: Compact(f.Parameters), Strict: f.Strict == nil || *f.Strict}
	if tool.Parameters == nil {
		tool.Parameters = []byte(noParameters)
	}
	return tool
}

func (f *ResponseFormat) domain() (*domain.Format, error) {
	switch {
	case f == nil || f.Type == "text":
		return nil, nil
	case f.Type == "json_object":
		return &domain.Format{}, nil
	case f.Type != "json_schema":
		return nil, domain.Invalidf(`response_format.type must be "text", "json_object" or "json_schema"`)
	case f.JSONSchema == nil || Compact(f.JSONSchema.Schema) == nil:
		return nil, domain.Invalidf("response_format.json_schema.schema is required")
	}
	return &domain.Format{Name: f.JSONSchema.Name, Description: f.JSONSchema.Description, Schema: Compact(f.JSONSchema.Schema)}, nil
}

// Compact is a decoded JSON value without its indentation, and nil for one that is absent or null.
func Compact(value jsontext.Value) []byte {
	if len(value) == 0 || value.Kind() == 'n' {
		return nil
	}
	// A search for one byte is many times quicker than bytes.ContainsAny.
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 || bytes.IndexByte(value, '\t') >= 0 {
		// Compact works in place, and would leave the caller's slice with a stale tail.
		value = value.Clone()
		// The decoder has already found it valid.
		_ = value.Compact()
	}
	return value
}
