package guardrail

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// maxNamedPools is how many of the pools that break a rule are named.
const maxNamedPools = 3

// deny returns the refusal of op if one of the breaches is of a DENY rule, and has that logged once t is rolled back.
func deny(t *txn.Txn, op *resource.Operation, breaches []breach) error {
	var texts []string
	details := &errdetails.PreconditionFailure{}
	for _, b := range breaches {
		if b.enforcement == v1.Guardrail_DENY {
			texts = append(texts, b.String())
			details.Violations = append(details.Violations, &errdetails.PreconditionFailure_Violation{Type: "GUARDRAIL", Subject: string(b.name), Description: b.message})
		}
	}
	if len(texts) == 0 {
		return nil
	}
	refusal := problem.New(problem.GuardrailViolated, "the %s of %s would break %s", op.Meta.GetVerb(), op.Target(), strings.Join(texts, "; and "))
	refusal.Details = append(refusal.Details, details)

	event := &v1.Event{
		Time: timestamppb.New(t.Now), Type: v1.Event_GUARDRAIL_DENIED, Target: string(op.Target()), Actor: t.Actor, Reason: op.Meta.GetReason(),
		Message: problem.Text(refusal.Message), Changes: op.Meta.GetChanges(),
	}
	if op.Seq != 0 {
		event.Operation, event.Actor = string(op.Name()), op.Meta.GetRequester()
	}
	labels := cmp.Or(t.Stored(op.TargetUID), t.Target(op)).Fields.GetLabels()
	t.Tx.AfterRollback(func(tx *store.Tx) {
		tx.Emit(event, labels)
		count(tx, breaches, v1.Guardrail_DENY)
	})
	return refusal
}

// warn adds the breaches, none of which is of a DENY rule, to op's warnings.
func warn(t *txn.Txn, op *resource.Operation, breaches []breach) {
	for _, b := range breaches {
		op.Meta.Warnings = append(op.Meta.Warnings, problem.Text(b.String()))
	}
	count(t.Tx, breaches, v1.Guardrail_WARN)
}

func count(tx *store.Tx, breaches []breach, enforcement v1.Guardrail_Enforcement) {
	for _, b := range breaches {
		if b.enforcement == enforcement {
			tx.AfterCommit(func() { telemetry.GuardrailBroken(string(b.name), enforcement.String()) })
		}
	}
}

// String names the rule and the pools that break it, and gives its author's message.
func (b breach) String() string {
	text := string(b.name)
	if b.subject == resource.NodePool {
		var ids []string
		for _, pool := range b.subjects[:min(len(b.subjects), maxNamedPools)] {
			ids = append(ids, pool.Name.ID())
		}
		if more := len(b.subjects) - len(ids); more > 0 {
			ids = append(ids, fmt.Sprintf("%d more", more))
		}
		text += " (pool " + strings.Join(ids, ", ") + ")"
	}
	if text += ": " + b.message; b.cause != nil {
		text += fmt.Sprintf(" (the expression failed: %.200s)", b.cause)
	}
	return text
}
