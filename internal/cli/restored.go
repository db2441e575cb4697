package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/service"
)

func restoredCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:   "restored",
		Short: "Make a database that was restored from a backup safe to serve",
		Long: "Run this after a restore from backup and before any server starts. It fails the unfinished\n" +
			"operations, pauses the rollouts and what is managed, clears and lists every expiry, voids resume\n" +
			"tokens, and moves webhooks to the end of the log. It calls no platform.",
		Example: "  fleetgate restored --database-url postgres://fleetgate@db.internal/fleetgate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			s, err := openStore(cmd.Context(), url, logger)
			if err != nil {
				return err
			}
			defer s.Close()
			if err := s.CheckSchema(cmd.Context()); err != nil {
				return err
			}
			backend := service.NewBackend(engine.Config{Store: s, Drivers: Drivers(), Logger: logger})
			rollouts, rolloutsErr := backend.Rollouts.PauseAfterRestore(cmd.Context())
			for _, name := range rollouts {
				fmt.Fprintf(cmd.OutOrStdout(), "Paused %s.\n", name)
			}
			done, err := backend.Engine.Admitter.PauseAfterRestore(cmd.Context())
			// They are listed after an error too, since a second run no longer finds them.
			for _, name := range slices.Sorted(maps.Keys(done.Expiries)) {
				fmt.Fprintf(cmd.OutOrStdout(), "Cleared the expiry of %s, which was %s.\n", name, resource.FormatTime(done.Expiries[name]))
			}
			webhooks, webhooksErr := backend.Webhooks.SkipToEndAfterRestore(cmd.Context())
			if err := cmp.Or(rolloutsErr, err, webhooksErr); err != nil {
				return fmt.Errorf("%w; run it again before you serve", err)
			}
			if webhooks > 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "Webhooks moved to the end of the log: %d.\n", webhooks)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Operations failed: %d. Clusters and templates paused: %d. Resume tokens are void.\n"+
				"Check each one's drift, and then set its management.mode to MANAGE.\n", done.Failed, done.Paused)
			return err
		},
	}
	cmd.Flags().StringVar(&url, "database-url", "", databaseURLHelp)
	return cmd
}
