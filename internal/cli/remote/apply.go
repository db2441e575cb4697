package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -f PATH",
		Short: "Create or update resources from manifests",
		Long: "Create or update resources from manifests, and wait until they are ready.\n\n" +
			"A field that a manifest leaves out stays as it is, and null unsets it. No resource is deleted.\n" +
			"It asks before a step that rolls nodes, removes nodes or destroys; without a terminal such a step needs --yes.",
		Example: "  fleetgate apply -f examples/manifests\n  fleetgate apply --yes -f - < web.yaml",
	}
	s.addYesFlag(cmd)
	s.addNoWaitFlag(cmd)
	return s.withPlan(cmd, s.applyPlan)
}

func (s *session) applyPlan(ctx context.Context, p manifestPlan) error {
	report := s.out
	if s.format != formatTable {
		report = s.log
	}
	p.show(report)
	if err := s.confirmPlan(ctx, p); err != nil {
		return err
	}
	err := s.applyStages(ctx, p.stages(), report)
	if s.format != formatTable {
		// After a failure too, since it names the operations that were started.
		return errors.Join(err, s.printPlan(p))
	}
	return err
}

func (s *session) applyStages(ctx context.Context, stages []manifestPlan, report *terminal) error {
	for i, stage := range stages {
		if err := s.applyStage(ctx, stage, report); err != nil {
			reportSkipped(slices.Concat(stages[i+1:]...), report)
			return err
		}
	}
	return nil
}

// confirmPlan asks once, before the first write, so that a no leaves nothing half done.
func (s *session) confirmPlan(ctx context.Context, p manifestPlan) error {
	var names []string
	for _, in := range p {
		if in.disrupts() {
			names = append(names, string(in.Name))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return s.confirm(ctx, fmt.Sprintf("This may roll or remove nodes of, or destroy, %s. Apply?", strings.Join(names, ", ")))
}

// applyStage starts its writes side by side, up to the first that is refused, and waits for those that started.
func (s *session) applyStage(ctx context.Context, stage manifestPlan, report *terminal) error {
	var faults []error
	for i, in := range stage {
		if !in.differs() || in.with != nil {
			continue
		}
		var err error
		if in.operation, err = s.writeResource(ctx, in, false); err != nil {
			faults = append(faults, in.locate(err))
			reportSkipped(stage[i+1:], report)
			stage = stage[:i]
			break
		}
	}
	for _, in := range stage {
		faults = append(faults, s.settleIntent(ctx, in, report))
	}
	return errors.Join(faults...)
}

func (s *session) settleIntent(ctx context.Context, in *intent, report *terminal) error {
	// A pool queues behind its cluster, but a cluster does not behind its template.
	if s.noWait && in.Collection != resource.Templates && !in.started().GetDone() {
		if op := in.started(); op != nil {
			report.line(plain, "%s: %s", in.Name, op.GetName())
			return nil
		}
	} else if err := s.awaitIntent(ctx, in); err != nil {
		return err
	}
	if in.differs() {
		report.line(green, "%s: %s done", in.Name, in.action())
	}
	return in.checkStanding()
}

// started returns the operation that carries in's change, or nil.
func (in *intent) started() *client.Operation {
	if in.with != nil {
		return in.with.operation
	}
	return in.operation
}

// awaitIntent also waits for what was under way already, so that a second apply resumes an interrupted one.
func (s *session) awaitIntent(ctx context.Context, in *intent) error {
	if busy, ok := in.current.(interface{ GetReconciling() bool }); ok && busy.GetReconciling() && !in.differs() {
		request := &longrunningpb.ListOperationsRequest{Name: string(in.Name.Project()), Filter: "done = false AND target = " + string(in.Name)}
		for op, err := range s.client.AllOperations(ctx, request) {
			if err == nil {
				_, err = s.wait(ctx, op)
			}
			if err != nil {
				return err
			}
		}
	}
	if in.operation == nil {
		return nil
	}
	_, err := s.wait(ctx, in.operation)
	return err
}

func reportSkipped(p manifestPlan, report *terminal) {
	for _, in := range p {
		if in.differs() && in.started() == nil {
			report.line(yellow, "%s: not applied", in.Name)
		}
	}
}
