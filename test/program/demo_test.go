package program

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestTheDemoHasAWholeFleetAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	data, temporary := t.TempDir(), t.TempDir()
	dev := start(t, []string{"TMPDIR=" + temporary, "FLEETGATE_DATABASE_URL=postgres://127.0.0.1:1/own"},
		devArgs(data, "--demo", "--credentials-dir", data)...)
	api := gatewaytest.NewClient(t, dev.url)

	clusters := api.Get("projects/-/clusters?pageSize=100").OK().Objects("clusters")
	assert.Len(t, clusters, 60)
	kinds, states, drifted := map[string]bool{}, map[string]int{}, 0
	for _, cluster := range clusters {
		kinds[cluster.Text("kind")] = true
		states[cluster.Text("state")]++
		if cluster.Has("status.drift") {
			drifted++
		}
	}
	assert.Len(t, kinds, len(v1.Kind_name)-1, "every kind")
	assert.Equal(t, map[string]int{"ACTIVE": 58, "DEGRADED": 1, "FAILED": 1}, states)
	assert.Equal(t, 3, drifted)
	api.Until("projects/data/clusters/etl-legacy", func(a *gatewaytest.Answer) bool { return a.Has("status.violations") })
	api.Post("projects/data/clusters:import", `{"provider": "providers/sim-gcp", "kind": "GKE", "location": "europe-west1-b", "upstreamId": "build-farm"}`).Succeeds()

	assert.Equal(t, "Catch up with staging", api.Get("projects/data/operations?filter=failed=true").OK().Objects("operations")[0].Text("metadata.reason"))

	const rollout = "rollouts/upgrade-1-34"
	assert.Equal(t, "AWAITING_APPROVAL", api.Get(rollout).OK().Text("status.reason"))
	api.With("Authorization", "Bearer demo-viewer").Post(rollout+":approve", `{"stage": "staging"}`).Refused("PERMISSION_DENIED")
	api.Post(rollout+":approve", `{"stage": "staging"}`).OK()

	require.NoError(t, dev.stop(syscall.SIGINT))
	for _, dir := range []string{data, temporary} {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, entries)
	}
}
