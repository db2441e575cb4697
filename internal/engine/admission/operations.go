package admission

import (
	"context"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// CancelOperation asks an operation to stop. A finished one stays as it is.
func (a *Admitter) CancelOperation(ctx context.Context, req txn.Request, found *resource.Operation) error {
	return a.txns.Update(ctx, found.Root(), req.Caller, func(t *txn.Txn) error {
		if op := t.Operation(found.UID); op != nil {
			t.Reason = req.Reason
			t.Cancel(op)
		}
		return nil
	})
}

// DeleteOperation deletes a finished operation.
func (a *Admitter) DeleteOperation(ctx context.Context, req txn.Request, op *resource.Operation) error {
	if !op.Done() {
		return problem.New(problem.WrongState, "%s has not finished; wait for it or cancel it first", op.Name())
	}
	return a.txns.Store.Write(ctx, op.Name(), func(tx *store.Tx) error {
		tx.DeleteOperation(op)
		return tx.EmitNow(ctx, &v1.Event{
			Type: v1.Event_OPERATION_DELETED, Target: op.Meta.GetTarget(), Actor: req.Caller, Reason: req.Reason, Operation: string(op.Name()),
		}, op.Labels)
	})
}
