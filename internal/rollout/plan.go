package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/parallel"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/rollout/machine"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	// outagePatience is how long a new rollout waits for a platform that does not answer, before it skips that platform's clusters.
	outagePatience = 30 * time.Second
	maxWarnings    = 20
	wouldBeRefused = "it would be refused now: "
)

// planner plans one rollout in memory. It changes no cluster, so a plan that is interrupted simply starts again.
type planner struct {
	*run
	creator  iam.Access
	warnings []string
}

func (r *run) plan(ctx context.Context) (err error) {
	p := &planner{run: r}
	if p.creator, err = r.accessOf(ctx, r.rollout.Progress.GetCreator()); err != nil {
		return err
	}
	if err := r.change.prepare(ctx, p); err != nil {
		return err
	}
	if err := p.eachFamily(ctx, p.dryRun); err != nil {
		return err
	}
	if u, ok := r.change.(*upgrade); ok {
		if err := u.review(ctx, p); err != nil {
			return err
		}
	}
	for _, t := range r.rollout.Targets {
		if t.Shown.GetState() == v1.RolloutTarget_SKIPPED {
			t.Shown.Versions, t.Shown.Impacts, t.Shown.Warnings = nil, nil, nil
		}
	}
	r.rollout.FinishPlan(p.warnings...)
	return nil
}

// targets returns those that have not been skipped.
func (p *planner) targets() []*machine.Target {
	return slices.DeleteFunc(slices.Clone(p.rollout.Targets), func(t *machine.Target) bool { return t.Shown.GetState() != v1.RolloutTarget_PENDING })
}

// eachFamily visits the family of each of targets, in a transaction that is rolled back.
func (p *planner) eachFamily(ctx context.Context, visit func(context.Context, *machine.Target, *txn.Txn) error) error {
	return parallel.ForEach(ctx, parallelism, p.targets(), func(ctx context.Context, t *machine.Target) error {
		name := resource.Name(t.Shown.GetCluster())
		return p.store.Write(ctx, name, func(tx *store.Tx) error {
			tx.DryRun = true
			locked, err := p.engine.Txns.Lock(ctx, tx, name, "", p.creator.Caller.Principal)
			if err != nil {
				return err
			}
			if isGone(locked.Family, t) {
				t.Skip(deleted)
				return nil
			}
			return visit(ctx, t, locked)
		})
	})
}

// dryRun makes all of a target's writes in memory, each as if the one before had succeeded.
func (p *planner) dryRun(ctx context.Context, t *machine.Target, locked *txn.Txn) error {
	var made []write
	for remaining := proto.CloneOf(t.Target); ; {
		w, leftOut := nextWrite(p.change, locked.Family, remaining)
		if w == nil {
			p.summarize(t, locked, made, leftOut)
			return nil
		}
		op, err := p.try(ctx, t, locked, *w)
		if err != nil {
			return p.skipOrRetry(t, subject(w.object)+" cannot take the change", err)
		}
		for _, step := range op.Meta.GetSteps() {
			t.Shown.Impacts = append(t.Shown.Impacts, step.GetImpact())
		}
		for _, warning := range op.Meta.GetWarnings() {
			warn(t, warning)
		}
		assumeSuccess(locked.Family, op)
		made = append(made, *w)
		remaining.Objects = slices.DeleteFunc(remaining.Objects, func(uid string) bool { return uid == w.object.UID })
	}
}

