package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// HeartbeatTimeout is how long a replica may be silent before others take its leases.
const HeartbeatTimeout = 3 * time.Second

const (
	// holderIsLost is the condition on an operation or a task that its lease has ended early.
	holderIsLost = `holder IN (SELECT replica FROM lost_replicas)`

	upsertHeartbeat = `
		INSERT INTO heartbeats AS h VALUES ($1, $2, now(), now())
		ON CONFLICT (replica) DO UPDATE SET beat_time = greatest(h.beat_time, now()),
			steady_time = CASE WHEN now() < h.beat_time + h.timeout / 2 THEN h.steady_time ELSE now() END`
	// Any lease of such a replica ran out long ago.
	pruneHeartbeats = `DELETE FROM heartbeats WHERE beat_time < now() - 100 * timeout`
)

var errHeartbeatLate = errors.New("this replica's heartbeat was late, so another may have taken over")

// heartbeat tells the other replicas that this one is alive. Its zero value is one that has not been started.
type heartbeat struct {
	mu      sync.Mutex
	replica int64
	timeout time.Duration
	latest  *Presence
}

// Presence is a stretch of time in which this replica's heartbeats arrive, so that no other can take it for lost.
// A nil Presence stands for a replica without a heartbeat, whose leases last their full time.
type Presence struct {
	heartbeat *heartbeat
	replica   int64
	// ctx ends at deadline, which each beat puts off.
	ctx      context.Context
	deadline time.Time
	timer    *time.Timer
}

// StartHeartbeat sends the first heartbeat. WatchForOutages sends the others in place of its pings, so a busy pool delays none.
func (s *Store) StartHeartbeat(ctx context.Context, timeout time.Duration) {
	h := &s.watchdog.heartbeat
	h.mu.Lock()
	h.replica, h.timeout = 1+rand.Int64N(math.MaxInt64), timeout
	h.mu.Unlock()
	conn, err := pgconn.ConnectConfig(ctx, s.watchdog.config)
	if err == nil {
		defer conn.Close(ctx)
		err = cmp.Or(h.beat(ctx, conn), conn.Exec(ctx, pruneHeartbeats).Close())
	}
	s.LogFailure(ctx, "starting the heartbeat", err)
}

// beat sends a heartbeat, or only a ping if it has not been started.
func (h *heartbeat) beat(ctx context.Context, conn *pgconn.PgConn) error {
	h.mu.Lock()
	replica, timeout := h.replica, h.timeout
	h.mu.Unlock()
	if replica == 0 {
		return conn.Ping(ctx)
	}
	began := time.Now()
	args := [][]byte{fmt.Append(nil, replica), fmt.Appendf(nil, "%d ms", timeout.Milliseconds())}
	if _, err := conn.ExecParams(ctx, upsertHeartbeat, args, nil, nil, nil).Close(); err != nil {
		return err
	}
	// Others count from when the beat arrived, so this is earlier than they can act.
	h.extend(began.Add(timeout * 9 / 10))
	return nil
}

// extend makes the presence last until deadline. One that has ended stays ended, since its leases may be gone.
func (h *heartbeat) extend(deadline time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.latest; p.lasts() && p.timer.Stop() {
		p.deadline = deadline
		p.timer.Reset(time.Until(deadline))
		return
	}
	ctx, end := context.WithCancel(context.Background())
	h.latest = &Presence{h, h.replica, ctx, deadline, time.AfterFunc(time.Until(deadline), end)}
}

// lasts goes by the clock, since the timer of a process that has just thawed may not have fired yet. The caller holds the mutex.
func (p *Presence) lasts() bool { return p != nil && time.Now().Before(p.deadline) }

// Presence returns the replica's present one, or nil if its heartbeat is late or has not been started.
func (s *Store) Presence() *Presence {
	h := &s.watchdog.heartbeat
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.latest.lasts() {
		return nil
	}
	return h.latest
}

// Holder returns what to store with a lease that is taken or renewed during p.
func (p *Presence) Holder() int64 {
	if p == nil {
		return 0
	}
	return p.replica
}

// HasEnded reports whether a heartbeat was late during p.
func (p *Presence) HasEnded() bool {
	if p == nil {
		return false
	}
	p.heartbeat.mu.Lock()
	defer p.heartbeat.mu.Unlock()
	return !p.lasts()
}

// Bound returns a context that ends when p does, which is before another replica can take such a lease.
func (p *Presence) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if p == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(p.ctx, func() { cancel(errHeartbeatLate) })
	if p.HasEnded() {
		cancel(errHeartbeatLate)
	}
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// IsLost reports whether the holder of a lease has stopped sending heartbeats.
func (tx *Tx) IsLost(ctx context.Context, holder int64) (bool, error) {
	return readValue[bool](ctx, tx, `SELECT EXISTS (SELECT FROM lost_replicas WHERE replica = $1)`, holder)
}
