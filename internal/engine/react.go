package engine

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxContradictions is how often a write may be told that an object exists, or
// does not, when the read just before said otherwise.
const maxContradictions = 5

// react decides what an error means for the operation: a pause, or its failure.
// Errors of our own database pass through, and leave the operation to a later run.
func (r *run) react(ctx context.Context, err error) error {
	if upstream, ok := errors.AsType[*platform.Error](err); ok {
		if r.isFinal(upstream) {
			return r.fail(ctx, refusal(upstream))
		}
		p := waiting("%s", err)
		p.atLeast, p.setback = upstream.RetryAfter, true
		return p
	}
	if cause, ok := errors.AsType[*problem.Error](err); ok && cause.Reason != problem.Unavailable {
		return r.fail(ctx, cause)
	}
	return err
}

func (r *run) isFinal(err *platform.Error) bool {
	step, _ := r.op.InFlight()
	switch {
	case step != nil:
		return false // Only a read failed, which says nothing of the step.
	case err.Class == platform.NotFound, err.Class == platform.AlreadyExists:
		return r.op.Work.GetFailures() >= maxContradictions
	}
	return err.Class == platform.Refused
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

// fail ends the operation.
func (r *run) fail(ctx context.Context, cause *problem.Error) error {
	return r.failStep(ctx, cause, false)
}

// failStep ends the operation, after a last look at what it leaves behind.
// settled says that its step in flight is known to have failed.
func (r *run) failStep(ctx context.Context, cause *problem.Error, settled bool) error {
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
		if step, _ := op.InFlight(); step != nil && settled {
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
