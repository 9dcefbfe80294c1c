package llmtest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

// placeholderSignature stands in for the signature of another model's call.
const placeholderSignature = "skip_thought_signature_validator"

var (
	geminiName   = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)
	geminiImages = imageRules{types: "image/jpeg image/png image/webp", maxBase64: 20 << 20}
)

type google struct{}

func (google) name() string { return domain.Google }

// authorize answers a wrong key with 400, as Google does.
func (google) authorize(r *http.Request) error {
	if cmp.Or(r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")) != GoogleKey {
		return statusError{http.StatusBadRequest, geminiBadKey}
	}
	return nil
}

const geminiBadKey = "API key not valid. Please pass a valid API key."

func (google) errorBody(status int, message string) object {
	names := map[int]string{
		http.StatusBadRequest:         "INVALID_ARGUMENT",
		http.StatusUnauthorized:       "UNAUTHENTICATED",
		http.StatusForbidden:          "PERMISSION_DENIED",
		http.StatusNotFound:           "NOT_FOUND",
		http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
		http.StatusServiceUnavailable: "UNAVAILABLE",
		http.StatusGatewayTimeout:     "DEADLINE_EXCEEDED",
	}
	failure := object{"code": status, "message": message, "status": cmp.Or(names[status], "INTERNAL")}
	if message == geminiBadKey {
		failure["details"] = []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}}
	}
	return object{"error": failure}
}

func readGoogle(r *http.Request, call *Call) (encoder, error) {
	model, method, _ := strings.Cut(r.PathValue("action"), ":")
	call.Model, call.Stream = model, method == "streamGenerateContent"
	switch {
	case strings.HasSuffix(model, "-latest") && !strings.Contains(r.URL.Path, "/v1beta/"):
		return nil, statusError{http.StatusNotFound, "models/" + model + " is not found for API version v1"}
	case call.Stream && r.URL.Query().Get("alt") != "sse":
		return nil, errors.New("only alt=sse is served")
	case method == "generateContent" || call.Stream:
		return readGemini(call)
	case method == "batchEmbedContents":
		return readGeminiEmbeddings(call)
	}
	return nil, statusError{http.StatusNotFound, "models/" + model + " does not support " + method}
}

