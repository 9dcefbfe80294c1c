package responses

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api/answer"
	"parley/shared/domain"
	"parley/shared/generate"
)

// The types of item.
const (
	typeMessage   = "message"
	typeCall      = "function_call"
	typeOutput    = "function_call_output"
	typeReference = "item_reference"
)

// Input is a user's text, or a list of items.
type Input struct{ items []InputItem }

// Forms implements api.Union.
func (Input) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[[]InputItem]()}
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (in *Input) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, &in.items)
	}
	in.items = []InputItem{{Role: "user"}}
	return json.UnmarshalDecode(decoder, &in.items[0].Content)
}

// InputItem is a message, a call, a call's output, or a reference to a stored item.
type InputItem struct {
	Type      string         `json:"type,omitzero" enum:"message,function_call,function_call_output,item_reference,reasoning"`
	ID        string         `json:"id,omitzero" doc:"Of the item that a reference stands for."`
	Status    string         `json:"status,omitzero" doc:"Ignored."`
	Role      string         `json:"role,omitzero" enum:"user,assistant,system,developer"`
	Content   InputContent   `json:"content,omitzero"`
	CallID    string         `json:"call_id,omitzero"`
	Name      string         `json:"name,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero" doc:"A string that holds a JSON object."`
	Output    InputContent   `json:"output,omitzero"`
}

// kind is the type, which a message and a reference may leave out.
func (item InputItem) kind() string {
	if item.Type == "" && item.Role == "" && item.ID != "" {
		return typeReference
	}
	return cmp.Or(item.Type, typeMessage)
}

// InputContent is a string or a list of parts.
type InputContent struct{ parts []InputPart }

// InputPart is a text, an image or a file.
type InputPart struct {
	Type        string         `json:"type" enum:"input_text,output_text,refusal,input_image,input_file"`
	Text        string         `json:"text,omitzero"`
	Refusal     string         `json:"refusal,omitzero"`
	ImageURL    string         `json:"image_url,omitzero"`
	FileURL     string         `json:"file_url,omitzero"`
	FileData    string         `json:"file_data,omitzero" doc:"A data: URL, or base64."`
	FileID      string         `json:"file_id,omitzero" doc:"The path of one of your uploads."`
	Filename    string         `json:"filename,omitzero"`
	Annotations jsontext.Value `json:"annotations,omitzero" doc:"Ignored."`
}

// Forms implements api.Union.
func (InputContent) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[[]InputPart]()}
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *InputContent) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, &c.parts)
	}
	c.parts = []InputPart{{Type: "input_text"}}
	return json.UnmarshalDecode(decoder, &c.parts[0].Text)
}

func textContent(text string) InputContent {
	return InputContent{[]InputPart{{Type: "input_text", Text: text}}}
}

// read joins the texts, and lists the files. Its error starts with the index of the part at fault.
func (c InputContent) read() (content answer.Content, err error) {
	var texts []string
	for i, part := range c.parts {
		switch part.Type {
		case "input_text", "output_text", "refusal":
			texts = append(texts, cmp.Or(part.Text, part.Refusal))
		case "input_image", "input_file":
			if part.FileData != "" && !strings.HasPrefix(part.FileData, "data:") {
				part.FileData = "data:;base64," + part.FileData
			}
			ref := domain.FileRef{URL: cmp.Or(part.ImageURL, part.FileURL, part.FileData), Path: part.FileID, Name: part.Filename}
			if (ref.URL == "") == (ref.Path == "") {
				return content, domain.Invalidf("[%d] needs one of image_url, file_url, file_data and file_id", i)
			}
			content.Files = append(content.Files, ref)
		default:
			return content, domain.Invalidf("[%d].type '%s' is not supported", i, domain.Clip(part.Type, domain.MaxNameLength))
		}
	}
	content.Text = strings.Join(texts, "\n")
	return content, nil
}

