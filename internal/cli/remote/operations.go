package remote

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/spf13/cobra"
	"google.golang.org/genproto/googleapis/rpc/code"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var operationPattern = patternOf(resource.Operations)

const operationHeader = "NAME VERB TARGET STATE STARTED"

func operationRow(op *client.Operation) []string {
	m := client.Metadata(op)
	state := m.GetPhase().String()
	switch {
	case op.GetError() != nil:
		state = "FAILED (" + code.Code(op.GetError().GetCode()).String() + ")"
	case m.GetCancelRequested() && !op.GetDone():
		state += " (cancelling)"
	}
	return []string{op.GetName(), m.GetVerb(), m.GetTarget(), state, timeCell(m.GetCreateTime())}
}

// operationWords says what an operation does, for whom, and how it stands.
func operationWords(op *client.Operation) string {
	m := client.Metadata(op)
	words := fmt.Sprintf("%s by %s, %s ago: ", m.GetVerb(), m.GetRequester(), roughly(time.Since(m.GetCreateTime().AsTime())))
	if op.GetError() != nil {
		return words + op.GetError().GetMessage()
	}
	return words + strings.TrimSuffix(enumWords(m.GetPhase())+", "+m.GetStatusMessage(), ", ")
}

func (s *session) operationsCommand() *cobra.Command {
	cancel := s.onOperation("cancel", "Ask an operation to stop; a second cancel abandons its step", s.cancelOperation)
	s.addYesFlag(cancel)
	return Group("operations", "Follow, cancel and undo changes", s.listOperationsCommand(), cancel, s.undoCommand(),
		s.onOperation("get", "Show an operation, its steps and why it failed", func(_ context.Context, op *client.Operation) error { return s.printOperation(op) }),
		s.onOperation("wait", "Show an operation's progress until it ends", s.finish))
}

func (s *session) cancelOperation(ctx context.Context, op *client.Operation) error {
	if op.GetDone() {
		s.log.line(yellow, "It had already ended.")
		return s.printOperation(op)
	}
	if err := s.confirmAbandon(ctx, client.Metadata(op)); err != nil {
		return err
	}
	_, err := s.client.Operations.CancelOperation(ctx, &longrunningpb.CancelOperationRequest{Name: op.GetName()})
	if err == nil {
		op, err = s.client.Operations.GetOperation(ctx, &longrunningpb.GetOperationRequest{Name: op.GetName()})
	}
	if err != nil {
		return err
	}
	if !op.GetDone() {
		s.log.line(yellow, "Asked it to stop. To see it end: %s", s.commandLine("operations wait", op.GetName()))
	}
	return s.printOperation(op)
}

// confirmAbandon asks before a second cancel, which abandons the step in flight.
// Unlike other questions it is skipped without a terminal, so that scripts need no --yes.
func (s *session) confirmAbandon(ctx context.Context, m *v1.OperationMetadata) error {
	inFlight := slices.IndexFunc(m.GetSteps(), func(step *v1.Step) bool {
		return step.GetState() == v1.Step_RUNNING || step.GetState() == v1.Step_IN_DOUBT
	})
	if !m.GetCancelRequested() || inFlight < 0 || !s.canAsk() {
		return nil
	}
	return s.confirm(ctx, fmt.Sprintf("A cancel was already requested. Abandon the step %q, which may still take effect?",
		m.GetSteps()[inFlight].GetDescription()))
}

func (s *session) printOperation(op *client.Operation) error {
	if s.format != formatTable {
		return s.print(op)
	}
	if err := s.out.table(operationHeader, [][]string{operationRow(op)}); err != nil {
		return err
	}
	m := client.Metadata(op)
	s.out.line(plain, "  requested by %s", m.GetRequester())
	if m.GetReason() != "" {
		s.out.line(plain, "  reason: %s", m.GetReason())
	}
	for _, text := range changeTexts(m.GetTarget(), m.GetChanges()) {
		s.out.line(plain, "  %s", text)
	}
	for _, step := range m.GetSteps() {
		line := stepLine(step)
		if upstream := step.GetUpstreamOperation(); upstream != "" {
			line.text += " (upstream operation " + upstream + ")"
		}
		s.out.line(line.color, "%s", line.text)
	}
	for _, line := range waitingLines(m) {
		s.out.line(line.color, "%s", line.text)
	}
	if m.GetCancelRequested() && op.GetResponse() != nil {
		s.out.line(yellow, "  a cancel was requested, but the last step finished first")
	}
	if op.GetError() != nil {
		s.out.line(red, "  %s", op.GetError().GetMessage())
	}
	return nil
}

func (s *session) onOperation(verb, short string, body func(context.Context, *client.Operation) error) *cobra.Command {
	cmd := s.withNameArg(resourceType{pattern: operationPattern}, &cobra.Command{
		Use: verb + " NAME", Short: short, Example: "  fleetgate operations " + verb + " projects/demo/operations/ID",
	}, func(ctx context.Context, name string, _ []string) error {
		op, err := s.client.Operations.GetOperation(ctx, &longrunningpb.GetOperationRequest{Name: name})
		if err != nil {
			return err
		}
		return body(ctx, op)
	})
	cmd.ValidArgsFunction = s.complete(func(ctx context.Context, _ string) (names []string) {
		unfinished, _ := s.operations(ctx, "done=false", pageSize) // Shell completion cannot show an error.
		for _, op := range unfinished {
			names = append(names, op.GetName())
		}
		return names
	})
	return cmd
}

func (s *session) listOperationsCommand() *cobra.Command {
	var filter string
	var limit uint
	cmd := &cobra.Command{
		Use: "list", Short: "List operations, newest first", Args: argsFromUsage,
		Example: "  fleetgate operations list --project demo --filter done=false",
		RunE: s.run(func(ctx context.Context, _ []string) error {
			all, err := s.operations(ctx, filter, limit)
			if err != nil {
				return err
			}
			return printList(s, all, operationHeader, operationRow)
		}),
	}
	addFilterFlag(cmd, &filter)
	cmd.Flags().UintVar(&limit, "limit", 50, "at most this many")
	return cmd
}

func (s *session) operations(ctx context.Context, filter string, limit uint) ([]*client.Operation, error) {
	return firstOf(limit, s.client.AllOperations(ctx, &longrunningpb.ListOperationsRequest{
		Name: s.listParent(operationPattern), Filter: filter, PageSize: int32(min(limit, pageSize)),
	}))
}

func firstOf[T any](limit uint, items iter.Seq2[T, error]) (first []T, _ error) {
	for item, err := range items {
		if err != nil || uint(len(first)) == limit {
			return first, err
		}
		first = append(first, item)
	}
	return first, nil
}
