package simkit

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Error is a platform's refusal, in terms that both HTTP and gRPC can carry.
type Error struct {
	Status  int
	Code    codes.Code
	Message string
	// Reason and Domain make a google.rpc.ErrorInfo, if Reason is set.
	Reason     string
	Domain     string
	RetryAfter time.Duration
}

// Errorf returns a refusal with the HTTP status that stands for the code.
func Errorf(code codes.Code, format string, args ...any) *Error {
	return &Error{Status: runtime.HTTPStatusFromCode(code), Code: code, Message: fmt.Sprintf(format, args...)}
}

// NotServed refuses a call that is not simulated. It is no 404, which a client could take for
// proof that a resource is gone.
func NotServed(r *http.Request) *Error {
	return Errorf(codes.Unimplemented, "The simulator does not serve %s %s.", r.Method, r.URL.Path)
}

// AsError returns err as a refusal; an error of another type is an internal one.
func AsError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return Errorf(codes.Internal, "%v", err)
}

// Because adds a machine-readable reason.
func (e *Error) Because(domain, reason string) *Error {
	e.Domain, e.Reason = domain, reason
	return e
}

func (e *Error) Error() string { return e.Message }

// GRPCStatus lets a gRPC handler return the error as it is.
func (e *Error) GRPCStatus() *status.Status {
	s := &spb.Status{Code: int32(e.Code), Message: e.Message} //nolint:gosec // Codes end at 16.
	add := func(detail proto.Message) {
		if packed, err := anypb.New(detail); err == nil {
			s.Details = append(s.Details, packed)
		}
	}
	if e.Reason != "" {
		add(&errdetails.ErrorInfo{Reason: e.Reason, Domain: e.Domain})
	}
	if e.RetryAfter > 0 {
		add(&errdetails.RetryInfo{RetryDelay: durationpb.New(e.RetryAfter)})
	}
	return status.FromProto(s)
}

var codeOfStatus = map[int]codes.Code{
	http.StatusBadRequest:          codes.InvalidArgument,
	http.StatusUnauthorized:        codes.Unauthenticated,
	http.StatusForbidden:           codes.PermissionDenied,
	http.StatusNotFound:            codes.NotFound,
	http.StatusConflict:            codes.Aborted,
	http.StatusPreconditionFailed:  codes.FailedPrecondition,
	http.StatusTooManyRequests:     codes.ResourceExhausted,
	http.StatusInternalServerError: codes.Internal,
	http.StatusNotImplemented:      codes.Unimplemented,
	http.StatusBadGateway:          codes.Unavailable,
	http.StatusServiceUnavailable:  codes.Unavailable,
	http.StatusGatewayTimeout:      codes.DeadlineExceeded,
}
