package engine

import (
	"context"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Reconcile accepts a request to bring a record and its platform back together.
func (e *Engine) Reconcile(ctx context.Context, req Request, name resource.Name, mode v1.ReconcileMode) (*longrunningpb.Operation, error) {
	if mode == v1.ReconcileMode_RECONCILE_MODE_UNSPECIFIED {
		return nil, problem.Invalid("mode", "is required: one of REFRESH, APPLY")
	}
	return e.accept(ctx, req, name, func(f *family) (*resource.Operation, error) {
		o := f.named(name)
		if o == nil {
			return nil, name.NotFound()
		}
		return f.reconcile(ctx, o, mode)
	})
}

func (f *family) reconcile(ctx context.Context, o *resource.Object, mode v1.ReconcileMode) (*resource.Operation, error) {
	action := resource.Update
	if mode == v1.ReconcileMode_REFRESH {
		action = resource.Operate
	}
	if err := f.allow(action, o, o.Fields); err != nil {
		return nil, err
	}
	if err := resource.CheckEtag(o.Name, f.req.Etag, o.Etag); err != nil {
		return nil, err
	}
	if err := checkNotDeleting(o); err != nil {
		return nil, err
	}
	op := f.begin(resource.VerbReconcile, o)
	op.Work.Mode = mode
	var err error
	switch {
	case !writes(op):
	case o.Standing == v1.State_MISSING:
		err = problem.New(problem.WrongState, "%s is MISSING, and APPLY never makes a resource anew", o.Name)
	case o.Standing == v1.State_FAILED:
		err = f.createAgain(op, o)
	default:
		err = f.checkManaged(o)
	}
	if err != nil {
		return nil, err
	}
	return f.leave(ctx, op)
}

// createAgain makes op the create of o, and of those of its pools that never came to be.
func (f *family) createAgain(op *resource.Operation, o *resource.Object) error {
	op.Work.Creates = true
	for _, pool := range f.poolsOf(o) {
		if pool.Standing == o.Standing && !pool.Deleting {
			op.Work.InitialPools = append(op.Work.InitialPools, pool.UID)
		}
	}
	for _, each := range f.affected(op) {
		each.Standing = v1.State_CREATING
		dropCondition(each, conditionCreateFailed)
		if err := f.checkNew(each); err != nil {
			return err
		}
	}
	return nil
}
