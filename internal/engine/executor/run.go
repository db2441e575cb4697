package executor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// errRunEnded ends a run whose operation is finished, or has been claimed by a later run.
var errRunEnded = errors.New("the run has ended")

// run is one worker's turn at one operation, under a lease. It goes on for as long
// as it need not wait, and holds no database connection between its commits.
type run struct {
	*Executor
	due store.Due
	// epoch is the fencing token. A later claim raises the operation's, and so ends this run.
	epoch int64
	// claimedDueTime is the operation's due time at the claim. A different one means that it was scheduled again since.
	claimedDueTime time.Time

	// family and op are a copy, as of the last commit. Changing them stores nothing.
	family *family.Family
	op     *resource.Operation
	// commitBegan and commitEnded time that commit by this process's clock.
	commitBegan, commitEnded time.Time
	// presence is the replica's from before that commit. While it lasts, no other replica can end the lease early.
	presence *store.Presence
	// client is nil until the run needs the platform.
	client *upstream.Client
	// stepCompleted says that the copy has a completed step which the database still shows as running.
	stepCompleted bool
	// answerUnstored says that the run has sent a step, and no commit has succeeded since.
	answerUnstored bool
	// reread says that the run has already read again once, after a write contradicted a read.
	reread bool
}

// claim takes the lease, or returns errRunEnded if another replica was quicker.
// It does not wait for a lock: those of a frozen replica would use up the project's connections.
func (r *run) claim(ctx context.Context) error {
	return r.commitUnfenced(ctx, store.WaitBriefly, func(t *txn.Txn, op *resource.Operation) error {
		if op.DueTime.IsZero() || op.DueTime.After(t.Now) {
			return errRunEnded
		}
		if op.LeaseExpiry.After(t.Now) {
			if !r.due.HolderLost {
				return errRunEnded
			}
			if lost, err := t.Tx.IsLost(ctx, op.Holder); !lost {
				return cmp.Or(err, errRunEnded)
			}
		}
		if !op.LeaseExpiry.IsZero() {
			t.Tx.AfterCommit(telemetry.Takeovers.Inc)
			// No call outlasts a settling time that already has its start, and frequent crashes must not put off the resend.
			if _, sent := op.InFlight(); !sent.GetSettling() {
				t.SettleAfterLease(op)
			}
		}
		op.Epoch, op.LeaseExpiry = op.Epoch+1, t.Now.Add(t.Timing.Lease)
		r.epoch, r.claimedDueTime = op.Epoch, op.DueTime
		if op.Work.GetProgressTime() == nil {
			op.Work.ProgressTime = timestamppb.New(t.Now)
			t.SetPhase(op, v1.OperationMetadata_RUNNING, "")
		}
		return nil
	})
}

// run advances the operation until it ends or must wait. After any other error the lease is left to run out.
func (r *run) run(ctx context.Context) (err error) {
	ctx = telemetry.WithOperation(telemetry.Continue(ctx, r.op.Work.GetTraceParent()), string(r.op.Name()))
	ctx, end := telemetry.Span(ctx, "run "+r.op.Meta.GetVerb(), string(r.op.Name()))
	defer end()
	advance := r.handler()
	for err == nil {
		err = r.recovering(ctx, func() error { return advance(ctx) })
		if errors.Is(err, errPanicked) {
			r.client = nil // The last read before failing might panic again.
		}
		if err != nil {
			err = r.handleError(ctx, err)
		}
	}
	if later, ok := errors.AsType[*requeue](err); ok {
		return r.release(ctx, later)
	}
	return err
}

// commit changes the operation's family if this run is still the latest, and renews the lease.
func (r *run) commit(ctx context.Context, change func(*txn.Txn, *resource.Operation) error) error {
	// What the platform has answered is worth storing even as the process stops.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.txns.Timing.Lease)
	defer cancel()
	return r.commitUnfenced(ctx, store.WaitInFull, func(t *txn.Txn, op *resource.Operation) error {
		if op.Epoch != r.epoch && !mutant.Is(mutant.NoFence) {
			return errRunEnded // This is the fence.
		}
		op.LeaseExpiry = t.Now.Add(t.Timing.Lease)
		// A commit whose answer was lost may have stored the completed step already, and recorded the next.
		if step, _ := op.InFlight(); r.stepCompleted && step.GetState() == v1.Step_RUNNING {
			t.CompleteStep(op)
		}
		return change(t, op)
	})
}

// commitFamily is commit for a change that cannot fail.
func (r *run) commitFamily(ctx context.Context, change func(*family.Family, *resource.Operation)) error {
	return r.commit(ctx, func(t *txn.Txn, op *resource.Operation) error {
		change(t.Family, op)
		return nil
	})
}

// commitUnfenced runs one transaction on the operation's family, and keeps the result as the run's copy.
// change may be called twice, and then the first call stores nothing.
func (r *run) commitUnfenced(ctx context.Context, wait store.LockWait, change func(*txn.Txn, *resource.Operation) error) error {
	var (
		began    = time.Now()
		presence = r.txns.Store.Presence()
		f        *family.Family
		op       *resource.Operation
	)
	err := r.txns.UpdateInGroup(ctx, r.due.Root, r.due.Provider, wait, func(t *txn.Txn) error {
		if f, op = t.Family, t.Operation(r.due.Operation); op == nil {
			return errRunEnded
		}
		t.MarkChanged(op)
		err := change(t, op)
		op.Holder = presence.Holder()
		return err
	})
	if err != nil {
		return err
	}
	r.family, r.op, r.commitBegan, r.commitEnded, r.presence = f, op, began, time.Now(), presence
	r.stepCompleted, r.answerUnstored = false, false
	if op.Done() {
		return errRunEnded
	}
	return nil
}

// withinLease returns a context that ends before the lease does. A process that
// was frozen for longer than its lease therefore sends nothing when it wakes.
func (r *run) withinLease(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, r.commitBegan.Add(r.txns.Timing.Lease*9/10))
}

// call makes one call to the driver. It ends before another worker can take over, whether the lease runs out or the heartbeat stops.
func call[T any](ctx context.Context, r *run, name string, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := r.withinLease(ctx)
	defer cancel()
	ctx, unbind := r.presence.Bound(ctx)
	defer unbind()
	return upstream.Call(ctx, r.client, name, do)
}

// read runs one of the Reader's methods. At a low requests_per_second that may take
// longer than a lease, which is then renewed. Only writes must end before the lease does.
func read[A, T any](ctx context.Context, r *run, method func(upstream.Reader, context.Context, A) (T, error), arg A) (T, error) {
	var renewing sync.WaitGroup
	defer renewing.Wait()
	bound := r.withinLease
	if r.client.IsThrottled() {
		bound = r.client.WithReadTimeout
	}
	ctx, cancel := bound(ctx)
	defer cancel()
	if r.client.IsThrottled() {
		renewing.Go(func() { task.Every(ctx, r.txns.Store, r.txns.Timing.Lease/4, "renewing a lease", r.renewLease) })
	}
	return method(upstream.NewReader(r.client, r.family, r.commitEnded), ctx, arg)
}

// renewLease is a commit that changes nothing, not even the run's copy of the family.
func (r *run) renewLease(ctx context.Context) error {
	return r.txns.Update(ctx, r.due.Root, txn.SystemActor, func(t *txn.Txn) error {
		if op := t.Operation(r.due.Operation); op != nil && op.Epoch == r.epoch {
			op.LeaseExpiry = t.Now.Add(t.Timing.Lease)
			t.MarkChanged(op)
		}
		return nil
	})
}
