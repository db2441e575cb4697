package server

import (
	"context"

	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// measure gives a call its span, in the caller's trace if there is one, and counts it.
func measure(ctx context.Context, c *call, next step) error {
	if parents := c.input.Header("traceparent"); len(parents) == 1 {
		ctx = telemetry.Continue(ctx, parents[0])
	}
	ctx, end := telemetry.Request(ctx, string(c.method.Name()))
	err := next(ctx, c)
	end(status.Code(err))
	return err
}
