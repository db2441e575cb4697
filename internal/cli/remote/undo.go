package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) undoCommand() *cobra.Command {
	cmd := s.onOperation("undo", "Set the fields that an operation changed back to their earlier values", s.undo)
	cmd.Long = "Set the fields that an operation changed back to their earlier values, with a new update. The command\n" +
		"shows the plan and what it cannot restore, and asks. A field that has been changed again stays as it is."
	s.addYesFlag(cmd)
	s.addNoWaitFlag(cmd)
	s.addDryRunFlag(cmd)
	return cmd
}

func (s *session) undo(ctx context.Context, op *client.Operation) error {
	current, err := s.undoTarget(ctx, op)
	if err != nil {
		return err
	}
	r := newReversal(current, client.Metadata(op).GetChanges())
	ctx = client.ContextWithReason(ctx, cmp.Or(s.reason, "undo "+op.GetName()))
	plan, err := s.planReversal(ctx, r)
	if err != nil {
		return err
	}
	r.notePools(client.Metadata(plan).GetChanges())

	t := s.log
	if s.format == formatTable && (s.dryRun || plan == nil) {
		t = s.out
	}
	showReversal(t, r, plan)
	switch {
	case plan == nil && len(r.lost) > 0:
		return fmt.Errorf("nothing that %s changed can be restored", op.GetName())
	case plan == nil:
		t.line(plain, "%s: nothing to undo; the fields already have their earlier values", current.GetName())
		return nil
	case s.dryRun && s.format != formatTable:
		return s.print(plan)
	case s.dryRun:
		t.line(bold, dryRunFooter)
		return nil
	}
	if err := s.confirm(ctx, "Make this change to "+current.GetName()+"?"); err != nil {
		return err
	}
	update, err := s.sendReversal(ctx, r, false)
	if err != nil {
		return err
	}
	return s.finish(ctx, update)
}

// undoTarget reads the resource that op changed, or says why op cannot be undone.
func (s *session) undoTarget(ctx context.Context, op *client.Operation) (resource.Doc, error) {
	metadata := client.Metadata(op)
	t, name, err := s.anyName(platformTypes, metadata.GetTarget())
	switch verb := metadata.GetVerb(); {
	case err != nil:
		return nil, err
	case !op.GetDone():
		return nil, fmt.Errorf("%s has not finished; to stop it: %s", op.GetName(), s.commandLine("operations cancel", op.GetName()))
	case verb == "create", verb == "import":
		return nil, fmt.Errorf("the %s of %s has no earlier values to go back to; to remove it: %s", verb, name, s.commandLine(t.command, "delete", name))
	case verb == "delete":
		return nil, fmt.Errorf("the delete of %s cannot be undone", name)
	case verb == "replace":
		return nil, fmt.Errorf("the replacement of %s cannot be undone; replace the new pool in turn, with the earlier values that this shows: %s",
			name, s.commandLine("operations get", op.GetName()))
	case len(metadata.GetChanges()) == 0:
		return nil, fmt.Errorf("the %s of %s changed no field of the resource, so there are no earlier values to go back to", verb, name)
	}
	m, err := s.invoke(ctx, t, "Get", jsonObject{"name": name})
	if err != nil {
		return nil, err
	}
	current := m.(resource.Doc)
	if current.GetCreateTime().AsTime().After(metadata.GetCreateTime().AsTime()) {
		return nil, fmt.Errorf("%s changed an earlier %s with the name %s, which has been deleted", op.GetName(), t.noun, name)
	}
	return current, nil
}

// planReversal gives up the fields that the server refuses, until it accepts the rest. It returns nil if none is left.
func (s *session) planReversal(ctx context.Context, r *reversal) (*client.Operation, error) {
	for len(r.paths) > 0 {
		plan, err := s.sendReversal(ctx, r, true)
		if err == nil {
			return plan, status.ErrorProto(plan.GetError())
		}
		if !r.giveUp(client.Violations(err)) {
			return nil, err
		}
	}
	return nil, nil
}

// sendReversal sends the etag that was read at first, so the update fails if the resource changes while the user reads the plan.
func (s *session) sendReversal(ctx context.Context, r *reversal, validateOnly bool) (*client.Operation, error) {
	body, mask := r.update()
	answer, err := s.invokeWithBody(ctx, r.Collection, "Update", jsonObject{"validateOnly": validateOnly}, body, mask...)
	if err != nil {
		return nil, err
	}
	return answer.(*client.Operation), nil
}

// showReversal writes the plan, which may be nil, and what it leaves out.
func showReversal(t *terminal, r *reversal, plan *client.Operation) {
	if plan != nil {
		metadata := client.Metadata(plan)
		desired, _ := r.update()
		item := &planItem{
			Manifest: manifest.New(resource.Name(r.current.GetName())), current: r.current, desired: desired,
			changes: metadata.GetChanges(), steps: metadata.GetSteps(), warnings: slices.Concat(metadata.GetWarnings(), r.warnings()), quotaUse: metadata.GetQuotaUse(),
		}
		item.show(t)
	}
	for _, words := range r.lost {
		t.line(yellow, "%s", words)
	}
}
