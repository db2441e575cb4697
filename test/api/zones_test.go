package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNewZonesShowInThePoolsStatus(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.Post("projects/demo/clusters?clusterId=web", `{"provider": "providers/sim-gcp", "location": "europe-west1",
		"gke": {"locations": ["europe-west1-b", "europe-west1-c"]}, "initialNodePools": {"main": {"nodeCount": 2}}}`).Succeeds()
	g.Patch("projects/demo/clusters/web", `{"gke": {"locations": ["europe-west1-b", "europe-west1-c", "europe-west1-d"]}}`).Succeeds()

	pool := g.Get("projects/demo/clusters/web/nodePools/main").OK()
	assert.Equal(t, 3, pool.Int("status.nodeCount"))
	assert.Len(t, pool.Objects("status.drift"), 1)
}
