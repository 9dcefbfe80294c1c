package answer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/valyala/fastjson"

	"parley/shared/api"
	"parley/shared/attachment"
	"parley/shared/domain"
)

// MaxMessages is the most messages in one request.
const MaxMessages = 1000

// Content is a string or a list of parts.
type Content struct {
	Text string
	// Files are OpenAI's image and file parts.
	Files []domain.FileRef
}

// ContentPart is one entry of the list form.
type ContentPart struct {
	Type     string `json:"type" enum:"text,image_url,file"`
	Text     string `json:"text,omitzero"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Data     string `json:"file_data" doc:"A data: URL."`
		Filename string `json:"filename,omitzero"`
	} `json:"file,omitzero"`
}

// Forms implements api.Union.
func (Content) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[[]ContentPart]()}
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *Content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '"' {
		// The decoder checks the string. fastjson unquotes it three times as fast, which is most of a long history's cost.
		quoted, err := decoder.ReadValue()
		c.Text = fastjson.GetString(quoted)
		return err
	}
	if decoder.PeekKind() != '[' {
		return json.UnmarshalDecode(decoder, &c.Text)
	}
	var parts []ContentPart
	if err := json.UnmarshalDecode(decoder, &parts); err != nil {
		return err
	}
	var texts []string
	for i, part := range parts {
		switch {
		case part.Type == "text":
			texts = append(texts, part.Text)
		case part.Type == "image_url" && part.ImageURL.URL != "":
			c.Files = append(c.Files, domain.FileRef{URL: part.ImageURL.URL})
		case part.Type == "file" && part.File.Data != "":
			c.Files = append(c.Files, domain.FileRef{URL: part.File.Data, Name: part.File.Filename})
		default:
			return domain.Invalidf("has a part [%d] that is not a text, an image_url with its url, or a file with its file_data", i)
		}
	}
	c.Text = strings.Join(texts, "\n")
	return nil
}

// AttachedFile names a file by exactly one of url and path.
type AttachedFile struct {
	URL  string `json:"url,omitzero"`
	Path string `json:"path,omitzero" doc:"The path of one of your uploads."`
	Name string `json:"name,omitzero"`
	Type string `json:"type,omitzero"`
}

// MessageMetadata is what a caller sends beside a message's content.
type MessageMetadata struct {
	AttachedFiles []AttachedFile `json:"attachedFiles,omitzero" doc:"At most 20."`
	// Images is an earlier answer's, sent back so that the model can show them again.
	Images []struct {
		ID          string `json:"id"`
		Filename    string `json:"filename,omitzero"`
		Description string `json:"description,omitzero"`
	} `json:"images,omitzero"`
}

// UserMessage makes a user's message with the files of its content and of its metadata.
func UserMessage(content Content, metadata MessageMetadata) (domain.Message, error) {
	content.Files = append(api.Each(metadata.AttachedFiles, func(file AttachedFile) domain.FileRef { return domain.FileRef(file) }), content.Files...)
	return content.UserMessage("metadata.attachedFiles")
}

// UserMessage makes a user's message. field is where its files are in the request.
func (c Content) UserMessage(field string) (domain.Message, error) {
	message := domain.TextMessage(domain.RoleUser, c.Text)
	for _, ref := range c.Files {
		message.Attachments = append(message.Attachments, domain.Attachment{Ref: ref})
	}
	return message, attachment.Check(field, c.Files)
}

// Instructions joins the texts that are not empty, as paragraphs.
func Instructions(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Message is one entry of a history that the caller keeps.
type Message struct {
	Role       string          `json:"role" enum:"user,assistant,tool,system,developer"`
	Content    Content         `json:"content,omitzero"`
	ToolCalls  []SentToolCall  `json:"tool_calls,omitzero"`
	ToolCallID string          `json:"tool_call_id,omitzero"`
	Metadata   MessageMetadata `json:"metadata,omitzero"`
}

// SentFunction is the tool and the arguments of a call that is sent back.
type SentFunction struct {
	Name      string         `json:"name,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero" doc:"An object, or a string that holds one."`
}

// SentToolCall is a call that is sent back, flat or in OpenAI's nested form.
type SentToolCall struct {
	ID string `json:"id"`
	SentFunction
	Nested *SentFunction `json:"function,omitzero"`
}

// History translates a request's messages.
func History(messages []Message) ([]domain.Message, error) {
	if len(messages) > MaxMessages {
		return nil, domain.Invalidf("messages has %d entries; the most is %d", len(messages), MaxMessages)
	}
	history := make([]domain.Message, len(messages))
	for i, message := range messages {
		var err error
		if history[i], err = message.domain(); err != nil {
			return nil, domain.Invalidf("messages[%d].%s", i, domain.AsError(err).Message)
		}
	}
	return history, nil
}

// domain's error starts with the field at fault.
func (m Message) domain() (domain.Message, error) {
	if m.Role != "user" && len(m.Metadata.AttachedFiles)+len(m.Content.Files) > 0 {
		return domain.Message{}, domain.Invalidf("role must be user for a message with files")
	}
	switch m.Role {
	case "user":
		return UserMessage(m.Content, m.Metadata)
	case "system", "developer":
		return domain.TextMessage(domain.RoleSystem, m.Content.Text), nil
	case "tool":
		if m.ToolCallID == "" {
			return domain.Message{}, domain.Invalidf("tool_call_id is required on a tool message")
		}
		return domain.ResultsMessage([]domain.ToolResult{{CallID: m.ToolCallID, Content: m.Content.Text}}), nil
	case "assistant":
		return m.assistant()
	default:
		return domain.Message{}, domain.Invalidf("role must be user, assistant, tool or system")
	}
}

func (m Message) assistant() (domain.Message, error) {
	message := domain.TextMessage(domain.RoleAssistant, m.Content.Text)
	for i, sent := range m.ToolCalls {
		call, err := cmp.Or(sent.Nested, &sent.SentFunction).Domain(fmt.Sprintf("tool_calls[%d]", i), sent.ID)
		if err != nil {
			return message, err
		}
		message.Parts = append(message.Parts, domain.Part{Call: &call})
	}
	if len(m.Metadata.Images) > 0 {
		message.Outcome = &domain.Outcome{}
	}
	for _, image := range m.Metadata.Images {
		message.Outcome.Images = append(message.Outcome.Images, domain.Image{ID: image.ID, Filename: image.Filename, Description: image.Description})
	}
	return message, nil
}

// Domain translates a call. field is where it is in the request.
func (f SentFunction) Domain(field, id string) (domain.ToolCall, error) {
	arguments := jsontext.Value(Compact(f.Arguments))
	var quoted string
	if arguments.Kind() == '"' && json.Unmarshal(arguments, &quoted) == nil {
		arguments = jsontext.Value(strings.TrimSpace(quoted))
	}
	if len(arguments) == 0 {
		arguments = jsontext.Value("{}")
	}
	switch {
	case id == "":
		return domain.ToolCall{}, domain.Invalidf("%s needs an id", field)
	case arguments.Kind() != '{' || !arguments.IsValid():
		return domain.ToolCall{}, domain.Invalidf("%s.arguments must be a JSON object", field)
	}
	return domain.ToolCall{ID: id, Name: f.Name, Arguments: arguments}, nil
}
