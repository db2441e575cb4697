package admission

import (
	"cmp"
	"context"
	"slices"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/planner"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Update accepts a change. Gateway fields such as labels take effect at once; changes to the spec are queued.
func (a *Admitter) Update(ctx context.Context, req txn.Request, name resource.Name, body resource.Doc, mask resource.Mask) (*longrunningpb.Operation, error) {
	var provider resource.Name
	if req.AllowMissing {
		provider = providerOf(body)
	}
	req.Grouped = !req.AllowMissing
	return txn.RetryUpsert(req, func() (*longrunningpb.Operation, error) {
		return a.accept(ctx, req, name, provider, func(w *Write) error {
			if o := w.ByName(name); o != nil {
				return w.updateWithBlueprint(ctx, o, body, mask)
			}
			if err := req.CheckUpsert(name); err != nil {
				return err
			}
			t := resource.TypeOf(name)
			return w.create(ctx, draft{t, name.Parent(), name.ID(), body, t.Field() + ".name", t.Field()})
		})
	})
}

func (w *Write) update(o *resource.Object, body resource.Doc, mask resource.Mask) error {
	if err := resource.CheckEtag(o.Name, w.Request.Etag, o.Etag); err != nil {
		return err
	}
	var v problem.Violations
	edit := w.KindInfo(o).Edit(&v, o, resource.ResolveTTL(&v, o.Fields, body, w.Now), mask)
	resource.CheckExpireTime(&v, o.Fields, edit.After, w.Now)
	action := w.KindInfo(o).ActionFor(slices.Concat(edit.Changed, edit.Patch.Paths), o.Fields, edit.After)
	if err := w.authorize(action, o, o.Fields, edit.After); err != nil {
		return err
	}
	if err := w.CheckChange(v, o, edit.After, edit.Changed); err != nil {
		return err
	}
	err := cmp.Or(w.authorizeRelabel(o, edit.After.GetLabels()), w.checkExpiry(o, o.Fields, edit.After), family.CheckFinalizersAdded(o, edit.After))
	if err != nil {
		return err
	}
	changes := resource.Changes(edit.Changed, o.Fields, edit.After)
	idle := len(w.QueueOf(o)) == 0
	o.SetFields(edit.After, w.Now)
	op := w.begin(family.Update, o, changes...)
	op.Patch = edit.Patch
	w.warnOfLateExpiryChange(o)

	if len(op.Patch.Paths) == 0 { // Only gateway fields changed.
		w.Succeed(op, "")
		if idle && slices.ContainsFunc(edit.Changed, func(path fieldpath.Path) bool { return path.In("management") }) {
			family.ResetDriftCorrections(o)
			w.RecomputeDrift(o)
		}
		return nil
	}
	family.ResetDriftCorrections(o)
	if err := cmp.Or(family.CheckNotDeleting(o), w.CheckManaged(o)); err != nil {
		return err
	}
	if o.Absent() && idle {
		w.SucceedWithoutObject(op)
		return nil
	}
	return planner.ForecastSteps(w.Family, op)
}
