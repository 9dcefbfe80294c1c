package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

// The limits of a request body.
const (
	MaxBodyBytes = 5 << 19 // 2.5 MB
	MaxNesting   = 64
)

// maxDrainedBytes is the most that API Gateway lets through.
const maxDrainedBytes = 10 << 20

// withOthers is a body with room for names that it does not know, so that a long
// history is not read again for the sake of an option that is ignored.
type withOthers[In any] struct {
	Known  *In                       `json:",embed"`
	Others map[string]jsontext.Value `json:",embed"`
}

// decode reads a call's JSON body into target. An absent body is an empty object.
func decode[In any](c *Call, target *In, fields func() *shape, isLenient bool) error {
	if c.Request.ContentLength > MaxBodyBytes {
		return c.refuseLargeBody()
	}
	c.body = takeBuffer()
	c.body.Grow(int(max(c.Request.ContentLength, 0)) + bytes.MinRead)
	if _, err := c.body.ReadFrom(io.LimitReader(c.Request.Body, MaxBodyBytes+1)); err != nil {
		return domain.Invalidf("The request body was cut short")
	}
	body := c.bodyJSON()
	switch {
	case c.body.Len() > MaxBodyBytes:
		return c.refuseLargeBody()
	case len(body) == 0:
		return nil
	case nestsTooDeep(body):
		return domain.Invalidf("The request body is nested more than %d levels deep", MaxNesting)
	}
	// A body is read once, unless it has an unknown name below its top level.
	read := withOthers[In]{Known: target}
	err := json.Unmarshal(body, &read, json.RejectUnknownMembers(true))
	if refusal := fields().checkOthers(read.Others, isLenient); refusal != nil {
		return refusal
	}
	if errors.Is(err, json.ErrUnknownName) {
		if refusal, ok := errors.AsType[*domain.Error](fields().checkFields(body, isLenient)); ok {
			return refusal
		}
		*target = *new(In)
		err = json.Unmarshal(body, target)
	}
	if err != nil {
		return explainJSON(err)
	}
	return nil
}

// refuseLargeBody reads on for a while, since many clients send all before they
// listen, and would see a broken connection in place of the refusal.
func (c *Call) refuseLargeBody() error {
	_, _ = io.CopyN(io.Discard, c.Request.Body, maxDrainedBytes)
	return domain.Errorf(domain.CodeTooLarge, "The request body is larger than 2.5 MB")
}

// nestsTooDeep counts brackets outside strings, since the decoder's own limit cannot be lowered.
func nestsTooDeep(body []byte) bool {
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= MaxNesting {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(body) && depth <= MaxNesting; i++ {
		switch char := body[i]; {
		case char == '"':
			inString = !inString
		case char == '\\':
			i++
		case inString:
		case char == '{' || char == '[':
			depth++
		case char == '}' || char == ']':
			depth--
		}
	}
	return depth > MaxNesting
}

// explainJSON names the field and the cause of a decoding error.
func explainJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return domain.Invalidf("The request body is not valid JSON: %v, in %s, at byte %d",
			syntax.Err, fieldAt(syntax.JSONPointer), syntax.ByteOffset)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return domain.Invalidf("The request body is not valid JSON")
	}
	if known, ok := errors.AsType[*domain.Error](err); ok {
		return domain.Invalidf("%s %s", fieldAt(semantic.JSONPointer), known.Message)
	}
	return domain.Invalidf("%s must be %s", fieldAt(semantic.JSONPointer), describeType(semantic.GoType))
}

// fieldAt writes /messages/0/role as messages[0].role.
func fieldAt(pointer jsontext.Pointer) string {
	var field strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			field.WriteString("[" + token + "]")
		} else {
			field.WriteString("." + domain.Clip(token, domain.MaxNameLength))
		}
	}
	if field.Len() == 0 {
		return "the body"
	}
	return strings.TrimPrefix(field.String(), ".")
}

func describeType(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// Fingerprint is a hash of the request's path and of its body but for one
// field, the same however the body is spaced or its keys are ordered.
func (c *Call) Fingerprint(ignored string) string {
	// The body has been decoded once already, so it is an object or absent.
	var fields map[string]jsontext.Value
	_ = json.Unmarshal(c.bodyJSON(), &fields)
	delete(fields, ignored)
	hash := sha256.New()
	hash.Write([]byte(c.Request.URL.Path + "\n"))
	_ = json.MarshalWrite(hash, fields, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	return hex.EncodeToString(hash.Sum(nil))
}

// bodyJSON leaves out the byte order mark that Windows tools save JSON with.
func (c *Call) bodyJSON() []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(c.body.Bytes(), []byte("\uFEFF")))
}
