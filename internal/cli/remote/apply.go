package remote

import (
	"context"
	"errors"
	"io"
	"slices"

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
			"A field that a manifest leaves out stays as it is, and null unsets it. With --owner, deleting a\n" +
			"line unsets its field too. No resource is deleted without --prune.\n\n" +
			"It asks before it rolls nodes, removes nodes or destroys, and before it sets or shortens the\n" +
			"expiry of an existing cluster; without a terminal those need --yes. On a terminal it also asks\n" +
			"before it upgrades a control plane.",
		Example: "  fleetgate apply -f examples/manifests\n  fleetgate apply --yes -f - < web.yaml\n" +
			"  fleetgate apply -f fleet --owner acme/fleet --prune --keep-going --yes",
	}
	s.addYesFlag(cmd)
	s.addNoWaitFlag(cmd)
	return s.withPlan(cmd, s.applyPlan)
}

func (s *session) applyPlan(ctx context.Context, p *filesPlan) error {
	if p.prune && s.noWait {
		return errors.New("--prune cannot go with --no-wait, since it deletes only after all else has succeeded")
	}
	report := s.out
	if s.format != formatTable || p.markdown {
		report = s.log
	}
	p.show(report)
	errs := p.itemErrors()
	if err := s.confirmPlan(ctx, p); err != nil {
		if err = errors.Join(append(errs, err)...); p.markdown {
			writeMarkdown(s.out, "apply", p, err)
		}
		return err
	}
	failures := s.applyItems(ctx, p, report)
	if len(failures) == 0 {
		s.pruneLeftovers(ctx, p, report)
	} else if len(p.pruned()) > 0 {
		p.pruneRefusal = errNotAllSucceeded
	}
	return s.printResult(p, "apply", errors.Join(slices.Concat(errs, failures, p.pruneErrors())...))
}

// confirmPlan asks once, before the first write, so that declining leaves nothing half done.
func (s *session) confirmPlan(ctx context.Context, p *filesPlan) error {
	var deleted, disrupted, upgraded []string
	for _, l := range p.pruned() {
		deleted = append(deleted, string(l.name))
	}
	for _, item := range p.items {
		if item.disrupts() {
			disrupted = append(disrupted, string(item.Name))
		}
		// Scripts have always upgraded control planes without --yes.
		if item.upgradesControlPlane() && s.canAsk() {
			upgraded = append(upgraded, string(item.Name))
		}
	}
	var question string
	ask := func(sentence string, names []string) {
		if len(names) > 0 {
			question += sentence + firstFew(names, 20) + ". "
		}
	}
	ask("This deletes ", deleted)
	ask("This may roll or remove nodes of, or destroy, ", disrupted)
	ask("This upgrades, for good, the control plane of ", upgraded)
	if question == "" {
		return nil
	}
	return s.confirm(ctx, question+"Apply?")
}

// applyItems applies one type after another. It starts a type's writes in order, and then waits for those that started.
// After a failure it starts no more writes, or with --keep-going no more of that cluster's.
func (s *session) applyItems(ctx context.Context, p *filesPlan, report *terminal) (failures []error) {
	stopped, failed := false, map[resource.Name]bool{}
	fail := func(item *planItem, err error) {
		item.err, failures, failed[item.unit()] = err, append(failures, err), true
		stopped = stopped || !p.keepGoing || !item.inCluster() || ctx.Err() != nil
	}
	for _, stage := range p.items.stages() {
		var started manifestPlan
		for _, item := range stage {
			if stopped || failed[item.unit()] {
				item.reportSkipped(report)
			} else if err := s.startItem(ctx, p, item); err != nil {
				fail(item, err)
			} else {
				item.reportLateWarnings(report)
				started = append(started, item)
			}
		}
		done := 0
		for _, item := range started {
			if err := s.finishItem(ctx, p, item, report); err != nil {
				fail(item, err)
			} else if item.hasChanges() {
				done++
			}
		}
		if p.summary && done > 0 && !s.noWait {
			report.line(green, "%d × %s done", done, stage[0].Collection.Noun)
		}
	}
	return failures
}

func (s *session) startItem(ctx context.Context, p *filesPlan, item *planItem) (err error) {
	if err := s.catchUp(ctx, item, p.planOptions); err != nil || !item.hasChanges() || item.newCluster != nil {
		return err
	}
	if item.operation, err = s.writeResource(ctx, item); err != nil {
		return item.explainRefusal(err)
	}
	return nil
}

// reportLateWarnings shows those that the plan could not know of, such as from a guardrail in the same files.
func (item *planItem) reportLateWarnings(report *terminal) {
	for _, warning := range client.Metadata(item.operation).GetWarnings() {
		if !slices.Contains(item.warnings, warning) {
			item.warnings = append(item.warnings, warning)
			report.line(yellow, "%s: warning: %s", item.Name, warning)
		}
	}
}

func (s *session) finishItem(ctx context.Context, p *filesPlan, item *planItem, report *terminal) error {
	// Even --no-wait must wait for a template. The server queues a pool behind its
	// cluster's create, but it does not queue a cluster behind its template's.
	if s.noWait && item.Collection != resource.Templates && !item.startedOperation().GetDone() {
		if op := item.startedOperation(); op != nil {
			report.line(plain, "%s: %s", item.Name, op.GetName())
			return nil
		}
	} else if err := s.waitForItem(ctx, p, item); err != nil {
		return err
	}
	if item.hasChanges() && !p.summary {
		report.line(green, "%s: %s done", item.Name, item.action())
	}
	return item.checkRunning()
}

// startedOperation returns the operation that makes the item's change, or nil.
func (item *planItem) startedOperation() *client.Operation {
	if item.newCluster != nil {
		return item.newCluster.operation
	}
	return item.operation
}

// waitForItem also waits for operations that were already running, so that a second apply resumes an interrupted one.
func (s *session) waitForItem(ctx context.Context, p *filesPlan, item *planItem) error {
	if busy, ok := item.current.(interface{ GetReconciling() bool }); ok && busy.GetReconciling() && !item.hasChanges() {
		request := &longrunningpb.ListOperationsRequest{Name: string(item.Name.Project()), Filter: "done = false AND target = " + string(item.Name)}
		for op, err := range s.client.AllOperations(ctx, request) {
			if err == nil {
				err = s.waitInPlan(ctx, p, op)
			}
			if err != nil {
				return err
			}
		}
	}
	if item.operation == nil {
		return nil
	}
	return s.waitInPlan(ctx, p, item.operation)
}

// waitInPlan is wait, without the progress under --summary.
func (s *session) waitInPlan(ctx context.Context, p *filesPlan, op *client.Operation) error {
	waiter := *s
	if p.summary {
		waiter.log = newTerminal(io.Discard)
	}
	_, err := waiter.wait(ctx, op)
	return err
}

func (item *planItem) reportSkipped(report *terminal) {
	if item.hasChanges() && item.startedOperation() == nil {
		report.line(yellow, "%s: not applied", item.Name)
	}
}
