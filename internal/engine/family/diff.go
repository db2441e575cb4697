package family

import (
	"fmt"
	"maps"
	"slices"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// SystemActor is the actor of the gateway's own work.
const SystemActor = "fleetgate"

// Diff is all that has to be stored after a family was changed.
type Diff struct {
	// Deleted must be stored before Changed, since a new pool may take a deleted one's upstream key.
	Deleted []*resource.Object
	// Changed has the new and the updated objects. Family.Stored tells them apart.
	Changed []*resource.Object
	// Operations has the new and the updated operations. A new one has no Seq.
	Operations []*resource.Operation
	Events     []Event
	// HasDueWork says that an operation has become ready for a worker.
	HasDueWork bool
}

// Event is an entry for the audit log, with the labels that decide who may see it.
type Event struct {
	Message *v1.Event
	Labels  map[string]string
}

// HasChanges reports whether an object was added, changed or deleted since the family was loaded.
func (f *Family) HasChanges() bool {
	return len(f.diff.Deleted) > 0 || slices.ContainsFunc(f.Objects, func(o *resource.Object) bool {
		stored := f.Stored(o.UID)
		return stored == nil || *stored != *o
	})
}

// asStored returns the family's objects as they were before any change, in no order.
func (f *Family) asStored() *Family {
	return &Family{Config: f.Config, Objects: slices.Collect(maps.Values(f.loaded))}
}

// MarkChanged has op stored with the family.
func (f *Family) MarkChanged(op *resource.Operation) {
	if !slices.Contains(f.diff.Operations, op) {
		f.diff.Operations = append(f.diff.Operations, op)
	}
}

// Emit adds an event about o, or about op's target if o is nil. op may be nil too.
func (f *Family) Emit(what v1.Event_Type, o *resource.Object, op *resource.Operation, message string, changes ...*v1.Change) {
	event := &v1.Event{Time: timestamppb.New(f.Now), Type: what, Actor: f.Actor, Reason: f.Reason, Message: message, Changes: changes}
	var labels map[string]string
	if op != nil {
		event.Operation, event.Target, labels = string(op.Name()), op.Meta.GetTarget(), op.Labels
		// A worker acts for the operation's reason. Someone who cancels it has their own, or none.
		if f.Actor == SystemActor {
			event.Reason = op.Meta.GetReason()
		}
	}
	if o != nil {
		event.Target, labels = string(o.Name), o.Fields.GetLabels()
	}
	f.diff.Events = append(f.diff.Events, Event{event, labels})
}

// Finalize ends a change: it updates the derived fields, schedules the operations
// that can now run, and returns what differs from the stored family.
func (f *Family) Finalize() (Diff, error) {
	f.cancelDeletesTurnedDestructive()
	f.advanceExpiry()
	f.updateDerivedFields()
	f.countNodes()
	for _, o := range f.Objects {
		switch stored := f.Stored(o.UID); {
		case stored == nil:
			f.diff.Changed = append(f.diff.Changed, o)
		case *stored != *o:
			f.emitStatusChanges(stored, o)
			f.diff.Changed = append(f.diff.Changed, o)
		}
	}
	f.schedule()
	f.summarizeParents()
	for _, op := range f.diff.Operations {
		if err := f.setResponse(op); err != nil {
			return Diff{}, err
		}
	}
	diff := f.diff
	f.diff = Diff{}
	return diff, nil
}

// updateDerivedFields sets the fields that follow from the status and the queue.
func (f *Family) updateDerivedFields() {
	for _, o := range f.Objects {
		if f.KindInfo(o).AssignsID {
			o.UpstreamKey = platform.AssignedKey(o.Status.GetUpstreamUid())
		}
		o.Reconciling, o.Deleting = false, false
		f.updateNodeCount(o)
	}
	for _, parent := range f.Parents {
		for _, o := range f.Affected(parent) {
			o.Reconciling = true
		}
	}
	for _, op := range f.Queue {
		for _, o := range f.Affected(op) {
			o.Reconciling = true
			o.Deleting = o.Deleting || OperationKindOf(op) == Delete
		}
	}
}

// emitStatusChanges adds the events for a change of state or drift.
func (f *Family) emitStatusChanges(stored, o *resource.Object) {
	if stored.State() != o.State() {
		f.Emit(v1.Event_STATE_CHANGED, o, nil, fmt.Sprintf("%s, was %s", o.State(), stored.State()))
	}
	drift := o.Status.GetDrift()
	if slices.EqualFunc(stored.Status.GetDrift(), drift, func(a, b *v1.Drift) bool { return proto.Equal(a, b) }) {
		return
	}
	changes := make([]*v1.Change, len(drift))
	for i, each := range drift {
		changes[i] = &v1.Change{Field: each.GetField(), From: each.GetWant(), To: each.GetGot()}
	}
	f.Emit(v1.Event_DRIFT_CHANGED, o, nil, fmt.Sprintf("fields that differ from the spec: %d", len(drift)), changes...)
}

// setResponse gives a successful operation its response. It runs last, so that the
// response shows the target as it will be stored. A dry run is finished here too.
func (f *Family) setResponse(op *resource.Operation) error {
	if f.DryRun && !op.Done() {
		op.Outcome, op.Meta.Phase, op.Meta.EndTime = &longrunningpb.Operation{}, v1.OperationMetadata_DONE, timestamppb.New(f.Now)
	}
	if !op.Done() || op.Outcome.GetResult() != nil {
		return nil
	}
	var response proto.Message
	switch OperationKindOf(op) {
	case Delete:
		response = &emptypb.Empty{}
	case SetPolicy:
		response = op.Work.GetUpstreamPolicy()
	default:
		target := *f.Result(op)
		target.Observed = nil // It would be most of every operation's size.
		response = target.Message()
	}
	packed, err := anypb.New(response)
	op.Outcome.Result = &longrunningpb.Operation_Response{Response: packed}
	return err
}
