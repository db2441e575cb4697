package admission

import (
	"context"
	"slices"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"

	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/planner"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Delete accepts a delete. force lets a cluster take its pools along.
func (a *Admitter) Delete(ctx context.Context, req txn.Request, name resource.Name, force bool) (*longrunningpb.Operation, error) {
	return a.accept(ctx, req, name, "", func(w *Write) error {
		if o := w.ByName(name); o != nil {
			return w.delete(o, force)
		}
		if !req.AllowMissing {
			return name.NotFound()
		}
		// It is stored like any other, so that a repeat cannot delete a later resource of the same name.
		none := uuid.Nil.String()
		w.Succeed(w.begin(family.Delete, &resource.Object{Name: name, UID: none, RootUID: none, Fields: resource.TypeOf(name).New()}),
			"there was nothing to delete")
		return nil
	})
}

func (w *Write) delete(o *resource.Object, force bool) error {
	if err := w.authorize(resource.Delete, o, o.Fields); err != nil {
		return err
	}
	if err := resource.CheckEtag(o.Name, w.Request.Etag, o.Etag); err != nil {
		return err
	}
	// A pool whose own delete is queued will be gone by then.
	remaining := slices.DeleteFunc(w.PoolsOf(o), func(pool *resource.Object) bool {
		return slices.ContainsFunc(w.QueueOf(pool), func(op *resource.Operation) bool { return family.OperationKindOf(op) == family.Delete })
	})
	if err := w.CheckDeletable(o, force, remaining); err != nil {
		return err
	}
	op := w.begin(family.Delete, o)
	op.Work.Force = force
	if slices.ContainsFunc(remaining, func(pool *resource.Object) bool {
		return resource.HasOtherOwner(pool.Fields, resource.OwnerOf(o.Fields))
	}) {
		op.Meta.Warnings = append(op.Meta.Warnings, resource.WarningOtherOwnersPool)
	}
	if waits := w.WaitForFinalizers(op); w.Orphans(op) && !waits {
		w.Orphan(op)
		return nil
	}
	if err := family.CheckNotDeleting(o); err != nil {
		return err
	}
	w.CancelSuperseded(op)
	switch {
	case w.Orphans(op):
		return nil // It has no steps. A worker removes the record once the finalizers are gone.
	case w.IsBuiltIn(o):
		return problem.New(problem.NotSupported, "%s is built into its cluster, and goes only with it", o.Name)
	}
	return planner.ForecastSteps(w.Family, op)
}
