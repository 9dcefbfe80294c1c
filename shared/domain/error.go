// Package domain holds the things that Parley is about: accounts, sparks,
// conversations, messages and errors. It imports nothing else of ours.
//
// Its types are neither wire types nor stored items: the API packages and the
// store each translate to and from them.
package domain

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Code is the stable, machine-readable kind of an error.
type Code string

// The codes that callers see. Package api maps each to one HTTP status.
const (
	CodeInvalid         Code = "invalid_request"
	CodeUnauthorized    Code = "unauthorized"
	CodeForbidden       Code = "forbidden"
	CodeNotFound        Code = "not_found"
	CodeWrongMethod     Code = "method_not_allowed"
	CodeConflict        Code = "conflict"
	CodeTooLarge        Code = "too_large"
	CodeKeyReused       Code = "idempotency_key_reused"
	CodeRateLimited     Code = "rate_limited"
	CodeQuotaExceeded   Code = "token_limit_exceeded"
	CodeProviderRefused Code = "provider_refused"
	CodeProviderFailed  Code = "provider_failed"
	CodeProviderBusy    Code = "provider_busy"
	CodeInvalidOutput   Code = "invalid_model_output"
	CodeTimeout         Code = "timeout"
	CodeUnavailable     Code = "unavailable"
	CodeInternal        Code = "internal"
)

// Error is the one error type that crosses packages.
type Error struct {
	Code Code
	// Message is safe to show to the caller. It may quote the caller's input,
	// so it is never logged.
	Message string
	// Cause is logged and never shown. It must hold no key and no chat content.
	Cause error
	// RetryAfter, when set, says how long the caller should wait.
	RetryAfter time.Duration
}

// Errorf makes an error whose message is shown to the caller.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf refuses bad input. The message names the field and the cause.
func Invalidf(format string, args ...any) *Error {
	return Errorf(CodeInvalid, format, args...)
}

// NotFound says that a thing, such as "Spark", does not exist for this caller.
func NotFound(thing string) *Error {
	return Errorf(CodeNotFound, "%s not found", thing)
}

// AccessDenied refuses a caller who is known but not allowed.
func AccessDenied() *Error {
	return Errorf(CodeForbidden, "Access denied")
}

// StorageFailed is how a failure of the table or the bucket reaches a caller.
func StorageFailed(cause error) error {
	return Errorf(CodeUnavailable, "Storage is unavailable; try again").Because(cause).RetryIn(time.Second)
}

// Error leaves Message out, so that logging an error cannot log a caller's text.
func (e *Error) Error() string {
	if e.Cause == nil {
		return string(e.Code)
	}
	return string(e.Code) + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// Because records the cause, for the log.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// RetryIn tells the caller when to try again.
func (e *Error) RetryIn(wait time.Duration) *Error {
	e.RetryAfter = wait
	return e
}

// AsError returns the Error within err, or an internal one that wraps it.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Errorf(CodeInternal, "Internal server error").Because(err)
}

// Explain is AsError, but blames the end of ctx for whatever failure that caused.
func Explain(ctx context.Context, err error) *Error {
	failure := AsError(err)
	if ctx.Err() != nil && (failure.Code == CodeInternal || failure.Code == CodeUnavailable) {
		return Errorf(CodeTimeout, "The request ran out of time").Because(err)
	}
	return failure
}

// HasCode reports whether err is an Error with the given code.
func HasCode(err error, code Code) bool {
	return err != nil && AsError(err).Code == code
}
