package operations_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// waitingDelete returns a delete that is held just before it checks its guards, and what lets it go on.
func waitingDelete(t *testing.T) (w world, op *answer, resume func()) {
	w = withCluster(t)
	slow := w.Sim.Inject(simkit.Fault{Hang: simkit.HangBefore})
	op = w.remove()
	<-slow.Struck()
	return w, op, slow.Release
}

func TestProtectionRaisedWhileADeleteWaitsHolds(t *testing.T) {
	for _, name := range []string{cluster, poolA} {
		t.Run(path.Base(name), func(t *testing.T) {
			w, op, resume := waitingDelete(t)
			w.Patch(name, `{"deletionProtection": true}`).Succeeds()
			resume()
			op.Fails("DELETION_PROTECTED")
			w.Delete(cluster + "?force=true").Refused("DELETION_PROTECTED")
			assert.Equal(t, "ACTIVE", w.state(cluster))
			assert.Empty(t, w.Sim.Writes())
		})
	}
}

func TestOrphanOrObserveSetWhileADeleteWaitsHolds(t *testing.T) {
	for field, value := range map[string]string{"deletionPolicy": "ORPHAN", "mode": "OBSERVE"} {
		t.Run(value, func(t *testing.T) {
			w, op, resume := waitingDelete(t)
			w.manage(field, value)
			resume()
			op.Succeeds()
			w.Get(cluster).Refused("NOT_FOUND")
			assert.Empty(t, w.Sim.Writes())
		})
	}
}

func TestPauseHoldsADeleteUntilItIsLifted(t *testing.T) {
	w, op, resume := waitingDelete(t)
	w.manage("mode", "PAUSED")
	resume()
	op.Says("is PAUSED")
	assert.Empty(t, w.Sim.Writes())
	w.manage("mode", "MANAGE")
	op.Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstream))
}

func TestObserveStopsQueuedAndNewChanges(t *testing.T) {
	w := withCluster(t)
	w.manage("mode", "PAUSED")
	queued := w.resize(poolA, 2).Says("is PAUSED")
	w.manage("mode", "OBSERVE")
	queued.Fails("OBSERVE_ONLY")
	w.label("x").Refused("OBSERVE_ONLY")
	w.Delete(poolB).Succeeds()
	assert.Empty(t, w.Sim.Writes())
}

func TestOrphaningNeedsNoPlatformAndEndsOtherOperations(t *testing.T) {
	w := withCluster(t)
	w.Sim.Hold()
	stuck := w.started(w.resize(poolA, 2))
	w.manage("deletionPolicy", "ORPHAN")
	assert.True(t, w.remove().Bool("done"))
	stuck.Fails("CANCELLED")
	assert.Len(t, w.Sim.Writes(), 1)
}

func TestObserveOnAnInitialPoolStopsTheCreate(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	op := w.create()
	w.Patch(poolB, `{"management": {"mode": "OBSERVE"}}`).Succeeds()
	w.Work()
	op.Fails("OBSERVE_ONLY")
	assert.Empty(t, w.Sim.Writes())
}

func TestAPoolWithoutARecordGoesOnlyByForce(t *testing.T) {
	w := start(t, options{})
	w.Post("projects/demo/clusters?clusterId=c", noPools).Succeeds()
	w.namesake(upstreamA)
	w.Delete(cluster).Fails("HAS_NODE_POOLS")
	assert.NotNil(t, w.Sim.GKE.Get(upstreamA))
	w.remove().Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstream))
}