// try begins a write. It returns an error if the cluster cannot take it. A permission,
// guardrail, quota or lock may be different by the time that it is sent, so those are only warned of.
func (p *planner) try(ctx context.Context, t *machine.Target, locked *txn.Txn, w write) (*resource.Operation, error) {
	req := p.request(p.creator)
	allow := req.Allow
	var denied error
	req.Allow = func(permission string, name resource.Name, labels, clusterLabels map[string]string) error {
		denied = cmp.Or(denied, allow(permission, name, labels, clusterLabels))
		return nil
	}
	begun, err := p.engine.Admitter.BeginUpdate(ctx, locked, req, w.object, w.body, w.mask)
	if err != nil {
		return nil, err
	}
	switch err := p.engine.Admitter.Check(ctx, begun); {
	case err == nil, isTemporary(err):
	case problem.Is(err, problem.GuardrailViolated), problem.Is(err, problem.QuotaExceeded), problem.Is(err, problem.FieldLocked):
		warn(t, wouldBeRefused+err.Error())
	default:
		return nil, err
	}
	if denied != nil {
		warn(t, wouldBeRefused+denied.Error())
	}
	return begun.Operation, nil
}

// assumeSuccess leaves a family as an update would that has succeeded.
func assumeSuccess(f *family.Family, op *resource.Operation) {
	if op.Done() || family.OperationKindOf(op) != family.Update {
		return
	}
	o, version := f.Target(op), resource.VersionOf(op.Patch.Values)
	moved := []*resource.Object{o}
	// A cluster's upgrade that replaces nodes takes the pools along.
	if highestImpact(op) >= v1.Step_ROLLS_NODES {
		moved = f.WithPools(o)
	}
	if o.Observed != nil {
		o.Observed = resource.Replay(o.Observed, op.Patch)
	}
	f.Succeed(op, "")
	for _, each := range moved {
		if version != "" {
			family.EditStatus(each, func(status *record.Status) { status.Version = version })
		}
	}
}

func (p *planner) summarize(t *machine.Target, locked *txn.Txn, made, leftOut []write) {
	if len(made) == 0 {
		skipUnwritten(t, leftOut)
		return
	}
	t.SetPlan(p.change.describe(made))
	t.Shown.Impacts = slices.Compact(slices.Sorted(slices.Values(t.Shown.GetImpacts())))
	t.Shown.Versions = slices.DeleteFunc(t.Shown.GetVersions(), func(version string) bool {
		return !slices.ContainsFunc(made, func(w write) bool { return resource.VersionOf(w.body) == version })
	})
	// What needs no write now has no impact in the plan, and is left out for good.
	t.Objects = slices.DeleteFunc(t.Objects, func(uid string) bool {
		return !slices.ContainsFunc(made, func(w write) bool { return w.object.UID == uid })
	})
	for _, w := range leftOut {
		warn(t, w.obstacle+", so it is left out")
	}
	now := p.Clock(locked.Now)
	if next, _ := p.rollout.NextWindow(locked.Project, locked.Root(), now); next.After(now) {
		t.Shown.NextWindowTime = timestamppb.New(next)
	}
}

// skipOrRetry skips a target because of a refusal, or returns the error if planning again may give another result.
func (p *planner) skipOrRetry(t *machine.Target, what string, err error) error {
	refusal := refusalOf(err)
	isNew := p.lease.ClaimTime.Before(p.rollout.GetCreateTime().AsTime().Add(outagePatience))
	if refusal == nil || isTemporary(err) || refusal.Reason == problem.UpstreamUnavailable && isNew {
		return err
	}
	t.Skip(what + ": " + refusal.Message)
	return nil
}

func warn(t *machine.Target, warning string) {
	if warning = problem.Text(warning); len(t.Shown.GetWarnings()) < maxWarnings && !slices.Contains(t.Shown.GetWarnings(), warning) {
		t.Shown.Warnings = append(t.Shown.Warnings, warning)
	}
}

// refusalOf returns err if it is one that callers may see, and else nil.
func refusalOf(err error) *problem.Error {
	refusal, _ := errors.AsType[*problem.Error](err)
	return refusal
}

// isTemporary reports whether a write was refused for a reason that ends by itself.
func isTemporary(err error) bool {
	return problem.Is(err, problem.Unavailable) || problem.Is(err, problem.QueueFull)
}

func highestImpact(op *resource.Operation) (highest v1.Step_Impact) {
	for _, step := range op.Meta.GetSteps() {
		highest = max(highest, step.GetImpact())
	}
	return highest
}
