package threads

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api/answer"
	"parley/shared/domain"
)

// Run asks for an answer, in a thread or to a whole history.
type Run struct {
	ThreadID        ID                `json:"thread_id,omitzero" doc:"Without one, nothing is stored and messages is the whole history."`
	ParentMessageID *ID               `json:"parent_message_id,omitzero" doc:"An assistant message, or 0 for a new root; the newest by default."`
	Messages        []RunMessage      `json:"messages" doc:"In a thread, exactly one user message."`
	Stream          *bool             `json:"stream,omitzero" doc:"true by default."`
	Background      bool              `json:"background,omitzero" doc:"Without stream: reply with the run's ids only, once it has ended."`
	Instructions    Instructions      `json:"instructions,omitzero"`
	Filter          map[string]string `json:"filter,omitzero" doc:"Pairs that a knowledge item's metadata must all have."`
	Models          struct {
		Orchestration string `json:"orchestration,omitzero" doc:"A model's name, provider/model, or auto."`
	} `json:"models,omitzero"`
	Tools         []RunTool                 `json:"tools,omitzero" doc:"Only those of type generic, which the client runs."`
	ToolResources map[string]jsontext.Value `json:"tool_resources,omitzero" doc:"Refused: resources exist only in Snowflake."`
	ToolChoice    struct {
		Type string   `json:"type,omitzero" enum:"auto,required,tool,none"`
		Name []string `json:"name,omitzero"`
	} `json:"tool_choice,omitzero"`
}

// Subject names the thread.
func (r *Run) Subject() domain.Subject { return r.ThreadID.subject() }

func (r Run) isStream() bool { return r.Stream == nil || *r.Stream }

// RunTool is a tool in Snowflake's shape.
type RunTool struct {
	Spec struct {
		Type        string         `json:"type"`
		Name        string         `json:"name"`
		Description string         `json:"description,omitzero"`
		InputSchema jsontext.Value `json:"input_schema,omitzero"`
	} `json:"tool_spec"`
}

// Instructions is a string, or InstructionParts.
type Instructions struct{ text string }

// InstructionParts are given to the model together, after the persona.
type InstructionParts struct {
	System        string `json:"system,omitzero"`
	Orchestration string `json:"orchestration,omitzero"`
	Response      string `json:"response,omitzero"`
}

// Forms implements api.Union.
func (Instructions) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[InstructionParts]()}
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (i *Instructions) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '"' {
		return json.UnmarshalDecode(decoder, &i.text)
	}
	var parts InstructionParts
	err := json.UnmarshalDecode(decoder, &parts)
	i.text = answer.Instructions(parts.System, parts.Orchestration, parts.Response)
	return err
}

func (r Run) options() (domain.Options, error) {
	options := domain.Options{Model: modelOf(r.Models.Orchestration)}
	if err := domain.CheckFilter("filter", r.Filter); err != nil {
		return options, err
	}
	options.AddFilters(r.Filter)
	for i, tool := range r.Tools {
		if tool.Spec.Type != clientTool {
			return options, domain.Invalidf("tools[%d] has the type '%s', which runs only in Snowflake; Parley supports client tools, of type 'generic'",
				i, domain.Clip(tool.Spec.Type, domain.MaxNameLength))
		}
		options.Tools = append(options.Tools, answer.Function{Name: tool.Spec.Name, Description: tool.Spec.Description, Parameters: tool.Spec.InputSchema}.Domain())
	}
	if len(r.ToolResources) > 0 {
		return options, domain.Invalidf("tool_resources names resources that exist only in Snowflake; Parley supports client tools, which have none")
	}
	switch names := r.ToolChoice.Name; r.ToolChoice.Type {
	case "", "auto":
	case "none":
		options.Choice.Mode = domain.ToolsNone
	case "required":
		options.Choice.Mode = domain.ToolsRequired
	case "tool":
		// A choice among several is a required call with only those on offer.
		options.Choice.Mode = domain.ToolsRequired
		options.Tools = slices.DeleteFunc(options.Tools, func(tool domain.Tool) bool { return !slices.Contains(names, tool.Name) })
		if len(names) == 0 || len(options.Tools) < len(names) {
			return options, domain.Invalidf("tool_choice.name must list tools that are in tools")
		}
	default:
		return options, domain.Invalidf("tool_choice.type must be auto, required, tool or none")
	}
	return options, nil
}

// modelOf reads "provider/model", a plain name, or Snowflake's "openai-" names.
func modelOf(name string) domain.Model {
	if provider, model, ok := strings.Cut(name, "/"); ok {
		return domain.Model{Provider: provider, Name: model}
	}
	if name == "auto" {
		return domain.Model{}
	}
	return domain.Model{Name: strings.TrimPrefix(name, "openai-")}
}
