package wire

import (
	"errors"
	"fmt"
)

// Code is a JSON-RPC error code.
type Code int

// The codes of JSON-RPC.
const (
	ParseError     Code = -32700
	InvalidRequest Code = -32600
	MethodNotFound Code = -32601
	InvalidParams  Code = -32602
	InternalError  Code = -32603
)

// The codes of Tesseron.
const (
	ProtocolMismatch Code = -32000 - iota
	Cancelled
	Timeout
	// NotFound is for an action or a resource.
	NotFound
	InputValidation
	HandlerError
	SamplingNotAvailable
	ElicitationNotAvailable
	SamplingDepthExceeded
	Unauthorized
	TransportClosed
	ResumeFailed
)

// Error is a JSON-RPC error.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error without data.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error that err wraps, or else one with the fallback code, with all of err's text.
func AsError(err error, fallback Code) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{known.Code, err.Error(), known.Data}
	}
	return &Error{Code: fallback, Message: err.Error()}
}

// HasCode reports whether err wraps an Error with that code.
func HasCode(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// Issue is one item in the data of an InputValidation error.
type Issue struct {
	Message string   `json:"message"`
	Path    []string `json:"path"`
}
