package llmtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

const (
	statusOverloaded = 529
	messagesMembers  = "model messages system max_tokens stream tools tool_choice thinking output_config cache_control " +
		"temperature top_p top_k stop_sequences metadata service_tier inference_geo"
)

var (
	anthropicName   = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)
	anthropicCallID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	anthropicImages = imageRules{types: "image/jpeg image/png image/gif image/webp", maxBase64: 5 << 20}
)

type anthropic struct{}

func (anthropic) name() string { return domain.Anthropic }

func (anthropic) authorize(r *http.Request) error {
	switch {
	case r.Header.Get("X-Api-Key") != AnthropicKey && r.Header.Get("Authorization") != "Bearer "+AnthropicKey:
		return statusError{http.StatusUnauthorized, "invalid x-api-key"}
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("anthropic-version: header is required")
	}
	return nil
}

func (anthropic) errorBody(status int, message string) object {
	kinds := map[int]string{
		http.StatusBadRequest:            "invalid_request_error",
		http.StatusUnauthorized:          "authentication_error",
		http.StatusForbidden:             "permission_error",
		http.StatusNotFound:              "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large",
		http.StatusTooManyRequests:       "rate_limit_error",
		http.StatusGatewayTimeout:        "timeout_error",
		statusOverloaded:                 "overloaded_error",
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}}
}

type messagesRequest struct {
	Model     string                 `json:"model"`
	Stream    bool                   `json:"stream"`
	MaxTokens int                    `json:"max_tokens"`
	System    textOr[anthropicBlock] `json:"system"`
	Messages  []struct {
		Role    string                 `json:"role"`
		Content textOr[anthropicBlock] `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Type        string         `json:"type"`
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Schema      jsontext.Value `json:"input_schema"`
		Strict      bool           `json:"strict"`
		Cache       *struct{}      `json:"cache_control"`
	} `json:"tools"`
	ToolChoice *struct {
		Type   string `json:"type"`
		Name   string `json:"name"`
		Single bool   `json:"disable_parallel_tool_use"`
	} `json:"tool_choice"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking"`
	Output struct {
		Effort string `json:"effort"`
		Format *struct {
			Schema jsontext.Value `json:"schema"`
		} `json:"format"`
	} `json:"output_config"`
	Cache       *struct{} `json:"cache_control"`
	Temperature *float64  `json:"temperature"`
	TopP        *float64  `json:"top_p"`
	TopK        *float64  `json:"top_k"`
	Stop        []string  `json:"stop_sequences"`
}

type anthropicBlock struct {
	Type      string                  `json:"type"`
	Text      string                  `json:"text"`
	Thinking  *string                 `json:"thinking"`
	Signature string                  `json:"signature"`
	ID        string                  `json:"id"`
	Name      string                  `json:"name"`
	Input     jsontext.Value          `json:"input"`
	CallID    string                  `json:"tool_use_id"`
	Content   *textOr[anthropicBlock] `json:"content"`
	Cache     *struct{}               `json:"cache_control"`
	Source    struct {
		MIME string `json:"media_type"`
		Data string `json:"data"`
	} `json:"source"`
}

func anthropicText(text string) anthropicBlock { return anthropicBlock{Type: "text", Text: text} }

// messagesReader holds what is counted over a whole request.
type messagesReader struct {
	messagesRequest
	call        *Call
	breakpoints int
	paused      bool // the request continues a search
	callIDs     []string
	schemas     anthropicSchemas
}

func readMessages(_ *http.Request, call *Call) (encoder, error) {
	if len(call.Body) > 32<<20 {
		return nil, statusError{http.StatusRequestEntityTooLarge, "request exceeds the maximum size"}
	}
	r := messagesReader{call: call}
	if err := decode(call.Body, &r.messagesRequest, messagesMembers); err != nil {
		return nil, err
	}
	call.API, call.Model, call.Stream, call.Effort = Messages, r.Model, r.Stream, r.Output.Effort
	call.Sampling = domain.Sampling{Temperature: r.Temperature, TopP: r.TopP, MaxOutputTokens: r.MaxTokens, Stop: r.Stop}
	call.prompt = r.prompt
	shared := func() error { return checkCall(call, anthropicName) }
	for _, step := range []func() error{r.readSystem, r.readTools, r.readChoice, r.readFormat, r.readTurns, shared, r.checkModel, r.checkSampling, r.checkLimits} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return func(reply Reply, serial int64) answer { return writeMessage(*call, reply, serial) }, nil
}

// isCurrent reports a model that always thinks, and binds thinking to its prefix.
func (r *messagesReader) isCurrent() bool {
	return generation(r.Model) >= 55 || strings.HasPrefix(r.Model, "claude-fable")
}

func (r *messagesReader) countBreakpoint(cache *struct{}) {
	if cache != nil {
		r.breakpoints++
	}
}

func (r *messagesReader) readSystem() error {
	var system Message
	for _, block := range r.System.items(anthropicText) {
		if err := r.readMaterial(block, &system); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	r.call.System = system.Text
	return nil
}

func (r *messagesReader) readTools() error {
	for i, tool := range r.Tools {
		r.countBreakpoint(tool.Cache)
		if among(tool.Type, "web_search_20260318 web_search_20260209 web_search_20250305") && tool.Name == "web_search" {
			r.call.WebSearch = true
			continue
		}
		root, err := parseSchema(tool.Schema)
		switch {
		case err != nil || root["type"] != "object":
			err = errors.New(`type must be "object"`)
		case tool.Strict:
			err = errors.Join(root.refuse("anyOf allOf"), r.schemas.check(root))
		default:
			err = errors.Join(root.refuse("oneOf anyOf allOf"), root.walk("#", 0, checkPropertyKeys))
		}
		if err != nil {
			return fmt.Errorf("tools.%d.input_schema: %w", i, err)
		}
		r.call.Tools = append(r.call.Tools, Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema, Strict: tool.Strict})
	}
	return nil
}

func (r *messagesReader) readChoice() error {
	if r.ToolChoice == nil {
		return nil
	}
	choice := *r.ToolChoice
	mode := map[string]string{"auto": ChoiceAuto, "none": ChoiceNone, "any": ChoiceRequired, "tool": ChoiceRequired}[choice.Type]
	if mode == "" || (choice.Type == "tool") != (choice.Name != "") || mode == ChoiceNone && choice.Single {
		return fmt.Errorf("tool_choice: invalid choice of type %q", choice.Type)
	}
	r.call.Choice = Choice{Mode: mode, Name: choice.Name, Single: choice.Single}
	if r.call.WebSearch && choice.Name == "web_search" {
		r.call.Choice.Name = ""
	}
	return nil
}

func (r *messagesReader) readFormat() error {
	if r.Output.Format == nil {
		return nil
	}
	r.call.Format = &Format{Schema: r.Output.Format.Schema, Strict: true}
	root, err := parseSchema(r.Output.Format.Schema)
	if err == nil {
		err = r.schemas.check(root)
	}
	if err != nil {
		return fmt.Errorf("output_config.format.schema: %w", err)
	}
	return nil
}

func (r *messagesReader) readTurns() error {
	for i, turn := range r.Messages {
		blocks := turn.Content.items(anthropicText)
		if !among(turn.Role, "user assistant") || len(blocks) == 0 {
			return fmt.Errorf("messages.%d: a message must have the role user or assistant, and non-empty content", i)
		}
		message := Message{Role: turn.Role}
		for j, block := range blocks {
			if err := r.readBlock(block, &message); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", i, j, err)
			}
		}
		if message.Text != "" || message.Images != nil || message.Calls != nil || r.paused {
			r.call.Messages = append(r.call.Messages, message)
		} else if turn.Role == RoleAssistant {
			return fmt.Errorf("messages.%d: the final block in an assistant message cannot be `thinking`", i)
		}
	}
	return nil
}

