// Package events_test tests the audit log and the watch from outside, over gRPC and REST.
package events_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	demo   = "projects/demo"
	web    = demo + "/clusters/web"
	db     = demo + "/clusters/db"
	tenant = "user:tenant@example.com"
	// admin is the caller without a token.
	admin = ""
)

type (
	options = gatewaytest.Options
	request = v1.WatchEventsRequest
)

// world is a gateway without workers, so that the only events are a test's own.
type world struct {
	*gatewaytest.Gateway
	t     testing.TB
	store *store.Store
}

func start(t *testing.T, o options) world {
	t.Parallel()
	return newWorld(t, o)
}

func newWorld(tb testing.TB, o options) world {
	o.NoWorkers = true
	g := gatewaytest.Start(tb, o)
	s, err := store.Open(tb.Context(), g.DatabaseURL, slog.Default())
	require.NoError(tb, err)
	tb.Cleanup(s.Close)
	return world{g, tb, s}
}

func (w world) replica() world {
	w.Gateway = w.Replica(options{NoWorkers: true})
	return w
}

func (w world) create(id, env string) *gatewaytest.Answer {
	return w.Post(demo+"/clusters?clusterId="+id,
		`{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}, "labels": {"env": "`+env+`"}}`).OK()
}

func (w world) describe(name, text string) { w.Patch(name, `{"description": "`+text+`"}`).OK() }

// emit writes n events about the project at once, as a flood or an old log would hold them.
func (w world) emit(n int, at time.Time, message string) {
	require.NoError(w.t, w.store.Write(w.t.Context(), resource.Root, func(tx *store.Tx) error {
		for range n {
			tx.Emit(&v1.Event{Time: timestamppb.New(at), Type: v1.Event_UPDATED, Target: demo, Message: message}, nil)
		}
		return nil
	}))
}

func (w world) now() string { return w.Get("events?pageSize=1").OK().Text("resumeToken") }

// list returns "TYPE target" for each event of a list, newest first.
func list(c gatewaytest.Client, path string) (lines []string) {
	for _, event := range c.Get(path).OK().Objects("events") {
		lines = append(lines, event.Text("type")+" "+event.Text("target"))
	}
	return lines
}

func line(event *v1.Event) string { return fmt.Sprint(event.GetType(), " ", event.GetTarget()) }

type watcher struct {
	grpc.ServerStreamingClient[v1.WatchEventsResponse]
	t    testing.TB
	stop context.CancelFunc
}

// open starts a watch and reads nothing. Its time-out only makes a stuck test fail.
func (w world) open(caller string, in *request) watcher {
	ctx, stop := context.WithTimeout(w.t.Context(), 3*time.Minute)
	if caller != admin {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+gatewaytest.Token(caller))
	}
	stream, err := v1.NewEventServiceClient(w.Conn).WatchEvents(ctx, in)
	require.NoError(w.t, err)
	return watcher{stream, w.t, stop}
}

// watch is open, and reads the bookmark that every watch starts with.
func (w world) watch(caller string, in *request) watcher {
	w.t.Helper()
	s := w.open(caller, in)
	first := s.message()
	require.Nil(w.t, first.GetEvent())
	require.NotEmpty(w.t, first.GetResumeToken())
	return s
}

func (s watcher) message() *v1.WatchEventsResponse {
	s.t.Helper()
	message, err := s.Recv()
	require.NoError(s.t, err)
	return message
}

func (s watcher) next() *v1.Event {
	s.t.Helper()
	for {
		if event := s.message().GetEvent(); event != nil {
			return event
		}
	}
}

// ends reads to the end, which must be the given error, and returns the events before it.
func (s watcher) ends(code codes.Code, reason string) (events []*v1.Event, end *status.Status) {
	s.t.Helper()
	for {
		message, err := s.Recv()
		if err != nil {
			end = status.Convert(err)
			require.Equal(s.t, code, end.Code(), end.Message())
			require.Equal(s.t, reason, end.Details()[0].(*errdetails.ErrorInfo).GetReason())
			return events, end
		}
		if message.GetEvent() != nil {
			events = append(events, message.GetEvent())
		}
	}
}
