package family

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// A step is recorded as IN_DOUBT before it is sent. The platform's receipt makes it
// RUNNING, and a poll SUCCEEDED or FAILED. A step that had no effect goes back to PENDING.

// RecordReceipt records that the platform accepted the step in flight.
func (f *Family) RecordReceipt(op *resource.Operation, receipt platform.Receipt) {
	step, sent := op.InFlight()
	sent.Handle, step.UpstreamOperation = receipt.Handle, problem.Text(receipt.Operation)
	if receipt.UID != "" {
		EditStatus(f.ByUID(sent.GetSubject()), func(status *record.Status) { status.UpstreamUid = receipt.UID })
	}
	f.SetPhase(op, v1.OperationMetadata_RUNNING, step.GetDescription())
	if receipt.Handle == "" {
		f.CompleteStep(op)
		return
	}
	f.setStepState(op, step, v1.Step_RUNNING)
	// A resend is no progress, or a platform that keeps dropping work would put off the deadline for ever.
	if op.Work.GetDropped() == 0 {
		f.recordProgress(op, 0)
	}
}

// DoubtStep records that the outcome of the step in flight is unknown, and why. Its settling time starts now.
func (f *Family) DoubtStep(op *resource.Operation, cause string) {
	step, sent := op.InFlight()
	sent.Handle, sent.SendTime, sent.SendError, sent.Settling = "", timestamppb.New(f.Now), problem.Text(cause), true
	f.setStepState(op, step, v1.Step_IN_DOUBT)
	f.startSettling(sent, 0, nil)
}

// SettleAfterLease is for a call that was ended early, because its replica was lost or its heartbeat late.
// If the step got no answer, its settling time starts no earlier than the lease would have ended.
func (f *Family) SettleAfterLease(op *resource.Operation) {
	step, sent := op.InFlight()
	if step.GetState() != v1.Step_IN_DOUBT {
		return
	}
	left := max(0, op.LeaseExpiry.Sub(f.Now))
	sent.SendTime, sent.Settling = timestamppb.New(f.Now.Add(left)), true
	f.startSettling(sent, left, nil)
}

// RetractStep takes back a step that had no effect, so that it can be planned again.
func (f *Family) RetractStep(op *resource.Operation) {
	step, sent := op.InFlight()
	if sent.GetCreates() {
		SetAccount(f.ByUID(sent.GetSubject()), "")
	}
	if step.GetState() == v1.Step_RUNNING || step.GetUpstreamOperation() != "" {
		op.Work.Dropped++
	}
	step.State, step.UpstreamOperation = v1.Step_PENDING, ""
	op.Work.Sent = op.Work.Sent[:len(op.Work.Sent)-1]
}

// RetractConflictingStep takes back a step that was answered with "already exists". A proxy may have
// sent it twice, so the object may be ours, and reads that lack it prove nothing for a while.
func (f *Family) RetractConflictingStep(op *resource.Operation) {
	_, sent := op.InFlight()
	f.startSettling(sent, 0, nil)
	f.RetractStep(op)
}

// CompleteStep records that the step in flight succeeded, and moves its fields into the applied spec.
func (f *Family) CompleteStep(op *resource.Operation) {
	step, sent := op.InFlight()
	subject := f.ByUID(sent.GetSubject())
	paths := make([]fieldpath.Path, len(sent.GetCompletes()))
	for i, text := range sent.GetCompletes() {
		paths[i] = subject.Type.Path(text)
	}
	var applied resource.Patch
	applied, op.Patch = op.Patch.Split(paths)
	applyPatch(subject, applied)
	f.startSettling(sent, 0, sent.GetCompletes())
	f.setStepState(op, step, v1.Step_SUCCEEDED)
	f.SetPhase(op, v1.OperationMetadata_RUNNING, "")
	f.recordProgress(op, 0)
}

// FailStep records that the step in flight failed.
func (f *Family) FailStep(op *resource.Operation) {
	step, sent := op.InFlight()
	if step.GetState() == v1.Step_RUNNING {
		f.startSettling(sent, 0, nil) // It may have left something behind.
	}
	f.setStepState(op, step, v1.Step_FAILED)
}

// abandonStep gives up on op's step in flight, if it has one.
func (f *Family) abandonStep(op *resource.Operation) {
	step, sent := op.InFlight()
	if step == nil {
		return
	}
	f.setStepState(op, step, v1.Step_ABANDONED)
	f.startSettling(sent, f.Timing.Lease, nil) // A worker may send it until its lease ends.
	f.reserveNodes(op)
}

func (f *Family) setStepState(op *resource.Operation, step *v1.Step, state v1.Step_State) {
	if step.GetState() != state {
		step.State = state
		f.MarkChanged(op)
		f.Emit(v1.Event_STEP_CHANGED, f.Target(op), op, state.String()+": "+step.GetDescription())
	}
}

// HasSucceededStep reports whether a sent step of op passes the test and has succeeded.
func HasSucceededStep(op *resource.Operation, match func(*record.SentStep) bool) bool {
	for i, sent := range op.Work.GetSent() {
		if match(sent) && op.Meta.GetSteps()[i].GetState() == v1.Step_SUCCEEDED {
			return true
		}
	}
	return false
}

// RecordStepPercent records how far the running step has come, if that is further than before.
func (f *Family) RecordStepPercent(op *resource.Operation, percent int32) {
	if percent > 0 && overallPercent(op, percent) > op.Meta.GetProgressPercent() {
		f.recordProgress(op, percent)
	}
}

// recordProgress restarts op's deadline and backoff.
func (f *Family) recordProgress(op *resource.Operation, stepPercent int32) {
	op.Work.ProgressTime, op.Work.Failures, op.Work.Dropped = timestamppb.New(f.Now), 0, 0
	op.Meta.ProgressPercent = overallPercent(op, stepPercent)
}

// overallPercent turns a step's percentage into its operation's, which never falls and reaches 100 only at the end.
func overallPercent(op *resource.Operation, stepPercent int32) int32 {
	sum := min(max(stepPercent, 0), 100)
	for _, step := range op.Meta.GetSteps() {
		if step.GetState() == v1.Step_SUCCEEDED {
			sum += 100
		}
	}
	return max(op.Meta.GetProgressPercent(), min(sum/int32(len(op.Meta.GetSteps())), 99))
}
