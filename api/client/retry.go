package client

import (
	"context"
	crand "crypto/rand"
	"math/rand/v2"
	"path"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const maxPause = 5 * time.Second

// retryInterceptor gives each write a request id, and repeats the calls that are safe to.
func retryInterceptor(attempts int) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		request, identified := withRequestID(request.(proto.Message))
		for attempt := 1; ; attempt++ {
			err := invoke(ctx, method, request, reply, conn, opts...)
			// A rate-limited call had no effect. A call that met an outage may have had one.
			again := Reason(err) == "RATE_LIMITED" || isOutage(err) && (identified || isRead(path.Base(method)))
			if !again || attempt >= attempts || pause(ctx, attempt, err) != nil {
				return err
			}
		}
	}
}

// withRequestID leaves the caller's message as it is, so that sending it again is a new request.
func withRequestID(request proto.Message) (_ proto.Message, identified bool) {
	field := request.ProtoReflect().Descriptor().Fields().ByName("request_id")
	if field != nil && !request.ProtoReflect().Has(field) {
		request = proto.Clone(request)
		request.ProtoReflect().Set(field, protoreflect.ValueOfString(crand.Text()))
	}
	return request, field != nil
}

func isRead(method string) bool {
	for _, verb := range []string{"Get", "List", "Summarize", "Wait", "Query", "Test", "Discover", "Resolve", "Render", "GenerateInstallManifest"} {
		if strings.HasPrefix(method, verb) {
			return true
		}
	}
	return false
}

// isOutage reports whether fleetgate itself is unavailable, as opposed to a platform.
func isOutage(err error) bool {
	return status.Code(err) == codes.Unavailable && Reason(err) != "UPSTREAM_UNAVAILABLE"
}

// isTransient reports whether a wait or a watch should try again after err.
func isTransient(err error) bool { return isOutage(err) || Reason(err) == "RATE_LIMITED" }

// contextErr is ctx.Err, but also knows of a deadline that gRPC has seen pass before ctx's timer has fired.
func contextErr(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && ctx.Err() == nil && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}

// pause waits longer after each attempt, and at least as long as cause asks.
func pause(ctx context.Context, attempt int, cause error) error {
	backoff := min(50*time.Millisecond<<min(attempt, 8), maxPause)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(backoff/2 + rand.N(backoff/2) + detail[*errdetails.RetryInfo](cause).GetRetryDelay().AsDuration()):
		return nil
	}
}
