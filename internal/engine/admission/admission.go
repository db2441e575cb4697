// Package admission accepts writes to clusters, node pools and templates. It
// authorizes and validates a request, turns it into an operation, and runs the
// admission checks, all under the family's lock.
package admission

import (
	"context"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Admitter accepts writes.
type Admitter struct {
	// Blueprints is needed for clusters that name one.
	Blueprints Blueprints

	txns    *txn.Manager
	clients *upstream.Clients
	checks  []Check
}

// New returns an Admitter that runs the given checks, in order, on every write.
func New(txns *txn.Manager, clients *upstream.Clients, checks ...Check) *Admitter {
	return &Admitter{txns: txns, clients: clients, checks: checks}
}

// Write is one change to a family, as the checks see it.
type Write struct {
	// Txn has the family after the write. Its Stored method gives each object before it.
	*txn.Txn
	// Request says who asks.
	Request txn.Request
	// Operation is what the write became. Its steps are the plan. It is already
	// done if the write needs nothing of the platform. If it is a parent, the family has all its children.
	Operation *resource.Operation

	// permission is what the write required. It is stored, because cancelling the operation requires it too.
	permission string
	blueprints Blueprints
}

// Check refuses a write by returning an error. It may read in the write's transaction.
// It may run twice for one write, so its only effects must be in that transaction.
type Check func(context.Context, *Write) error

// Review runs the checks on a change that a worker makes to a spec.
func (a *Admitter) Review(ctx context.Context, t *txn.Txn, op *resource.Operation) error {
	return a.review(ctx, &Write{Txn: t, Request: txn.Request{Caller: t.Actor}, Operation: op})
}

func (a *Admitter) review(ctx context.Context, w *Write) error {
	defer w.assumeSuccess()()
	for _, check := range a.checks {
		if err := check(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// authorize checks that the caller may do an action to o in each of the given states.
func (w *Write) authorize(action resource.Action, o *resource.Object, states ...resource.Message) error {
	w.permission = o.Type.Permission(action)
	return w.Request.AuthorizeInCluster(w.ClusterLabels(o.Name), w.permission, o.Name, states...)
}

// begin adds the write's operation to the queue.
func (w *Write) begin(kind family.OperationKind, o *resource.Object, changes ...*v1.Change) *resource.Operation {
	w.Operation = w.Begin(kind, o, changes...)
	w.Operation.Meta.RequestId, w.Operation.Meta.Rollout, w.Operation.Work.Permission = w.Request.ID, string(w.Request.Rollout), w.permission
	return w.Operation
}

// accept is the path of every request. It locks the family of name, lets apply begin
// an operation, runs the checks, and commits. provider is as for txn.Manager.Lock.
func (a *Admitter) accept(ctx context.Context, req txn.Request, name, provider resource.Name, apply func(*Write) error) (*longrunningpb.Operation, error) {
	if req.Preflight && !req.ValidateOnly {
		return nil, problem.Invalid("preflight", "needs validate_only, so that nobody takes a real change for a check")
	}
	w := &Write{Request: req, blueprints: a.Blueprints}
	first, repeat, err := txn.Once(ctx, a.txns.Store, req, name.Root(), func(tx *store.Tx) (_ *longrunningpb.Operation, err error) {
		if w.Txn, err = a.txns.Lock(ctx, tx, name.Root(), provider, req.Caller); err != nil {
			return nil, err
		}
		w.Reason = req.Reason
		if err := apply(w); err != nil {
			return nil, err
		}
		if err := a.review(ctx, w); err != nil {
			return nil, err
		}
		return &longrunningpb.Operation{Name: string(w.Operation.Name())}, w.Save(ctx)
	})
	if err != nil {
		return nil, err
	}
	if repeat {
		return a.currentState(ctx, first)
	}
	if req.Preflight {
		if preflight, err := a.preflight(ctx, w); preflight != nil || err != nil {
			return preflight, err
		}
	}
	message, err := w.Operation.Message()
	if err == nil && req.ValidateOnly {
		message.Name = "" // There is nothing to get.
	}
	return message, err
}

// currentState answers a repeated request with the operation that it made the first time, as that is now.
func (a *Admitter) currentState(ctx context.Context, first *longrunningpb.Operation) (*longrunningpb.Operation, error) {
	op, err := a.txns.Store.Operation(ctx, resource.Name(first.GetName()))
	if problem.Is(err, problem.NotFound) {
		err = problem.New(problem.AlreadyExists, "this request was carried out as %s, which has since been deleted", first.GetName())
	}
	if err != nil {
		return nil, err
	}
	return op.Message()
}
