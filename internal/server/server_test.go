package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	fleetgatev1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// tokens is an iam.Authenticator.
type tokens map[string]iam.Caller

func (ts tokens) Authenticate(_ context.Context, token string) (iam.Caller, error) {
	if caller, ok := ts[token]; ok {
		return caller, nil
	}
	return iam.Caller{}, problem.New(problem.Unauthenticated, "unknown token")
}

func TestAccessComesBeforeInput(t *testing.T) {
	t.Parallel()
	h := start(t, Config{Admins: []iam.Member{"group:sre"}, Authenticator: tokens{
		"admin": {Principal: "user:admin", Groups: []string{"sre"}}, "other": {Principal: "user:other"},
	}}, nil)

	for _, headers := range [][]string{nil, {"Authorization", "Bearer nope"}, {"Authorization", "Basic admin"}, {"Authorization", "Bearer admin", "Authorization", "Bearer other"}} {
		got := h.do(t, "POST "+clusters+"?bad", "bad", headers...)
		got.refusal(t, 401, "UNAUTHENTICATED")
		assert.Equal(t, `Bearer realm="fleetgate"`, got.header.Get("WWW-Authenticate"))
	}
	h.do(t, "POST "+clusters, "bad", "Authorization", "Bearer other").refusal(t, 403, "PERMISSION_DENIED")
	assert.Equal(t, codes.Unauthenticated, status.Code(h.sendWire(t, brokenCreate(t))))
	assert.Nil(t, h.take())

	assert.Contains(t, h.do(t, "POST "+clusters, "", "Authorization", "bearer admin").body, `"requester":"user:admin"`)
	for token, want := range map[string]codes.Code{"admin": codes.OK, "other": codes.PermissionDenied, "nope": codes.Unauthenticated} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
		_, err := longrunningpb.NewOperationsClient(h.conn).WaitOperation(ctx, &longrunningpb.WaitOperationRequest{})
		assert.Equal(t, want, status.Code(err), token)
	}
}

func TestMalformedAuthorizationIsNotAnonymous(t *testing.T) {
	t.Parallel()
	start(t, Config{}, nil).do(t, "GET "+clusters, "", "Authorization", "Bearer ").refusal(t, 401, "UNAUTHENTICATED")
}

func returning(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func TestErrorsAreAlikeOnBothTransports(t *testing.T) {
	t.Parallel()
	foreign := &problem.Error{Reason: problem.UpstreamRefused, Message: "no", Details: []protoadapt.MessageV1{&errdetails.ErrorInfo{Reason: "THEIRS"}}}
	for name, tc := range map[string]struct {
		then   func(context.Context) error
		reason problem.Reason
		code   int
		status string
	}{
		"wrapped problem":   {returning(fmt.Errorf("secret: %w", problem.New(problem.NotFound, "gone"))), problem.NotFound, 404, "NOT_FOUND"},
		"etag":              {returning(problem.New(problem.EtagMismatch, "stale")), problem.EtagMismatch, 409, "ABORTED"},
		"foreign ErrorInfo": {returning(foreign), problem.UpstreamRefused, 400, "FAILED_PRECONDITION"},
		"cancelled":         {returning(fmt.Errorf("secret: %w", context.Canceled)), problem.Cancelled, 499, "CANCELLED"},
		"deadline":          {returning(context.DeadlineExceeded), problem.DeadlineExceeded, 504, "DEADLINE_EXCEEDED"},
		"plain":             {returning(errors.New("secret")), problem.Internal, 500, "INTERNAL"},
		"foreign status":    {returning(status.Error(codes.NotFound, "secret")), problem.Internal, 500, "INTERNAL"},
		"panic":             {func(context.Context) error { panic("secret") }, problem.Internal, 500, "INTERNAL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := start(t, Config{}, tc.then)
			got := h.do(t, "DELETE "+cluster, "")
			assert.Equal(t, tc.reason.Name, got.refusal(t, tc.code, tc.status).reason)

			_, err := h.clusters.DeleteCluster(t.Context(), &fleetgatev1.DeleteClusterRequest{})
			assert.Equal(t, tc.reason.Code, status.Code(err))
			assert.Equal(t, tc.reason.Name, grpcRefusal(err).reason)
			assert.NotContains(t, got.body+err.Error(), "secret")
			if tc.reason == problem.Internal {
				assert.Contains(t, h.logged(), "secret")
			}
		})
	}
}

func TestStaleIfMatchIs412(t *testing.T) {
	t.Parallel()
	h := start(t, Config{}, returning(problem.New(problem.EtagMismatch, "stale")))
	assert.Equal(t, "ETAG_MISMATCH", h.do(t, "PATCH "+cluster, "", "If-Match", "e").refusal(t, 412, "ABORTED").reason)
}

func TestRetryAfterRoundsUp(t *testing.T) {
	t.Parallel()
	h := start(t, Config{}, returning(&problem.Error{Reason: problem.QueueFull, Message: "full", RetryAfter: 1200 * time.Millisecond}))
	got := h.do(t, "PATCH "+cluster, "")
	got.refusal(t, 429, "RESOURCE_EXHAUSTED")
	assert.Equal(t, "2", got.header.Get("Retry-After"))
}

