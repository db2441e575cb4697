package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Show what applying manifests would change",
		Long: "Show what applying manifests would change, and what each step does to running workloads.\n\n" +
			"It writes nothing. It exits with 0 for no change, 2 for changes and 1 for errors.",
		Example: "  fleetgate plan -f examples/manifests\n  fleetgate plan -f fleet --owner acme/fleet --prune -o markdown",
	}
	return s.withPlan(cmd, func(_ context.Context, p *filesPlan) error {
		if s.format == formatTable && !p.markdown {
			p.show(s.out)
		}
		if err := s.printResult(p, "plan", errors.Join(append(p.itemErrors(), p.pruneErrors()...)...)); err != nil {
			return err
		}
		if slices.ContainsFunc(p.items, (*planItem).hasChanges) || len(p.pruned()) > 0 {
			return errDiffers
		}
		return nil
	})
}

// planOptions are the flags that plan and apply share.
type planOptions struct {
	owner                      string
	takeOver, prune, keepGoing bool
	maxPrune                   int
	summary, markdown          bool
	timeout                    time.Duration
}

func (s *session) addPlanFlags(cmd *cobra.Command) *planOptions {
	o, flags := &planOptions{}, cmd.Flags()
	flags.StringVar(&o.owner, "owner", "", "a `name` for these files; a field that they set before and now leave out is then unset")
	flags.BoolVar(&o.takeOver, "take-over", false, "take resources from another owner; without --owner, they then have none")
	flags.BoolVar(&o.prune, "prune", false, "delete what the owner has and the files lack")
	flags.IntVar(&o.maxPrune, "max-prune", 5, "prune nothing if the files lack more than this `number` of resources; a cluster with its pools is one")
	flags.BoolVar(&o.keepGoing, "keep-going", false, "after an error in a cluster or pool, go on with the other clusters")
	flags.BoolVar(&o.summary, "summary", false, "group the resources that change alike, and leave out values and progress")
	flags.Func("timeout", "stop after this `duration`, such as 30m; operations that have started go on (default: never)", func(text string) (err error) {
		o.timeout, err = resource.ParseDuration(text)
		return err
	})
	// This takes the place of the shared flag, which no other command can print Markdown for.
	flags.VarP(planFormat{s, o}, "output", "o", "table, json, yaml, or markdown for a pull request's comment")
	return o
}

// planFormat is the value of --output for plan and apply.
type planFormat struct {
	session *session
	options *planOptions
}

func (f planFormat) String() string { return f.session.format.String() }
func (planFormat) Type() string     { return "format" }

func (f planFormat) Set(value string) error {
	if f.options.markdown = value == "markdown"; f.options.markdown {
		value = string(formatTable)
	}
	if f.session.flags.Set("output", value) != nil {
		return errors.New("must be table, json, yaml or markdown")
	}
	return nil
}

func (o *planOptions) check(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("owner") && !resource.IsOwnerName(o.owner):
		return fmt.Errorf("--owner: %q must be like a label's key, such as fleet or acme/fleet", o.owner)
	case o.prune && o.owner == "":
		return errors.New("--prune needs --owner, since it deletes only what that owner has")
	case o.maxPrune < 0:
		return fmt.Errorf("--max-prune: %d must be 0 or more", o.maxPrune)
	}
	return nil
}

// withPlan makes cmd plan the manifests that -f names. It calls then only if the plan has no errors, or --keep-going confines them.
func (s *session) withPlan(cmd *cobra.Command, then func(context.Context, *filesPlan) error) *cobra.Command {
	paths, options := addFilenameFlag(cmd), s.addPlanFlags(cmd)
	cmd.RunE = s.run(func(ctx context.Context, _ []string) error {
		if err := options.check(cmd); err != nil {
			return err
		}
		return withTimeout(ctx, options.timeout, func(ctx context.Context) error {
			p, err := s.planPaths(ctx, *paths, *options)
			if err == nil {
				return then(ctx, p)
			}
			if options.markdown {
				writeMarkdown(s.out, cmd.Name(), nil, s.addAdvice(err))
			}
			return err
		})
	})
	return cmd
}

// withTimeout ends body as Ctrl-C would, unless limit is zero.
func withTimeout(ctx context.Context, limit time.Duration, body func(context.Context) error) error {
	if limit == 0 {
		return body(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(limit, cancel)
	err := body(ctx)
	if !timer.Stop() && err != nil && !errors.Is(err, errDiffers) {
		return errors.Join(err, fmt.Errorf("the --timeout of %s has passed; run the command again to continue", limit))
	}
	return err
}

func (s *session) planPaths(ctx context.Context, paths []string, options planOptions) (*filesPlan, error) {
	files, err := manifest.Read(paths, interruptible{ctx, s.in})
	showPassedOver(s.log, files.PassedOver)
	if err != nil {
		return nil, err
	}
	s.warnOfOtherProjects(files.Manifests)
	p, err := s.planFiles(ctx, files, options)
	if err != nil {
		return nil, err
	}
	return p, p.checkApplicable()
}

// showPassedOver writes a line for each reason.
func showPassedOver(t *terminal, files []manifest.PassedOver) {
	byReason := map[string][]string{}
	for _, file := range files {
		byReason[file.Why] = append(byReason[file.Why], file.File)
	}
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		which := "which"
		if len(byReason[why]) > 1 {
			which = "each of which"
		}
		t.line(faint, "passed over %s, %s %s", firstFew(byReason[why], 20), which, why)
	}
}

// warnOfOtherProjects warns users who expect --project to choose the manifests' project.
func (s *session) warnOfOtherProjects(manifests []*manifest.Manifest) {
	i := slices.IndexFunc(manifests, func(m *manifest.Manifest) bool {
		return m.Name.Project() != resource.Root && m.Name.Project().ID() != s.projectID()
	})
	if i >= 0 && s.flagsGiven["project"] {
		s.log.line(yellow, "warning: --project does not move or narrow manifests; %s names %s", manifests[i].Place(), manifests[i].Name)
	}
}

// printResult ends a command in the formats other than the table, and returns outcome. It
// prints the plan even after a failure, since that names the operations that were started.
func (s *session) printResult(p *filesPlan, command string, outcome error) error {
	switch {
	case p.markdown:
		writeMarkdown(s.out, command, p, outcome)
	case s.format != formatTable:
		return errors.Join(outcome, s.printPlan(p))
	}
	return outcome
}
