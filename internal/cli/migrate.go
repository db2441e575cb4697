package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/fleetgate/fleetgate/internal/store"
)

const databaseURLHelp = "PostgreSQL `URL`, such as postgres://user:password@host:5432/fleetgate"

func migrateCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:     "migrate",
		Short:   "Bring the database's schema up to date",
		Long:    "Bring the database's schema up to date. It only goes forward, and is safe to run twice at once.",
		Example: "  fleetgate migrate --database-url postgres://fleetgate@db.internal/fleetgate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := openStore(cmd.Context(), url, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
			if err != nil {
				return err
			}
			defer s.Close()
			ran, err := s.Migrate(cmd.Context())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The schema is up to date. Migrations run: %d.\n", ran)
			return err
		},
	}
	cmd.Flags().StringVar(&url, "database-url", "", databaseURLHelp)
	return cmd
}

func openStore(ctx context.Context, url string, logger *slog.Logger) (*store.Store, error) {
	if url == "" {
		return nil, errors.New("--database-url is required; to try fleetgate without a database of your own, run `fleetgate dev`")
	}
	return store.Open(ctx, url, logger)
}
