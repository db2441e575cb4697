// Package quotas_test tests projects' quotas and usage through the REST API.
package quotas_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	project  = "projects/demo"
	web      = project + "/clusters/web"
	pool     = web + "/nodePools/p"
	upstream = "projects/sim-project/locations/europe-west1-b/clusters/"
	exceeded = "QUOTA_EXCEEDED"
	allZones = `{"gke": {"locations": ["europe-west1-b", "europe-west1-c", "europe-west1-d"]}}`
)

func start(t *testing.T, quota string) *gatewaytest.Gateway {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Patch(project, `{"quota": `+quota+`}`).OK()
	return g
}

func clusterWith(nodes int) string {
	return fmt.Sprintf(`{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}, "initialNodePools": {"p": {"nodeCount": %d}}}`, nodes)
}

func create(c gatewaytest.Client, id string, nodes int) *gatewaytest.Answer {
	return c.Post(project+"/clusters?clusterId="+id, clusterWith(nodes))
}

type usage struct{ clusters, nodes int }

func usageOf(c gatewaytest.Client) usage {
	got := c.Get(project).OK()
	return usage{got.Int("status.usage.clusters"), got.Int("status.usage.nodes")}
}

func TestAQuotaIsExact(t *testing.T) {
	g := start(t, `{"maxClusters": 2, "maxNodes": 5}`)
	create(g.Client, "web", 3).Succeeds()

	assert.Equal(t, "projects/demo has no room: quota.max_nodes is 5, 3 are in use, and this needs 3 more",
		create(g.Client, "db", 3).Refused(exceeded).Text("error.message"))
	create(g.Client, "db", 2).Succeeds()
	refused := create(g.Client, "third", 1).Refused(exceeded)
	assert.Equal(t, "RESOURCE_EXHAUSTED", refused.Text("error.status"))
	assert.Regexp(t, "max_clusters is 2.*max_nodes is 5", refused.Text("error.message"))
	assert.Equal(t, usage{2, 5}, usageOf(g.Client))

	g.Delete(web + "?force=true").Succeeds()
	assert.Equal(t, usage{1, 2}, usageOf(g.Client))
	create(g.Client, "third", 3).Succeeds()
}

func TestZeroIsZeroAndUnsetIsNoLimit(t *testing.T) {
	g := start(t, `{"maxClusters": 0}`)
	assert.Equal(t, simkit.MustParse(`{"clusters": 0, "nodes": 0}`), simkit.Object(g.Get(project).Get("status.usage").(map[string]any)))
	create(g.Client, "web", 0).Refused(exceeded)

	g.Patch(project+"?updateMask=quota", `{"quota": {"maxNodes": 0}}`).OK()
	create(g.Client, "web", 1).Refused(exceeded)
	create(g.Client, "web", 0).Succeeds()

	g.Patch(project+"?updateMask=quota", `{}`).OK()
	assert.False(t, g.Patch(pool, `{"nodeCount": 50}`).Succeeds().Has("metadata.quotaUse"))
	assert.Equal(t, 50, g.Get("projects").Objects("projects")[0].Int("status.usage.nodes"))
	assert.Equal(t, []string{"project.quota.max_nodes"}, g.Patch(project, `{"quota": {"maxNodes": -1}}`).Refused("INVALID_ARGUMENT").Fields())
}

func TestEverySpellingOfASizeCounts(t *testing.T) {
	g := start(t, `{"maxNodes": 8}`)
	create(g.Client, "web", 3).Succeeds()

	g.Patch(pool, `{"nodeCount": 9}`).Refused(exceeded)
	g.Patch(pool, `{"autoscaling": {"maxNodeCount": 9}}`).Refused(exceeded)
	g.Patch(pool, `{"gke": {"autoscaling": {"enabled": true, "maxNodeCount": 9}}}`).Refused(exceeded)
	g.Patch(pool, allZones).Refused(exceeded)
	g.Patch(web, allZones).Refused(exceeded)
	g.Post(web+"/nodePools?nodePoolId=more", `{"nodeCount": 6}`).Refused(exceeded)
	g.Patch(web+"/nodePools/more?allowMissing=true", `{"nodeCount": 6}`).Refused(exceeded)
	g.Post(project+"/clusters", `{"provider": "providers/sim-gcp", "location": "europe-west1", "gke": {},
		"initialNodePools": {"p": {"gke": {"autoscaling": {"enabled": true, "maxNodeCount": 2}}}}}`).Refused(exceeded)
	assert.Equal(t, usage{1, 3}, usageOf(g.Client))
}

func TestAPlanShowsItsUseAndTakesNone(t *testing.T) {
	g := start(t, `{"maxNodes": 8}`)
	create(g.Client, "web", 3).Succeeds()

	plan := g.Patch(pool+"?validateOnly=true", `{"nodeCount": 5}`).OK()
	assert.Equal(t, simkit.MustParse(`{"quota": {"maxNodes": 8}, "added": {"clusters": 0, "nodes": 2}, "total": {"clusters": 1, "nodes": 5}}`),
		simkit.Object(plan.Get("metadata.quotaUse").(map[string]any)))
	g.Patch(pool+"?validateOnly=true", `{"nodeCount": 9}`).Refused(exceeded)
	assert.Equal(t, usage{1, 3}, usageOf(g.Client))
}

