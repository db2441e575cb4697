package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

// A user writes web and its pool over one transport, and waits for each write to succeed.
type user struct {
	create, updateCluster, updatePool func(body string)
	remove                            func()
}

func overREST(g gateway) user {
	return user{
		create:        func(body string) { g.Post(clusters+"?clusterId=web", body).Succeeds() },
		updateCluster: func(body string) { g.Patch(web, body).Succeeds() },
		updatePool:    func(body string) { g.Patch(pool, body).Succeeds() },
		remove:        func() { g.Delete(web + "?force=true").Succeeds() },
	}
}

func overGRPC(g gateway) user {
	ctx, api := g.t.Context(), v1.NewClusterServiceClient(g.Conn)
	return user{
		create: func(body string) {
			g.succeeds(api.CreateCluster(ctx, &v1.CreateClusterRequest{Parent: "projects/demo", ClusterId: "web", Cluster: parse(g.t, &v1.Cluster{}, body)}))
		},
		updateCluster: func(body string) {
			change := parse(g.t, &v1.Cluster{}, body)
			change.Name = web
			g.succeeds(api.UpdateCluster(ctx, &v1.UpdateClusterRequest{Cluster: change}))
		},
		updatePool: func(body string) {
			change := parse(g.t, &v1.NodePool{}, body)
			change.Name = pool
			g.succeeds(v1.NewNodePoolServiceClient(g.Conn).UpdateNodePool(ctx, &v1.UpdateNodePoolRequest{NodePool: change}))
		},
		remove: func() { g.succeeds(api.DeleteCluster(ctx, &v1.DeleteClusterRequest{Name: web, Force: true})) },
	}
}

// lifeExamples are GKE clusters on 1.33 in two zones, each with the pool main.
var lifeExamples = map[string]func(*testing.T) simkit.Object{
	"own": func(t *testing.T) simkit.Object {
		body := example(t, "../..", "gke.json")
		body.Set("initialNodePools", simkit.Object{"main": body.Object("initialNodePools.general")})
		return body
	},
	"testdata": func(t *testing.T) simkit.Object {
		dir := testfiles.DataDir(t)
		body := example(t, dir, "gke-cluster.json")
		body.Set("initialNodePools.main", example(t, dir, "gke-node-pool.json"))
		return body
	},
}

func TestLifeOfTheExamples(t *testing.T) {
	t.Parallel()
	for source, read := range lifeExamples {
		for transport, over := range map[string]func(gateway) user{"REST": overREST, "gRPC": overGRPC} {
			t.Run(source+"/"+transport, func(t *testing.T) {
				t.Parallel()
				testLife(t, read(t), over)
			})
		}
	}
}

func testLife(t *testing.T, body simkit.Object, over func(gateway) user) {
	g := start(t)
	g.location = body.Text("location")
	u := over(g)

	u.create(string(body.JSON()))
	made := g.Get(web).OK()
	assert.Equal(t, "ACTIVE", made.Text("state"))
	assert.JSONEq(t, string(body.Object("gke").JSON()), string(made.Object.Object("gke").JSON()), "no default enters the spec")
	assert.False(t, made.Has("initialNodePools"))
	assert.Empty(t, made.Objects("status.drift"))
	assert.Subset(t, g.upstream(web).Object("resourceLabels"), body.Object("gke.resourceLabels"))
	assert.False(t, g.upstream(web).Has("resourceLabels.team"), "gateway fields stay here")
	assert.Equal(t, body.Text("initialNodePools.main.gke.config.machineType"), g.upstream(pool).Text("config.machineType"))
	assert.Equal(t, body.Int("initialNodePools.main.nodeCount"), g.Get(pool).Int("status.nodeCount"))

	u.updateCluster(`{"version": "1.34"}`)
	assert.Regexp(t, `^1\.34\.`, g.upstream(web).Text("currentMasterVersion"))
	assert.Regexp(t, `^1\.33\.`, g.upstream(pool).Text("version"))
	u.updatePool(`{"version": "1.34", "nodeCount": 6}`)
	assert.Regexp(t, `^1\.34\.`, g.upstream(pool).Text("version"))
	assert.Equal(t, 6, g.upstream(web).Int("currentNodeCount"))
	u.updateCluster(`{"gke": {"addonsConfig": {"dnsCacheConfig": {"enabled": false}}, "verticalPodAutoscaling": {"enabled": true}}}`)
	assert.False(t, g.upstream(web).Bool("addonsConfig.dnsCacheConfig.enabled"))
	assert.True(t, g.upstream(web).Bool("verticalPodAutoscaling.enabled"))

	u.remove()
	assert.Nil(t, g.upstream(web))
	g.Get(web).Refused("NOT_FOUND")
	g.Get(pool).Refused("NOT_FOUND")
}

