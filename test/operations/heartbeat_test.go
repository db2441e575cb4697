package operations_test

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// endlessLease never runs out in a test, so only a heartbeat can end it.
var endlessLease = options{Timing: engine.Timing{Lease: time.Hour}}

// killDuring has a replica start a create, and kills it when the fault strikes. w then takes over.
func (w world) killDuring(fault simkit.Fault) (op *answer, hang *simkit.Injection, stale world) {
	victim, kill := w.Killable(endlessLease)
	victim.Work()
	hang = w.Sim.Inject(fault)
	w.t.Cleanup(hang.Release)
	op = w.create()
	<-hang.Struck()
	kill()
	w.Work()
	return op, hang, world{victim, w.t}
}

func TestALostReplicasWorkResumesBeforeItsLeaseEnds(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]simkit.Match{"in a read": simkit.Reads, "in a write that arrived": simkit.Writes} {
		t.Run(name, func(t *testing.T) {
			w := start(t, options{NoWorkers: true})
			op, hang, stale := w.killDuring(simkit.Fault{Match: call, Hang: simkit.HangAfter})
			op.Succeeds()
			hang.Release()
			w.eventually(func() bool { return stale.Runs() == 0 })
			assert.Len(t, w.Sim.Writes(), 1)
		})
	}
}

func TestAStepThatWasCutShortKeepsItsWholeTimeToSettle(t *testing.T) {
	t.Parallel()
	unarrived := simkit.Fault{Match: simkit.Writes, Hang: simkit.HangBefore}
	t.Run("by a takeover", func(t *testing.T) {
		w := start(t, options{NoWorkers: true})
		op, hang, _ := w.killDuring(unarrived)
		w.settlesAfterTheLease(op, hang)
	})
	t.Run("by a late heartbeat", func(t *testing.T) {
		w := start(t, endlessLease)
		hang := w.Sim.Inject(unarrived)
		t.Cleanup(hang.Release)
		op := w.create()
		<-hang.Struck()
		w.MissHeartbeats()
		w.settlesAfterTheLease(op, hang)
	})
	t.Run("by a late heartbeat, when the next commit fails too", func(t *testing.T) {
		w := start(t, options{NoWorkers: true})
		var left atomic.Int32
		behindProxy := *w.Gateway
		behindProxy.DatabaseURL = loseCommit(t, w.DatabaseURL, &left)
		replica := behindProxy.Replica(endlessLease)
		hang := w.Sim.Inject(unarrived)
		t.Cleanup(hang.Release)
		op := w.create()
		<-hang.Struck()
		left.Store(1)
		replica.MissHeartbeats()
		w.settlesAfterTheLease(op, hang)
	})
}

func TestAStepThatALateHeartbeatKeptFromBeingSentWaitsForNoSettling(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	op := w.create()
	var (
		replica *gatewaytest.Gateway
		left    atomic.Int32
	)
	behindProxy := *w.Gateway
	behindProxy.DatabaseURL = gatewaytest.ProxyDatabase(t, w.DatabaseURL, func(answer []byte) bool {
		if gatewaytest.IsCommit(answer) && left.Add(-1) == 0 {
			replica.MissHeartbeats()
		}
		return false
	})
	replica = behindProxy.Replica(options{NoWorkers: true, Timing: endlessLease.Timing})
	left.Store(2) // The claim, and then the step's record.
	replica.Work()
	op.Succeeds()
	assert.Len(t, w.Sim.Writes(), 1)
}

func TestALaterTakeoverDoesNotRestartTheSettlingTime(t *testing.T) {
	t.Parallel()
	neverSettles := options{NoWorkers: true, Timing: engine.Timing{Lease: time.Hour, Settle: 2 * time.Hour}}
	// loseInARead kills the replica that polls op's step in doubt.
	loseInARead := func(w world, op *answer, kill func()) {
		stored := w.readerOf(op)
		w.eventually(func() bool { return w.phase(op) == "WAITING" })
		read := w.Sim.Inject(simkit.Fault{Match: simkit.Reads, Hang: simkit.HangBefore})
		w.t.Cleanup(read.Release)
		<-read.Struck()
		before := stored()
		kill()
		w.Work()
		w.eventually(func() bool { return stored().Epoch > before.Epoch })

		_, was := before.InFlight()
		_, is := stored().InFlight()
		require.NotNil(w.t, was)
		assert.Equal(w.t, was.GetSendTime().AsTime(), is.GetSendTime().AsTime())
	}
	t.Run("after a failed call", func(t *testing.T) {
		w := start(t, neverSettles)
		sender, kill := w.Killable(neverSettles)
		sender.Work()
		w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Status: http.StatusServiceUnavailable})
		loseInARead(w, w.create(), kill)
	})
	t.Run("after a takeover", func(t *testing.T) {
		w := start(t, neverSettles)
		sender, killSender := w.Killable(neverSettles)
		successor, kill := w.Killable(neverSettles)
		sender.Work()
		write := w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Hang: simkit.HangBefore})
		t.Cleanup(write.Release)
		op := w.create()
		<-write.Struck()
		killSender()
		successor.Work()
		loseInARead(w, op, kill)
	})
}

// readerOf returns a function that reads op's row.
func (w world) readerOf(op *answer) func() *resource.Operation {
	s, err := store.Open(w.t.Context(), w.DatabaseURL, slog.Default())
	require.NoError(w.t, err)
	w.t.Cleanup(s.Close)
	return func() *resource.Operation {
		stored, err := s.Operation(w.t.Context(), resource.Name(op.Name()))
		require.NoError(w.t, err)
		return stored
	}
}

func (w world) settlesAfterTheLease(op *answer, hang *simkit.Injection) {
	w.eventually(func() bool { return w.phase(op) == "WAITING" })
	stored := w.readerOf(op)()
	_, sent := stored.InFlight()
	assert.Greater(w.t, sent.GetSendTime().AsTime(), stored.Meta.GetCreateTime().AsTime().Add(endlessLease.Timing.Lease))

	hang.Release()
	op.Succeeds()
	assert.Len(w.t, w.Sim.Writes(), 1)
}

func TestAReplicaEndsItsCallsWhenItsHeartbeatIsLateAndWorksOn(t *testing.T) {
	w := start(t, endlessLease)
	hang := w.onWrite(simkit.Fault{Hang: simkit.HangAfter})
	defer hang.Release()
	op := w.create()
	<-hang.Struck()
	w.MissHeartbeats()
	op.Succeeds()
	w.label("web").Succeeds()
	assert.Len(t, w.Sim.Writes(), 2)
}