// dialogue is a list of items as messages. What the model wrote in one step is
// one message, and so are the outputs of its calls.
type dialogue struct {
	messages []domain.Message
	// instructions are the system and developer messages.
	instructions []string
	files        int
}

// add's error starts with the field at fault.
func (d *dialogue) add(item InputItem) error {
	switch item.kind() {
	case typeMessage:
		return d.addMessage(item)
	case typeCall:
		if item.CallID == "" || !generate.IsToolName(item.Name) {
			return domain.Invalidf(" needs a call_id and a tool's name")
		}
		call, err := answer.SentFunction{Name: item.Name, Arguments: item.Arguments}.Domain("", item.CallID)
		d.join(domain.RoleAssistant, domain.Part{Call: &call})
		return err
	case typeOutput:
		output, err := item.Output.read()
		if err != nil || len(output.Files) > 0 || item.CallID == "" {
			return domain.Invalidf(" needs a call_id, and an output that is only text")
		}
		d.join(domain.RoleTool, domain.Part{Result: &domain.ToolResult{CallID: item.CallID, Content: output.Text}})
		return nil
	case "reasoning":
		// It is another model's, and only that model could read it.
		return nil
	}
	return domain.Invalidf(".type '%s' is not supported: Parley has none of OpenAI's hosted tools", domain.Clip(item.Type, domain.MaxNameLength))
}

func (d *dialogue) addMessage(item InputItem) error {
	content, err := item.Content.read()
	switch {
	case err != nil:
		return domain.Invalidf(".content%s", domain.AsError(err).Message)
	case item.Role == "user":
		message, err := content.UserMessage(".content")
		d.messages, d.files = append(d.messages, message), d.files+len(content.Files)
		return err
	case len(content.Files) > 0:
		return domain.Invalidf(".role must be user for a message with files")
	case item.Role == "system" || item.Role == "developer":
		d.instructions = append(d.instructions, content.Text)
	case item.Role != "assistant":
		return domain.Invalidf(".role must be user, assistant, system or developer")
	case len(d.messages) > 0 && len(d.messages[len(d.messages)-1].Calls()) > 0:
		// Nothing may stand between calls and their outputs.
		d.join(domain.RoleAssistant, domain.Part{Text: content.Text})
	default:
		d.messages = append(d.messages, domain.TextMessage(domain.RoleAssistant, content.Text))
	}
	return nil
}

// join adds a part to the last message if that has the role, and otherwise to a new one.
func (d *dialogue) join(role domain.Role, part domain.Part) {
	if len(d.messages) == 0 || d.messages[len(d.messages)-1].Role != role {
		d.messages = append(d.messages, domain.Message{Role: role})
	}
	last := &d.messages[len(d.messages)-1]
	last.Parts = append(last.Parts, part)
}

// checkAnswerable requires that calls and outputs pair up, and that the end is
// something to answer. With a past, the first outputs may be of its calls.
func (d *dialogue) checkAnswerable(hasPast bool) error {
	var open []domain.ToolCall
	for i, message := range append(slices.Clip(d.messages), domain.Message{}) {
		results := message.Results()
		switch paired, stray := domain.PairResults(open, results); {
		case stray >= 0 && (i > 0 || !hasPast):
			return domain.Invalidf("input has no function_call for the output with call_id %s", quoted(results[stray].CallID))
		case slices.Contains(paired, nil):
			return domain.Invalidf("input has no function_call_output for the call %s", quoted(open[slices.Index(paired, nil)].ID))
		}
		open = message.Calls()
	}
	if len(d.messages) == 0 {
		return domain.Invalidf("input is required")
	}
	if last := d.messages[len(d.messages)-1]; last.Role == domain.RoleAssistant || last.IsEmpty() {
		return domain.Invalidf("input must end with a user's message that is not empty, or with a function_call_output")
	}
	return nil
}

func quoted(id string) string { return fmt.Sprintf("'%s'", domain.Clip(id, domain.MaxNameLength)) }
