package aisdk

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
	"parley/shared/fetch"
)

// uploadScheme begins the url of a file part that names an upload by its path.
const uploadScheme = "upload:"

// UIRequest is what useChat and assistant-ui send.
type UIRequest struct {
	ID        string          `json:"id" doc:"Your id for the chat, within your account, the end user and the spark."`
	Messages  []SentUIMessage `json:"messages" doc:"The last is answered. Of the others only the ids are read."`
	Trigger   string          `json:"trigger,omitzero" enum:"submit-message,regenerate-message"`
	MessageID string          `json:"messageId,omitzero" doc:"The message that is edited or regenerated."`
	EndUserID api.EndUserID   `json:"endUserId,omitzero" doc:"As the query parameter."`
	Metadata  jsontext.Value  `json:"metadata,omitzero" doc:"Ignored."`

	System string                     `json:"system,omitzero" doc:"Given after the persona, for this answer alone."`
	Tools  map[string]answer.Function `json:"tools,omitzero" doc:"Those that the page runs, by name."`
	Filter map[string]string          `json:"filter,omitzero" doc:"Pairs that a knowledge item's metadata must all have."`
}

// SentUIMessage is a message as the client has it. Few are read past their id, so the rest is not decoded at first.
type SentUIMessage struct {
	ID       string         `json:"id,omitzero"`
	Role     domain.Role    `json:"role" enum:"user,assistant,system"`
	Parts    jsontext.Value `json:"parts" doc:"A list of text, file and tool parts. A file's url may be upload: and an upload's path."`
	Metadata jsontext.Value `json:"metadata,omitzero"`
}

type sentPart struct {
	Type       string         `json:"type"`
	Text       string         `json:"text"`
	URL        string         `json:"url"`
	MediaType  string         `json:"mediaType"`
	Filename   string         `json:"filename"`
	ToolCallID string         `json:"toolCallId"`
	State      string         `json:"state"`
	Output     jsontext.Value `json:"output"`
	ErrorText  string         `json:"errorText"`
}

// Subject names the chat and the end user.
func (r *UIRequest) Subject() domain.Subject {
	return domain.Subject{Alias: r.ID, EndUserID: string(r.EndUserID)}
}

func (r *UIRequest) check(call *api.Call) error {
	switch inQuery := call.Query("endUserId"); {
	case r.ID == "":
		return domain.Invalidf("id is required")
	case len(r.Messages) == 0:
		return domain.Invalidf("messages must end with the message to answer")
	case r.Trigger != "" && r.Trigger != "submit-message" && r.Trigger != "regenerate-message":
		return domain.Invalidf(`trigger must be "submit-message" or "regenerate-message"`)
	case inQuery != "" && r.EndUserID != "" && inQuery != string(r.EndUserID):
		return domain.Invalidf("endUserId differs between the query and the body")
	}
	return cmp.Or(domain.CheckLength("id", r.ID, domain.MaxNameLength), domain.CheckLength("The last message's id", r.last().ID, domain.MaxNameLength))
}

func (r *UIRequest) last() SentUIMessage { return r.Messages[len(r.Messages)-1] }

// replaces reports whether the last message is edited, or its answer regenerated.
func (r *UIRequest) replaces() bool { return r.MessageID != "" || r.Trigger == "regenerate-message" }

// options has the tools in the order of their names, which keeps the start of the prompt the same.
func (r *UIRequest) options() (domain.Options, error) {
	options := answer.Options{Filter: r.Filter}
	for _, name := range slices.Sorted(maps.Keys(r.Tools)) {
		function := r.Tools[name]
		function.Name = name
		options.Tools = append(options.Tools, answer.Tool{Function: function})
	}
	return options.Domain(answer.ModelChoice{})
}

// question is the last message: the user's, or the outputs that the page has added to the assistant's.
// stored has, by name, the files of the message that it replaces.
func (r *UIRequest) question(isToken bool, stored map[string]string) (domain.Message, error) {
	var parts []sentPart
	last := r.last()
	switch {
	case json.Unmarshal(last.Parts, &parts) != nil:
		return domain.Message{}, domain.Invalidf("messages[%d].parts must be a list of parts", len(r.Messages)-1)
	case last.Role == domain.RoleUser:
		message, err := userMessage(parts, isToken, stored)
		message.ClientID = last.ID
		return message, err
	case isToken:
		return domain.Message{}, api.ClosedToTokens("a last message that is not the user's")
	}
	if results := resultsOf(parts); last.Role == domain.RoleAssistant && len(results) > 0 {
		return domain.ResultsMessage(results), nil
	}
	return domain.Message{}, domain.Invalidf("messages must end with the user's message, or with the assistant's and its tools' outputs")
}

func userMessage(parts []sentPart, isToken bool, stored map[string]string) (domain.Message, error) {
	var texts []string
	var refs []domain.FileRef
	for _, part := range parts {
		ref := domain.FileRef{Name: part.Filename, Type: part.MediaType}
		switch path, isUpload := strings.CutPrefix(part.URL, uploadScheme); {
		case part.Type == "text":
			texts = append(texts, part.Text)
			continue
		case part.Type != "file":
			// As in the AI SDK itself, data parts are the page's own, and not for the model.
			continue
		case isUpload:
			ref.Path = path
		case fetch.IsData(part.URL):
			ref.URL = part.URL
		case stored[part.Filename] != "":
			ref.URL = stored[part.Filename]
		case isToken:
			return domain.Message{}, api.ClosedToTokens("a file's link: send a data: URL or an upload")
		default:
			ref.URL = part.URL
		}
		refs = append(refs, ref)
	}
	message, err := answer.Content{Text: strings.Join(texts, "\n"), Files: refs}.UserMessage("The last message's files")
	if message.IsEmpty() {
		return message, domain.Invalidf("The last message needs a text or a file")
	}
	return message, err
}

// resultsOf lists the outputs of a message's last step.
func resultsOf(parts []sentPart) []domain.ToolResult {
	var results []domain.ToolResult
	for _, part := range parts {
		switch {
		case part.Type == "step-start":
			results = nil
		case part.State == "output-error":
			results = append(results, domain.ToolResult{CallID: part.ToolCallID, Content: part.ErrorText, IsError: true})
		case part.State == "output-available":
			result := domain.ToolResult{CallID: part.ToolCallID}
			if json.Unmarshal(part.Output, &result.Content) != nil {
				result.Content = string(answer.Compact(part.Output))
			}
			results = append(results, result)
		}
	}
	return results
}
