package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

const violatingFilter = "violations:*"

func (s *session) violationsCommand() *cobra.Command {
	var guardrail string
	cmd := &cobra.Command{
		Use: "violations [CLUSTER]", Short: "Show what breaks a guardrail; exit 2 if anything does",
		Long: "Show the clusters and node pools that break a guardrail now, and exit with 2 if any does.\n" +
			"A cluster's name covers its node pools, and no name covers everything that you can see.",
		Example: "  fleetgate violations\n  fleetgate violations --project demo --guardrail guardrails/max-nodes",
		Args:    argsFromUsage, ValidArgsFunction: s.completeNames(clusterType),
		RunE: s.run(func(ctx context.Context, args []string) error {
			clusters, pools, err := s.clustersAndPools(ctx, args, violatingFilter, violatingFilter)
			if err != nil {
				return err
			}
			// A misspelt name would otherwise look like a fleet that keeps the rule.
			if guardrail != "" {
				if guardrail, err = s.findGuardrail(ctx, guardrail); err != nil {
					return fmt.Errorf("--guardrail: %w", err)
				}
			}
			return s.printViolations(slices.Concat(clusters, pools), guardrail)
		}),
	}
	cmd.Flags().StringVar(&guardrail, "guardrail", "", "only the violations of the guardrail with this `name`")
	return cmd
}

func (s *session) findGuardrail(ctx context.Context, arg string) (string, error) {
	name, err := s.fullName(guardrailType.pattern, arg)
	if err == nil {
		_, err = s.invoke(ctx, guardrailType, "Get", jsonObject{"name": name})
	}
	return name, err
}

func (s *session) printViolations(resources []proto.Message, guardrail string) error {
	slices.SortFunc(resources, func(a, b proto.Message) int { return cmp.Compare(nameOf(a), nameOf(b)) })
	var found []*structpb.Struct
	for _, m := range resources {
		for _, violation := range violationsOf(m) {
			if guardrail == "" || guardrail == violation.GetGuardrail() {
				found = append(found, &structpb.Struct{Fields: map[string]*structpb.Value{
					"name":      structpb.NewStringValue(nameOf(m)),
					"guardrail": structpb.NewStringValue(violation.GetGuardrail()), "message": structpb.NewStringValue(violation.GetMessage()),
				}})
			}
		}
	}
	if len(found) == 0 && s.format == formatTable {
		s.out.line(green, "No violations.")
		return nil
	}
	err := printList(s, found, "NAME GUARDRAIL MESSAGE", func(violation *structpb.Struct) []string {
		f := violation.GetFields()
		return []string{f["name"].GetStringValue(), f["guardrail"].GetStringValue(), f["message"].GetStringValue()}
	})
	if err == nil && len(found) > 0 {
		return errDiffers
	}
	return err
}

// violationsOf returns none for a type that guardrails do not apply to.
func violationsOf(m proto.Message) []*v1.Violation {
	if status, ok := statusOf(m).(interface{ GetViolations() []*v1.Violation }); ok {
		return status.GetViolations()
	}
	return nil
}
