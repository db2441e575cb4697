package server

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/server/rpc"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

var errDraining = &problem.Error{
	Reason:     problem.Unavailable,
	Message:    "this server is shutting down; try again",
	RetryAfter: time.Second,
}

func (s *Server) recoverPanics(ctx context.Context, c *call, next step) (err error) {
	defer func() {
		if value := recover(); value != nil {
			telemetry.Panics.Inc()
			s.config.Logger.ErrorContext(ctx, "a call panicked",
				"method", c.method.FullName(), "panic", fmt.Sprint(value), "stack", string(debug.Stack()))
			err = rpc.Internal()
		}
	}()
	return next(ctx, c)
}

// endOnDrain cancels a call that outlasts a drain's grace, such as a long wait.
func (s *Server) endOnDrain(ctx context.Context, c *call, next step) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(s.calls, func() { cancel(errDraining) })
	defer stop()
	return next(ctx, c)
}

// mapErrors turns every error into a *problem.Error.
func (s *Server) mapErrors(ctx context.Context, c *call, next step) error {
	err := next(ctx, c)
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return withOneErrorInfo(known)
	}
	switch {
	case errors.Is(context.Cause(ctx), errDraining):
		return errDraining
	case errors.Is(err, context.DeadlineExceeded):
		return problem.New(problem.DeadlineExceeded, "the call ran out of time")
	case errors.Is(err, context.Canceled):
		return problem.New(problem.Cancelled, "the call was cancelled")
	case status.Code(err) == codes.Unimplemented: // what generated code answers for a missing method
		return problem.New(problem.Unimplemented, "%s is not implemented", c.method.FullName())
	default:
		s.config.Logger.ErrorContext(ctx, "a call failed", "method", c.method.FullName(), "error", err)
		return rpc.Internal()
	}
}

// withOneErrorInfo drops an ErrorInfo that came along with a platform's details:
// clients read the first or the last, and both must be ours.
func withOneErrorInfo(err *problem.Error) *problem.Error {
	own := *err
	own.Details = slices.DeleteFunc(slices.Clone(err.Details), func(detail protoadapt.MessageV1) bool {
		_, isInfo := detail.(*errdetails.ErrorInfo)
		return isInfo
	})
	return &own
}
