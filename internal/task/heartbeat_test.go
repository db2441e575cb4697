package task_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALeaseEndsEarlyOnlyIfAnotherReplicaWitnessedTheSilence(t *testing.T) {
	w := start(t)
	// Replica 1 holds the task, and last beat an hour ago. The times are those of replica 2, in minutes ago.
	for name, c := range map[string]struct {
		steady, beat int
		lost         bool
	}{
		"the other kept beating":            {steady: 120, beat: 0, lost: true},
		"both are silent":                   {steady: 120, beat: 59},
		"the database has just come back":   {steady: 5, beat: 0},
		"the database came back long since": {steady: 15, beat: 0, lost: true},
	} {
		_, err := w.conn.Exec(t.Context(), `DELETE FROM heartbeats; UPDATE tasks SET lease_time = 'infinity', holder = 1`)
		require.NoError(t, err)
		_, err = w.conn.Exec(t.Context(), `INSERT INTO heartbeats VALUES
			(1, '10 min', now() - interval '60 min', now() - interval '120 min'),
			(2, '10 min', now() - $1 * interval '1 min', now() - $2 * interval '1 min')`, c.beat, c.steady)
		require.NoError(t, err)
		claimed, err := w.store.ClaimTasks(t.Context(), "test", 1, time.Hour)
		require.NoError(t, err)
		assert.Equal(t, c.lost, len(claimed) == 1, name)
	}
}

func TestAGapInAReplicasOwnHeartbeatsMakesItNoWitness(t *testing.T) {
	w := start(t)
	w.store.WatchForOutages(t.Context())
	w.store.StartHeartbeat(t.Context(), time.Hour)
	claimed, err := w.store.ClaimTasks(t.Context(), "test", 1, time.Hour)
	require.NoError(t, err)
	require.Len(t, claimed, 1)
	w.await(`SELECT FROM tasks JOIN heartbeats ON holder = replica`)

	w.await(`UPDATE heartbeats SET steady_time = now() - interval '1 day'`)
	w.await(`SELECT FROM heartbeats WHERE beat_time > steady_time + interval '1 day'`)
	w.await(`UPDATE heartbeats SET beat_time = now() - interval '31 min'`)
	w.await(`SELECT FROM heartbeats WHERE steady_time > now() - interval '1 min'`)
}
