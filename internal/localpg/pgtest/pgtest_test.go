package pgtest_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func execute(ctx context.Context, url, sql string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

func TestDatabaseIsPrivateAndDropped(t *testing.T) {
	t.Parallel()
	var url string
	require.NoError(t, execute(t.Context(), pgtest.Database(t), "CREATE TABLE things ()"))
	t.Run("another test", func(t *testing.T) {
		url = pgtest.Database(t)
		require.NoError(t, execute(t.Context(), url, "CREATE TABLE things ()"))
	})
	require.ErrorContains(t, execute(t.Context(), url, "SELECT 1"), "does not exist")
}

func TestTemplateIsPreparedOnce(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	template := pgtest.NewTemplate(func(ctx context.Context, url string) error {
		runs.Add(1)
		return execute(ctx, url, "CREATE TABLE things (id int PRIMARY KEY)")
	})
	for range 4 {
		t.Run("copy", func(t *testing.T) {
			t.Parallel()
			require.NoError(t, execute(t.Context(), template.Database(t), "INSERT INTO things VALUES (1)"))
			require.EqualValues(t, 1, runs.Load())
		})
	}
}
