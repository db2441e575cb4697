package remote

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func (s *session) whoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use: "whoami", Short: "Show who the server takes you for", Args: argsFromUsage, Example: "  fleetgate whoami",
		RunE: s.run(func(ctx context.Context, _ []string) error {
			caller, err := s.client.Callers.GetCaller(ctx, &v1.GetCallerRequest{})
			switch {
			case err != nil:
				return err
			case s.format != formatTable:
				return s.print(caller)
			}
			return s.out.table("PRINCIPAL GROUPS SERVER PROJECT", [][]string{
				{caller.GetPrincipal(), strings.Join(caller.GetGroups(), ","), s.server, s.projectID()},
			})
		}),
	}
}
