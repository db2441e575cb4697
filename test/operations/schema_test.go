package operations_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMigrationsTakeTurnsAndAnOldSchemaIsRefused(t *testing.T) {
	t.Parallel()
	w := world{&gatewaytest.Gateway{DatabaseURL: pgtest.Database(t)}, t}
	s, err := store.Open(t.Context(), w.DatabaseURL, slog.Default())
	require.NoError(t, err)
	defer s.Close()
	require.ErrorIs(t, s.CheckSchema(t.Context()), store.ErrSchemaTooOld)

	var (
		group errgroup.Group
		ran   [2]int
	)
	for i := range ran {
		group.Go(func() (err error) {
			ran[i], err = s.Migrate(t.Context())
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.Zero(t, min(ran[0], ran[1]))
	require.NoError(t, s.CheckSchema(t.Context()))

	w.sql(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	require.NoError(t, s.CheckSchema(t.Context()), "a newer schema")
	w.sql(`DELETE FROM goose_db_version WHERE version_id > 0`)
	require.ErrorIs(t, s.CheckSchema(t.Context()), store.ErrSchemaTooOld)
}
