package admission

import (
	"context"

	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// BeginUpdate is the first half of Update, for a feature that writes on someone's behalf, and
// has locked the family because it stores more in the same transaction. Check is the second half.
func (a *Admitter) BeginUpdate(ctx context.Context, t *txn.Txn, req txn.Request, o *resource.Object, body resource.Doc, mask resource.Mask) (*Write, error) {
	w := &Write{Txn: t, Request: req, blueprints: a.Blueprints}
	w.Reason = req.Reason
	return w, w.updateWithBlueprint(ctx, o, body, mask)
}

// Check runs the admission checks on a write that BeginUpdate returned. Only if they pass may its family be saved.
func (a *Admitter) Check(ctx context.Context, w *Write) error { return a.review(ctx, w) }
