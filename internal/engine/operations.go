package engine

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

func cancelled() *problem.Error { return problem.New(problem.Cancelled, "the operation was cancelled") }

// Cancel stops an operation: at once if no step is in flight or it was asked
// before, else as soon as its worker can. A finished one stays as it is.
func (e *Engine) Cancel(ctx context.Context, req Request, found *resource.Operation) error {
	return e.change(ctx, found.Root(), req, func(f *family) error {
		op := f.operation(found.UID)
		if op == nil {
			return nil
		}
		again := op.Meta.GetCancelRequested()
		op.Meta.CancelRequested = true
		f.emit(v1.Event_CANCEL_REQUESTED, f.object(op.TargetUID), op, "")
		switch step, _ := op.InFlight(); {
		case step == nil:
			f.fail(op, cancelled())
		case again:
			f.fail(op, problem.New(problem.Cancelled,
				"the operation was cancelled, and its step %q may still take effect", step.GetDescription()))
		default:
			op.DueTime = time.Time{} // Being woken anew cuts its pause short.
			f.touch(op)
		}
		return nil
	})
}

// Forget deletes a finished operation.
func (e *Engine) Forget(ctx context.Context, req Request, op *resource.Operation) error {
	if !op.Done() {
		return problem.New(problem.WrongState, "%s has not finished; wait for it or cancel it first", op.Name())
	}
	return e.store.Write(ctx, func(tx *store.Tx) error {
		tx.DeleteOperation(op)
		tx.Emit(&v1.Event{
			Time: timestamppb.Now(), Type: v1.Event_OPERATION_DELETED,
			Target: op.Meta.GetTarget(), Actor: req.Caller, Operation: string(op.Name()),
		}, op.Labels)
		return nil
	})
}

// Wait returns op once it is done, or as it stands when timeout has passed.
//
// It polls: a NOTIFY in every finishing transaction would slow all writes more
// than waiters slow reads.
func (e *Engine) Wait(ctx context.Context, op *resource.Operation, timeout time.Duration) (_ *resource.Operation, err error) {
	const first, longest = 5 * time.Millisecond, 500 * time.Millisecond
	end := time.Now().Add(timeout)
	for pause := first; err == nil && !op.Done() && time.Now().Before(end); pause = min(pause*3/2, longest) {
		if err = sleep(ctx, min(pause, time.Until(end))); err == nil {
			op, err = e.store.Operation(ctx, op.Name())
		}
	}
	return op, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
