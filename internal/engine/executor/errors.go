package executor

import (
	"context"
	"errors"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxContradictions is how many failed attempts an operation takes before it gives
// up on a platform whose answers to writes keep contradicting its reads.
const maxContradictions = 5

// handleError decides what an error means for the operation: nil to read again at once, a requeue, or its failure.
func (r *run) handleError(ctx context.Context, err error) error {
	if _, requeued := errors.AsType[*requeue](err); requeued || errors.Is(err, errRunEnded) {
		return err
	}
	if errors.Is(err, family.ErrMayBeStale) {
		return r.waitForReads()
	}
	if failure, ok := errors.AsType[*platform.Error](err); ok {
		return r.handlePlatformError(ctx, err, failure)
	}
	if cause, ok := errors.AsType[*problem.Error](err); ok && cause.Reason != problem.Unavailable {
		return r.fail(ctx, cause, false)
	}
	// Our own trouble is retried too, with the same backoff and deadline.
	r.txns.Logger.WarnContext(ctx, "a step was cut short", "error", err)
	return retrying(r.describeNextStep()+": fleetgate met an error, which its log describes", 0)
}

// waitForReads requeues an operation until the platform's reads have caught up with its writes.
func (r *run) waitForReads() error {
	switch step, _ := r.op.InFlight(); {
	case step != nil:
		return r.waitInDoubt(mayTakeEffect)
	case len(r.op.Work.GetSent()) > 0:
		q := inProgress("the platform has finished a step, and its reads do not show it yet")
		q.confirming = true
		return q
	}
	return waiting("an earlier write to %s does not show on the platform yet, and may still take effect", r.op.Target())
}

func (r *run) handlePlatformError(ctx context.Context, err error, failure *platform.Error) error {
	contradictsRead := failure.Class == platform.NotFound || failure.Class == platform.AlreadyExists
	switch step, _ := r.op.InFlight(); {
	case step != nil: // Only a read failed, which says nothing about the step.
	case contradictsRead && !r.reread:
		r.reread = true
		return nil // The object appeared or vanished since the read, and the next read will show it.
	case contradictsRead && r.op.Work.GetFailures() >= maxContradictions,
		// A refused read after a step says nothing about what that step did.
		failure.Class == platform.Refused && len(r.op.Work.GetSent()) == 0:
		return r.fail(ctx, upstream.ErrRefused(failure), false)
	}
	return retrying(err.Error(), min(failure.RetryAfter, upstream.MaxRetryAfter))
}

// failStep fails the operation because its step in flight has failed.
func (r *run) failStep(ctx context.Context, cause *problem.Error) error {
	return r.fail(ctx, cause, true)
}

// fail fails the operation, after a last read of what it leaves behind. A step in
// flight is marked as failed if stepFailed is set, and else as abandoned.
func (r *run) fail(ctx context.Context, cause *problem.Error, stepFailed bool) error {
	var (
		observedUID string
		observed    family.Observation
	)
	if subjects := r.family.Subjects(r.op); r.client != nil && len(subjects) > 0 {
		var err error
		if observed, err = read(ctx, r, upstream.Reader.Observe, subjects[0]); err == nil {
			observedUID = subjects[0].UID
		}
	}
	return r.commitFamily(ctx, func(f *family.Family, op *resource.Operation) {
		cause := cause
		if step, _ := op.InFlight(); step != nil && stepFailed {
			f.FailStep(op)
			if op.Work.GetCancelSent() {
				cause = problem.New(problem.Cancelled, "the operation was cancelled; the platform says: %s", cause.Message)
			}
		}
		if o := f.ByUID(observedUID); o != nil {
			f.RecordObservation(o, observed)
		}
		f.Fail(op, cause)
	})
}

// describeNextStep names what the operation is trying to do, for messages.
func (r *run) describeNextStep() string {
	for _, step := range r.op.Meta.GetSteps() {
		if step.GetState() != v1.Step_SUCCEEDED {
			return step.GetDescription()
		}
	}
	return r.op.Meta.GetVerb() + " " + r.op.Target().ID()
}