func (r *messagesReader) readBlock(block anthropicBlock, message *Message) error {
	switch message.Role + " " + block.Type {
	case "assistant thinking":
		return r.readThinking(block)
	case "assistant server_tool_use", "assistant web_search_tool_result":
		r.paused = true
		return nil
	case "assistant tool_use":
		r.countBreakpoint(block.Cache)
		switch {
		case !anthropicCallID.MatchString(block.ID):
			return fmt.Errorf("tool_use.id: string should match pattern '%s'", anthropicCallID)
		case slices.Contains(r.callIDs, block.ID):
			return errors.New("tool_use ids must be unique")
		case !isObject(block.Input):
			return errors.New("tool_use.input: input should be a valid dictionary")
		}
		r.callIDs = append(r.callIDs, block.ID)
		message.Calls = append(message.Calls, ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		return nil
	case "user tool_result":
		if message.Text != "" || message.Images != nil {
			return errors.New("tool_result blocks must come first in their message")
		}
		return r.readResult(block)
	case "user text", "user image", "assistant text":
		return r.readMaterial(block, message)
	}
	return fmt.Errorf("a block of type %q is not allowed in a message of the %s", block.Type, message.Role)
}

func (r *messagesReader) readResult(block anthropicBlock) error {
	r.countBreakpoint(block.Cache)
	var result Message
	if block.Content != nil {
		result.Text = block.Content.text // a bare string may be empty
		for _, inner := range block.Content.list {
			if err := r.readMaterial(inner, &result); err != nil {
				return err
			}
		}
	}
	r.call.addResult(ToolResult{CallID: block.CallID, Text: result.Text})
	r.call.continueMessage(RoleTool).Images = append(r.call.Last().Images, result.Images...)
	return nil
}

// readMaterial adds a block of text or a picture to a message.
func (r *messagesReader) readMaterial(block anthropicBlock, message *Message) error {
	r.countBreakpoint(block.Cache)
	if block.Type == "image" {
		picture, err := anthropicImages.read(block.Source.MIME, block.Source.Data)
		message.Images = append(message.Images, picture)
		return err
	}
	if strings.TrimSpace(block.Text) == "" {
		return errors.New("text content blocks must be non-empty and contain non-whitespace text")
	}
	message.Text = joinBlocks(message.Text, block.Text)
	return nil
}

func (r *messagesReader) readThinking(block anthropicBlock) error {
	issued, _, _ := strings.Cut(block.Signature, ".")
	switch {
	case block.Thinking == nil:
		return errors.New("thinking.thinking: field required")
	case block.Cache != nil:
		return errors.New("thinking.cache_control: extra inputs are not permitted")
	case issued != seal(domain.Anthropic, *block.Thinking):
		return errors.New("invalid `signature` in `thinking` block")
	case !r.isCurrent() || block.Signature == signThinking(*block.Thinking, *r.call):
		r.call.HasState = true
	default:
		//nolint:staticcheck,revive // the vendor's wording, which clients match
		return errors.New("Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
	}
	return nil
}

// signThinking binds thinking to the system prompt, the tools and the messages
// of prefix. Cache breakpoints and earlier thinking are no part of that.
func signThinking(thinking string, prefix Call) string {
	facts := []string{prefix.System}
	for _, tool := range prefix.Tools {
		facts = append(facts, tool.Name, tool.Description, canonical(string(tool.Schema)))
	}
	for _, message := range prefix.Messages {
		facts = append(facts, message.Role, message.Text)
		for _, picture := range message.Images {
			facts = append(facts, string(picture.Data))
		}
		for _, call := range message.Calls {
			facts = append(facts, call.ID, call.Name, canonical(call.Arguments))
		}
		for _, result := range message.Results {
			facts = append(facts, result.CallID, result.Text)
		}
	}
	return seal(domain.Anthropic, thinking) + "." + seal("prefix", facts...)
}

// canonical spells JSON in one way, and leaves other text as it is.
func canonical(text string) string {
	value := jsontext.Value(text)
	if err := value.Canonicalize(); err != nil {
		return text
	}
	return string(value)
}

func (r *messagesReader) checkModel() error {
	switch {
	case r.Output.Effort != "" && (generation(r.Model) < 45 || strings.HasPrefix(r.Model, "claude-haiku-4")):
		return errors.New("this model does not support the effort parameter")
	case !r.isCurrent():
		return nil
	case r.call.Choice.Mode == ChoiceRequired:
		return errors.New(`tool_choice: type "tool" and "any" are not supported for this model`)
	case among(r.Thinking.Type, "enabled disabled"):
		return fmt.Errorf("thinking.type %q is not supported for this model", r.Thinking.Type)
	case r.call.Last().Role == RoleAssistant && !r.paused:
		return errors.New("this model does not support assistant message prefill")
	}
	return nil
}

func (r *messagesReader) checkSampling() error {
	sent := ""
	for name, value := range map[string]*float64{"temperature": r.Temperature, "top_p": r.TopP, "top_k": r.TopK} {
		if value != nil {
			sent = max(sent, name)
		}
	}
	switch {
	case sent != "" && (r.isCurrent() || generation(r.Model) >= 47):
		return fmt.Errorf("`%s` is not supported for this model", sent)
	case sent != "" && r.call.Header.Get("Anthropic-Version") != "2023-06-01":
		return fmt.Errorf("%s: extra inputs are not permitted", sent)
	case r.Temperature != nil && r.TopP != nil:
		return errors.New("`temperature` and `top_p` cannot both be specified for this model")
	case r.Temperature != nil && *r.Temperature > 1:
		return errors.New("temperature: range: 0..1")
	case slices.ContainsFunc(r.Stop, func(stop string) bool { return strings.TrimSpace(stop) == "" }):
		return errors.New("stop_sequences: each stop sequence must contain non-whitespace")
	case r.MaxTokens > 128_000:
		return fmt.Errorf("max_tokens: %d > 128000, which is the maximum allowed number of output tokens", r.MaxTokens)
	}
	return nil
}

func (r *messagesReader) checkLimits() error {
	r.countBreakpoint(r.Cache)
	pictures, longest := 0, 0
	for _, message := range r.call.Messages {
		for _, picture := range message.Images {
			pictures, longest = pictures+1, max(longest, picture.longestSide())
		}
	}
	switch {
	case r.MaxTokens < 1:
		return errors.New("max_tokens: field required")
	case r.breakpoints > maxCacheBreakpoints:
		return fmt.Errorf("a maximum of %d blocks with cache_control may be provided, found %d", maxCacheBreakpoints, r.breakpoints)
	case longest > 8000 || pictures > 20 && longest > 2000:
		return errors.New("image dimensions exceed the maximum: 8000 pixels, or 2000 for many-image requests")
	}
	return nil
}
