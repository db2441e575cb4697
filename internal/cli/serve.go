package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
)

func serveCommand() *cobra.Command {
	var flags gatewayFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API and the workers",
		Long:  "Run the API and the workers. Any number of replicas may share one database.",
		Example: "  fleetgate serve --database-url postgres://fleetgate@db.internal/fleetgate \\\n" +
			"    --token-file tokens.yaml --admin group:platform --credentials-dir /etc/fleetgate/credentials",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, logger := cmd.Context(), slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			if flags.tokenFile == "" {
				return errors.New("serve does not start without authentication: pass --token-file")
			}
			if len(flags.admins) == 0 {
				return errors.New("nobody could call this server: pass --admin, such as --admin group:platform")
			}
			g, err := flags.prepare(ctx, logger, false)
			if err != nil {
				return err
			}
			defer g.close()
			if err := g.connect(ctx, flags.databaseURL); err != nil {
				return err
			}
			if err := g.store.CheckSchema(ctx); err != nil {
				return err
			}
			logger.InfoContext(ctx, "ready", "http", g.http.Addr().String(), "grpc", g.grpc.Addr().String(), "workers", flags.workers)
			return g.run(ctx)
		},
	}
	flags.add(cmd.Flags())
	return cmd
}
