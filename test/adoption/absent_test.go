package adoption_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestASwitchThatThePlatformLeavesOutHasDriftedToFalse(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Post("projects/demo/clusters?clusterId=web",
		`{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {"verticalPodAutoscaling": {"enabled": true}}}`).Succeeds()
	require.NoError(t, g.Sim.GKE.Edit("projects/sim-project/locations/europe-west1-b/clusters/web", func(cluster simkit.Object) {
		cluster.Set("verticalPodAutoscaling", nil)
	}))
	g.Sync()

	assert.Equal(t, []simkit.Object{{"field": "gke.vertical_pod_autoscaling.enabled", "want": true, "got": false}},
		g.Get("projects/demo/clusters/web").OK().Objects("status.drift"))
}
