package rollout

import (
	"context"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/catalog"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/rollout/machine"
	"github.com/fleetgate/fleetgate/internal/store"
)

// maxUnfinished is how many rollouts the root, and each project, may have that have not ended.
const maxUnfinished = 20

// Hooks returns what rollouts add to the standard methods.
func (m *Manager) Hooks() catalog.Hooks[*v1.Rollout] {
	return catalog.Hooks[*v1.Rollout]{Validate: validate, Prepare: prepare, Written: m.written, Delete: checkDeletable, Show: m.show}
}

func prepare(ctx context.Context, tx *store.Tx, before, rollout *v1.Rollout) error {
	if before != nil {
		return nil
	}
	name, req := resource.Name(rollout.GetName()), requestOf(iam.AccessFrom(ctx))
	if rollout.GetIgnoreMaintenance() {
		if err := authorizeIgnoringMaintenance(ctx, tx, req, name); err != nil {
			return err
		}
	}
	if change := rollout.GetBlueprint(); change != nil {
		if err := pinRevision(ctx, tx, req, name, change); err != nil {
			return err
		}
	}
	count, err := tx.CountUnfinishedRollouts(ctx, name)
	if err == nil && count >= maxUnfinished {
		return problem.New(problem.LimitReached, "%s has %d unfinished rollouts, and the limit is %d; cancel one first", name.Parent().Display(), count, maxUnfinished)
	}
	return err
}

func authorizeIgnoringMaintenance(ctx context.Context, tx *store.Tx, req txn.Request, rollout resource.Name) error {
	err := catalog.AuthorizeOnParent(ctx, tx, req, resource.Rollouts.Permission(resource.Administer), rollout)
	if problem.Is(err, problem.PermissionDenied) {
		return problem.New(problem.PermissionDenied, "ignore_maintenance is only for an admin: %v", err)
	}
	return err
}

// written fixes the targets of a new rollout, and has it planned.
func (m *Manager) written(ctx context.Context, tx *store.Tx, before, rollout *v1.Rollout) error {
	if before != nil {
		rollout.State = before.GetState()
		return nil
	}
	name, access := resource.Name(rollout.GetName()), iam.AccessFrom(ctx)
	targets, err := selectTargets(ctx, tx, access, rollout)
	if err != nil {
		return err
	}
	r := machine.New(rollout, m.identityOf(access.Caller))
	if change := rollout.GetBlueprint(); change != nil {
		blueprint, err := store.Blueprints.Get(ctx, tx, resource.Name(change.GetName()))
		if err != nil {
			return err
		}
		r.Progress.BlueprintUid = blueprint.GetUid()
	}
	tx.SetRolloutProgress(rollout, r.Progress)
	tx.InsertTargets(name, targets)
	tx.RescheduleTask(taskKind, name, rollout.GetCreateTime().AsTime())
	tx.AfterCommit(m.waker.Wake)
	for _, t := range targets {
		addCount(rollout.GetStatus(), store.TargetCount{Stage: int(t.GetStage()), State: t.GetShown().GetState().String(), Count: 1})
	}
	return nil
}

// checkDeletable leaves the rollout's task alone, since a run locks that before the rollout. The task deletes itself.
func checkDeletable(_ context.Context, _ *store.Tx, rollout *v1.Rollout) error {
	if state := rollout.GetState(); state == v1.Rollout_RUNNING || state == v1.Rollout_PAUSED {
		return problem.New(problem.WrongState, "%s is %s; cancel it first", rollout.GetName(), state)
	}
	return nil
}

// requestOf returns a request by the first of the given people, which may do only what each of them may.
func requestOf(people ...iam.Access) txn.Request {
	return txn.Request{
		Caller: people[0].Caller.Principal, Groups: people[0].Caller.Groups, Reason: people[0].Caller.Reason,
		Allow: func(permission string, name resource.Name, labels, clusterLabels map[string]string) error {
			for _, access := range people {
				if err := access.Check(permission, iam.NewTarget(name, labels, clusterLabels)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
