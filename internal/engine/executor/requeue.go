package executor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// requeue is the error that ends a run whose operation is to be taken up again later.
type requeue struct {
	phase   v1.OperationMetadata_Phase
	message string
	// minDelay lengthens the wait beyond the backoff.
	minDelay time.Duration
	// failed counts the run as a failed attempt.
	failed bool
	// confirming says that a step has succeeded, and only its effect has yet to show. If that
	// was the last step, the operation succeeds even though a cancel came during it.
	confirming bool
	// percent is how far the running step has come, if the platform says.
	percent int32
}

func (q *requeue) Error() string { return q.message }

// waiting requeues an operation that cannot go on yet.
func waiting(format string, args ...any) *requeue {
	return &requeue{phase: v1.OperationMetadata_WAITING, message: fmt.Sprintf(format, args...)}
}

// inProgress requeues an operation on which the platform is working.
func inProgress(message string) *requeue {
	return &requeue{phase: v1.OperationMetadata_RUNNING, message: message}
}

// retrying requeues an operation after a failed attempt.
func retrying(message string, minDelay time.Duration) *requeue {
	return &requeue{phase: v1.OperationMetadata_WAITING, message: message, minDelay: minDelay, failed: true}
}

// release gives the lease back, and sets when the operation is next due. It fails
// an operation that is cancelled or past its deadline.
func (r *run) release(ctx context.Context, q *requeue) error {
	return r.commitFamily(ctx, func(f *family.Family, op *resource.Operation) {
		// The step's settling time must count from its answer, not from before it was sent.
		if step, sent := op.InFlight(); r.answerUnstored && step.GetState() == v1.Step_IN_DOUBT {
			r.startSettling(f, op, sent.GetSendError())
		}
		f.RecordStepPercent(op, q.percent)
		stalled := f.Now.Sub(op.Work.GetProgressTime().AsTime())
		switch {
		case op.Meta.GetCancelRequested() && f.CanStop(op) && !q.confirming:
			f.Fail(op, family.ErrCancelled())
			return
		case q.failed && f.CancelIfSuperseded(op):
			return
		case stalled > f.Timing.Deadline:
			f.Fail(op, problem.New(problem.OutcomeUnknown,
				"outcome unknown: the operation made no progress for %s; last: %s", f.Timing.Deadline, q.message))
			return
		}
		op.LeaseExpiry = time.Time{}
		if f.PausedBy(op) != nil {
			op.DueTime = time.Time{}
			f.InvalidateEarlierReads(op)
			return
		}
		f.SetPhase(op, q.phase, q.message)
		// It stays due if it was scheduled again during this run, or if this replica is stopping and another can go on at once.
		if delay := backoff(f, op, q, stalled); op.DueTime.Equal(r.claimedDueTime) && ctx.Err() == nil {
			op.DueTime = f.Now.Add(delay)
		}
	})
}

// backoff doubles with each failed attempt. Otherwise it is a quarter of the time
// waited so far, so that the end of a step is noticed soon, with few polls.
func backoff(f *family.Family, op *resource.Operation, q *requeue, stalled time.Duration) time.Duration {
	delay := stalled / 4
	// After a takeover the send time is in the future, since the settling time starts there.
	if _, sent := op.InFlight(); sent != nil && !sent.GetSendTime().AsTime().After(f.Now) {
		delay = f.Now.Sub(sent.GetSendTime().AsTime()) / 4
	}
	if q.failed {
		delay = f.Timing.MinPause << min(op.Work.GetFailures(), 16)
		op.Work.Failures++
	}
	return max(jitter(min(max(delay, f.Timing.MinPause), f.Timing.MaxPause)), q.minDelay)
}

// jitter keeps operations that were requeued together from coming due together.
func jitter(d time.Duration) time.Duration { return d*3/4 + rand.N(d/2+1) }
