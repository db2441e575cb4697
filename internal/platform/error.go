package platform

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/protoadapt"
)

// Class is what an error means for the engine. Every class but Unavailable
// promises that a write had no effect.
type Class int

// The classes.
const (
	// Unavailable is any error without a clear answer: 5xx, a time-out, a broken
	// connection. A write that ends so is in doubt.
	Unavailable Class = iota
	// Denied is missing, expired or insufficient credentials. It is retried.
	Denied
	// Busy is another operation in the way. The message should name it.
	Busy
	// RateLimited is the platform's limit, or the provider's own.
	RateLimited
	// Stale is an etag or fingerprint that no longer matches.
	Stale
	// NotFound is the platform's word that the object does not exist.
	NotFound
	// AlreadyExists is a create that met an object of the same name.
	AlreadyExists
	// Refused is final: the same request would fail again.
	Refused
)

func (c Class) String() string {
	return [...]string{"unavailable", "denied", "busy", "rate_limited", "stale", "not_found", "already_exists", "refused"}[c]
}

// Error is a classified failure. All of it is stored and shown to users, so it
// must hold no credential.
type Error struct {
	Class   Class
	Message string
	// Code is the platform's own code for a refusal, if it has one.
	Code codes.Code
	// RetryAfter is how long the platform asked to be left alone.
	RetryAfter time.Duration
	// Details go into the operation's error.
	Details []protoadapt.MessageV1
}

// Errorf returns an Error of the given class.
func Errorf(class Class, format string, args ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Classify returns the Error in err's chain. Any other error is Unavailable.
func Classify(err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified
	}
	return &Error{Class: Unavailable, Message: err.Error()}
}

// Is reports whether err is an error of the given class.
func Is(err error, class Class) bool { return err != nil && Classify(err).Class == class }
