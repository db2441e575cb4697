package engine

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

const (
	// drainGrace is how long an upstream call may go on once the workers are told to stop.
	drainGrace = 3 * time.Second
	// duePoll finds the operations whose pause or lease has ended, and those that other replicas accepted.
	// A NOTIFY in every accepting transaction would slow all writes.
	duePoll = 40 * time.Millisecond
	// dueGap keeps a busy replica from looking again after every single run.
	dueGap = 10 * time.Millisecond
)

// Work carries out operations, up to workers at a time, until ctx ends. It then
// hands its operations back, so that another replica can take them at once.
//
// The operations table is the queue. A row is due at its due_time unless it is
// leased, so the work of a replica that dies is due again when the lease ends.
func (e *Engine) Work(ctx context.Context, workers int) {
	gate := newGate(workers, e.accounts.failing)
	runCtx, endRuns := context.WithCancel(context.WithoutCancel(ctx))
	defer endRuns()
	var runs sync.WaitGroup
	for ctx.Err() == nil {
		for _, due := range e.due(ctx, gate.room()) {
			if gate.enter(due) {
				e.runs.Add(1)
				runs.Go(func() { e.serve(runCtx, gate, due) })
			}
		}
		_ = sleep(ctx, dueGap) // The loop looks at ctx.
		select {
		case <-e.nudges:
		case <-time.After(duePoll - dueGap):
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(drainGrace, endRuns).Stop()
	runs.Wait()
}

// Runs returns how many workers are busy.
func (e *Engine) Runs() int { return int(e.runs.Load()) }

// nudge has this replica's workers look for due operations without waiting for the poll.
func (e *Engine) nudge() {
	select {
	case e.nudges <- struct{}{}:
	default:
	}
}

func (e *Engine) due(ctx context.Context, room store.Room) []store.Due {
	if room.Total == 0 {
		return nil
	}
	due, err := e.store.Due(ctx, room)
	if err != nil {
		e.warn(ctx, "looking for due operations failed", err)
		_ = sleep(ctx, e.timing.MinPause) // The caller looks at ctx.
	}
	return due
}

// serve gives an operation one run.
func (e *Engine) serve(ctx context.Context, gate *gate, due store.Due) {
	defer e.runs.Add(-1)
	defer e.nudge()
	defer gate.leave(due)
	r := &run{e: e, due: due}
	err := e.safely(ctx, func() error { return r.claim(ctx) })
	if err != nil && !errors.Is(err, errOver) {
		// It is still the first in line, and would else be tried without a pause.
		time.AfterFunc(jitter(2*e.timing.MinPause), func() { gate.unskip(due) })
	} else {
		gate.unskip(due)
	}
	if err == nil {
		err = e.safely(ctx, func() error { return r.run(ctx) })
	}
	if err != nil && !errors.Is(err, errOver) {
		e.logger.WarnContext(ctx, "a run was cut short", "root", due.Root, "error", err)
	}
}

// safely makes a panic cost one operation, not the process.
func (e *Engine) safely(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			telemetry.Panics.Inc()
			e.logger.ErrorContext(ctx, "panic in a step", "panic", cause, "stack", string(debug.Stack()))
			err = errPanicked
		}
	}()
	return work()
}

var errPanicked = problem.New(problem.Internal, "fleetgate hit a bug, which its log describes")