func TestPlansStoreNothingAndComeTrue(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	for _, each := range []struct{ method, path, body string }{
		{"POST", clusters + "?clusterId=web", cluster(withPool)},
		{"PATCH", web + "?", `{"version": "1.34", "gke": {"resourceLabels": {"a": "b"}, "verticalPodAutoscaling": {"enabled": true}}}`},
		{"PATCH", pool + "?", `{"version": "1.34", "nodeCount": 4, "gke": {"config": {"labels": {"a": "b"}}}}`},
		{"POST", web + "/nodePools?nodePoolId=more", `{"nodeCount": 2}`},
		{"DELETE", pool + "?", ""},
		{"DELETE", web + "?force=true", ""},
	} {
		before, writes := g.stored(), len(g.Sim.Writes())
		plan := g.Do(each.method, each.path+"&validateOnly=true&requestId=plan", each.body).OK()
		require.True(t, plan.Bool("done"), each)
		require.Equal(t, before, g.stored(), each)
		require.Len(t, g.Sim.Writes(), writes, each)

		stop := g.Work()
		done := g.Do(each.method, each.path, each.body).Succeeds()
		stop()
		require.NotEmpty(t, plan.Objects("metadata.steps"), each)
		assert.Equal(t, plan.Get("metadata.changes"), done.Get("metadata.changes"), each)
		for _, field := range []string{"description", "impact"} {
			assert.Equal(t, plan.Column("metadata.steps", field), done.Column("metadata.steps", field), each)
		}
	}
}

func TestProtectionAndForce(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.createWeb(`"deletionProtection": true, ` + withPool).Succeeds()
	g.Delete(web + "?force=true").Refused("DELETION_PROTECTED")
	assert.True(t, g.Patch(web, `{"deletionProtection": false}`).OK().Bool("done"), "a gateway field changes at once")
	assert.Equal(t, 400, g.Delete(web).Refused("HAS_NODE_POOLS").Status)

	g.Patch(pool, `{"deletionProtection": true}`).OK()
	g.Delete(pool).Refused("DELETION_PROTECTED")
	g.Delete(web + "?force=true&validateOnly=true").Refused("DELETION_PROTECTED")
	g.Patch(pool+"?updateMask=deletionProtection", `{}`).OK()
	g.Delete(pool).Succeeds()

	release := g.Sim.Hold()
	deleting := g.Delete(web).OK()
	assert.Equal(t, "DELETING", g.Get(web).Text("state"))
	g.Patch(web, `{"version": "1.34"}`).Refused("BEING_DELETED")
	g.Patch(web, `{"labels": {"still": "works"}}`).OK()
	release()
	deleting.Succeeds()
	g.Delete(web).Refused("NOT_FOUND")
	g.Delete(web + "?allowMissing=true&etag=any").Succeeds()
}

