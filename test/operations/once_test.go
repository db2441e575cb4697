package operations_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestLostAnswerIsNotSentAgain(t *testing.T) {
	w := start(t, options{})
	for _, write := range []func() *answer{
		w.create,
		func() *answer { return w.Post(cluster+"/nodePools?nodePoolId=p", `{"nodeCount": 1}`) },
		func() *answer { return w.label("x") },
		func() *answer { return w.resize(poolA, 2) },
		func() *answer { return w.Delete(poolB) },
		w.remove,
	} {
		w.Sim.ClearRequests()
		fault := w.onWrite(simkit.Fault{LoseAnswer: true})
		done := write().Succeeds()
		require.Equal(t, 1, fault.Hits())
		require.Len(t, w.Sim.Writes(), 1, steps(done, "description"))
	}
	assert.Empty(t, w.Sim.GKE.Clusters("sim-project"))
}

func TestNamesakeIsNeitherAdoptedNorDeleted(t *testing.T) {
	w := start(t, options{})
	w.namesake(upstream)
	w.create().Fails("UPSTREAM_NAMESAKE")
	w.apply().Fails("UPSTREAM_NAMESAKE")
	w.Delete(poolA).Succeeds()
	w.remove().Succeeds()
	assert.Empty(t, w.Sim.Writes())
}

func TestNamesakeThatWinsTheRaceIsNotAdopted(t *testing.T) {
	w := start(t, options{})
	slow := w.onWrite(simkit.Fault{Hang: simkit.HangBefore})
	op := w.create()
	<-slow.Struck()
	w.namesake(upstream)
	slow.Release()
	op.Fails("UPSTREAM_NAMESAKE")
	w.remove().Succeeds()
	assert.NotNil(t, w.Sim.GKE.Get(upstream))
}

func TestNamesakeThatReplacesOursIsLeftAlone(t *testing.T) {
	w := withCluster(t)
	w.namesake(upstreamA)
	w.resize(poolA, 2).Fails("UPSTREAM_MISSING")
	assert.Equal(t, "MISSING", w.state(poolA))
	w.Delete(poolA).Succeeds()

	// A copy of our mark does not make it ours.
	labels := w.Sim.GKE.Get(upstream).Object("resourceLabels")
	w.namesake(upstream)
	w.edit("resourceLabels", labels)
	w.label("x").Fails("UPSTREAM_MISSING")
	assert.Equal(t, "MISSING", w.state(poolB))
	w.remove().Succeeds()
	assert.Empty(t, w.Sim.Writes())
}

func TestFailedReadIsNoProofOfAbsence(t *testing.T) {
	w := withCluster(t)
	outage := w.Sim.Inject(simkit.Fault{Status: http.StatusServiceUnavailable, Message: "come back later", Times: simkit.Always})
	op := w.remove().Says("come back later")
	assert.Equal(t, "DELETING", w.state(cluster))
	outage.Release()
	op.Succeeds()
	assert.Nil(t, w.Sim.GKE.Get(upstream))
}

func TestDeleteSucceedsIfAnotherIsQuickerAfterManySetbacks(t *testing.T) {
	w := withCluster(t)
	w.onWrite(simkit.Fault{Status: http.StatusTooManyRequests, Times: 6})
	slow := w.onWrite(simkit.Fault{Hang: simkit.HangBefore})
	op := w.remove()
	<-slow.Struck()
	require.NoError(t, w.Sim.GKE.Delete(upstream))
	slow.Release()
	op.Succeeds()
}

func TestWritesThatKeepContradictingReadsFail(t *testing.T) {
	w := start(t, options{})
	w.onWrite(simkit.Fault{Status: http.StatusConflict, Code: codes.AlreadyExists, Times: simkit.Always})
	w.create().Fails("UPSTREAM_REFUSED")
}
