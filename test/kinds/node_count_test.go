package kinds_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// checkNodeCount checks that a cluster has the nodes of its pools if their sizes are known, and that a summary agrees.
func checkNodeCount(t *testing.T, g *gatewaytest.Gateway, name string) {
	t.Helper()
	cluster := g.Get(name).OK()
	kind, sum, known := cluster.Text("kind"), 0, true
	for _, pool := range g.Get(name + "/nodePools").OK().Objects("nodePools") {
		sum, known = sum+pool.Int("status.nodeCount"), known && pool.Has("status.nodeCount")
	}
	if known && kind != "ATTACHED" && !strings.HasSuffix(kind, "_ADMIN") {
		assert.True(t, cluster.Has("status.nodeCount"))
		assert.Equal(t, sum, cluster.Int("status.nodeCount"))
	} else if kind != "GKE" { // GKE reports the total itself.
		assert.False(t, cluster.Has("status.nodeCount"))
	}
	assert.Equal(t, cluster.Int("status.nodeCount"), g.Get(demo + "/clusters:summarize").OK().Objects("groups")[0].Int("nodes"))
}

func TestTheNodeCountFollowsAResizeAndSurvivesASync(t *testing.T) {
	g := start(t)
	cluster := createExample(t, g, "eks")
	before := g.Get(cluster).Int("status.nodeCount")
	pool := readExample(t, "eks-pool")
	delete(pool, "autoscaling")
	pool["nodeCount"] = 2
	made := g.Post(cluster+"/nodePools?nodePoolId=more", string(pool.JSON())).Succeeds().Text("metadata.target")
	g.Patch(made, `{"nodeCount": 7}`).Succeeds()
	assert.Equal(t, before+7, g.Get(cluster).Int("status.nodeCount"))
	g.Sync()
	assert.Equal(t, before+7, g.Get(cluster).Int("status.nodeCount"))
}
