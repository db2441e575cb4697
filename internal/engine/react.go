package engine

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxSetbacks is how many setbacks an operation takes before it gives up on a
// platform whose writes keep contradicting its reads.
const maxSetbacks = 5

// react decides what an error means for the operation: another look, a pause, or its failure.
func (r *run) react(ctx context.Context, err error) error {
	if _, paused := errors.AsType[*pause](err); paused || errors.Is(err, errOver) {
		return err
	}
	if upstream, ok := errors.AsType[*platform.Error](err); ok {
		return r.reactToPlatform(ctx, err, upstream)
	}
	if cause, ok := errors.AsType[*problem.Error](err); ok && cause.Reason != problem.Unavailable {
		return r.fail(ctx, cause)
	}
	// Our own trouble pauses too, so that the backoff and the deadline hold for it.
	r.e.logger.WarnContext(ctx, "a step was cut short", "error", err)
	return setback(r.nextStep()+": fleetgate met an error, which its log describes", 0)
}

func (r *run) reactToPlatform(ctx context.Context, err error, upstream *platform.Error) error {
	contradicts := upstream.Class == platform.NotFound || upstream.Class == platform.AlreadyExists
	switch step, _ := r.op.InFlight(); {
	case step != nil: // Only a read failed, which says nothing of the step.
	case contradicts && !r.contradicted:
		r.contradicted = true
		return nil // The object came or went since the read, which the next one will show.
	case contradicts && r.op.Work.GetFailures() >= maxSetbacks, upstream.Class == platform.Refused:
		return r.fail(ctx, refusal(upstream))
	}
	return setback(err.Error(), min(upstream.RetryAfter, maxRest))
}

func setback(message string, atLeast time.Duration) *pause {
	return &pause{phase: v1.OperationMetadata_WAITING, message: message, atLeast: atLeast, setback: true}
}

// refusal keeps the platform's own words, code and details.
func refusal(err *platform.Error) *problem.Error {
	cause := problem.New(problem.UpstreamRefused, "%s", err.Message)
	cause.Details = err.Details
	// These would tell callers that it is their own credentials, or worth a blind retry.
	if err.Code != codes.Unauthenticated && err.Code != codes.Unavailable {
		cause.Code = err.Code
	}
	return cause
}

// fail ends the operation for a cause that says nothing of its step in flight.
func (r *run) fail(ctx context.Context, cause *problem.Error) error {
	return r.giveUp(ctx, cause, false)
}

// failStep ends the operation because its step has failed.
func (r *run) failStep(ctx context.Context, cause *problem.Error) error {
	return r.giveUp(ctx, cause, true)
}

// giveUp ends the operation, after a last look at what it leaves behind.
// Its step in flight, if it has one, is abandoned unless stepFailed.
func (r *run) giveUp(ctx context.Context, cause *problem.Error, stepFailed bool) error {
	note := func(*family) {}
	if subjects := r.f.subjects(r.op); r.client != nil && len(subjects) > 0 {
		if seen, err := r.look(ctx, subjects[0]); err == nil {
			note = func(f *family) {
				if o := f.object(subjects[0].UID); o != nil {
					f.note(o, seen)
				}
			}
		}
	}
	return r.commit(ctx, func(f *family, op *resource.Operation) error {
		if step, _ := op.InFlight(); step != nil && stepFailed {
			f.setStep(op, step, v1.Step_FAILED)
			if op.Work.GetCancelSent() {
				cause = problem.New(problem.Cancelled, "the operation was cancelled; the platform says: %s", cause.Message)
			}
		}
		note(f)
		f.fail(op, cause)
		return nil
	})
}
