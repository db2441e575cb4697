package remote

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func (s *session) resourceCommand(t resourceType, more ...*cobra.Command) *cobra.Command {
	group := Group(t.command, "Work with "+t.noun+"s", append([]*cobra.Command{s.listCommand(t), s.getCommand(t), s.deleteCommand(t)}, more...)...)
	if t.writes != nil {
		group.AddCommand(s.createCommand(t), s.updateCommand(t))
	}
	if t.of.RootOrProject {
		group.PersistentFlags().BoolVar(&s.root, "root", false, "work at the root, which covers every project, and not in one project")
	}
	return group
}

func (s *session) listCommand(t resourceType) *cobra.Command {
	var (
		filter string
		order  listOrder
	)
	cmd := &cobra.Command{
		Use: "list", Short: "List " + t.noun + "s", Args: argsFromUsage,
		Example: fmt.Sprintf("  fleetgate %s list --filter %s", t.command, t.filter),
		RunE: s.run(func(ctx context.Context, args []string) error {
			all, err := s.listNamed(ctx, t, args, filter)
			if err != nil {
				return err
			}
			order.sort(all)
			if s.format != formatTable {
				return printAll(s, all)
			}
			return t.showTable(s.out, all...)
		}),
	}
	if t.noun == poolType.noun {
		cmd.Use, cmd.ValidArgsFunction = "list [CLUSTER]", s.completeNames(clusterType)
	}
	addFilterFlag(cmd, &filter)
	addOrderFlag(cmd, &order)
	return cmd
}

// listNamed lists what is in the cluster that args names, or without one all that is in scope.
func (s *session) listNamed(ctx context.Context, t resourceType, args []string, filter string) ([]proto.Message, error) {
	if len(args) == 0 {
		return s.listInScope(ctx, t, filter)
	}
	cluster, err := s.fullName(clusterType.pattern, args[0])
	if err != nil {
		return nil, err
	}
	return s.listAll(ctx, t, cluster, filter)
}

func addFilterFlag(cmd *cobra.Command, filter *string) {
	cmd.Flags().StringVar(filter, "filter", "", "only those that match an AIP-160 `expression`")
}

// withNameArg makes a command whose first argument is a resource. body gets its full name, and the other arguments.
func (s *session) withNameArg(t resourceType, cmd *cobra.Command, body func(ctx context.Context, name string, args []string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = argsFromUsage, s.completeNames(t)
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		name, err := s.fullName(t.pattern, args[0])
		if err != nil {
			return err
		}
		err = body(ctx, name, args[1:])
		if t.of.RootOrProject && name != args[0] && !s.root && s.project != "" && status.Code(err) == codes.NotFound {
			return fmt.Errorf("%w\nfor a %s at the root, add --root", err, t.noun)
		}
		return err
	})
	return cmd
}

func (s *session) resizeCommand() *cobra.Command {
	cmd := s.withNameArg(poolType, &cobra.Command{
		Use: "resize NAME NODES", Short: "Set the number of nodes, in all zones together",
		Example: "  fleetgate nodepools resize web/general 4 --project demo",
	}, func(ctx context.Context, name string, args []string) error {
		count, err := strconv.ParseUint(args[0], 10, 31)
		if err != nil {
			return fmt.Errorf("NODES must be a whole number, not %q", args[0])
		}
		pool, err := s.client.NodePools.GetNodePool(ctx, &v1.GetNodePoolRequest{Name: name})
		if err != nil {
			return err
		}
		if pool.GetAutoscaling() != nil {
			return fmt.Errorf("the autoscaler sizes %s; change its autoscaling with `fleetgate apply`", name)
		}
		body := jsonObject{"name": name, "etag": pool.GetEtag(), "nodeCount": count}
		return s.invokeAndFinish(ctx, poolType, "Update", jsonObject{"nodePool": body, "updateMask": "nodeCount"})
	})
	s.addNoWaitFlag(cmd)
	s.addDryRunFlag(cmd)
	return cmd
}
