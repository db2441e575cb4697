package rollout

import (
	"context"
	"slices"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/rollout/machine"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Command is what one of a rollout's verbs does to it. The guard has checked the caller's role on its parent.
type Command func(ctx context.Context, tx *store.Tx, r *machine.Rollout, now time.Time) error

// Do carries out a command, and returns the rollout as that leaves it.
//
// It first ends the claim of the rollout's task, which waits for the writes that a run is
// accepting and keeps that run from any more. So no write is accepted after a pause has answered.
func (m *Manager) Do(ctx context.Context, req txn.Request, name resource.Name, command Command) (*v1.Rollout, error) {
	rollout, _, err := txn.Once(ctx, m.store, req, name, func(tx *store.Tx) (*v1.Rollout, error) {
		now, err := tx.InterruptTask(ctx, taskKind, name)
		if err != nil {
			return nil, err
		}
		if _, err := store.Rollouts.Lock(ctx, tx, name); err != nil {
			return nil, err
		}
		r, err := load(ctx, tx, name)
		if err != nil {
			return nil, err
		}
		now = m.Clock(now)
		if err := command(ctx, tx, r.Rollout, now); err != nil {
			return nil, err
		}
		r.Advance(now)
		tx.AfterCommit(m.waker.Wake)
		return r.Rollout.Rollout, r.save(ctx, tx, req.Caller, req.Reason)
	})
	return rollout, err
}

// Start is the Command of :start.
func (m *Manager) Start(ctx context.Context, _ *store.Tx, r *machine.Rollout, now time.Time) error {
	return r.Start(m.identityOf(iam.AccessFrom(ctx).Caller), now)
}

// Resume is the Command of :resume.
func (m *Manager) Resume(ctx context.Context, _ *store.Tx, r *machine.Rollout, now time.Time) error {
	return r.Resume(m.identityOf(iam.AccessFrom(ctx).Caller), now)
}

// Pause is the Command of :pause.
func Pause(ctx context.Context, _ *store.Tx, r *machine.Rollout, _ time.Time) error {
	return r.Pause(iam.AccessFrom(ctx).Caller.Principal)
}

// Cancel is the Command of :cancel.
func Cancel(ctx context.Context, _ *store.Tx, r *machine.Rollout, _ time.Time) error {
	return r.Cancel(iam.AccessFrom(ctx).Caller.Principal)
}

// Approve returns the Command of :approve.
func Approve(stage string) Command {
	return func(ctx context.Context, _ *store.Tx, r *machine.Rollout, _ time.Time) error {
		caller := iam.AccessFrom(ctx).Caller
		return r.Approve(stage, caller.Principal, func(members []string) bool {
			return slices.ContainsFunc(members, func(member string) bool { return iam.Member(member).Matches(caller) })
		})
	}
}

// Skip returns the Command of :skip.
func Skip(cluster resource.Name) Command {
	return func(ctx context.Context, tx *store.Tx, r *machine.Rollout, _ time.Time) error {
		access, operate := iam.AccessFrom(ctx), resource.Clusters.Permission(resource.Operate)
		index := slices.IndexFunc(r.Targets, func(t *machine.Target) bool { return t.Shown.GetCluster() == string(cluster) })
		if index < 0 {
			// Only someone who could skip it, whatever its labels, learns that it is no target.
			if err := access.Check(operate, iam.Target{Name: cluster, Absent: true}); err != nil {
				return err
			}
			return problem.New(problem.NotFound, "%s is not a target of %s", cluster, r.GetName())
		}
		owner, err := store.OwnerOfTarget(ctx, tx, resource.Name(r.GetName()), r.Targets[index].Target)
		if err != nil {
			return err
		}
		if err := access.Check(operate, asIAMTarget(owner)); err != nil {
			return err
		}
		return r.Skip(r.Targets[index], access.Caller.Principal)
	}
}

// PauseAfterRestore pauses every RUNNING rollout of a database that came from a backup, and returns their names. It may be run again.
func (m *Manager) PauseAfterRestore(ctx context.Context) ([]resource.Name, error) {
	running, err := m.store.RunningRollouts(ctx)
	for i, name := range running {
		if _, err := m.Do(ctx, txn.Request{Caller: txn.SystemActor}, name, func(_ context.Context, _ *store.Tx, r *machine.Rollout, _ time.Time) error {
			r.PauseAfterRestore()
			return nil
		}); err != nil {
			return running[:i], err
		}
	}
	return running, err
}
