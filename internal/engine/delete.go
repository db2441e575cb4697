package engine

import (
	"context"
	"fmt"
	"slices"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Delete accepts a delete. force lets a cluster take its pools along.
func (e *Engine) Delete(ctx context.Context, req Request, name resource.Name, force bool) (*longrunningpb.Operation, error) {
	return e.accept(ctx, req, name, func(f *family) (*resource.Operation, error) {
		if o := f.named(name); o != nil {
			return f.delete(ctx, o, force)
		}
		if !req.AllowMissing {
			return nil, name.NotFound()
		}
		// It is stored like any other, so that a repeat cannot delete a later namesake.
		none := uuid.Nil.String()
		op := f.begin(resource.VerbDelete, &resource.Object{Name: name, UID: none, RootUID: none, Fields: resource.TypeOf(name).New()})
		f.succeed(op, "there was nothing to delete")
		return op, nil
	})
}

func (f *family) delete(ctx context.Context, o *resource.Object, force bool) (*resource.Operation, error) {
	if err := f.allow(resource.Delete, o, o.Fields); err != nil {
		return nil, err
	}
	if err := resource.CheckEtag(o.Name, f.req.Etag, o.Etag); err != nil {
		return nil, err
	}
	if err := f.checkDeletable(o, force, slices.DeleteFunc(f.poolsOf(o), f.deletedApart)); err != nil {
		return nil, err
	}
	if err := f.checkUnused(ctx, o); err != nil {
		return nil, err
	}
	pointless := f.queueOf(o)
	op := f.begin(resource.VerbDelete, o)
	op.Work.Force = force
	if f.orphans(op) {
		f.orphan(op)
		return op, nil
	}
	if err := checkNotDeleting(o); err != nil {
		return nil, err
	}
	if f.builtIn(o) {
		return nil, problem.New(problem.NotSupported, "%s is built into its cluster, and goes only with it", o.Name)
	}
	// From the back, so that each is cancelled and none fails for a create ahead of it.
	for _, other := range slices.Backward(pointless) {
		step, _ := other.InFlight()
		if step == nil && other.Meta.GetPhase() != v1.OperationMetadata_RUNNING && other.Meta.GetVerb() != resource.VerbDelete {
			f.fail(other, supersededBy(op))
		}
	}
	return f.leave(ctx, op)
}

// deletedApart reports whether a delete of the pool itself is queued.
func (f *family) deletedApart(pool *resource.Object) bool {
	return slices.ContainsFunc(f.queueOf(pool), func(op *resource.Operation) bool { return op.Meta.GetVerb() == resource.VerbDelete })
}

func supersededBy(op *resource.Operation) *problem.Error {
	return problem.New(problem.Cancelled, "%s is being deleted by %s", op.Target(), op.Name())
}

// orphan carries out a delete that removes only the record.
func (f *family) orphan(op *resource.Operation) {
	o := f.object(op.TargetUID)
	left := o.Status.GetUpstreamName()
	if left == "" {
		left = fmt.Sprintf("the %s %s in %s", o.Type.Noun, o.UpstreamID(), o.Location)
	}
	f.abandon(op)
	f.remove(o, op, fmt.Sprintf("only the record was removed; %s may be left on %s", left, o.Provider))
}

// remove drops the records of o and its pools, and ends their other operations.
// If o is op's target, op has succeeded.
func (f *family) remove(o *resource.Object, op *resource.Operation, message string) {
	for _, other := range slices.Backward(f.queueOf(o)) {
		if other != op {
			f.fail(other, supersededBy(op))
		}
	}
	// The cluster's own operation may be at work on this pool. It goes on without it.
	for _, other := range f.Queue {
		if _, sent := other.InFlight(); sent.GetSubject() == o.UID {
			f.abandon(other)
			f.revoke(other)
		}
	}
	if op.TargetUID == o.UID {
		f.succeed(op, message)
	}
	for _, gone := range f.withPools(o) {
		f.drop(gone, op, message)
	}
}

// drop deletes a record that no unfinished operation targets. op may be nil.
func (f *family) drop(o *resource.Object, op *resource.Operation, message string) {
	f.tx.DeleteObject(o)
	f.emit(v1.Event_DELETED, o, op, message)
	f.Objects = slices.DeleteFunc(f.Objects, func(other *resource.Object) bool { return other == o })
}
