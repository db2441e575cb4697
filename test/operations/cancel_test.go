package operations_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestCancelStopsWhatHasNoStepInFlight(t *testing.T) {
	w := withCluster(t)
	before := w.Get(cluster).Text("etag")
	other, _ := w.busy()
	waiting, queued := w.label("x").Says(other), w.label("y").Says("behind")
	w.cancel(queued)
	assert.Equal(t, "DONE", w.phase(queued))
	queued.Fails("CANCELLED")
	assert.Equal(t, "x", w.Get(cluster).Text("gke.resourceLabels.team"))

	w.cancel(waiting)
	waiting.Fails("CANCELLED")
	assert.Equal(t, before, w.Get(cluster).Text("etag"))
}

func TestCancelWaitsForAStepThatCannotBeStopped(t *testing.T) {
	w := withCluster(t)
	release := w.Sim.Hold()
	op := w.started(w.Patch(cluster, twoSteps))
	w.cancel(op)
	w.Sim.Await(t, simkit.On("POST", ":cancel$"))
	assert.Equal(t, "RUNNING", w.phase(op))
	release()
	assert.Equal(t, []string{"SUCCEEDED", "SKIPPED"}, steps(op.Fails("CANCELLED"), "state"))
	assert.Equal(t, "1.34", w.Get(cluster).Text("version"))
	assert.False(t, w.Get(cluster).Has("gke.legacyAbac.enabled"))
}

func TestCancelStopsANodeUpgradeUpstream(t *testing.T) {
	w := withCluster(t)
	finished := w.Patch(cluster, `{"version": "1.34"}`).Succeeds()
	w.cancel(finished)
	finished.Succeeds()

	w.Sim.Hold()
	w.Sim.Inject(simkit.Fault{Match: simkit.On("POST", ":cancel$"), Status: http.StatusUnauthorized})
	op := w.started(w.Patch(poolA, `{"version": "1.34"}`))
	w.cancel(op)
	assert.Equal(t, []string{"FAILED"}, steps(op.Fails("CANCELLED"), "state"))
}

func TestACancelDuringAPollIsNotPutOffByThePause(t *testing.T) {
	w := start(t, options{Timing: engine.Timing{MinPause: time.Hour, MaxPause: time.Hour}})
	w.Sim.Hold()
	isPoll := simkit.On("GET", "/operations/")
	poll := w.Sim.Inject(simkit.Fault{Match: isPoll, Hang: simkit.HangAfter})
	op := w.create()
	<-poll.Struck()
	w.cancel(op)
	poll.Release()
	w.eventually(func() bool { return len(w.Sim.Requests(isPoll)) > 1 })
}

func TestDeleteCatchesAnAbandonedCreateThatComesLate(t *testing.T) {
	w := start(t, options{})
	slow := w.onWrite(simkit.Fault{Hang: simkit.HangBefore})
	create := w.create()
	<-slow.Struck()
	w.cancel(create)
	assert.Equal(t, "RUNNING", w.phase(create))
	w.cancel(create)
	assert.Equal(t, []string{"ABANDONED"}, steps(create.Fails("CANCELLED"), "state"))

	pool := w.Delete(poolA).Says("may still take effect")
	slow.Release()
	pool.Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstreamA))
	assert.NotNil(t, w.Sim.GKE.Get(upstreamB))
	w.remove().Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstream))
}
