package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/parallel"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/rollout/machine"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
)

const (
	taskKind = "rollout"
	workers  = 16
	// maxPlanning leaves most workers to the rollouts that are running, since a plan may take minutes.
	maxPlanning = 4
	// roundSize is how many targets get a step between two looks at the gates.
	roundSize = 64
	// timeSlice is how long a run starts new rounds, before it lets other rollouts have its worker.
	timeSlice = 10 * time.Second
	// linger is how long a run that has just worked waits for more, since a new run has to load every target.
	linger = 50 * time.Millisecond
	// holdInterval is how often a replica looks whether WAITING targets can go on.
	holdInterval = 10 * time.Second
	// maxSleep bounds the time between two runs of a rollout that is not at rest.
	maxSleep = time.Hour
)

// Task returns the task that plans and runs rollouts.
//
// A rollout that waits has no run. Its task is due at its next time, and one statement of
// each replica, which all rollouts share, makes it due earlier if what it waits for has happened.
func (m *Manager) Task() task.Handler {
	var holdsChecked time.Time
	return task.Handler{
		// A run sets its own next time, so the interval is only the pause after an error.
		Kind: taskKind, Workers: workers, Interval: 4 * time.Second, Timeout: time.Hour, Waker: m.waker,
		Schedule: func(ctx context.Context) error {
			holds := time.Since(holdsChecked) >= holdInterval
			if holds {
				holdsChecked = time.Now()
			}
			return m.store.WakeRollouts(ctx, taskKind, holds)
		},
		Run: func(ctx context.Context, lease *task.Lease) error {
			if err := m.runOnce(ctx, lease); !errors.Is(err, task.ErrLeaseLost) {
				return err
			}
			return nil // A verb has ended the claim, and the next run starts from what that stored.
		},
	}
}

// OperationFinished spares a rollout the wait for the next look, if op is one of its own.
func (m *Manager) OperationFinished(op *resource.Operation) {
	if op.Meta.GetRollout() != "" {
		m.waker.Wake()
	}
}

// run is the work on one rollout under one claim of its task. Every verb ends the
// claim, so what the run has in memory is current for as long as it can write.
type run struct {
	*Manager
	lease   *task.Lease
	claimed time.Time
	rollout *loaded
	change  change
}

func (m *Manager) runOnce(ctx context.Context, lease *task.Lease) (err error) {
	r := &run{Manager: m, lease: lease, claimed: time.Now()}
	if r.rollout, err = load(ctx, m.store, resource.Name(lease.Name)); err != nil {
		return obsoleteIfDeleted(err)
	}
	r.change = changeOf(r.rollout.Rollout.Rollout)
	if r.rollout.GetState() == v1.Rollout_PLANNING {
		defer m.planning.Add(-1)
		if m.planning.Add(1) > maxPlanning {
			lease.NextTime = lease.ClaimTime.Add(time.Second)
			return nil
		}
		if err := r.plan(ctx); err != nil {
			return err
		}
	}
	return r.advance(ctx)
}

func obsoleteIfDeleted(err error) error {
	if problem.Is(err, problem.NotFound) {
		return task.ErrObsolete
	}
	return err
}

// databaseNow estimates the database's clock. It errs early.
func (r *run) databaseNow() time.Time { return r.lease.ClaimTime.Add(time.Since(r.claimed)) }

func (r *run) now() time.Time { return r.Clock(r.databaseNow()) }

// advance works in rounds until the rollout has to wait. Each round learns what has
// ended, passes the gates, stores that, and only then starts anything.
func (r *run) advance(ctx context.Context) error {
	byUID := make(map[string]*machine.Target, len(r.rollout.Targets))
	for _, t := range r.rollout.Targets {
		byUID[t.GetClusterUid()] = t
	}
	released, err := r.store.EndedHolds(ctx, r.rollout.name)
	if err != nil {
		return err
	}
	for _, uid := range released {
		if t := byUID[uid]; t != nil {
			t.Release()
		}
	}
	for worked := false; ; {
		if err := r.collectWrites(ctx, byUID); err != nil {
			return err
		}
		now := r.now()
		r.rollout.Advance(now)
		if err := r.save(ctx); err != nil {
			return err
		}
		due := r.rollout.Due(now, roundSize)
		switch {
		case r.rollout.AtRest():
			return task.ErrObsolete
		case len(due) == 0 && !worked:
			r.sleep(now)
			return nil
		case time.Since(r.claimed) > timeSlice:
			r.lease.NextTime = r.databaseNow()
			return nil
		}
		if worked = len(due) > 0; worked {
			err = parallel.ForEach(ctx, parallelism, due, r.step)
		} else {
			err = task.Sleep(ctx, linger)
		}
		if err != nil {
			return err
		}
	}
}

// collectWrites tells the targets whose operations have ended.
func (r *run) collectWrites(ctx context.Context, byUID map[string]*machine.Target) error {
	ended, err := r.store.EndedWrites(ctx, r.rollout.name)
	for _, w := range ended {
		switch t, failure := byUID[w.ClusterUID], w.Outcome.GetError(); {
		case t == nil:
			return task.ErrLeaseLost // The rows are those of a later rollout with this name.
		case w.ClusterGone:
			t.Skip(deleted)
		case w.Outcome == nil:
			t.EndWrite(t.GetOperation() + " has been deleted, so its outcome is not known")
		case failure != nil:
			t.EndWrite("could not " + t.Shown.GetMessage() + ": " + failure.GetMessage())
		default:
			t.EndWrite("")
		}
	}
	return err
}

func (r *run) save(ctx context.Context) error {
	if !r.rollout.progressChanged() && !slices.ContainsFunc(r.rollout.Targets, func(t *machine.Target) bool { return t.Changed }) {
		return nil
	}
	err := r.lease.Write(ctx, resource.Root, func(tx *store.Tx) error {
		// A delete does not end the claim.
		if _, err := store.Rollouts.Lock(ctx, tx, r.rollout.name); err != nil {
			return obsoleteIfDeleted(err)
		}
		return r.rollout.save(ctx, tx, txn.SystemActor, r.rollout.RequestReason())
	})
	r.rollout.markStored()
	return err
}

func (r *run) sleep(now time.Time) {
	pause := maxSleep
	if next := r.rollout.NextTime(now); !next.IsZero() {
		pause = min(pause, next.Sub(now))
	}
	r.lease.NextTime = r.databaseNow().Add(pause)
}

// request returns a request of this rollout by the first of the given people.
func (r *run) request(people ...iam.Access) txn.Request {
	req := requestOf(people...)
	req.Rollout = r.rollout.name
	return req
}
