package generate

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
	"parley/shared/schema"
)

// MaxTools is the most tools that a caller may send.
const MaxTools = 128

const maxToolNameBytes = 64

// maxRequestNodes bounds the objects and booleans of all the tools' schemas together.
const maxRequestNodes = 30_000

// contract is a caller's options once they are known to be sound. It checks
// replies by the caller's own schemas, whatever a provider was sent.
type contract struct {
	domain.Options
	schemas *schema.Cache
	// arguments has the schema of every tool of the caller's; nil for one that is not strict.
	arguments map[string][]byte
	format    *schema.Schema
	nodes     int // of all the tools' schemas
}

// newContract refuses options that no model could honour, naming the field.
func newContract(options domain.Options, schemas *schema.Cache) (*contract, error) {
	if len(options.Tools) > MaxTools {
		return nil, domain.Invalidf("tools has %d entries; the most is %d", len(options.Tools), MaxTools)
	}
	c := &contract{Options: options, schemas: schemas, arguments: make(map[string][]byte, len(options.Tools))}
	for i, tool := range options.Tools {
		if err := c.addTool(tool); err != nil {
			return nil, domain.Invalidf("tools[%d].%v", i, err)
		}
	}
	choice := options.Choice
	if _, isKnown := c.arguments[choice.Name]; choice.Name != "" && !isKnown {
		return nil, domain.Invalidf("tool_choice names '%s', which is not in tools", domain.Clip(choice.Name, maxToolNameBytes))
	}
	if choice.Mode == domain.ToolsRequired && len(options.Tools) == 0 {
		return nil, domain.Invalidf(`tool_choice is "required", but tools is empty`)
	}
	if options.Format != nil && options.Format.Schema != nil {
		var err error
		if c.format, err = schemas.Compile(options.Format.Schema); err != nil {
			return nil, domain.Invalidf("response_format.json_schema.schema %v", err)
		}
	}
	return c, nil
}

// addTool's error starts with the field at fault.
func (c *contract) addTool(tool domain.Tool) error {
	_, isTaken := c.arguments[tool.Name]
	switch {
	case !IsToolName(tool.Name):
		return fmt.Errorf("name must be 1 to %d letters, digits, '_' and '-'", maxToolNameBytes)
	case isTaken:
		return fmt.Errorf("name '%s' is used twice; tool names must be unique", tool.Name)
	case isInternal(tool.Name) && tool.Name != domain.ToolForget:
		return fmt.Errorf("name '%s' is reserved for an internal tool", tool.Name)
	}
	nodes, err := c.schemas.CheckParameters(tool.Parameters)
	if err != nil {
		return fmt.Errorf("parameters %w", err)
	}
	if c.nodes += nodes; c.nodes > maxRequestNodes {
		return fmt.Errorf("parameters brings the tools' schemas to more than %d objects and booleans", maxRequestNodes)
	}
	c.arguments[tool.Name] = nil
	if tool.Strict {
		c.arguments[tool.Name] = tool.Parameters
	}
	return nil
}

// IsToolName reports whether every provider takes a name for a tool.
func IsToolName(name string) bool {
	for _, char := range []byte(name) {
		isLetter := 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z'
		if !isLetter && (char < '0' || char > '9') && char != '_' && char != '-' {
			return false
		}
	}
	return name != "" && len(name) <= maxToolNameBytes
}

// violation is how a reply breaks the contract. The model is told both halves, and the caller only the cause.
type violation struct{ cause, remedy string }

// The causes that several violations share.
const (
	noCall = "The reply was text, where a tool call is required."
	cutOff = "It was cut off at the length limit."
)

func (v *violation) forModel() string { return strings.TrimSpace(v.cause + " " + v.remedy) }

// buffersText reports whether text may yet be rejected, and so cannot be streamed as it comes.
func (c *contract) buffersText() bool {
	return c.Format != nil || c.Choice.Mode == domain.ToolsRequired
}

// checkCall is nil for a call that the caller may be given.
func (c *contract) checkCall(call domain.ToolCall, finish domain.Finish) *violation {
	parameters, isKnown := c.arguments[call.Name]
	switch {
	case !isKnown || c.Choice.Mode == domain.ToolsNone:
		return &violation{cause: "The tool that was called is not on offer."}
	case c.Choice.Name != "" && call.Name != c.Choice.Name:
		return &violation{cause: "Only the tool " + c.Choice.Name + " may be called now."}
	case finish == domain.FinishLength:
		// Providers close the arguments that they have so far, which may then fit the schema.
		return &violation{cutOff, "Call the tool again, and be briefer."}
	}
	invalid := schema.ValidateObject(call.Arguments)
	if invalid == nil && parameters != nil {
		compiled, err := c.schemas.Compile(parameters)
		if err != nil {
			return &violation{cause: "The tool's schema " + err.Error() + "."}
		}
		invalid = compiled.Validate(call.Arguments)
	}
	if invalid != nil {
		return &violation{"The arguments were refused: " + invalid.Error() + ".", "Call the tool again with arguments that fit its schema."}
	}
	return nil
}

// checkText returns a reply without calls as the caller is to have it, or what is wrong with it.
func (c *contract) checkText(text string) (accepted string, problem *violation) {
	switch {
	case c.Choice.Name != "":
		return "", &violation{noCall, "Call the tool " + c.Choice.Name + " now."}
	case c.Choice.Mode == domain.ToolsRequired:
		names := domain.Map(c.Tools, func(tool domain.Tool) string { return tool.Name })
		return "", &violation{noCall, "Call one of these tools now: " + strings.Join(names, ", ") + "."}
	case c.Format == nil:
		return text, nil
	}
	text = UnwrapJSON(text)
	var invalid error
	if c.format != nil {
		invalid = c.format.Validate([]byte(text))
	} else {
		invalid = schema.ValidateObject([]byte(text))
	}
	if invalid != nil {
		return "", &violation{"The reply was refused: " + invalid.Error() + ".", "Reply again with only the whole, corrected JSON."}
	}
	return text, nil
}

// UnwrapJSON takes away the prose or code fence around one JSON value. It tries
// only the first bracket, since an inner value of a cut-off reply is no answer,
// and gives up if another follows, since either might be the one meant.
func UnwrapJSON(text string) string {
	text = strings.TrimSpace(text)
	start := strings.IndexAny(text, "{[")
	if start < 0 || jsontext.Value(text).IsValid() {
		return text
	}
	value, err := jsontext.NewDecoder(bytes.NewBufferString(text[start:])).ReadValue()
	if err != nil || strings.ContainsAny(text[start+len(value):], "{[") {
		return text
	}
	return string(value)
}
