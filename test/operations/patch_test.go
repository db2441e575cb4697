package operations_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestFailureKeepsFinishedStepsAndDiscardsTheRest(t *testing.T) {
	w := withCluster(t)
	w.onWrite(simkit.Fault{Skip: 1, FailOperation: "the gears are stuck"})
	release := w.Sim.Hold()
	op := w.Patch(cluster, twoSteps).OK()
	queued := w.Get(cluster)
	assert.True(t, queued.Bool("gke.legacyAbac.enabled"))

	release()
	failed := op.Fails("UPSTREAM_REFUSED")
	assert.Contains(t, failed.Text("error.message"), "the gears are stuck")
	assert.Equal(t, []string{"SUCCEEDED", "FAILED"}, steps(failed, "state"))
	after := w.Get(cluster)
	assert.Equal(t, "1.34", after.Text("version"))
	assert.False(t, after.Has("gke.legacyAbac.enabled"))
	assert.NotEqual(t, queued.Text("etag"), after.Text("etag"))

	assert.Len(t, steps(w.Patch(cluster, twoSteps).Succeeds(), "state"), 1)
	assert.True(t, w.Sim.GKE.Get(upstream).Bool("legacyAbac.enabled"))
}

func TestPatchIsValidatedAgainWhenItStarts(t *testing.T) {
	w := withCluster(t)
	w.manage("mode", "PAUSED")
	first := w.Patch(cluster, `{"version": "1.34"}`).OK()
	second := w.Patch(cluster, `{"version": "1.35"}`).OK()
	w.cancel(first)
	w.manage("mode", "MANAGE")
	second.Fails("VERSION_SKEW")
	assert.Empty(t, w.Sim.Writes())
	assert.Equal(t, "1.33", w.Get(cluster).Text("version"))
}

func TestConsoleChangeSurvivesUntilAMaskNamesIt(t *testing.T) {
	w := withCluster(t)
	const body = `{"gke": {"resourceLabels": {"team": "x", "tier": "gold"}}}`
	w.label("x").Succeeds()
	w.edit("resourceLabels.team", "console")
	w.Patch(cluster, body).Succeeds()
	assert.Equal(t, "gold", w.Sim.GKE.Get(upstream).Text("resourceLabels.tier"))
	assert.Equal(t, "console", w.team())
	assert.Len(t, w.Get(cluster).Objects("status.drift"), 1)

	w.Patch(cluster+"?updateMask=gke.resourceLabels.team", body).Succeeds()
	assert.Equal(t, "x", w.team())
	assert.Empty(t, w.Get(cluster).Objects("status.drift"))
}

func TestUnsettingSendsNothingButForKeysListsAndAutoscaling(t *testing.T) {
	w := withCluster(t)
	w.Patch(poolA, `{"autoscaling": {"minNodeCount": 1, "maxNodeCount": 3}, "gke": {"config": {
		"machineType": "e2-standard-4", "imageType": "UBUNTU_CONTAINERD", "labels": {"k": "v"}, "tags": ["web"]}}}`).Succeeds()
	w.Sim.ClearRequests()
	w.Patch(poolA+"?updateMask=gke.config.imageType", `{}`).Succeeds()
	assert.Empty(t, w.Sim.Writes())
	assert.False(t, w.Get(poolA).Has("gke.config.imageType"))

	for mask, there := range map[string]string{
		"gke.config.labels.k": "config.labels.k", "gke.config.tags": "config.tags", "autoscaling": "autoscaling.enabled",
	} {
		require.NotEmpty(t, w.Sim.GKE.Get(upstreamA).Get(there), mask)
		w.Patch(poolA+"?updateMask="+mask, `{}`).Succeeds()
		assert.Empty(t, w.Sim.GKE.Get(upstreamA).Get(there), mask)
	}
}
