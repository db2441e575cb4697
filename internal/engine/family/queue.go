package family

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Begin adds an operation on o to the end of the queue. The caller then either
// finishes it at once, or calls ForecastSteps and leaves it to the workers.
func (f *Family) Begin(kind OperationKind, o *resource.Object, changes ...*v1.Change) *resource.Operation {
	stored := kinds[kind]
	op := &resource.Operation{
		// Time-ordered ids keep inserts at one end of the index.
		UID:       uuid.Must(uuid.NewV7()).String(),
		TargetUID: o.UID, RootUID: o.RootUID, Provider: o.Provider,
		Labels: resource.InheritLabels(o.Fields.GetLabels(), f.ClusterLabels(o.Name)),
		Meta: &v1.OperationMetadata{
			Target: string(o.Name), Verb: stored.verb, Requester: f.Actor, Reason: f.Reason,
			CreateTime: timestamppb.New(f.Now), Phase: v1.OperationMetadata_QUEUED, Changes: changes,
		},
		Work: &record.Work{Mode: stored.mode, Creates: stored.creates},
	}
	f.add(op)
	f.MarkChanged(op)
	f.Emit(stored.event, o, op, "", changes...)
	return op
}

func (f *Family) add(op *resource.Operation) {
	if OperationKindOf(op).IsParent() {
		f.Parents = append(f.Parents, op)
	} else {
		f.Queue = append(f.Queue, op)
	}
}

// Affected returns what op may write to: its target, and the pools that it creates or deletes with it, or that its children change.
func (f *Family) Affected(op *resource.Operation) []*resource.Object {
	target := f.Target(op)
	affected := slices.DeleteFunc([]*resource.Object{target, f.Successor(op)}, func(o *resource.Object) bool { return o == nil })
	if target == nil {
		return affected
	}
	if OperationKindOf(op) == Delete {
		return append(affected, f.PoolsOf(target)...)
	}
	for _, uid := range op.Work.GetInitialPools() {
		if pool := f.ByUID(uid); pool != nil {
			affected = append(affected, pool)
		}
	}
	for _, child := range f.Children(op) {
		if pool := f.Target(child); pool != nil && !slices.Contains(affected, pool) {
			affected = append(affected, pool)
		}
	}
	return affected
}

// Blockers returns the operations that must finish before op starts.
func (f *Family) Blockers(op *resource.Operation) []*resource.Operation {
	earlier := slices.Clone(f.Queue[:slices.Index(f.Queue, op)])
	// Orphaning is a way out of a stuck queue, also when finalizers have kept it from ending as it was accepted.
	overtakes := f.removesOnlyRecord(op)
	return slices.DeleteFunc(earlier, func(other *resource.Operation) bool {
		return !op.Conflicts(other) || overtakes && OperationKindOf(other) != Delete
	})
}

// schedule gives a due time to each operation that has none and is free to run.
func (f *Family) schedule() {
	for _, op := range f.Queue {
		if !op.DueTime.IsZero() || f.DryRun || f.WaitForFinalizers(op) {
			continue
		}
		if blockers := f.Blockers(op); len(blockers) > 0 {
			// Naming the nearest keeps a long queue from being rewritten whenever its head finishes.
			f.SetPhase(op, v1.OperationMetadata_QUEUED, "behind "+string(blockers[len(blockers)-1].Name()))
			continue
		}
		if paused := f.PausedBy(op); paused != nil {
			f.SetPhase(op, v1.OperationMetadata_WAITING, string(paused.Name)+" is PAUSED")
			op.Work.ProgressTime = nil // The deadline starts again when it resumes.
			continue
		}
		op.DueTime = f.Now
		f.MarkChanged(op)
		f.diff.HasDueWork = true
	}
}

// SetPhase sets an operation's phase and status message.
func (f *Family) SetPhase(op *resource.Operation, phase v1.OperationMetadata_Phase, message string) {
	message = problem.Text(message)
	if op.Meta.GetPhase() == phase && op.Meta.GetStatusMessage() == message {
		return
	}
	// An operation that is finished when it is accepted needs no event beside that of its request, unless it has failed.
	if failure := op.Failure(); op.Meta.GetPhase() != phase && (op.Seq != 0 || failure != nil) {
		text := phase.String() // eventlog wakes waiting callers by this prefix.
		if message != "" {
			text += ": " + message
		}
		f.Emit(v1.Event_PHASE_CHANGED, f.Target(op), op, text)
		f.diff.Events[len(f.diff.Events)-1].Message.Error = failure
	}
	op.Meta.Phase, op.Meta.StatusMessage = phase, message
	f.MarkChanged(op)
}

// Cancel stops op at once if it can stop, or if this is the second request.
// Otherwise the worker stops it when the step has ended.
func (f *Family) Cancel(op *resource.Operation) {
	again := op.Meta.GetCancelRequested()
	op.Meta.CancelRequested = true
	f.Emit(v1.Event_CANCEL_REQUESTED, f.Target(op), op, "")
	f.cancelExpiry(op)
	switch step, _ := op.InFlight(); {
	case OperationKindOf(op).IsParent():
		f.cancelChildren(op, again)
	case f.CanStop(op), again && step == nil:
		f.Fail(op, ErrCancelled())
	case again:
		f.Fail(op, problem.New(problem.Cancelled,
			"the operation was cancelled, and its step %q may still take effect", step.GetDescription()))
	default:
		op.DueTime = time.Time{} // Scheduling it again cuts its backoff short.
		f.MarkChanged(op)
	}
}

// CanStop reports whether a cancel may end op now. It may not while a step is in flight, nor
// between a removal and that of its record, which would be left ACTIVE without an object.
func (f *Family) CanStop(op *resource.Operation) bool {
	if step, _ := op.InFlight(); step != nil {
		return false
	}
	return OperationKindOf(op) != Delete || !slices.ContainsFunc(f.Subjects(op), func(o *resource.Object) bool { return hasJustRemoved(op, o) })
}

// ErrCancelled returns the error of a cancelled operation.
func ErrCancelled() *problem.Error {
	return problem.New(problem.Cancelled, "the operation was cancelled")
}

// Subjects returns the objects that op has yet to act on, in order.
func (f *Family) Subjects(op *resource.Operation) []*resource.Object {
	switch target, kind := f.Target(op), OperationKindOf(op); {
	case target == nil:
		return nil
	case kind.Creates():
		return slices.DeleteFunc(f.Affected(op), func(o *resource.Object) bool { return o.BaseState != v1.State_CREATING })
	case kind == Delete && !f.KindInfo(target).DeleteCascades:
		return f.WithPools(target)
	default:
		return []*resource.Object{target}
	}
}