func TestVersionRules(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.createWeb(`"version": "1.32", ` + withPool).Succeeds()
	g.Patch(web, `{"version": "1.31"}`).Refused("VERSION_SKEW")
	g.Patch(web, `{"version": "1.32.11"}`).Refused("VERSION_SKEW")
	g.Patch(web, `{"version": "1.34"}`).Refused("VERSION_SKEW")
	g.Patch(pool, `{"version": "1.33"}`).Refused("VERSION_SKEW")
	g.Post(web+"/nodePools", `{"version": "1.33"}`).Refused("VERSION_SKEW")

	release := g.Sim.Hold()
	g.Patch(web, `{"version": "1.33"}`).OK()
	g.Patch(web, `{"version": "1.32"}`).Refused("VERSION_SKEW")
	g.Patch(web, `{"version": "1.34"}`).OK()
	g.Patch(web, `{"version": "1.35"}`).Refused("VERSION_SKEW") // The pool would trail by three.
	last := g.Patch(pool, `{"version": "1.33"}`).OK()
	release()
	last.Succeeds()
	assert.Regexp(t, `^1\.34\.`, g.Get(web).Text("status.version"))
	assert.Regexp(t, `^1\.33\.`, g.Get(pool).Text("status.version"))

	added := g.Post(web+"/nodePools", `{}`).Succeeds()
	assert.Equal(t, g.Get(web).Text("status.version"), added.Text("response.status.version"))
}

func TestCountsAndAutoscaling(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.createWeb(withPool).Succeeds()
	invalid(t, g.Patch(pool, `{"nodeCount": 3}`), "node_pool.node_count")
	g.Patch(pool, `{"nodeCount": 0}`).Succeeds()
	assert.Zero(t, g.upstream(web).Int("currentNodeCount"))

	g.Patch(pool, `{"autoscaling": {"minNodeCount": 1, "maxNodeCount": 5}}`).Succeeds()
	assert.Equal(t, 5, g.upstream(pool).Int("autoscaling.totalMaxNodeCount"))
	invalid(t, g.Patch(pool, `{"nodeCount": 4}`), "node_pool.node_count")
	invalid(t, g.Patch(pool, `{"autoscaling": {"minNodeCount": 6}}`), "node_pool.autoscaling.min_node_count")

	g.Patch(pool+"?updateMask=autoscaling,nodeCount", `{"nodeCount": 4}`).Succeeds()
	assert.False(t, g.upstream(pool).Bool("autoscaling.enabled"))
	assert.Equal(t, 4, g.upstream(web).Int("currentNodeCount"))
}

func TestClustersWithoutPools(t *testing.T) {
	t.Parallel()
	g := start(t)
	const autopilot = `"gke": {"autopilot": {"enabled": true}}`
	g.createWeb(autopilot + `, "initialNodePools": {"main": {}}`).Refused("NOT_SUPPORTED")
	g.createWeb(autopilot).Succeeds()
	assert.Empty(t, g.Get(web+"/nodePools").OK().Objects("nodePools"))
	g.Post(web+"/nodePools", `{}`).Refused("NOT_SUPPORTED")
	g.Patch(pool+"?allowMissing=true", `{}`).Refused("NOT_SUPPORTED")
	g.Delete(web).Succeeds()

	for _, version := range []string{"1.31", "1.34"} {
		name := g.Post(clusters, cluster(`"gke": {}, "version": "`+version+`"`)).Succeeds().Text("response.name")
		assert.Equal(t, "RUNNING", g.upstream(name).Text("status"))
		assert.Empty(t, g.upstream(name).Objects("nodePools"), version)
	}
}

func TestQueryVersions(t *testing.T) {
	t.Parallel()
	g := start(t)
	const query = "providers/sim-gcp:queryVersions"
	offer := g.Get(query + "?kind=gke&location=europe-west1").OK()
	assert.Contains(t, offer.Texts("versions"), offer.Text("defaultVersion"))
	assert.Contains(t, offer.Column("channels", "channel"), "REGULAR")
	newest := offer.Texts("versions")[0]
	assert.Equal(t, newest, g.createWeb(`"gke": {}, "version": "1.35"`).Succeeds().Text("response.status.version"))

	invalid(t, g.Get(query+"?location=europe-west1"), "kind")
	invalid(t, g.Get(query+"?kind=MAGNUM&location=europe-west1"), "kind")
	invalid(t, g.Get(query+"?kind=GKE&location=a/b"), "location")
	g.Get("providers/none:queryVersions?kind=GKE&location=europe-west1").Refused("NOT_FOUND")
}
