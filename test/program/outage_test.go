package program

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// breakable is a database whose outages a test begins and ends.
type breakable struct {
	url        string
	fail, mend func()
}

func stoppable(t *testing.T) breakable {
	t.Helper()
	options := localpg.Options{Dir: t.TempDir(), Settings: map[string]string{"fsync": "off"}}
	var server *localpg.Server
	launch := func() {
		var err error
		server, err = localpg.Start(t.Context(), options)
		require.NoError(t, err)
		options.Port = server.Port()
	}
	stop := func() { assert.NoError(t, server.Stop()) }
	launch()
	t.Cleanup(stop)
	return breakable{server.URL(), stop, launch}
}

// freezable is behind a proxy that, while frozen, accepts connections and passes nothing on.
func freezable(t *testing.T) breakable {
	t.Helper()
	database, err := url.Parse(pgtest.Database(t))
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })

	var frozen sync.RWMutex
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, heldReader{from, &frozen})
		to.Close()
	}
	go func(target string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target); err == nil {
				go relay(server, client)
				go relay(client, server)
			}
		}
	}(database.Host)
	database.Host = listener.Addr().String()
	return breakable{database.String(), frozen.Lock, frozen.Unlock}
}

type heldReader struct {
	io.Reader
	hold *sync.RWMutex
}

func (r heldReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.hold.RLock()
	defer r.hold.RUnlock()
	return n, err
}

func TestAReplicaOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) breakable{"stopped": stoppable, "silent": freezable} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := open(t)
			api := startReplica(t, database.url, nil, "--workers=0")
			api.furnish(t)
			accepted := api.Post("projects/demo/clusters?clusterId=before", testfiles.Example(t, "gke"))
			waited := make(chan *gatewaytest.Answer, 1)
			go func() {
				defer close(waited)
				waited <- api.Get(accepted.Name() + ":wait?timeout=90s")
			}()
			api.Get(accepted.Name()).OK()

			database.fail()
			began := time.Now()
			api.Get("projects/demo/clusters").Refused("UNAVAILABLE")
			t.Log("the first call was refused after", time.Since(began))
			(<-waited).Refused("UNAVAILABLE")
			awaitStatus(t, api.url+"/readyz", http.StatusServiceUnavailable)
			awaitStatus(t, api.url+"/healthz", http.StatusOK)
			began = time.Now()
			refused := api.Post("projects/demo/clusters?clusterId=during", testfiles.Example(t, "gke")).Refused("UNAVAILABLE")
			t.Log("a later call was refused after", time.Since(began))
			assert.Equal(t, "1", refused.Header.Get("Retry-After"))
			database.mend()
			awaitStatus(t, api.url+"/readyz", http.StatusOK)

			// The second outage strikes workers as they start on the operation.
			worker := startReplica(t, database.url, nil)
			database.fail()
			awaitStatus(t, worker.url+"/readyz", http.StatusServiceUnavailable)
			awaitStatus(t, api.url+"/readyz", http.StatusServiceUnavailable)
			database.mend()
			awaitStatus(t, api.url+"/readyz", http.StatusOK)
			api.Until(accepted.Name(), func(op *gatewaytest.Answer) bool { return op.Bool("done") }).Succeeds()
			api.Post("projects/demo/clusters?clusterId=after", testfiles.Example(t, "gke")).Succeeds()

			// The third strikes workers that have long been running.
			database.fail()
			awaitStatus(t, worker.url+"/readyz", http.StatusServiceUnavailable)
			database.mend()
			awaitStatus(t, worker.url+"/readyz", http.StatusOK)
			worker.Delete("projects/demo/clusters/after?force=true").Succeeds()

			database.fail()
			began = time.Now()
			require.NoError(t, worker.stop(syscall.SIGTERM))
			t.Log("it stopped after", time.Since(began))
			database.mend()
		})
	}
}

func TestABusyPoolIsNoOutage(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	api := startReplica(t, database+"&pool_max_conns=2", nil, "--workers=0")
	holder, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer holder.Close(t.Context())
	_, err = holder.Exec(t.Context(), "BEGIN; LOCK TABLE projects")
	require.NoError(t, err)

	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { assert.Equal(t, http.StatusOK, api.Get("projects").Status) })
	}
	// Longer than it takes to notice an outage.
	assert.Never(t, func() bool {
		status, _ := page(t, api.url+"/readyz")
		return status == http.StatusServiceUnavailable
	}, 6*time.Second, 100*time.Millisecond)
	var blocked int
	require.NoError(t, holder.QueryRow(t.Context(), "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))").Scan(&blocked))
	assert.Equal(t, 2, blocked)
	_, err = holder.Exec(t.Context(), "COMMIT")
	require.NoError(t, err)
	calls.Wait()
}

func TestWorkersThatStartDuringAnOutageWaitForItsEnd(t *testing.T) {
	t.Parallel()
	database := stoppable(t)
	api := startReplica(t, database.url, nil, "--workers=0")
	api.furnish(t)
	accepted := api.Post("projects/demo/clusters?clusterId=web", testfiles.Example(t, "gke-autopilot")).OK()

	// In this process, since serve would not start.
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	g.DatabaseURL = database.url
	database.fail()
	awaitStatus(t, g.Replica(gatewaytest.Options{}).URL+"/readyz", http.StatusServiceUnavailable)
	awaitStatus(t, api.url+"/readyz", http.StatusServiceUnavailable)
	database.mend()
	awaitStatus(t, api.url+"/readyz", http.StatusOK)
	accepted.Succeeds()
}
