package llmtest

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

// createdAt is the time, in seconds, of all that the fakes create.
const createdAt = 1_800_000_000

var (
	openAIName   = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	openAIImages = imageRules{types: "image/jpeg image/png image/gif image/webp", maxBase64: 20 << 20}
)

type openAI struct{}

func (openAI) name() string { return domain.OpenAI }

// authorize quotes a wrong key as OpenAI does, which lets a test see a leak.
func (openAI) authorize(r *http.Request) error {
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != OpenAIKey {
		return statusError{http.StatusUnauthorized, "Incorrect API key provided: " + key}
	}
	return nil
}

func (openAI) errorBody(status int, message string) object {
	failure := object{"message": message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case status == http.StatusUnauthorized:
		failure["code"] = "invalid_api_key"
	case status == http.StatusNotFound:
		failure["code"] = "model_not_found"
	case status == http.StatusTooManyRequests:
		failure["type"], failure["code"] = "requests", "rate_limit_exceeded"
	case status >= http.StatusInternalServerError:
		failure["type"] = "server_error"
	}
	return object{"error": failure}
}

// openAISettings are the members that Responses and Chat Completions share.
type openAISettings struct {
	Model       string         `json:"model"`
	Stream      bool           `json:"stream"`
	Temperature *float64       `json:"temperature"`
	TopP        *float64       `json:"top_p"`
	Parallel    *bool          `json:"parallel_tool_calls"`
	ToolChoice  jsontext.Value `json:"tool_choice"`
	CacheKey    string         `json:"prompt_cache_key"`
}

// apply completes and checks a call whose messages, tools and format are read.
func (s openAISettings) apply(call *Call) error {
	call.Model, call.Stream = s.Model, s.Stream
	call.Sampling.Temperature, call.Sampling.TopP = s.Temperature, s.TopP
	call.Choice.Single = s.Parallel != nil && !*s.Parallel
	if err := readOpenAIChoice(s.ToolChoice, call); err != nil {
		return err
	}
	version := generation(s.Model)
	reasons := version >= 50 || !strings.HasPrefix(s.Model, "gpt-")
	alwaysReasons := version > 60 || version == 60 && strings.Contains(s.Model, "astra")
	switch {
	case call.Effort != "" && !among(call.Effort, "none minimal low medium high xhigh max"),
		call.Effort != "" && !reasons,
		call.Effort == "minimal" && version >= 56,
		call.Effort == "none" && alwaysReasons:
		return fmt.Errorf("reasoning effort %q is not supported with %s", call.Effort, s.Model)
	case version >= 50 && call.Effort != "none" && s.Temperature != nil:
		return errors.New("unsupported parameter: 'temperature' is not supported with this model")
	case version >= 50 && call.Effort != "none" && s.TopP != nil:
		return errors.New("unsupported parameter: 'top_p' is not supported with this model")
	case len(s.CacheKey) > 64:
		return errors.New("prompt_cache_key is longer than 64 characters")
	case call.Format != nil && call.Format.Schema == nil && !mentionsJSON(*call):
		return errors.New("messages must contain the word 'json' in some form to use the format json_object")
	}
	return checkCall(call, openAIName)
}

func mentionsJSON(call Call) bool { return strings.Contains(strings.ToLower(call.Text()), "json") }

func readOpenAIChoice(raw jsontext.Value, call *Call) error {
	if raw == nil {
		return nil
	}
	if json.Unmarshal(raw, &call.Choice.Mode) == nil {
		if !among(call.Choice.Mode, "auto required none") {
			return fmt.Errorf("invalid tool_choice %q: the values are none, auto and required", call.Choice.Mode)
		}
		return nil
	}
	var choice struct {
		Type     string `json:"type"`
		Name     string `json:"name"`
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	}
	if err := json.Unmarshal(raw, &choice); err != nil {
		return err
	}
	if call.API == ChatCompletions {
		choice.Name = choice.Function.Name
	}
	call.Choice.Mode = ChoiceRequired
	switch {
	case choice.Type == "function" && choice.Name != "":
		call.Choice.Name = choice.Name
	case !strings.HasPrefix(choice.Type, "web_search") || !call.WebSearch:
		return fmt.Errorf("invalid tool_choice of type %q", choice.Type)
	}
	return nil
}

type openAIFunction struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	Strict      *bool          `json:"strict"`
}

func (f openAIFunction) addTo(call *Call) error {
	tool := Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters, Strict: f.Strict != nil && *f.Strict}
	call.Tools = append(call.Tools, tool)
	if f.Parameters == nil || f.Parameters.Kind() == 'n' {
		return nil
	}
	if err := checkOpenAISchema(f.Parameters, tool.Strict); err != nil {
		return fmt.Errorf("function %q: %w", f.Name, err)
	}
	return nil
}

type openAIFormat struct {
	Name   string         `json:"name"`
	Schema jsontext.Value `json:"schema"`
	Strict bool           `json:"strict"`
}

func (f openAIFormat) addTo(call *Call, kind string) error {
	switch kind {
	case "", "text":
		return nil
	case "json_object":
		call.Format = &Format{}
		return nil
	case "json_schema":
		if !openAIName.MatchString(f.Name) {
			return fmt.Errorf("the format's name does not match %s", openAIName)
		}
		call.Format = &Format{Name: f.Name, Schema: f.Schema, Strict: f.Strict}
		return checkOpenAISchema(f.Schema, f.Strict)
	}
	return fmt.Errorf("invalid format type %q", kind)
}

// addOpenAIMessage files a message under its role, and reports a role unknown.
func addOpenAIMessage(call *Call, message Message) error {
	switch message.Role {
	case "system", "developer":
		call.System = joinBlocks(call.System, message.Text)
	case RoleUser, RoleAssistant:
		call.Messages = append(call.Messages, message)
	default:
		return fmt.Errorf("invalid role %q", message.Role)
	}
	return nil
}

func checkOpenAICall(call ToolCall, maxID int) error {
	switch {
	case call.ID == "" || maxID > 0 && len(call.ID) > maxID:
		return fmt.Errorf("a tool call's id must have from 1 to %d characters", maxID)
	case !openAIName.MatchString(call.Name):
		return fmt.Errorf("a tool call's name does not match %s", openAIName)
	}
	return nil
}
