package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/planner"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxResends is how often a step that the platform accepted and then dropped is sent again.
const maxResends = 2

const mayTakeEffect = "it may still take effect"

// converge takes an operation one move further. If a step is running, it polls it.
// Otherwise it observes the object, plans, and either sends the first step or completes.
func (r *run) converge(ctx context.Context, h handler) (err error) {
	if finishWithoutPlatform(h, r.family, r.op) != nil {
		return r.commit(ctx, func(t *txn.Txn, op *resource.Operation) error {
			// The family may have changed since the run's copy was read.
			if finish := finishWithoutPlatform(h, t.Family, op); finish != nil {
				return finish()
			}
			return nil
		})
	}
	if r.client == nil {
		if r.client, err = r.clients.Connect(ctx, r.op.Provider, r.family.KindInfo(r.family.Target(r.op)).Driver); err != nil {
			return err
		}
	}
	inFlight, sent := r.op.InFlight()
	if inFlight.GetState() == v1.Step_RUNNING {
		return r.poll(ctx, inFlight, sent)
	}

	subject := r.family.Subjects(r.op)[0]
	observed, err := read(ctx, r, upstream.Reader.Observe, subject)
	if err != nil {
		return fmt.Errorf("%s: %w", r.describeNextStep(), err)
	}
	if err := r.family.CheckFresh(r.op, subject, observed); err != nil {
		return err
	}
	if err := h.check(ctx, subject, observed); err != nil {
		return err
	}
	switch steps, err := h.plan(ctx, subject, observed); {
	case err != nil:
		return err
	case inFlight != nil:
		return r.resolveDoubt(ctx, inFlight, sent, observed, steps)
	case len(steps) > 0:
		return r.send(ctx, h, subject, observed, steps)
	}
	return h.complete(ctx, subject, observed)
}

// finishWithoutPlatform is h.withoutPlatform for an operation that has no step in flight.
func finishWithoutPlatform(h handler, f *family.Family, op *resource.Operation) func() error {
	if step, _ := op.InFlight(); step != nil {
		return nil
	}
	return h.withoutPlatform(f, op)
}

