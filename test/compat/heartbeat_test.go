package compat_test

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// The release has no heartbeat, so its calls go on until its lease ends. It also leaves the name of the last holder in the row.
func TestALeaseThatTheReleaseTookFromALostReplicaDoesNotEndEarly(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	g := newDatabase(t)
	s, err := store.Open(t.Context(), g.DatabaseURL, slog.Default())
	require.NoError(t, err)
	defer s.Close()
	isDue := func() bool {
		due, err := s.Due(t.Context(), store.Capacity{Total: 1, Each: 1})
		return assert.NoError(t, err) && len(due) > 0
	}
	conn := pgtest.Connect(t, g.DatabaseURL)

	victim, kill := g.Killable(gatewaytest.Options{Timing: engine.Timing{Lease: time.Hour}})
	victim.Work()
	read := g.Sim.Inject(simkit.Fault{Match: simkit.Reads, Hang: simkit.HangAfter})
	defer read.Release()
	op := g.Post(clusters+"?clusterId=gke", example(t, "gke")).OK()
	<-read.Struck()
	kill()
	require.Eventually(t, isDue, time.Minute, 10*time.Millisecond)

	write := g.Sim.Inject(simkit.Fault{Match: simkit.Writes, Hang: simkit.HangBefore})
	released(t, g, true)
	_, err = conn.Exec(t.Context(), `UPDATE operations SET lease_time = now()`)
	require.NoError(t, err)
	<-write.Struck()
	assert.False(t, isDue())
	write.Release()
	finishOnce(t, g, []*gatewaytest.Answer{op})
}

// A step in doubt has fields that the release does not know.
func TestTheReleaseResolvesAStepThatWasLeftInDoubt(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	g := newDatabase(t)
	sender := today(t, g, true)
	// Reads fail from the write on, so that the sender cannot find out what became of it.
	var sent atomic.Bool
	outage := g.Sim.Inject(simkit.Fault{Status: http.StatusServiceUnavailable, CarryOut: true, Times: simkit.Always, Match: func(r simkit.Request) bool {
		if simkit.Writes(r) {
			sent.Store(true)
		}
		return sent.Load()
	}})
	op := g.Post(clusters+"?clusterId=gke", example(t, "gke")).OK()
	g.Until(op.Name(), func(now *gatewaytest.Answer) bool { return now.Text("metadata.phase") == "WAITING" })
	sender.stop()
	require.Equal(t, "IN_DOUBT", g.Get(op.Name()).Objects("metadata.steps")[0].Text("state"))

	outage.Release()
	released(t, g, true)
	finishOnce(t, g, []*gatewaytest.Answer{op})
}
