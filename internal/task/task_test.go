package task_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// world is a database with one due task.
type world struct {
	t     *testing.T
	store *store.Store
	conn  *pgx.Conn
}

func start(t *testing.T) world {
	t.Parallel()
	url := pgtest.Database(t)
	s, err := store.Open(t.Context(), url, slog.Default())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	_, err = s.Migrate(t.Context())
	require.NoError(t, err)
	conn := pgtest.Connect(t, url)
	w := world{t, s, conn}
	w.await(`INSERT INTO tasks (kind, name, due_time) VALUES ('test', 'x', now())`)
	return w
}

// await repeats a statement until it finds a row.
func (w world) await(statement string) {
	require.Eventually(w.t, func() bool {
		tag, err := w.conn.Exec(w.t.Context(), statement)
		return assert.NoError(w.t, err) && tag.RowsAffected() > 0
	}, time.Minute, 10*time.Millisecond, statement)
}

// serve runs a replica with one worker until stop is called or the test ends.
func (w world) serve(lease time.Duration, run func(context.Context, *task.Lease) error) (stop func()) {
	h := task.Handler{
		Kind: "test", Workers: 1, Interval: 40 * time.Millisecond, Timeout: time.Hour, Lease: lease,
		Schedule: func(context.Context) error { return nil }, Run: run,
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { h.Serve(ctx, w.store, slog.New(slog.DiscardHandler)) })
	stop = func() {
		cancel()
		serving.Wait()
	}
	w.t.Cleanup(stop)
	return stop
}

// holding returns a handler that hands out its lease, and runs until its context ends.
func holding(leases chan<- *task.Lease) func(context.Context, *task.Lease) error {
	return func(ctx context.Context, lease *task.Lease) error {
		leases <- lease
		<-ctx.Done()
		return nil
	}
}

func TestReplicaThatLostItsLeaseIsFenced(t *testing.T) {
	w, leases := start(t), make(chan *task.Lease, 4)
	write := func(lease *task.Lease) error {
		return lease.Write(t.Context(), resource.Root, func(*store.Tx) error { return nil })
	}
	stopFirst := w.serve(time.Hour, holding(leases))
	first := <-leases
	require.NoError(t, write(first))

	w.serve(time.Hour, holding(leases))
	w.await(`UPDATE tasks SET lease_time = now()`)
	second := <-leases
	require.ErrorIs(t, write(first), task.ErrLeaseLost)
	stopFirst()
	assert.NoError(t, write(second), "the first replica has released the second's lease")
}

func TestLeaseIsRenewedAndItsLossEndsTheRun(t *testing.T) {
	w, started, ended := start(t), make(chan *task.Lease, 100), make(chan struct{}, 100)
	w.serve(300*time.Millisecond, func(ctx context.Context, lease *task.Lease) error {
		defer func() { ended <- struct{}{} }()
		return holding(started)(ctx, lease)
	})
	lease := <-started
	w.await(`SELECT FROM tasks WHERE lease_time > '` + lease.ClaimTime.Add(400*time.Millisecond).Format(time.RFC3339Nano) + `'`)
	assert.Empty(t, ended)
	w.await(`UPDATE tasks SET epoch = DEFAULT, lease_time = 'infinity'`)
	<-ended
}

func TestStoppingReplicaHandsItsTaskOverAtOnce(t *testing.T) {
	w, leases := start(t), make(chan *task.Lease, 4)
	stop := w.serve(time.Hour, holding(leases))
	first := <-leases
	stop()
	w.serve(time.Hour, holding(leases))
	assert.Greater(t, (<-leases).Epoch, first.Epoch)
}

func TestTaskRunsAgainAfterAPanicOrAFailureUntilItIsObsolete(t *testing.T) {
	w := start(t)
	var runs atomic.Int32
	w.serve(time.Hour, func(context.Context, *task.Lease) error {
		switch runs.Add(1) {
		case 1:
			panic("a bug")
		case 2:
			return errors.New("a failure")
		}
		return task.ErrObsolete
	})
	w.await(`SELECT WHERE NOT EXISTS (SELECT FROM tasks)`)
	assert.EqualValues(t, 3, runs.Load())
}