// send sends the first of steps. The step is stored before it is sent, so that
// whatever dies in between, the next run knows that it may have taken effect.
func (r *run) send(ctx context.Context, h handler, subject *resource.Object, observed family.Observation, steps []planner.Step) error {
	change, err := r.resolveTemplate(ctx, subject, steps[0].Change)
	if err != nil {
		return err
	}
	var recorded bool
	err = r.commit(ctx, func(t *txn.Txn, op *resource.Operation) (err error) {
		recorded, err = planner.RecordStep(t.Family, op, subject.UID, r.client.AccountName(), steps)
		if !recorded || len(op.Work.GetSent()) > 1 {
			return err
		}
		// A refusal rolls the step's record back.
		for _, check := range r.startChecks {
			if err := check(ctx, t, op, subject, observed); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, planner.ErrPaused) {
		return waiting("paused")
	}
	if errors.Is(err, ErrNotYet) {
		return waiting("%v", err)
	}
	if err != nil || !recorded {
		return err
	}

	// The call would end before it began, and the step would then wait out its settling time for nothing.
	if r.presence.HasEnded() {
		return r.commitFamily(ctx, (*family.Family).RetractStep)
	}

	r.answerUnstored = true
	receipt, err := call(ctx, r, "start", func(ctx context.Context) (platform.Receipt, error) { return h.start(ctx, change, steps[0].Step) })
	if err == nil {
		return r.commitFamily(ctx, func(f *family.Family, op *resource.Operation) { f.RecordReceipt(op, receipt) })
	}
	if refused, ok := errors.AsType[*problem.Error](err); ok {
		return r.failStep(ctx, refused)
	}
	switch failure := platform.Classify(err); failure.Class {
	case platform.Refused:
		return r.failStep(ctx, upstream.ErrRefused(failure))
	case platform.Unavailable:
		return cmp.Or(r.doubtStep(ctx, failure.Message), fmt.Errorf("%s: %w", steps[0].Description, err))
	case platform.AlreadyExists:
		r.reread = true // The next read has to wait, so this counts as a failed attempt.
		return cmp.Or(r.commitFamily(ctx, (*family.Family).RetractConflictingStep), fmt.Errorf("%s: %w", steps[0].Description, err))
	}
	// Every other class means that the write had no effect.
	return cmp.Or(r.commitFamily(ctx, (*family.Family).RetractStep), fmt.Errorf("%s: %w", steps[0].Description, err))
}

func (r *run) doubtStep(ctx context.Context, cause string) error {
	return r.commitFamily(ctx, func(f *family.Family, op *resource.Operation) { r.startSettling(f, op, cause) })
}

// startSettling puts the step in flight in doubt. A call that a late heartbeat may have ended also gets the rest of its lease.
func (r *run) startSettling(f *family.Family, op *resource.Operation, cause string) {
	f.DoubtStep(op, cause)
	if r.presence.HasEnded() {
		f.SettleAfterLease(op)
	}
}

// waitInDoubt requeues an operation whose step in flight has no known outcome.
func (r *run) waitInDoubt(why string) error {
	step, sent := r.op.InFlight()
	if cause := sent.GetSendError(); cause != "" {
		return waiting("%s: %s, but the request failed: %s", step.GetDescription(), why, cause)
	}
	return waiting("%s: %s, but it was sent without an answer", step.GetDescription(), why)
}

// resolveTemplate returns change with the template's upstream id in place of its name, since drivers know nothing of records.
func (r *run) resolveTemplate(ctx context.Context, o *resource.Object, change *platform.Change) (*platform.Change, error) {
	kind := r.family.KindInfo(o)
	name := kind.TemplateOf(change.Spec)
	if name == "" || change.Verb != platform.Create && !slices.ContainsFunc(change.Fields, kind.Type.Path(kind.TemplatePath).Covers) {
		return change, nil
	}
	template, err := r.txns.Store.Object(ctx, resource.Name(name))
	switch {
	case err != nil:
		return nil, err
	case template.BaseState == v1.State_CREATING:
		return nil, waiting("%s is still being created", name)
	case template.Absent():
		return nil, family.ErrUnusable(template)
	}
	resolved := *change
	resolved.Spec = kind.WithTemplate(change.Spec, template.Status.GetUpstreamUid())
	return &resolved, nil
}

// resolveDoubt decides what became of a step that got no answer. If a fresh plan no
// longer has it, it took effect. If it still does after the settling time, it did not.
func (r *run) resolveDoubt(ctx context.Context, step *v1.Step, sent *record.SentStep, observed family.Observation, plan []planner.Step) error {
	stillNeeded := slices.ContainsFunc(plan, func(s planner.Step) bool { return s.Matches(sent) })
	removes := step.GetImpact() == v1.Step_DESTROYS || family.IsRemoval(sent)
	switch {
	case observed.HasHealth(platform.Updating) && !removes:
		return r.waitInDoubt("the platform is at work")
	case !stillNeeded:
		return r.commitFamily(ctx, (*family.Family).CompleteStep)
	// The read must have begun after the settling time: an earlier one may have just missed the step.
	case observed.Time.Before(r.settleTime(sent)):
		return r.waitInDoubt(mayTakeEffect)
	}
	return r.commitFamily(ctx, (*family.Family).RetractStep)
}

// settleTime returns when the platform's reads must show a step, if it had any effect.
func (r *run) settleTime(sent *record.SentStep) time.Time {
	return sent.GetSendTime().AsTime().Add(r.family.SettleDuration(r.family.ByUID(sent.GetSubject())))
}

// poll asks the platform how the running step stands.
func (r *run) poll(ctx context.Context, step *v1.Step, sent *record.SentStep) error {
	ref := r.family.Ref(r.family.ByUID(sent.GetSubject()))
	if err := r.cancelUpstream(ctx, ref, sent); err != nil {
		return err
	}
	progress, err := call(ctx, r, "poll", func(ctx context.Context) (platform.Progress, error) { return r.client.Poll(ctx, ref, sent.GetHandle()) })
	switch {
	case platform.Is(err, platform.NotFound):
		return r.doubtStep(ctx, "")
	case err != nil:
		return fmt.Errorf("%s: %w", step.GetDescription(), err)
	case progress.MayBeStale && r.family.Now.Before(r.settleTime(sent)):
		return inProgress(step.GetDescription())
	case progress.Failure != nil && progress.Failure.Class == platform.Stale && r.op.Work.GetDropped() < maxResends:
		return cmp.Or(r.commitFamily(ctx, (*family.Family).RetractStep), fmt.Errorf("%s: %w", step.GetDescription(), progress.Failure))
	case progress.Failure != nil:
		return r.failStep(ctx, upstream.ErrRefused(progress.Failure))
	case progress.Done:
		return r.completeStep(ctx)
	}
	running := inProgress(step.GetDescription())
	if running.percent = progress.Percent; progress.Message != "" {
		running.message += ": " + progress.Message
	}
	return running
}

// completeStep goes on from a step that the platform reports done. To save a
// transaction, the next commit stores that. If none comes, the next run polls once more.
func (r *run) completeStep(ctx context.Context) error {
	// The step's settling time starts now, not at the last commit.
	now := time.Now()
	r.family.Now, r.commitEnded = r.family.Now.Add(now.Sub(r.commitEnded)), now
	r.family.CompleteStep(r.op)
	r.stepCompleted = true
	if time.Since(r.commitBegan) < r.txns.Timing.Lease/10 {
		return nil
	}
	// The platform is slow, and the reads that follow need a whole lease.
	return r.commitFamily(ctx, func(*family.Family, *resource.Operation) {})
}

// cancelUpstream passes a requested cancel on to the platform, once, if it takes one.
func (r *run) cancelUpstream(ctx context.Context, ref platform.Ref, sent *record.SentStep) error {
	canceller, ok := r.client.Client.(platform.Canceller)
	if !ok || !r.op.Meta.GetCancelRequested() || r.op.Work.GetCancelSent() {
		return nil
	}
	_, err := call(ctx, r, "cancel", func(ctx context.Context) (any, error) { return nil, canceller.Cancel(ctx, ref, sent.GetHandle()) })
	if platform.Is(err, platform.Unavailable) || platform.Is(err, platform.RateLimited) || platform.Is(err, platform.Denied) {
		return nil // The next poll asks again.
	}
	return r.commitFamily(ctx, func(_ *family.Family, op *resource.Operation) { op.Work.CancelSent = true })
}