func TestProbesNeedNoToken(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	h := start(t, Config{Authenticator: tokens{}, Ready: func(context.Context) error {
		if down.Load() {
			return errors.New("secret")
		}
		return nil
	}}, nil)
	probe := func(service string) []any {
		health, err := grpc_health_v1.NewHealthClient(h.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service})
		return []any{h.do(t, "GET /healthz", "").code, h.do(t, "GET /readyz", "").code, health.GetStatus().String(), status.Code(err)}
	}
	assert.Equal(t, []any{200, 200, "SERVING", codes.OK}, probe("fleetgate.v1.ClusterService"))
	assert.Equal(t, []any{200, 200, "UNKNOWN", codes.NotFound}, probe("nothing"))
	down.Store(true)
	assert.Equal(t, []any{200, 503, "NOT_SERVING", codes.OK}, probe(""))
	assert.Equal(t, "not ready\n", h.do(t, "GET /readyz", "").body)
}

// stall sends a request whose body never comes, and returns the status that ends it.
func (h *harness) stall(t *testing.T) int {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", h.httpAddress)
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "POST "+clusters+" HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// gate holds calls until it opens or they are cancelled.
type gate struct{ entered, open chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 2), make(chan struct{})} }

func (g gate) hold(ctx context.Context) error {
	g.entered <- struct{}{}
	select {
	case <-g.open:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// waitOnBoth starts a wait on each transport, and returns once g holds both.
func (h *harness) waitOnBoth(t *testing.T, g gate) (httpStatus chan int, grpcCode chan codes.Code) {
	t.Helper()
	httpStatus, grpcCode = make(chan int, 1), make(chan codes.Code, 1)
	go func() { httpStatus <- h.do(t, "GET "+waitRoute, "").code }()
	go func() {
		_, err := longrunningpb.NewOperationsClient(h.conn).WaitOperation(t.Context(), &longrunningpb.WaitOperationRequest{})
		grpcCode <- status.Code(err)
	}()
	<-g.entered
	<-g.entered
	return httpStatus, grpcCode
}

func TestReadTimeoutEndsSlowSendersAndNotLongWaits(t *testing.T) {
	t.Parallel()
	g := newGate()
	h := start(t, Config{ReadTimeout: time.Second}, g.hold)
	httpStatus, grpcCode := h.waitOnBoth(t, g)
	assert.Equal(t, http.StatusGatewayTimeout, h.stall(t))
	close(g.open)
	assert.Equal(t, http.StatusOK, <-httpStatus)
	assert.Equal(t, codes.OK, <-grpcCode)
}

func TestDrainLetsCallsFinish(t *testing.T) {
	t.Parallel()
	g := newGate()
	h := start(t, Config{DrainGrace: time.Hour}, g.hold)
	httpStatus, grpcCode := h.waitOnBoth(t, g)
	go h.stop() //nolint:errcheck // the clean-up checks it
	require.Eventually(t, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", h.httpAddress)
		return err != nil || conn.Close() != nil
	}, time.Minute, time.Millisecond, "the listener closes")
	close(g.open)
	assert.Equal(t, http.StatusOK, <-httpStatus)
	assert.Equal(t, codes.OK, <-grpcCode)
}

func TestDrainEndsLongWaits(t *testing.T) {
	t.Parallel()
	g := newGate()
	h := start(t, Config{DrainGrace: time.Millisecond}, g.hold)
	httpStatus, grpcCode := h.waitOnBoth(t, g)
	require.NoError(t, h.stop())
	assert.Equal(t, http.StatusServiceUnavailable, <-httpStatus)
	assert.Equal(t, codes.Unavailable, <-grpcCode)
}

func TestDrainLeavesStuckHandlers(t *testing.T) {
	t.Parallel()
	g := newGate()
	defer close(g.open)
	h := start(t, Config{DrainGrace: time.Millisecond}, func(ctx context.Context) error { return g.hold(context.WithoutCancel(ctx)) })
	failed := make(chan error)
	go func() { failed <- h.sendWire(t, nil) }()
	<-g.entered
	require.NoError(t, h.stop())
	assert.Equal(t, codes.Unavailable, status.Code(<-failed))
}

func TestServeReportsAFailedListener(t *testing.T) {
	t.Parallel()
	closed := listen(t)
	require.NoError(t, closed.Close())
	assert.ErrorIs(t, New(Config{Authenticator: iam.Dev{}, Guard: adminsOnly{}}).Serve(t.Context(), listen(t), closed), net.ErrClosed)
}

func TestRegistration(t *testing.T) {
	t.Parallel()
	server := New(Config{Authenticator: iam.Dev{}, Guard: adminsOnly{}})
	assert.NotPanics(t, func() {
		fleetgatev1.RegisterNodePoolServiceServer(server, fleetgatev1.UnimplementedNodePoolServiceServer{})
		fleetgatev1.RegisterProjectServiceServer(server, fleetgatev1.UnimplementedProjectServiceServer{})
		fleetgatev1.RegisterProviderServiceServer(server, fleetgatev1.UnimplementedProviderServiceServer{})
	})
	assert.PanicsWithValue(t, "server: registering grpc.reflection.v1.ServerReflection: ServerReflectionInfo takes a stream of requests, which the interceptors cannot check", func() {
		server.RegisterService(&grpc_reflection_v1.ServerReflection_ServiceDesc, nil)
	})
}

func TestNewNeedsAnAuthenticatorAndAGuard(t *testing.T) {
	t.Parallel()
	assert.Panics(t, func() { New(Config{Authenticator: iam.Dev{}}) })
	assert.Panics(t, func() { New(Config{Guard: adminsOnly{}}) })
}
