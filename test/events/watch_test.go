package events_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

func TestAReconnectingWatcherSeesEachEventOnceAndInOrder(t *testing.T) {
	const writers, each, clusters = 16, 625, 8
	w := start(t, options{})
	replicas := []world{w, w.replica()}
	for i := range clusters {
		w.create(fmt.Sprint("c", i), "prod")
	}
	token := w.now()
	replicas[0].Maintain()
	replicas[1].Maintain()
	// One replica always has a feed to join, and the other starts one for each watch.
	w.watch(admin, &request{Filter: "type = DELETED"})

	var group errgroup.Group
	for writer := range writers {
		client := v1.NewClusterServiceClient(replicas[writer%2].Conn)
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				_, err = client.UpdateCluster(t.Context(), &v1.UpdateClusterRequest{Cluster: &v1.Cluster{
					Name: fmt.Sprint(demo, "/clusters/c", (writer/2+i)%clusters), Description: new(fmt.Sprint(writer, "-", i)),
				}})
			}
			assert.NoError(t, err)
			return err
		})
	}

	random, seen, last := rand.New(rand.NewPCG(1, 2)), map[string]bool{}, map[string]string{}
	for len(seen) < writers*each {
		s := replicas[random.IntN(2)].watch(admin, &request{Parent: demo, ResumeToken: token, Filter: "type = UPDATED"})
		for range min(1+random.IntN(200), writers*each-len(seen)) {
			event := s.next()
			change := event.GetChanges()[0]
			to := change.GetTo().GetStringValue()
			require.False(t, seen[to], "%s came twice", to)
			require.Equal(t, last[event.GetTarget()], change.GetFrom().GetStringValue(), "each update starts where the one before ended")
			seen[to], last[event.GetTarget()], token = true, to, event.GetResumeToken()
		}
		s.stop()
	}
	require.NoError(t, group.Wait())
	for name, description := range last {
		assert.Equal(t, description, w.Get(name).Text("description"))
	}
	w.emit(1, time.Now(), "the end")
	assert.Equal(t, "the end", w.watch(admin, &request{ResumeToken: token, Filter: "type = UPDATED"}).next().GetMessage())
}

func TestALateCommitIsNeitherMissedNorWaitedFor(t *testing.T) {
	w := start(t, options{})
	s := w.watch(admin, &request{})
	body, err := proto.Marshal(&v1.Event{Target: demo, Message: "late"})
	require.NoError(t, err)
	late, err := pgtest.Connect(w.t, w.DatabaseURL).Begin(t.Context())
	require.NoError(t, err)
	_, err = late.Exec(t.Context(), `INSERT INTO new_events VALUES (DEFAULT, now(), $1, $1, 'UPDATED', '', '', '{}', $2)`, demo, body)
	require.NoError(t, err)

	w.emit(1, time.Now(), "prompt")
	prompt := s.next()
	require.Equal(t, "prompt", prompt.GetMessage())
	require.NoError(t, late.Commit(t.Context()))
	assert.Equal(t, "late", s.next().GetMessage())
	assert.Equal(t, "late", w.replica().watch(admin, &request{ResumeToken: prompt.GetResumeToken()}).next().GetMessage())
}

func TestASlowWatcherIsDroppedWithATokenAndHoldsUpNoOther(t *testing.T) {
	const rounds, each = 14, 1000
	w := start(t, options{})
	quick := w.watch(admin, &request{})
	// A fixed window keeps the client from buffering the flood on the watcher's behalf.
	conn, err := grpc.NewClient(w.Conn.Target(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16))
	require.NoError(t, err)
	defer conn.Close()
	w.Conn = conn
	slow := w.watch(admin, &request{})

	var all []string
	for range rounds {
		w.emit(each, time.Now(), strings.Repeat("x", 100))
		for range each {
			all = append(all, quick.next().GetName())
		}
	}

	events, end := slow.ends(codes.Aborted, "WATCH_TOO_SLOW")
	resumed := w.watch(admin, &request{ResumeToken: end.Details()[1].(*v1.WatchEventsResponse).GetResumeToken()})
	for len(events) < len(all) {
		events = append(events, resumed.next())
	}
	for i, event := range events {
		require.Equal(t, all[i], event.GetName())
	}
}

func TestBookmarksKeepAFilteredWatchsTokenFresh(t *testing.T) {
	w := start(t, options{})
	s := w.watch(admin, &request{Filter: "type = DELETED"})
	w.describe(demo, "not asked for")
	bookmark := s.message()
	assert.Nil(t, bookmark.GetEvent())
	assert.Equal(t, w.now(), bookmark.GetResumeToken())
}

func TestAWatchOverREST(t *testing.T) {
	w := start(t, options{})
	for accept, prefix := range map[string]string{"application/x-ndjson": "", "text/event-stream": "data: "} {
		before := w.now()
		w.describe(demo, "replayed as "+accept)
		call, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.URL+"/v1/"+demo+"/events:watch?resumeToken="+before, http.NoBody)
		require.NoError(t, err)
		call.Header.Set("Accept", accept)
		response, err := (&http.Client{Timeout: time.Minute}).Do(call)
		require.NoError(t, err)
		w.describe("providers/sim-gcp", "outside the project, as "+accept)
		w.describe(demo, "live as "+accept)

		var got []string
		for lines := bufio.NewScanner(response.Body); len(got) < 2 && lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), prefix); ok {
				var message v1.WatchEventsResponse
				require.NoError(t, protojson.Unmarshal([]byte(data), &message), data)
				for _, change := range message.GetEvent().GetChanges() {
					got = append(got, change.GetTo().GetStringValue())
				}
			}
		}
		response.Body.Close()
		assert.Equal(t, []string{"replayed as " + accept, "live as " + accept}, got)
	}
}
