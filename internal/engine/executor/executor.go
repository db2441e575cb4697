// Package executor carries out queued operations against the platforms.
//
// The operations table is the queue. A worker claims a due operation with a lease
// (run.go), and works on it until it finishes or has to wait; that is one run. Each
// kind of operation has a handler (handler.go), and most share one loop (converge.go).
package executor

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

const (
	// drainGrace is how long an upstream call may go on once the workers are told to stop.
	drainGrace = 3 * time.Second
	// pollInterval is how soon a replica notices the end of a backoff or a lease, and
	// what other replicas accepted. A NOTIFY in every accepting transaction would slow all writes.
	pollInterval = 40 * time.Millisecond
	// minPollGap keeps a busy replica from polling again after every single run.
	minPollGap = 10 * time.Millisecond
)

// Review runs the admission checks on a change that a worker makes to a spec.
type Review func(context.Context, *txn.Txn, *resource.Operation) error

// StartCheck fails an operation that has sent nothing yet, by returning an error. It runs under
// the family's lock, and observed is a fresh read of subject, which the first step acts on.
type StartCheck func(ctx context.Context, t *txn.Txn, op *resource.Operation, subject *resource.Object, observed family.Observation) error

// ErrNotYet is wrapped by a StartCheck that has the operation wait, and be checked again later.
var ErrNotYet = errors.New("it cannot start yet")

// Executor runs one replica's workers.
type Executor struct {
	txns        *txn.Manager
	clients     *upstream.Clients
	review      Review
	startChecks []StartCheck
	wake        chan struct{}
	busy        atomic.Int32
}

// New returns an executor, which is idle until Run is called.
func New(txns *txn.Manager, clients *upstream.Clients, review Review, startChecks ...StartCheck) *Executor {
	return &Executor{txns: txns, clients: clients, review: review, startChecks: startChecks, wake: make(chan struct{}, 1)}
}

// Run carries out operations, up to workers at a time, until ctx ends. It then
// gives its leases back, so that another replica can go on at once.
func (e *Executor) Run(ctx context.Context, workers int) {
	limiter := newLimiter(workers, e.clients.IsFailing)
	runCtx, cancelRuns := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelRuns()
	var runs sync.WaitGroup
	for ctx.Err() == nil {
		for _, due := range e.findDue(ctx, limiter.capacity()) {
			if limiter.acquire(due) {
				e.busy.Add(1)
				runs.Go(func() { e.work(runCtx, limiter, due) })
			}
		}
		_ = task.Sleep(ctx, minPollGap) // The loop checks ctx.
		select {
		case <-e.wake:
		case <-time.After(pollInterval - minPollGap):
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(drainGrace, cancelRuns).Stop()
	runs.Wait()
}

// BusyWorkers returns how many workers are in a run.
func (e *Executor) BusyWorkers() int { return int(e.busy.Load()) }

// Wake has the workers look for due operations without waiting for the next poll.
func (e *Executor) Wake() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

func (e *Executor) findDue(ctx context.Context, capacity store.Capacity) []store.Due {
	if capacity.Total == 0 {
		return nil
	}
	due, err := e.txns.Store.Due(ctx, capacity)
	if err != nil {
		e.txns.Store.LogFailure(ctx, "looking for due operations", err)
		_ = task.Sleep(ctx, e.txns.Timing.MinPause) // The caller checks ctx.
	}
	return due
}

// work claims an operation, and gives it one run.
func (e *Executor) work(ctx context.Context, limiter *limiter, due store.Due) {
	defer e.busy.Add(-1)
	defer e.Wake()
	defer limiter.release(due)
	r := &run{Executor: e, due: due}
	err := e.recovering(ctx, func() error { return r.claim(ctx) })
	// After a failed claim the operation is still first in line, and would be tried again without a pause.
	switch {
	case errors.Is(err, resource.ErrNeedsNewerRelease):
		// With a short pause, many of these would fill their provider's turn, and its other operations would never start.
		time.AfterFunc(jitter(2*e.txns.Timing.MaxPause), func() { limiter.claimEnded(due) })
	case err != nil && !errors.Is(err, errRunEnded):
		time.AfterFunc(jitter(2*e.txns.Timing.MinPause), func() { limiter.claimEnded(due) })
	default:
		limiter.claimEnded(due)
	}
	if errors.Is(err, store.ErrLocked) {
		return
	}
	if err == nil {
		err = e.recovering(ctx, func() error { return r.run(ctx) })
	}
	if err != nil && !errors.Is(err, errRunEnded) {
		e.txns.Logger.WarnContext(ctx, "a run was cut short", "root", due.Root, "error", err)
	}
}

var errPanicked = problem.New(problem.Internal, "fleetgate hit a bug, which its log describes")

// recovering makes a panic cost one operation, not the process.
func (e *Executor) recovering(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			telemetry.Panics.Inc()
			e.txns.Logger.ErrorContext(ctx, "panic in a step", "panic", cause, "stack", string(debug.Stack()))
			err = errPanicked
		}
	}()
	return work()
}
