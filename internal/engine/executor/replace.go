package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/planner"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// continueReplacement begins a replacement's next child. It never writes to the platform itself.
func (r *run) continueReplacement(ctx context.Context) (err error) {
	old := r.family.Target(r.op)
	if old == nil {
		return r.handOver(ctx, func(t *txn.Txn, parent *resource.Operation) error {
			// It was admitted with the replacement, and is checked again when it starts, like any queued change.
			if release := t.BeginMinimumRelease(parent); release != nil {
				return planner.ForecastSteps(t.Family, release)
			}
			return nil
		})
	}
	if r.client == nil {
		if r.client, err = r.clients.Connect(ctx, r.op.Provider, r.family.KindInfo(old).Driver); err != nil {
			return err
		}
	}
	if family.ReplacementOf(r.op).GetSoakEndTime() == nil {
		return r.awaitActive(ctx)
	}
	observed, err := read(ctx, r, upstream.Reader.Observe, old)
	if err != nil {
		return fmt.Errorf("reading the old pool: %w", err)
	}
	if err := r.checkSuccessor(ctx, r.op, observed); err != nil {
		return err
	}
	return r.handOver(ctx, func(t *txn.Txn, parent *resource.Operation) error {
		if t.Target(parent) == nil {
			return nil
		}
		deletion := t.BeginOldPoolDelete(parent)
		return cmp.Or(t.CheckMayWrite(deletion), planner.ForecastSteps(t.Family, deletion), r.review(ctx, t, deletion))
	})
}

// handOver ends the run after one last change, which is left out if a resource has been PAUSED meanwhile.
// The parent is scheduled again once it has no unfinished child.
func (r *run) handOver(ctx context.Context, change func(*txn.Txn, *resource.Operation) error) error {
	return cmp.Or(r.commit(ctx, func(t *txn.Txn, parent *resource.Operation) error {
		t.Unschedule(parent)
		if t.PausedBy(parent) != nil {
			return nil
		}
		return change(t, parent)
	}), errRunEnded)
}

// awaitActive waits for a new pool that was created with some trouble. Its soak starts when that has passed.
func (r *run) awaitActive(ctx context.Context) error {
	successor := r.family.Successor(r.op)
	observed, err := read(ctx, r, upstream.Reader.Observe, successor)
	if err != nil {
		return fmt.Errorf("reading the new pool: %w", err)
	}
	if err := r.commitFamily(ctx, func(f *family.Family, op *resource.Operation) { f.RecordObservation(f.Successor(op), observed) }); err != nil {
		return err
	}
	if observed.HasHealth(platform.Broken) {
		return r.family.CheckSuccessor(r.op, family.Observation{}, observed)
	}
	if r.family.Successor(r.op).BaseState != v1.State_ACTIVE {
		return waiting("the new pool %s is DEGRADED, and its soak starts once it is ACTIVE", successor.Name.ID())
	}
	return r.handOver(ctx, func(*txn.Txn, *resource.Operation) error { return nil })
}

// checkSuccessor reads a replacement's new pool, and fails the run's operation unless that can take the old one's place.
// It runs at the end of the soak, and again before each step of the delete, which may have waited for days since.
func (r *run) checkSuccessor(ctx context.Context, parent *resource.Operation, old family.Observation) error {
	if mutant.Is(mutant.BlindReplacement) {
		return nil
	}
	successor := r.family.Successor(parent)
	if successor == nil {
		return problem.New(problem.Cancelled, "the new pool has been deleted")
	}
	observed, err := read(ctx, r, upstream.Reader.Observe, successor)
	if err != nil {
		return fmt.Errorf("reading the new pool: %w", err)
	}
	err = r.family.CheckSuccessor(parent, old, observed)
	if errors.Is(err, family.ErrSuccessorBusy) {
		return waiting("%v", err)
	}
	unfit, isUnfit := errors.AsType[*problem.Error](err)
	if !isUnfit {
		return err
	}
	return r.commitFamily(ctx, func(f *family.Family, op *resource.Operation) {
		f.Fail(op, unfit)
		if o := f.ByUID(successor.UID); o != nil {
			f.RecordObservation(o, observed)
		}
	})
}
