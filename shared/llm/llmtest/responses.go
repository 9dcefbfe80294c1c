package llmtest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

const responsesMembers = "model input instructions stream stream_options store include tools tool_choice " +
	"parallel_tool_calls max_tool_calls text reasoning max_output_tokens temperature top_p top_logprobs truncation " +
	"prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier user metadata service_tier"

type responsesRequest struct {
	openAISettings
	Instructions string                `json:"instructions"`
	Input        textOr[responsesItem] `json:"input"`
	MaxTokens    *int                  `json:"max_output_tokens"`
	Store        *bool                 `json:"store"`
	CacheOptions *struct {
		Mode string `json:"mode"`
	} `json:"prompt_cache_options"`
	Tools []struct {
		openAIFunction
		Type string `json:"type"`
	} `json:"tools"`
	Text struct {
		Format struct {
			openAIFormat
			Type string `json:"type"`
		} `json:"format"`
	} `json:"text"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
}

type responsesItem struct {
	Type      string                 `json:"type"`
	ID        string                 `json:"id"`
	Role      string                 `json:"role"`
	Phase     string                 `json:"phase"`
	Content   textOr[responsesPart]  `json:"content"`
	CallID    string                 `json:"call_id"`
	Name      string                 `json:"name"`
	Arguments *string                `json:"arguments"`
	Output    *textOr[responsesPart] `json:"output"`
	Encrypted string                 `json:"encrypted_content"`
	Summary   jsontext.Value         `json:"summary"`
}

type responsesPart struct {
	Type       string    `json:"type"`
	Text       string    `json:"text"`
	ImageURL   string    `json:"image_url"`
	Breakpoint *struct{} `json:"prompt_cache_breakpoint"`
}

func readResponses(_ *http.Request, call *Call) (encoder, error) {
	var request responsesRequest
	if err := decode(call.Body, &request, responsesMembers); err != nil {
		return nil, err
	}
	call.API, call.System, call.Effort = Responses, request.Instructions, request.Reasoning.Effort
	items := request.Input.items(func(text string) responsesItem {
		return responsesItem{Role: RoleUser, Content: textOr[responsesPart]{text: text, isText: true}}
	})
	for i, item := range items {
		if err := errors.Join(checkReasoningPair(items, i), item.addTo(call)); err != nil {
			return nil, fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	if err := errors.Join(request.readTools(call), request.Text.Format.addTo(call, request.Text.Format.Type)); err != nil {
		return nil, err
	}
	call.Stored = request.Store == nil || *request.Store
	if request.MaxTokens != nil {
		call.Sampling.MaxOutputTokens = *request.MaxTokens
	}
	switch {
	case generation(request.Model) < 56 && (request.CacheOptions != nil || bytes.Contains(call.Body, []byte(`"prompt_cache_breakpoint":`))):
		return nil, errors.New("prompt_cache_options and prompt_cache_breakpoint are not supported on this model")
	case request.MaxTokens != nil && *request.MaxTokens < 16:
		return nil, errors.New("max_output_tokens must be at least 16")
	case bytes.Count(call.Body, []byte(`"prompt_cache_breakpoint":`)) > maxCacheBreakpoints:
		return nil, fmt.Errorf("at most %d cache breakpoints may be provided", maxCacheBreakpoints)
	}
	if err := request.apply(call); err != nil {
		return nil, err
	}
	call.prompt = func() cachedPrompt { return request.prompt(*call, items) }
	return func(reply Reply, serial int64) answer { return writeResponse(*call, reply, serial) }, nil
}

func (r responsesRequest) readTools(call *Call) error {
	for i, tool := range r.Tools {
		switch {
		case strings.HasPrefix(tool.Type, "web_search"):
			call.WebSearch = true
		case tool.Type != "function":
			return fmt.Errorf("tools[%d]: invalid type %q", i, tool.Type)
		case tool.Strict == nil:
			// OpenAI accepts this, but silently makes optional arguments required.
			return fmt.Errorf("tools[%d]: strict is not set, so the schema would be rewritten", i)
		default:
			if err := tool.addTo(call); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkReasoningPair requires a reasoning item and its successor to travel
// together. The ids say which belong together: rs_7 leads to fc_7_0 or msg_7_0.
func checkReasoningPair(items []responsesItem, at int) error {
	item := items[at]
	if item.Type == "reasoning" {
		if at+1 == len(items) || reasoningBefore(items[at+1].ID) != item.ID {
			return fmt.Errorf("item %q of type 'reasoning' was provided without its required following item", item.ID)
		}
		return nil
	}
	if reasoning := reasoningBefore(item.ID); reasoning != "" && (at == 0 || items[at-1].ID != reasoning) {
		return fmt.Errorf("item %q was provided without its required 'reasoning' item %q", item.ID, reasoning)
	}
	return nil
}

func reasoningBefore(id string) string {
	if fields := strings.Split(id, "_"); len(fields) == 3 && fields[2] == "0" {
		return "rs_" + fields[1]
	}
	return ""
}

func (item responsesItem) addTo(call *Call) error {
	switch item.Type {
	case "", "message":
		if item.ID != "" && !strings.HasPrefix(item.ID, "msg") {
			return fmt.Errorf("invalid id %q: expected one that begins with 'msg'", item.ID)
		}
		message, err := readResponsesContent(item.Role, item.Content)
		if err != nil {
			return err
		}
		if item.Phase != "" && (item.Role != RoleAssistant || !among(item.Phase, "commentary final_answer")) {
			return fmt.Errorf("invalid phase %q for the role %q", item.Phase, item.Role)
		}
		return addOpenAIMessage(call, message)
	case "reasoning":
		if item.Summary.Kind() != '[' {
			return errors.New("missing required parameter 'summary'")
		}
		if item.Encrypted != seal(domain.OpenAI, item.ID) {
			return fmt.Errorf("the encrypted content for item %q could not be verified", item.ID)
		}
		call.HasState = true
		return nil
	case "function_call":
		return item.addCall(call)
	case "function_call_output":
		if item.Output == nil {
			return errors.New("missing required parameter 'output'")
		}
		output, err := readResponsesContent(RoleTool, *item.Output)
		call.addResult(ToolResult{CallID: item.CallID, Text: output.Text})
		call.continueMessage(RoleTool).Images = append(call.Last().Images, output.Images...)
		return err
	}
	return fmt.Errorf("invalid item type %q", item.Type)
}

func (item responsesItem) addCall(call *Call) error {
	switch {
	case item.ID != "" && !strings.HasPrefix(item.ID, "fc"):
		return fmt.Errorf("invalid id %q: expected one that begins with 'fc'", item.ID)
	case item.Arguments == nil:
		return errors.New("missing required parameter 'arguments'")
	}
	made := ToolCall{ID: item.CallID, Name: item.Name, Arguments: *item.Arguments}
	message := call.continueMessage(RoleAssistant)
	message.Calls = append(message.Calls, made)
	return checkOpenAICall(made, 64)
}

func readResponsesContent(role string, content textOr[responsesPart]) (Message, error) {
	textType := "input_text"
	if role == RoleAssistant {
		textType = "output_text"
	}
	message := Message{Role: role}
	for _, part := range content.items(func(text string) responsesPart { return responsesPart{Type: textType, Text: text} }) {
		switch {
		case part.Breakpoint != nil && role == RoleAssistant:
			return Message{}, errors.New("unknown parameter 'prompt_cache_breakpoint' on output_text")
		case part.Type == textType:
			message.Text = joinBlocks(message.Text, part.Text)
		case part.Type == "input_image" && role != RoleAssistant:
			picture, err := openAIImages.readDataURL(part.ImageURL)
			if err != nil {
				return Message{}, err
			}
			message.Images = append(message.Images, picture)
		default:
			return Message{}, fmt.Errorf("invalid content type %q for the role %q", part.Type, role)
		}
	}
	return message, nil
}
