package engine

import (
	"context"
	"errors"
	"fmt"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// preflight has the platform check the first step of a plan that f has just
// rehearsed, and returns an operation that waits for its verdict. It returns
// nil if the platform has nothing to check.
func (e *Engine) preflight(ctx context.Context, f *family, plan *resource.Operation) (*longrunningpb.Operation, error) {
	if len(plan.Meta.GetSteps()) == 0 {
		return nil, nil
	}
	o := f.subjects(plan)[0]
	receipt, err := ask(ctx, e, o.Provider, e.row(o), "run its checks", func(ctx context.Context, c *client, able platform.Preflighter) (platform.Receipt, error) {
		return f.reader(c).startChecks(ctx, able, plan, o)
	})
	refused, isRefused := errors.AsType[*problem.Error](err)
	switch {
	case problem.Is(err, problem.NotSupported):
		return nil, nil
	case err != nil && (!isRefused || refused.Reason != problem.UpstreamRefused):
		return nil, err
	}

	op := f.checksOf(plan, o, receipt)
	err = e.store.Write(ctx, func(tx *store.Tx) error {
		alone := &family{Family: store.Family{Queue: []*resource.Operation{op}, Now: f.Now}, e: e, tx: tx, req: Request{Caller: f.req.Caller}}
		alone.touch(op)
		if refused != nil || receipt.Handle == "" {
			alone.endChecks(op, refused)
		}
		return alone.save(ctx)
	})
	if err != nil {
		return nil, err
	}
	return op.Message()
}

func (r *run) startChecks(ctx context.Context, able platform.Preflighter, plan *resource.Operation, o *resource.Object) (receipt platform.Receipt, err error) {
	seen, err := r.look(ctx, o)
	if err != nil {
		return receipt, err
	}
	if seen.cluster != nil && seen.cluster.own == nil {
		return receipt, problem.New(problem.WrongState, "the platform can check a pool only once its cluster exists")
	}
	moves, err := r.f.plan(plan, o, seen)
	if err != nil || len(moves) == 0 {
		return receipt, err
	}
	call, end := r.call(ctx, "preflight")
	receipt, err = able.Preflight(call, moves[0].change, moves[0].Step)
	if err = end(err); platform.Is(err, platform.AlreadyExists) {
		return receipt, refusal(platform.Classify(err))
	}
	return receipt, err
}

// checksOf returns the operation that stands for the platform's checks of a plan.
func (f *family) checksOf(plan *resource.Operation, o *resource.Object, receipt platform.Receipt) *resource.Operation {
	checks := &record.Preflight{
		Kind: o.Kind, Location: o.Location, UpstreamId: o.UpstreamID(), Handle: receipt.Handle, Response: plan.Outcome.GetResponse(),
	}
	if cluster := f.clusterOf(o); cluster != nil {
		checks.ClusterUpstreamId = cluster.UpstreamID()
	}
	meta := proto.CloneOf(plan.Meta)
	meta.Verb, meta.Phase, meta.StatusMessage, meta.EndTime = resource.VerbPreflight, v1.OperationMetadata_RUNNING, checking, nil
	return &resource.Operation{
		UID: plan.UID, RootUID: plan.UID, TargetUID: plan.TargetUID, Provider: plan.Provider, Labels: plan.Labels,
		Meta: meta, Work: &record.Work{Preflight: checks, Permission: plan.Work.GetPermission()},
	}
}

const checking = "the platform is running its checks"

func (r *run) pollPreflight(ctx context.Context, checks *record.Preflight) error {
	row, served := r.e.drivers.Find(resource.Cluster, checks.GetKind())
	if !served {
		return waiting("this replica has no driver for the kind %s", checks.GetKind())
	}
	var err error
	if r.client, err = r.e.accounts.connect(ctx, r.op.Provider, row.Driver); err != nil {
		return err
	}
	ref := platform.Ref{Type: resource.Cluster, Kind: checks.GetKind(), Location: checks.GetLocation(), ID: checks.GetUpstreamId()}
	if checks.GetClusterUpstreamId() != "" {
		cluster := ref
		cluster.ID, ref.Type, ref.Cluster = checks.GetClusterUpstreamId(), resource.NodePool, &cluster
	}
	call, end := r.call(ctx, "poll")
	progress, err := r.client.Poll(call, ref, checks.GetHandle())
	switch err = end(err); {
	case err != nil:
		return fmt.Errorf("%s: %w", checking, err)
	case !progress.Done && progress.Failure == nil:
		return &pause{phase: v1.OperationMetadata_RUNNING, message: checking}
	}
	return r.commit(ctx, func(f *family, op *resource.Operation) error {
		var verdict *problem.Error
		if progress.Failure != nil {
			verdict = refusal(progress.Failure)
		}
		f.endChecks(op, verdict)
		return nil
	})
}

// endChecks finishes a preflight, which keeps the steps of its plan.
func (f *family) endChecks(op *resource.Operation, verdict *problem.Error) {
	if verdict != nil {
		f.fail(op, verdict)
		return
	}
	op.Meta.ProgressPercent = 100
	response := &longrunningpb.Operation_Response{Response: op.Work.GetPreflight().GetResponse()}
	f.finish(op, &longrunningpb.Operation{Result: response}, "the platform's checks passed")
}
