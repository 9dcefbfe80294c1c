package api

import (
	"bytes"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

// Input is strict, because a name that is ignored fails silently: a misspelt
// filter lists everything, and a misspelt endUserId escapes erasure.

// checkName judges a name that is none of the known ones. what is "field" or
// "query parameter", and place is how the message names it.
func checkName(what, place, name string, known []string, isLenient bool) error {
	folded := foldName(name)
	for _, candidate := range known {
		if foldName(candidate) == folded {
			return domain.Invalidf("Unknown %s %s; it is spelt %s", what, place, candidate)
		}
	}
	switch {
	case isLenient:
		return nil
	case len(known) == 0:
		return domain.Invalidf("Unknown %s %s; none is taken here", what, place)
	}
	return domain.Invalidf("Unknown %s %s; those taken here are %s", what, place, strings.Join(known, ", "))
}

func foldName(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
}

// checkQuery holds a query string to the route's Params.
func (route Route) checkQuery(rawQuery string) error {
	if rawQuery == "" {
		return nil
	}
	// A pair that does not parse would otherwise be dropped, and its filter with it.
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return domain.Invalidf("The query string is not valid: write %% as %%25, and ; as %%3B")
	}
	var known []string
	for _, param := range route.Params {
		if param.IsHeader {
			continue
		}
		if err := param.check(query[param.Name]); err != nil {
			return err
		}
		known = append(known, param.Name)
		delete(query, param.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if err := checkName("query parameter", domain.Clip(name, domain.MaxNameLength), name, known, route.IsLenient); err != nil {
			return err
		}
	}
	return nil
}

func (param Param) check(values []string) error {
	switch {
	case len(values) == 0:
		return nil
	case len(values) > 1:
		return domain.Invalidf("%s is given %d times; give it once", param.Name, len(values))
	case values[0] == "" && !param.MayBeEmpty && !param.IsInteger:
		return domain.Invalidf("%s is empty; give it a value, or leave it out", param.Name)
	case param.Name == endUserName:
		return domain.CheckLength(endUserName, values[0], maxEndUserIDLength)
	}
	return nil
}

// shape is the names that a wire type knows, at every depth. It knows none of a
// value whose names are the caller's own, such as a schema.
type shape struct {
	names  []string
	fields map[string]*shape // of a struct
	items  *shape            // of a list
	values *shape            // of a map
}

// shapeOf finds the shape of a type. seen ends the recursion of one that holds itself.
func shapeOf(wire reflect.Type, seen map[reflect.Type]*shape) *shape {
	if seen[wire] == nil {
		seen[wire] = &shape{}
		seen[wire].add(wire, seen)
	}
	return seen[wire]
}

func (s *shape) add(wire reflect.Type, seen map[reflect.Type]*shape) {
	switch kind := wire.Kind(); {
	case kind == reflect.Pointer:
		s.add(wire.Elem(), seen)
	case wire.Implements(reflect.TypeFor[Union]()):
		for _, form := range reflect.Zero(wire).Interface().(Union).Forms() {
			s.add(form, seen)
		}
	case kind == reflect.Slice:
		s.items = shapeOf(wire.Elem(), seen)
	case kind == reflect.Map:
		s.values = shapeOf(wire.Elem(), seen)
	case kind == reflect.Struct:
		s.fields = map[string]*shape{}
		for _, field := range reflect.VisibleFields(wire) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				s.names, s.fields[name] = append(s.names, name), shapeOf(field.Type, seen)
			}
		}
	}
}

// checkOthers judges the unknown names at the top level of a body.
func (s *shape) checkOthers(others map[string]jsontext.Value, isLenient bool) error {
	if len(others) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if err := checkName("field", fieldAt(jsontext.Pointer("").AppendToken(name)), name, s.names, isLenient); err != nil {
			return err
		}
	}
	return nil
}

// checkFields finds the first name in a body that its route refuses.
func (s *shape) checkFields(body []byte, isLenient bool) error {
	return s.walk(jsontext.NewDecoder(bytes.NewBuffer(body)), isLenient)
}

func (s *shape) walk(decoder *jsontext.Decoder, isLenient bool) error {
	kind := decoder.PeekKind()
	isList := s != nil && kind == '[' && s.items != nil
	isObject := s != nil && kind == '{' && (s.fields != nil || s.values != nil)
	if !isList && !isObject {
		return decoder.SkipValue()
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
		next := s.items
		if isObject {
			next, err = s.member(decoder, isLenient)
		}
		if err == nil {
			err = next.walk(decoder, isLenient)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// member reads a name, and returns the shape of its value.
func (s *shape) member(decoder *jsontext.Decoder, isLenient bool) (*shape, error) {
	token, err := decoder.ReadToken()
	if err != nil || s.fields == nil {
		return s.values, err
	}
	name := token.String()
	if field := s.fields[name]; field != nil {
		return field, nil
	}
	return nil, checkName("field", fieldAt(decoder.StackPointer()), name, s.names, isLenient)
}
