package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxResends is how often work that the platform accepted and dropped is sent again.
const maxResends = 2

// send makes the first of moves. The step is stored before it is sent, so
// whatever dies in between, the next run knows that it may have taken effect.
func (r *run) send(ctx context.Context, subject *resource.Object, moves []move) error {
	if err := r.checkPoolsUpstream(ctx, subject); err != nil {
		return err
	}
	change, err := r.withTemplateID(ctx, subject, moves[0].change)
	if err != nil {
		return err
	}
	err = r.commit(ctx, func(f *family, op *resource.Operation) error {
		return f.recordStep(op, subject.UID, r.client.accountName(), moves)
	})
	if step, _ := r.op.InFlight(); err != nil || step == nil {
		return err
	}

	call, end := r.call(ctx, "start")
	start := r.client.Start
	if change.Verb == platform.SetPolicy {
		start = r.startPolicy
	}
	receipt, err := start(call, change, moves[0].Step)
	if err = end(err); err == nil {
		return r.commit(ctx, func(f *family, op *resource.Operation) error { return f.acceptStep(op, receipt) })
	}

	if refused, ok := errors.AsType[*problem.Error](err); ok {
		return r.failStep(ctx, refused)
	}
	aftermath := (*family).retractStep
	switch answer := platform.Classify(err); answer.Class {
	case platform.Refused:
		return r.failStep(ctx, refusal(answer))
	case platform.Unavailable:
		aftermath = (*family).doubtStep
	}
	return cmp.Or(r.commit(ctx, aftermath), fmt.Errorf("%s: %w", moves[0].Description, err))
}

// recordStep stores the first of moves as sent, if the guards let it go. It runs
// under the lock, so a guard that was raised before this moment always holds.
func (f *family) recordStep(op *resource.Operation, subjectUID, account string, moves []move) error {
	if err := f.checkGuards(op); err != nil {
		return err
	}
	subject := f.object(subjectUID)
	first := moves[0]
	if subject == nil || f.orphans(op) || op.Meta.GetVerb() == resource.VerbDelete && first.change.Verb != f.removal(subject) {
		return nil // Changed since the plan was made.
	}
	if err := f.checkPoolsManaged(op, first.change); err != nil {
		return err
	}
	if f.pausing(op) != nil {
		return waiting("paused")
	}
	if first.Impact == v1.Step_DESTROYS && first.change.Verb == platform.Delete {
		// A retried create deletes too, and its leftover may have been protected since.
		if err := f.checkUnprotected(subject); err != nil {
			return err
		}
	}
	if first.creates {
		for _, o := range f.withPools(subject) {
			editStatus(o, func(status *record.Status) { status.UpstreamUid = "" })
		}
	}
	setAccount(subject, account)

	steps := op.Meta.GetSteps()[:len(op.Work.GetSent())]
	for _, m := range moves {
		steps = append(steps, m.message())
	}
	later, _ := f.forecast(op, f.subjects(op)[1:]) // Only for show; each is planned when its turn comes.
	op.Meta.Steps = slices.Concat(steps, later)
	op.Meta.Steps[len(op.Work.GetSent())].State = v1.Step_IN_DOUBT

	completes := slices.DeleteFunc(slices.Clone(first.Fields), func(path fieldpath.Path) bool {
		return slices.ContainsFunc(moves[1:], func(m move) bool { return slices.ContainsFunc(m.Fields, path.Covers) })
	})
	op.Work.Sent = append(op.Work.Sent, &record.SentStep{
		Subject: subjectUID, Action: first.action(), SendTime: timestamppb.New(f.Now),
		Completes: fieldpath.Strings(completes), Creates: first.creates,
	})
	return nil
}

// acceptStep stores the platform's receipt.
func (f *family) acceptStep(op *resource.Operation, receipt platform.Receipt) error {
	step, sent := op.InFlight()
	sent.Handle, step.UpstreamOperation = receipt.Handle, problem.Text(receipt.Operation)
	if receipt.UID != "" {
		editStatus(f.object(sent.GetSubject()), func(status *record.Status) { status.UpstreamUid = receipt.UID })
	}
	f.setPhase(op, v1.OperationMetadata_RUNNING, step.GetDescription())
	if receipt.Handle == "" {
		f.completeStep(op)
		return nil
	}
	f.setStep(op, step, v1.Step_RUNNING)
	// Or a platform that keeps dropping what it accepts would put the deadline off for ever.
	if op.Work.GetDropped() == 0 {
		f.progress(op, 0)
	}
	return nil
}

