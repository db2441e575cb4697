package engine

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

const (
	// drainGrace is how long an upstream call may go on once the workers are told to stop.
	drainGrace = 3 * time.Second
	sweepBatch = 500
)

// Work carries out operations, up to workers at a time, until ctx ends. It then
// hands its operations back, so that another replica can take them at once.
func (e *Engine) Work(ctx context.Context, workers int) error {
	gate := newGate(workers, e.accounts.failing)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return e.store.HandleWakeups(ctx, workers, drainGrace, func(ctx context.Context, job int64, wakeup store.Wakeup) (time.Duration, bool) {
			leave, entered := gate.enter(ctx, wakeup.Provider, wakeup.Root.Project())
			if !entered {
				return jitter(2 * e.timing.MinPause), true
			}
			defer leave()
			return (&run{e: e, job: job, wakeup: wakeup}).run(ctx)
		})
	})
	group.Go(func() error {
		e.every(ctx, e.timing.Sweep, "sweep", e.sweep)
		return nil
	})
	return group.Wait()
}

// every runs a chore until ctx ends. Its failures are logged, and the next turn tries again.
func (e *Engine) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	for sleep(ctx, interval) == nil {
		if err := chore(ctx); err != nil && ctx.Err() == nil {
			e.logger.WarnContext(ctx, name+" failed", "error", err)
		}
	}
}

// sweep gives a new job to each operation whose job or worker was lost.
func (e *Engine) sweep(ctx context.Context) error {
	overdue, err := e.store.Overdue(ctx, sweepBatch)
	for _, wakeup := range overdue {
		// One family that cannot be changed must not keep the others waiting.
		if failed := e.change(ctx, wakeup.Root, system, func(f *family) error {
			if op := f.operation(wakeup.Operation); op != nil && op.OverdueTime.Before(f.Now) {
				f.revoke(op)
				f.tx.Then(telemetry.Takeovers.Inc)
			}
			return nil
		}); failed != nil {
			err = failed
		}
	}
	return err
}
