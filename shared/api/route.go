// Package api is what every endpoint group shares: one path from an HTTP
// request through admission and decoding to a handler, and back through
// encoding and the mapping of errors. The groups are its subpackages.
//
// A Route carries its own description, so the OpenAPI document, the checks of
// the template and the handlers all come from one list.
package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"sync"

	"parley/shared/domain"
)

// Audience is which keys may call a route. End users' tokens may call only what openToTokens lists.
type Audience int

// The audiences. The zero value is the narrowest.
const (
	FullKeys Audience = iota
	AnyKey            // also a key of scope "chat"
	Anyone            // no key needed
)

// Route is one operation. The path parameters {sparkId}, {chatId} and
// {threadId} name its subject, which is read when the request is admitted.
type Route struct {
	Method string
	Path   string
	// Suffix ends the last segment, after its parameter. The router cannot say
	// that, so it is only described, and the handler checks it.
	Suffix   string
	Name     string // the operation's id
	Summary  string
	Audience Audience
	// Status is that of success: by default 200, or 204 for a Nothing.
	Status int
	// Params has every query parameter that the route takes; any other is refused.
	Params []Param
	// IsLenient is for a route that other products' clients call. It ignores an
	// unknown field or parameter, unless that is a misspelling of a known one.
	// The routes of the Cortex and OpenAI dialects always are.
	IsLenient bool
	// Events describes the server-sent events of a route that can stream.
	Events string
	// Downloads is the media type of a route that answers through Call.Download.
	Downloads string
	// Subject overrides the subject that the path parameters name.
	Subject func(*http.Request) domain.Subject

	// Set by Handle. Each is nil for a Nothing.
	Body  reflect.Type
	Reply reflect.Type
	serve func(context.Context, *Call) error
}

// Param describes a query parameter or a request header.
type Param struct {
	Name        string
	Description string
	IsHeader    bool
	IsInteger   bool
	IsRequired  bool
	// MayBeEmpty is for a parameter that is no filter. An integer always may be.
	MayBeEmpty bool
}

// Nothing is the body of a request or a reply that has none.
type Nothing struct{}

// A subjectNamer is a request body that names some of its request's subject.
type subjectNamer interface {
	Subject() domain.Subject
}

// Handle gives a route its handler. The handler runs once the caller is
// admitted and the body decoded. Its reply is sent as JSON, unless it has
// answered through Call.Events or Call.StreamJSON.
//
// In the wire types, a `doc` tag describes a field, and a field with neither
// omitzero nor omitempty is described as required.
func Handle[In, Out any](route Route, handler func(context.Context, *Call, In) (Out, error)) Route {
	route.Body, route.Reply = typeUnlessNothing[In](), typeUnlessNothing[Out]()
	if route.Reply == nil {
		route.Status = cmp.Or(route.Status, http.StatusNoContent)
	}
	route.Status = cmp.Or(route.Status, http.StatusOK)
	route.IsLenient = route.IsLenient || DialectOf(route.Path) != Minds
	fields := sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[In](), map[reflect.Type]*shape{}) })
	route.serve = func(ctx context.Context, call *Call) error {
		key, err := call.key(route.Audience)
		if err != nil {
			return err
		}
		// The body may name the subject, so it is read first; but a fault in it
		// is reported only to a caller who has been admitted.
		var in In
		var bodyErr error
		if route.Body != nil || !route.IsLenient && call.Request.ContentLength != 0 {
			bodyErr = decode(call, &in, fields, route.IsLenient)
		}
		if route.Audience != Anyone {
			if err := call.admit(ctx, key, route.Audience, route.subjectOf(call.Request, &in)); err != nil {
				return err
			}
			if err := call.checkToken(route.Name); err != nil {
				return err
			}
		}
		if err := cmp.Or(bodyErr, route.checkQuery(call.Request.URL.RawQuery)); err != nil {
			return err
		}
		out, err := handler(ctx, call, in)
		switch {
		case err != nil || call.hasAnswered():
			return err
		case route.Reply == nil:
			call.writeStatus(route.Status)
			return nil
		}
		return call.writeJSON(route.Status, out)
	}
	return route
}

// WithCheck is the same route, refused with check's error whenever it has one.
func (route Route) WithCheck(check func() error) Route {
	serve := route.serve
	route.serve = func(ctx context.Context, call *Call) error {
		if err := check(); err != nil {
			return err
		}
		return serve(ctx, call)
	}
	return route
}

func typeUnlessNothing[T any]() reflect.Type {
	if reflect.TypeFor[T]() == reflect.TypeFor[Nothing]() {
		return nil
	}
	return reflect.TypeFor[T]()
}

func (route Route) subjectOf(request *http.Request, body any) domain.Subject {
	subject := domain.Subject{
		SparkRef:       request.PathValue("sparkId"),
		ConversationID: cmp.Or(request.PathValue("chatId"), request.PathValue("threadId")),
	}
	if route.Subject != nil {
		subject = route.Subject(request)
	}
	if namer, ok := body.(subjectNamer); ok {
		named := namer.Subject()
		subject.SparkRef = cmp.Or(subject.SparkRef, named.SparkRef)
		subject.ConversationID = cmp.Or(subject.ConversationID, named.ConversationID)
		subject.EndUserID = cmp.Or(subject.EndUserID, named.EndUserID)
		subject.Alias = cmp.Or(subject.Alias, named.Alias)
	}
	return subject
}