// doubtStep leaves a step without an answer. Its settling time starts now.
func (f *family) doubtStep(op *resource.Operation) error {
	step, sent := op.InFlight()
	sent.Handle, sent.SendTime = "", timestamppb.New(f.Now)
	f.setStep(op, step, v1.Step_IN_DOUBT)
	return nil
}

// retractStep takes back a step that had no effect, so that it can be planned again.
func (f *family) retractStep(op *resource.Operation) error {
	step, sent := op.InFlight()
	if sent.GetCreates() {
		setAccount(f.object(sent.GetSubject()), "")
	}
	if step.GetState() == v1.Step_RUNNING || step.GetUpstreamOperation() != "" {
		op.Work.Dropped++
	}
	step.State, step.UpstreamOperation = v1.Step_PENDING, ""
	op.Work.Sent = op.Work.Sent[:len(op.Work.Sent)-1]
	return nil
}

// completeStep moves the fields of a step that succeeded into the applied spec.
func (f *family) completeStep(op *resource.Operation) {
	step, sent := op.InFlight()
	subject := f.object(sent.GetSubject())
	paths := make([]fieldpath.Path, len(sent.GetCompletes()))
	for i, text := range sent.GetCompletes() {
		paths[i] = subject.Type.Path(text)
	}
	var applied resource.Patch
	applied, op.Patch = op.Patch.Split(paths)
	f.apply(subject, applied)
	f.setStep(op, step, v1.Step_SUCCEEDED)
	f.setPhase(op, v1.OperationMetadata_RUNNING, "")
	f.progress(op, 0)
}

func (f *family) setStep(op *resource.Operation, step *v1.Step, state v1.Step_State) {
	if step.GetState() != state {
		step.State = state
		f.touch(op)
		f.emit(v1.Event_STEP_CHANGED, f.object(op.TargetUID), op, state.String()+": "+step.GetDescription())
	}
}

// progress notes that op has moved forward, and is percent through its current step.
func (f *family) progress(op *resource.Operation, percent int32) {
	op.Work.ProgressTime, op.Work.Failures, op.Work.Dropped = timestamppb.New(f.Now), 0, 0
	op.Meta.ProgressPercent = overall(op, percent)
}

// overall turns a step's percentage into its operation's, which never falls and reaches 100 only at the end.
func overall(op *resource.Operation, percent int32) int32 {
	sum := min(max(percent, 0), 100)
	for _, step := range op.Meta.GetSteps() {
		if step.GetState() == v1.Step_SUCCEEDED {
			sum += 100
		}
	}
	return max(op.Meta.GetProgressPercent(), min(sum/int32(len(op.Meta.GetSteps())), 99))
}

// poll asks how the running step stands.
func (r *run) poll(ctx context.Context, step *v1.Step, sent *record.SentStep) error {
	ref := r.f.ref(r.f.object(sent.GetSubject()))
	if err := r.cancelUpstream(ctx, ref, sent); err != nil {
		return err
	}
	call, end := r.call(ctx, "poll")
	progress, err := r.client.Poll(call, ref, sent.GetHandle())
	switch err = end(err); {
	case platform.Is(err, platform.NotFound):
		return r.commit(ctx, (*family).doubtStep)
	case err != nil:
		return fmt.Errorf("%s: %w", step.GetDescription(), err)
	case progress.Failure != nil && progress.Failure.Class == platform.Stale && r.op.Work.GetDropped() < maxResends:
		return cmp.Or(r.commit(ctx, (*family).retractStep), fmt.Errorf("%s: %w", step.GetDescription(), progress.Failure))
	case progress.Failure != nil:
		return r.failStep(ctx, refusal(progress.Failure))
	case progress.Done:
		return r.finishStep(ctx)
	}
	running := &pause{phase: v1.OperationMetadata_RUNNING, message: step.GetDescription(), percent: progress.Percent}
	if progress.Message != "" {
		running.message += ": " + progress.Message
	}
	return running
}

// cancelUpstream passes a cancel on, once, where the platform takes one.
func (r *run) cancelUpstream(ctx context.Context, ref platform.Ref, sent *record.SentStep) error {
	canceller, ok := r.client.Client.(platform.Canceller)
	if !ok || !r.op.Meta.GetCancelRequested() || r.op.Work.GetCancelSent() {
		return nil
	}
	call, end := r.call(ctx, "cancel")
	err := end(canceller.Cancel(call, ref, sent.GetHandle()))
	if platform.Is(err, platform.Unavailable) || platform.Is(err, platform.RateLimited) || platform.Is(err, platform.Denied) {
		return nil // The next poll asks again.
	}
	return r.commit(ctx, func(_ *family, op *resource.Operation) error {
		op.Work.CancelSent = true
		return nil
	})
}
