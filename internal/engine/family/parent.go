package family

import (
	"slices"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// A parent operation has ordinary operations do its work. It is brought up to date in each
// transaction that changes one of its children, and ends in that of the last, so no crash can
// come between the two. A worker runs it only to begin a child that had to wait (replace.go).

// AddChild makes an operation that was begun in this transaction a child of parent.
func (f *Family) AddChild(parent, child *resource.Operation) {
	if parent.Work.GetParent() == nil {
		parent.Work.Parent = &record.Parent{}
	}
	parent.Meta.Children = append(parent.Meta.Children, string(child.Name()))
	parent.Meta.Steps = slices.Insert(parent.Meta.Steps, countChildSteps(parent), child.Meta.GetSteps()...)
	parent.Work.Parent.StepCounts = append(parent.Work.Parent.StepCounts, int32(len(child.Meta.GetSteps())))
	f.MarkChanged(parent)
}

// beginChild begins a later child, in the name of whoever asked for the parent.
func (f *Family) beginChild(parent *resource.Operation, kind OperationKind, o *resource.Object, changes ...*v1.Change) *resource.Operation {
	defer func(actor, reason string) { f.Actor, f.Reason = actor, reason }(f.Actor, f.Reason)
	f.Actor, f.Reason = parent.Meta.GetRequester(), parent.Meta.GetReason()
	child := f.Begin(kind, o, changes...)
	child.Meta.RequestId, child.Work.Permission = parent.Meta.GetRequestId(), parent.Work.GetPermission()
	f.AddChild(parent, child)
	return child
}

// PlanLater sets the steps of the children that a parent has yet to begin. They follow those of the others.
func (f *Family) PlanLater(parent *resource.Operation, steps []*v1.Step) {
	parent.Meta.Steps = slices.Concat(parent.Meta.GetSteps()[:countChildSteps(parent)], steps)
	f.MarkChanged(parent)
}

func countChildSteps(parent *resource.Operation) (sum int) {
	for _, count := range parent.Work.GetParent().GetStepCounts() {
		sum += int(count)
	}
	return sum
}

// Unschedule takes a parent from the workers. The new epoch fences out the one that holds it.
func (f *Family) Unschedule(parent *resource.Operation) {
	parent.Epoch, parent.LeaseExpiry, parent.DueTime = parent.Epoch+1, time.Time{}, time.Time{}
	f.MarkChanged(parent)
}

// Children returns those of a parent's children that are unfinished, or have finished in this transaction.
func (f *Family) Children(parent *resource.Operation) (children []*resource.Operation) {
	for _, name := range parent.Meta.GetChildren() {
		if child := f.child(name); child != nil {
			children = append(children, child)
		}
	}
	return children
}

func (f *Family) child(name string) *resource.Operation {
	named := func(op *resource.Operation) bool { return op.UID == resource.Name(name).ID() }
	if queued := find(f.Queue, named); queued != nil {
		return queued
	}
	return find(f.diff.Operations, named)
}

func (f *Family) unfinishedChildren(parent *resource.Operation) []*resource.Operation {
	return slices.DeleteFunc(f.Children(parent), (*resource.Operation).Done)
}

// SettleParents passes the children's outcomes on to their parents. It may change the
// root's fields, so it comes before anything is derived from those.
func (f *Family) SettleParents() {
	for _, parent := range slices.Clone(f.Parents) {
		f.recordFailure(parent)
		f.copySteps(parent)
		if isPlan := f.DryRun && parent.Seq == 0; isPlan {
			parent.Meta.Children = nil // There is nothing to get.
			f.finishParent(parent)
		} else if len(f.unfinishedChildren(parent)) == 0 && (OperationKindOf(parent) != Replace || f.settleReplacement(parent)) {
			f.finishParent(parent)
		}
	}
}

// recordFailure keeps the error of the first child that fails, and stops the children that have sent nothing.
func (f *Family) recordFailure(parent *resource.Operation) {
	failed := find(f.Children(parent), func(child *resource.Operation) bool { return child.Outcome.GetError() != nil })
	if failed == nil || parent.Work.GetParent().GetFailure() != nil {
		return
	}
	failure := proto.CloneOf(failed.Outcome.GetError())
	if !parent.Meta.GetCancelRequested() {
		failure.Message = "the " + failed.Meta.GetVerb() + " of " + failed.Meta.GetTarget() + " failed: " + failure.GetMessage()
	}
	parent.Work.Parent.Failure = failure
	f.MarkChanged(parent)
	for _, child := range slices.Backward(f.unfinishedChildren(parent)) {
		if len(child.Work.GetSent()) == 0 {
			f.Fail(child, problem.New(problem.Cancelled, "it was not started, because %s failed", failed.Name()))
		}
	}
}

// failParent has a parent end with an error once it has no unfinished child. A child's failure comes first.
func (f *Family) failParent(parent *resource.Operation, cause *problem.Error) {
	if f.recordFailure(parent); parent.Work.GetParent().GetFailure() == nil {
		parent.Work.Parent.Failure = cause.GRPCStatus().Proto()
		f.MarkChanged(parent)
	}
}

// copySteps gives a parent its children's steps. Those of a child that finished earlier stay as they are.
func (f *Family) copySteps(parent *resource.Operation) {
	var steps []*v1.Step
	rest, counts := parent.Meta.GetSteps(), parent.Work.GetParent().GetStepCounts()
	for i, name := range parent.Meta.GetChildren() {
		own := rest[:counts[i]]
		rest = rest[counts[i]:]
		if child := f.child(name); child != nil {
			own = child.Meta.GetSteps()
		}
		steps, counts[i] = append(steps, own...), int32(len(own))
	}
	if steps = append(steps, rest...); slices.EqualFunc(steps, parent.Meta.GetSteps(), func(a, b *v1.Step) bool { return proto.Equal(a, b) }) {
		return
	}
	if parent.Meta.Steps = steps; len(steps) > 0 {
		parent.Meta.ProgressPercent = overallPercent(parent, 0)
	}
	f.MarkChanged(parent)
}

func (f *Family) finishParent(parent *resource.Operation) {
	failure, outcome := parent.Work.GetParent().GetFailure(), &longrunningpb.Operation{}
	if failure == nil && f.Result(parent) == nil {
		failure = problem.New(problem.Cancelled, "%s has been deleted", parent.Target()).GRPCStatus().Proto()
	}
	if failure != nil {
		for _, step := range parent.Meta.GetSteps()[countChildSteps(parent):] {
			step.State = v1.Step_SKIPPED
		}
		failure.Message += f.describeLeftovers(parent)
		outcome.Result = &longrunningpb.Operation_Error{Error: failure}
	} else {
		if parent.Meta.ProgressPercent = 100; !f.DryRun {
			f.PlanLater(parent, nil)
		}
	}
	if cluster := f.Target(parent); cluster != nil && OperationKindOf(parent) == UpdateBlueprint {
		f.endBlueprintChange(cluster, failure == nil)
	}
	f.finish(parent, outcome, failure.GetMessage())
	f.Parents = slices.DeleteFunc(f.Parents, func(other *resource.Operation) bool { return other == parent })
}

// summarizeParents gives each parent the phase of its most active child.
func (f *Family) summarizeParents() {
	for _, parent := range f.Parents {
		children := f.unfinishedChildren(parent)
		for _, phase := range []v1.OperationMetadata_Phase{v1.OperationMetadata_RUNNING, v1.OperationMetadata_WAITING, v1.OperationMetadata_QUEUED} {
			child := find(children, func(child *resource.Operation) bool { return child.Meta.GetPhase() == phase })
			if child == nil {
				continue
			}
			if phase == v1.OperationMetadata_QUEUED && parent.Meta.GetPhase() != phase {
				phase = v1.OperationMetadata_RUNNING // It has started, and is between two children.
			}
			f.SetPhase(parent, phase, child.Meta.GetStatusMessage())
			break
		}
	}
}

// cancelChildren passes a cancel on. Only a second cancel of the parent is a second one for a child.
func (f *Family) cancelChildren(parent *resource.Operation, again bool) {
	f.MarkChanged(parent)
	if len(f.unfinishedChildren(parent)) == 0 {
		f.failParent(parent, ErrCancelled())
	}
	// Last first, so that each is cancelled, and none fails because a create ahead of it did.
	for _, child := range slices.Backward(f.unfinishedChildren(parent)) {
		if !child.Done() && (again || !child.Meta.GetCancelRequested()) {
			f.Cancel(child)
		}
	}
}