type geminiRequest struct {
	System   geminiContent   `json:"systemInstruction"`
	Contents []geminiContent `json:"contents"`
	Tools    []struct {
		Functions []jsontext.Value `json:"functionDeclarations"`
	} `json:"tools"`
	ToolConfig struct {
		Calling struct {
			Mode    string   `json:"mode"`
			Allowed []string `json:"allowedFunctionNames"`
		} `json:"functionCallingConfig"`
	} `json:"toolConfig"`
	Config struct {
		MIME        string         `json:"responseMimeType"`
		JSONSchema  jsontext.Value `json:"responseJsonSchema"`
		Schema      jsontext.Value `json:"responseSchema"`
		Modalities  []string       `json:"responseModalities"`
		Temperature *float64       `json:"temperature"`
		TopP        *float64       `json:"topP"`
		MaxTokens   int            `json:"maxOutputTokens"`
		Stop        []string       `json:"stopSequences"`
		Thinking    struct {
			Level  string `json:"thinkingLevel"`
			Budget *int   `json:"thinkingBudget"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`
	Store *bool `json:"store"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      string `json:"text"`
	Signature string `json:"thoughtSignature"`
	Inline    *struct {
		MIME string `json:"mimeType"`
		Data string `json:"data"`
	} `json:"inlineData"`
	Call *struct {
		ID   string         `json:"id"`
		Name string         `json:"name"`
		Args jsontext.Value `json:"args"`
	} `json:"functionCall"`
	Result *geminiResult `json:"functionResponse"`
}

type geminiResult struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	Response jsontext.Value `json:"response"`
}

func (c geminiContent) text() string {
	var blocks []string
	for _, part := range c.Parts {
		blocks = append(blocks, part.Text)
	}
	return joinBlocks(blocks...)
}

func readGemini(call *Call) (encoder, error) {
	var request geminiRequest
	const known = "contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent serviceTier store"
	if err := decodeProto(call.Body, &request, known); err != nil {
		return nil, err
	}
	call.API, call.System, call.Effort = GenerateContent, request.System.text(), strings.ToLower(request.Config.Thinking.Level)
	config := request.Config
	call.Sampling = domain.Sampling{Temperature: config.Temperature, TopP: config.TopP, MaxOutputTokens: config.MaxTokens, Stop: config.Stop}
	call.Stored = request.Store == nil || *request.Store
	for _, step := range []func(*Call) error{request.readContents, request.readTools, request.readChoice, request.readFormat, request.checkModel} {
		if err := step(call); err != nil {
			return nil, err
		}
	}
	if err := checkCall(call, geminiName); err != nil {
		return nil, err
	}
	return func(reply Reply, serial int64) answer { return writeGemini(*call, reply, serial) }, nil
}

func (r geminiRequest) readContents(call *Call) error {
	var (
		open     []ToolCall
		unsigned string // a call of the current turn that lacks its signature
	)
	for i, content := range r.Contents {
		message, err := content.read(call)
		if err == nil {
			err = matchGeminiResults(open, message)
		}
		if err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
		first := slices.IndexFunc(content.Parts, func(part geminiPart) bool { return part.Call != nil })
		switch {
		case message.Role == RoleUser:
			unsigned = ""
		case first < 0:
		case i == 0:
			return errors.New("a function call turn must come after a user turn or a function response turn")
		case content.Parts[first].Signature == "":
			unsigned = message.Calls[0].Name
		}
		call.Messages, open = append(call.Messages, message), message.Calls
	}
	if version := generation(call.Model); unsigned != "" && (version == 0 || version >= 30) {
		return fmt.Errorf("function call %q is missing a thought_signature in functionCall parts", unsigned)
	}
	return nil
}

// matchGeminiResults requires one content to answer all of a step, in order.
func matchGeminiResults(calls []ToolCall, message Message) error {
	if len(message.Results) != len(calls) || len(calls) > 0 && message.Text != "" {
		return errors.New("the number of function response parts must equal the number of function call parts of the function call turn")
	}
	for i, result := range message.Results {
		if result.Name != calls[i].Name || result.CallID != calls[i].ID {
			return fmt.Errorf("function response %d does not have the name and id of function call %d", i, i)
		}
	}
	return nil
}

func (c geminiContent) read(call *Call) (Message, error) {
	message := Message{Role: map[string]string{"": RoleUser, "user": RoleUser, "model": RoleAssistant}[c.Role], Text: c.text()}
	if message.Role == "" || len(c.Parts) == 0 {
		return Message{}, errors.New("a content must have the role user or model, and parts must not be empty")
	}
	for i, part := range c.Parts {
		if err := errors.Join(part.addTo(&message), part.checkSignature(call)); err != nil {
			return Message{}, fmt.Errorf("parts[%d]: %w", i, err)
		}
	}
	if message.Results != nil {
		message.Role = RoleTool
	}
	return message, nil
}

func (p geminiPart) addTo(message *Message) error {
	switch {
	case p.Inline != nil:
		picture, err := geminiImages.read(p.Inline.MIME, p.Inline.Data)
		message.Images = append(message.Images, picture)
		return err
	case p.Call != nil:
		arguments := cmp.Or(string(p.Call.Args), "{}")
		if message.Role != RoleAssistant || !isObject(jsontext.Value(arguments)) {
			return errors.New("a function call must be the model's, and its args an object")
		}
		message.Calls = append(message.Calls, ToolCall{ID: p.Call.ID, Name: p.Call.Name, Arguments: arguments})
	case p.Result != nil:
		if message.Role != RoleUser || !isObject(p.Result.Response) {
			return errors.New("a function response must be the user's, and its response an object")
		}
		message.Results = append(message.Results, ToolResult{CallID: p.Result.ID, Name: p.Result.Name, Text: p.Result.text()})
	case p.Text == "" && p.Signature == "":
		return errors.New("required oneof field 'data' must have one initialized field")
	}
	return nil
}

func (r geminiResult) text() string {
	var members map[string]string
	if json.Unmarshal(r.Response, &members) == nil && len(members) == 1 {
		for name, text := range members {
			if among(name, "output error") {
				return text
			}
		}
	}
	return string(r.Response)
}

// checkSignature takes the placeholder both as it is and in base64, since
// sources differ on which Google wants.
func (p geminiPart) checkSignature(call *Call) error {
	function := ""
	if p.Call != nil {
		function = p.Call.Name
	}
	switch strings.ReplaceAll(p.Signature, "/", "_") {
	case "", placeholderSignature, base64.StdEncoding.EncodeToString([]byte(placeholderSignature)):
		return nil
	}
	if p.Signature != signPart(function) {
		return errors.New("corrupted thought signature")
	}
	call.HasState = true
	return nil
}

// signPart signs a call to a function or, given no name, a part of text.
func signPart(function string) string {
	return base64.StdEncoding.EncodeToString([]byte("\xff\x00" + seal(domain.Google, function)))
}

func (r geminiRequest) readTools(call *Call) error {
	for _, tool := range r.Tools {
		for _, raw := range tool.Functions {
			var function struct {
				Name        string         `json:"name"`
				Description string         `json:"description"`
				JSONSchema  jsontext.Value `json:"parametersJsonSchema"`
				Schema      jsontext.Value `json:"parameters"`
			}
			if err := decodeProto(raw, &function, "name description parameters parametersJsonSchema response responseJsonSchema behavior"); err != nil {
				return fmt.Errorf("function_declarations: %w", err)
			}
			parameters, err := checkGeminiSchema(function.JSONSchema, function.Schema)
			if err != nil {
				return fmt.Errorf("function %q: %w", function.Name, err)
			}
			call.Tools = append(call.Tools, Tool{Name: function.Name, Description: function.Description, Schema: parameters})
		}
	}
	return nil
}

func (r geminiRequest) readChoice(call *Call) error {
	calling := r.ToolConfig.Calling
	modes := map[string]string{"": ChoiceAuto, "AUTO": ChoiceAuto, "ANY": ChoiceRequired, "NONE": ChoiceNone}
	call.Choice.Mode = modes[calling.Mode]
	switch {
	case call.Choice.Mode == "":
		return fmt.Errorf("invalid function calling mode %q", calling.Mode)
	case calling.Mode != "" && len(call.Tools) == 0:
		return errors.New("function calling config is set without function_declarations")
	case len(calling.Allowed) > 0 && calling.Mode != "ANY":
		return errors.New("allowed_function_names may be set only when the mode is ANY")
	case slices.ContainsFunc(calling.Allowed, func(name string) bool { return !call.Offers(name) }):
		return errors.New("allowed_function_names must be a subset of function_declarations")
	case len(calling.Allowed) == 1:
		call.Choice.Name = calling.Allowed[0]
	}
	return nil
}

func (r geminiRequest) readFormat(call *Call) error {
	format, err := checkGeminiSchema(r.Config.JSONSchema, r.Config.Schema)
	switch {
	case err != nil:
		return fmt.Errorf("response schema: %w", err)
	case r.Config.MIME == "application/json":
		call.Format = &Format{Schema: format, Strict: format != nil}
	case format != nil:
		return errors.New("a response schema requires the response mime type 'application/json'")
	}
	return nil
}

func (r geminiRequest) checkModel(call *Call) error {
	version := generation(call.Model)
	isOld := version > 0 && version < 30
	makesImages := strings.Contains(call.Model, "image") || strings.Contains(call.Model, "banana")
	switch {
	case call.Effort == "minimal" && version >= 37, call.Effort != "" && isOld:
		return fmt.Errorf("thinking level %s is not supported for this model", r.Config.Thinking.Level)
	case call.Effort != "" && r.Config.Thinking.Budget != nil:
		return errors.New("only one of thinking budget and thinking level may be set")
	case r.Config.Temperature != nil && version >= 40:
		return errors.New("temperature is not supported for this model")
	case len(r.Config.Stop) > 5:
		return errors.New("the number of stop_sequences must not exceed 5")
	case isOld && call.Format != nil && len(r.Tools) > 0:
		return errors.New("tool use with the response mime type 'application/json' is unsupported")
	case !makesImages && slices.Contains(r.Config.Modalities, "IMAGE"):
		return errors.New("this model only supports text output")
	case makesImages:
		call.API = Images
	}
	return nil
}
