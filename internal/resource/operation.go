package resource

import (
	"slices"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/anypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/record"
)

// The verbs of operations.
const (
	VerbCreate    = "create"
	VerbUpdate    = "update"
	VerbDelete    = "delete"
	VerbReconcile = "reconcile"
	VerbImport    = "import"
	VerbPreflight = "preflight"
	VerbSetPolicy = "setUpstreamIamPolicy"

	VerbUpdateBlueprint = "updateBlueprint"
	VerbReplace         = "replace"
)

// Operation is one accepted change to an Object.
type Operation struct {
	// UID is also the last part of its name.
	UID                string
	TargetUID, RootUID string
	Provider           Name
	// Labels are the target's: now if it exists, else when the operation was accepted.
	Labels map[string]string
	// Seq orders all stored operations.
	Seq int64

	Meta *v1.OperationMetadata
	Work *record.Work
	// Patch is the part of its change that is not yet applied.
	Patch Patch
	// Outcome holds only the error or the response, and is nil until it is done.
	Outcome *longrunningpb.Operation

	// DueTime is when a worker is next wanted. It is zero while the operation waits
	// for no clock: behind others, or paused.
	DueTime time.Time
	// Epoch counts its runs. Only the latest may write, until LeaseExpiry, which is zero between runs.
	Epoch       int64
	LeaseExpiry time.Time
	// Holder is the replica whose loss ends the lease before LeaseExpiry, or zero.
	Holder int64
}

// Target is the name of the resource that it changes.
func (op *Operation) Target() Name { return Name(op.Meta.GetTarget()) }

// Name is its resource name.
func (op *Operation) Name() Name { return Operations.Name(op.Target().Project(), op.UID) }

// Root names the lock that covers it: its target's root, or itself if it is in no queue.
func (op *Operation) Root() Name {
	if op.RootUID == op.UID {
		return op.Name()
	}
	return op.Target().Root()
}

// Done reports whether it has its outcome.
func (op *Operation) Done() bool { return op.Outcome != nil }

// Failure returns its error, or nil if it has none or was cancelled.
func (op *Operation) Failure() *status.Status {
	if codes.Code(op.Outcome.GetError().GetCode()) == codes.Canceled {
		return nil
	}
	return op.Outcome.GetError()
}

// InFlight returns the step that was sent and has no outcome yet, or nils.
func (op *Operation) InFlight() (*v1.Step, *record.SentStep) {
	if last := len(op.Work.GetSent()) - 1; last >= 0 {
		if step := op.Meta.GetSteps()[last]; step.GetState() == v1.Step_IN_DOUBT || step.GetState() == v1.Step_RUNNING {
			return step, op.Work.GetSent()[last]
		}
	}
	return nil, nil
}

// Conflicts reports whether two operations of one queue must run one after the
// other. Only those on different pools need not.
func (op *Operation) Conflicts(other *Operation) bool {
	return op.TargetUID == other.TargetUID || op.TargetUID == op.RootUID || other.TargetUID == other.RootUID
}

// Message returns the operation as the API shows it.
func (op *Operation) Message() (*longrunningpb.Operation, error) {
	metadata, err := anypb.New(op.Meta)
	if err != nil {
		return nil, err
	}
	return &longrunningpb.Operation{
		Name: string(op.Name()), Metadata: metadata, Done: op.Done(), Result: op.Outcome.GetResult(),
	}, nil
}

// Creates reports whether the operation makes o exist on its platform, as its target or as an initial pool.
func (op *Operation) Creates(o *Object) bool {
	return op.Work.GetCreates() && (op.TargetUID == o.UID || slices.Contains(op.Work.GetInitialPools(), o.UID))
}
