package operations_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

// lockClusters holds every cluster's row, as a forgotten transaction would.
func (w world) lockClusters() (unlock func()) {
	conn := pgtest.Connect(w.t, w.DatabaseURL)
	_, err := conn.Exec(w.t.Context(), `BEGIN; SELECT FROM resources WHERE project = 'projects/demo' FOR UPDATE`)
	require.NoError(w.t, err)
	return func() {
		_, err := conn.Exec(w.t.Context(), `ROLLBACK`)
		require.NoError(w.t, err)
	}
}

// setForNewSessions changes a setting of the database, for the connections that open from now on.
func (w world) setForNewSessions(conn *pgx.Conn, setting string) {
	_, err := conn.Exec(w.t.Context(), "ALTER DATABASE "+conn.Config().Database+" "+setting)
	require.NoError(w.t, err)
}

func TestWritersOfALockedClusterLeaveConnectionsForOthers(t *testing.T) {
	w := withCluster(t)
	unlock, watcher := w.lockClusters(), pgtest.Connect(w.t, w.DatabaseURL)
	blocked := func() (count int) {
		require.NoError(t, watcher.QueryRow(t.Context(),
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&count))
		return count
	}
	var writers sync.WaitGroup
	answers := make([]*answer, 40)
	for i := range answers {
		writers.Go(func() { answers[i] = w.Patch(cluster, fmt.Sprintf(`{"description": "%d"}`, i)) })
	}
	w.eventually(func() bool { return blocked() > 0 })
	w.Post("projects?projectId=other", `{}`).OK()
	w.Post("projects/other/clusters?validateOnly=true", noPools).OK()
	assert.Equal(t, "ACTIVE", w.state(cluster))
	assert.Equal(t, 1, blocked())
	unlock()
	writers.Wait()
	for _, written := range answers {
		written.OK()
	}
}

func TestLockTimeoutIsRetryable(t *testing.T) {
	w := withCluster(t)
	w.setForNewSessions(pgtest.Connect(w.t, w.DatabaseURL), "SET lock_timeout = '50ms'")
	impatient := w.Replica(options{NoWorkers: true})
	unlock := w.lockClusters()
	assert.Contains(t, string(impatient.Patch(cluster, `{"description": "x"}`).Refused("UNAVAILABLE").JSON()), "retryDelay")
	unlock()
	impatient.Patch(cluster, `{"description": "x"}`).OK()
}

func TestConnectionsFromAReadOnlyPeriodAreReplaced(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	admin := pgtest.Connect(w.t, w.DatabaseURL)
	w.setForNewSessions(admin, "SET default_transaction_read_only = on")
	replica := w.Replica(options{NoWorkers: true})
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { replica.Get("projects/demo").OK() })
	}
	readers.Wait()
	w.setForNewSessions(admin, "RESET default_transaction_read_only")

	replica.Post("projects", `{}`).Refused("UNAVAILABLE")
	for range 8 {
		replica.Post("projects", `{}`).OK()
	}
}
