package server

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fleetgatev1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
)

const watchRoute = "/v1/events:watch"

// WatchEvents returns the request's token and then does what the test says. A filter changes that.
func (f *fake) WatchEvents(r *fleetgatev1.WatchEventsRequest, stream fleetgatev1.EventService_WatchEventsServer) error {
	switch r.GetFilter() {
	case "refuse":
		return problem.New(problem.NotFound, "gone")
	case "flood":
		for stream.Send(&fleetgatev1.WatchEventsResponse{ResumeToken: strings.Repeat("x", 1<<16)}) == nil {
		}
	default:
		if err := stream.Send(&fleetgatev1.WatchEventsResponse{ResumeToken: r.GetResumeToken()}); err != nil {
			return err
		}
	}
	_, err := f.operation(stream.Context(), r)
	return err
}

func untilEnded(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// watchOnBoth returns once each transport has delivered a message. The function reads on, to the reason for the end.
func (h *harness) watchOnBoth(t *testing.T, filter string) (ends func(reason string)) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+h.httpAddress+watchRoute+"?filter="+filter, nil)
	require.NoError(t, err)
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	_, err = lines.ReadString('\n')
	require.NoError(t, err)

	stream, err := fleetgatev1.NewEventServiceClient(h.conn).WatchEvents(t.Context(), &fleetgatev1.WatchEventsRequest{Filter: filter})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)

	return func(reason string) {
		rest, err := io.ReadAll(lines)
		require.NoError(t, err)
		assert.Contains(t, string(rest), `"reason":"`+reason+`"`)
		_, err = stream.Recv()
		assert.Equal(t, reason, grpcRefusal(err).reason)
	}
}

func TestStreamFormats(t *testing.T) {
	t.Parallel()
	h := start(t, Config{}, nil)
	lines := h.do(t, "GET "+watchRoute+"?resumeToken=a&prettyPrint=true", "")
	assert.Equal(t, "application/x-ndjson", lines.header.Get("Content-Type"))
	assert.Equal(t, `{"resumeToken":"a"}`+"\n", lines.body)

	events := h.do(t, "GET "+watchRoute+"?resumeToken=a", "", "Accept", "*/*, text/event-stream", "Last-Event-ID", "b")
	assert.Equal(t, "text/event-stream", events.header.Get("Content-Type"))
	assert.Equal(t, "id: b\ndata: {\"resumeToken\":\"b\"}\n\n", events.body)
}

func TestStreamErrors(t *testing.T) {
	t.Parallel()
	h := start(t, Config{}, func(context.Context) error { panic("secret") })
	h.do(t, "GET "+watchRoute+"?filter=refuse", "", "Accept", "text/event-stream").refusal(t, 404, "NOT_FOUND")
	h.do(t, "GET "+watchRoute, "", "Authorization", "Bearer nope").refusal(t, 401, "UNAUTHENTICATED")
	h.do(t, "GET "+watchRoute+"?filter=%00", "").refusal(t, 400, "INVALID_ARGUMENT").requireViolations(t, "filter:")
	assert.Regexp(t, `^data: {}\n\nevent: error\ndata: {"error":{"code":500,.*}\n\n$`, h.do(t, "GET "+watchRoute, "", "Accept", "text/event-stream").body)
	h.watchOnBoth(t, "")("INTERNAL")
}

func TestAStreamOutlastsTimeoutsButNotADrain(t *testing.T) {
	t.Parallel()
	h := start(t, Config{ReadTimeout: time.Second, WriteTimeout: time.Second, DrainGrace: time.Hour}, untilEnded)
	ends := h.watchOnBoth(t, "")
	require.Equal(t, http.StatusGatewayTimeout, h.stall(t))
	require.NoError(t, h.stop())
	ends("UNAVAILABLE")
}

// changing is an iam.Authenticator for whom everyone is the same caller, or nobody.
type changing struct{ atomic.Pointer[iam.Caller] }

func (c *changing) Authenticate(context.Context, string) (iam.Caller, error) {
	if caller := c.Load(); caller != nil {
		return *caller, nil
	}
	return iam.Caller{}, problem.New(problem.Unauthenticated, "unknown token")
}

func TestAStreamFollowsItsToken(t *testing.T) {
	t.Parallel()
	for reason, after := range map[string]*iam.Caller{"UNAUTHENTICATED": nil, "UNAVAILABLE": {Groups: []string{"guests"}}} {
		var caller changing
		caller.Store(&iam.Caller{Admin: true})
		ends := start(t, Config{Authenticator: &caller}, untilEnded).watchOnBoth(t, "")
		caller.Store(after)
		ends(reason)
	}
}

func soonToExpire() tokens { return tokens{"": {Admin: true, Expiry: time.Now().Add(4 * time.Second)}} }

func TestAStreamEndsWhenItsTokenExpires(t *testing.T) {
	t.Parallel()
	start(t, Config{Authenticator: soonToExpire()}, untilEnded).watchOnBoth(t, "")("UNAUTHENTICATED")
}

func TestAStalledReaderFreesItsHandler(t *testing.T) {
	t.Parallel()
	for _, config := range []Config{{WriteTimeout: time.Hour, Authenticator: soonToExpire()}, {WriteTimeout: time.Second}} {
		g := newGate()
		close(g.open)
		start(t, config, g.hold).watchOnBoth(t, "flood")
		assert.Eventually(t, func() bool { return len(g.entered) == 2 }, 30*time.Second, 10*time.Millisecond)
	}
}
