package remote

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func (s *session) summarizeCommand() *cobra.Command {
	var (
		filter string
		fields []string
	)
	cmd := &cobra.Command{
		Use: "summarize", Short: "Count clusters and their nodes, in groups", Args: argsFromUsage,
		Example: "  fleetgate clusters summarize --group-by kind,status.version\n" +
			"  fleetgate clusters summarize --group-by labels.team --filter labels.env=prod",
		RunE: s.run(func(ctx context.Context, _ []string) error {
			for i, field := range fields {
				fields[i] = strings.TrimSpace(field)
			}
			summary, err := s.summarize(ctx, filter, fields...)
			if err != nil {
				return err
			}
			if s.format != formatTable {
				return s.print(summary)
			}
			header := strings.ToUpper(escape(strings.Join(append(fields, "clusters", "nodes"), " ")))
			return printList(s, summary.GetGroups(), header, func(group *v1.ClusterGroup) (row []string) {
				for _, field := range fields {
					row = append(row, group.GetValues()[field])
				}
				return append(row, strconv.Itoa(int(group.GetClusters())), strconv.Itoa(int(group.GetNodes())))
			})
		}),
	}
	addFilterFlag(cmd, &filter)
	cmd.Flags().StringSliceVar(&fields, "group-by", []string{"kind"}, "up to three `fields` of the filter, such as project, state or labels.team")
	return cmd
}

// summarize counts the clusters that --project selects.
func (s *session) summarize(ctx context.Context, filter string, groupBy ...string) (*v1.SummarizeClustersResponse, error) {
	summary, err := s.client.Clusters.SummarizeClusters(ctx, &v1.SummarizeClustersRequest{
		Parent: s.listParent(clusterType.pattern), Filter: filter, GroupBy: strings.Join(groupBy, ","),
	})
	if summary.GetTruncated() {
		s.log.line(yellow, "warning: only the %d largest groups by %s are counted", len(summary.GetGroups()), strings.Join(groupBy, " and "))
	}
	return summary, err
}