func TestRoomIsHeldUntilAChangeHasEnded(t *testing.T) {
	g := start(t, `{"maxNodes": 8}`)
	create(g.Client, "web", 3).Succeeds()
	g.Patch(web, `{"management": {"mode": "PAUSED"}}`).Succeeds()

	grow := g.Patch(pool, `{"nodeCount": 8}`).OK()
	shrink := g.Patch(pool, `{"nodeCount": 1}`).OK()
	create(g.Client, "db", 1).Refused(exceeded)
	g.Post(grow.Name()+":cancel", `{}`).OK()
	assert.Equal(t, usage{1, 3}, usageOf(g.Client))

	g.Patch(web, `{"management": {"mode": "MANAGE"}}`).Succeeds()
	shrink.Succeeds()
	assert.Equal(t, usage{1, 1}, usageOf(g.Client))
}

func TestCancellingAChangeOfZonesIsNoWayRound(t *testing.T) {
	g := start(t, `{"maxNodes": 12}`)
	const (
		oneZone = `{"gke": {"locations": ["europe-west1-b"]}}`
		toAll   = web + "?updateMask=gke.locations"
		more    = web + "/nodePools?nodePoolId=more"
	)
	create(g.Client, "web", 0).Succeeds()
	g.Patch(web, `{"management": {"mode": "PAUSED"}}`).Succeeds()

	t.Log("Without the first change, the nodes would be in one zone, and the last would triple them.")
	first := g.Patch(toAll, allZones).OK()
	for _, name := range []string{pool, web + "/nodePools/new"} {
		grow := g.Patch(name+"?allowMissing=true", `{"nodeCount": 6}`).OK()
		assert.Equal(t, exceeded, g.Patch(toAll+"&validateOnly=true", allZones).Reason(), name)
		g.Post(grow.Name()+":cancel", `{}`).OK()
	}
	deletion := g.Delete(web + "/nodePools/new").OK()
	g.Patch(web, `{"management": {"mode": "MANAGE"}}`).Succeeds()
	first.Succeeds()
	deletion.Succeeds()

	t.Log("Without the change, a new pool's limit would hold in each of three zones.")
	g.Patch(web, `{"management": {"mode": "PAUSED"}}`).Succeeds()
	g.Patch(web, oneZone).OK()
	g.Post(more, `{"gke": {"autoscaling": {"enabled": true, "maxNodeCount": 5}}}`).Refused(exceeded)
	g.Post(more, `{"gke": {"autoscaling": {"enabled": true, "maxNodeCount": 4}}}`).OK()
}

func TestAnAbandonedStepKeepsItsRoom(t *testing.T) {
	g := start(t, `{"maxNodes": 8}`)
	create(g.Client, "web", 3).Succeeds()
	g.Sim.Inject(simkit.Fault{Match: simkit.On("POST", ":cancel$"), Status: http.StatusBadRequest, Times: simkit.Always})
	defer g.Sim.Hold()()
	grow := g.Patch(pool, `{"nodeCount": 8}`)
	g.Until(grow.Name(), func(now *gatewaytest.Answer) bool { return now.Objects("metadata.steps")[0].Text("state") == "RUNNING" })

	g.Post(grow.Name()+":cancel", `{}`).OK()
	g.Post(grow.Name()+":cancel", `{}`).OK()
	assert.Equal(t, "ABANDONED", grow.Fails("CANCELLED").Objects("metadata.steps")[0].Text("state"))
	create(g.Client, "db", 1).Refused(exceeded)
}

func TestImportsAndSyncMayExceedIt(t *testing.T) {
	g := start(t, `{"maxClusters": 1, "maxNodes": 3}`)
	create(g.Client, "web", 3).Succeeds()
	require.NoError(t, g.Sim.GKE.Autoscale(upstream+"web/nodePools/p", 6))
	require.NoError(t, g.Sim.GKE.Create(upstream+"theirs", simkit.Object{"initialNodeCount": 4}))
	g.Sync()
	g.Post(project+"/clusters:import", `{"provider": "providers/sim-gcp", "kind": "GKE", "location": "europe-west1-b", "upstreamId": "theirs"}`).Succeeds()
	assert.Equal(t, usage{2, 10}, usageOf(g.Client))

	// Over its quota, a project can still do whatever adds nothing.
	g.Post(pool+":reconcile", `{"mode": "ACCEPT"}`).Succeeds()
	g.Patch(web, `{"labels": {"team": "shop"}}`).Succeeds()
	g.Patch(pool, `{"nodeCount": 7}`).Refused(exceeded)
	g.Patch(pool, `{"nodeCount": 5}`).Succeeds()
	assert.Equal(t, usage{2, 9}, usageOf(g.Client))
}

func TestAMissingPoolKeepsItsRoom(t *testing.T) {
	g := start(t, `{"maxNodes": 3}`)
	create(g.Client, "web", 3).Succeeds()
	require.NoError(t, g.Sim.GKE.Delete(upstream+"web/nodePools/p"))
	g.Sync()

	g.Patch(pool, `{"nodeCount": 4}`).Refused(exceeded)
	create(g.Client, "db", 1).Refused(exceeded)
	g.Post(pool+":reconcile", `{"mode": "RECREATE"}`).Succeeds()
}

func TestPoolsOfAnOlderReleaseAreCountedFirst(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	g.Patch(project, `{"quota": {"maxNodes": 4}}`).OK()
	create(g.Client, "web", 3).OK()
	etag := g.Get(pool).Text("etag")
	conn := pgtest.Connect(t, g.DatabaseURL)
	_, err := conn.Exec(t.Context(), `UPDATE resources SET max_nodes = NULL`)
	require.NoError(t, err)

	create(g.Client, "db", 2).Refused("UNAVAILABLE")
	g.Work()
	g.Until(project, func(now *gatewaytest.Answer) bool { return now.Int("status.usage.nodes") == 3 })
	create(g.Client, "db", 2).Refused(exceeded)
	assert.Equal(t, etag, g.Get(pool).Text("etag"))
}
