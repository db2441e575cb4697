package gkesim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/api/googleapi"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

func TestLifecycleWithGooglesClient(t *testing.T) {
	t.Parallel()
	f := connect(t, simtest.Start(t))
	clusters, pools := f.api.Clusters, f.api.Clusters.NodePools
	await := func(op *container.Operation, err error) {
		t.Helper()
		require.NoError(t, err)
		require.Equal(t, "RUNNING", op.Status)
		op, err = f.api.Operations.Get(parent + "/operations/" + op.Name).Do()
		require.NoError(t, err)
		require.Equal(t, "DONE", op.Status)
		require.Nil(t, op.Error)
	}

	await(clusters.Create(parent, &container.CreateClusterRequest{Cluster: &container.Cluster{Name: "c"}}).Do())
	await(pools.Create(clusterName, &container.CreateNodePoolRequest{NodePool: &container.NodePool{Name: "a", InitialNodeCount: 1}}).Do())
	await(clusters.Update(clusterName, &container.UpdateClusterRequest{Update: &container.ClusterUpdate{DesiredMasterVersion: "1.34"}}).Do())
	await(pools.Update(poolA, &container.UpdateNodePoolRequest{NodeVersion: "-", DiskSizeGb: 200}).Do())
	await(pools.SetSize(poolA, &container.SetNodePoolSizeRequest{NodeCount: 4}).Do())

	list, err := clusters.List("projects/p/locations/-").Do()
	require.NoError(t, err)
	require.Len(t, list.Clusters, 1)
	c := list.Clusters[0]
	assert.Equal(t, "REGULAR", c.ReleaseChannel.Channel)
	assert.Contains(t, c.InitialClusterVersion, "1.33.")
	assert.Contains(t, c.CurrentMasterVersion, "1.34.")
	assert.EqualValues(t, 12, c.CurrentNodeCount)
	require.Len(t, c.NodePools, 1)
	assert.Equal(t, c.CurrentMasterVersion, c.NodePools[0].Version)
	assert.EqualValues(t, 200, c.NodePools[0].Config.DiskSizeGb)
	assert.EqualValues(t, 1, c.NodePools[0].InitialNodeCount, "a pool does not show its size")
	assert.Equal(t, c.Id, f.get("/v1/"+clusterName).Text("id"))

	config, err := f.api.GetServerConfig(parent).Do()
	require.NoError(t, err)
	assert.Contains(t, config.ValidMasterVersions[1:], config.DefaultClusterVersion)

	await(pools.Delete(poolA).Do())
	await(clusters.Delete(clusterName).Do())
	_, err = clusters.Get(clusterName).Do()
	var refusal *googleapi.Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, http.StatusNotFound, refusal.Code)
	operations, err := f.api.Operations.List(parent).Do()
	require.NoError(t, err)
	assert.Len(t, operations.Operations, 7)
}

func TestEffectsLandWhenTheOperationEnds(t *testing.T) {
	t.Parallel()
	f := connect(t, simtest.Start(t))
	during := func(method, path, body string) simkit.Object {
		defer f.Hold()()
		op := f.begin(method, path, body)
		assert.Equal(t, "RUNNING", f.get(op).Text("status"))
		return f.get(clusterName)
	}

	c := during("POST", parent+"/clusters", `{"cluster": {"name": "c", "initialNodeCount": 1}}`)
	assert.Equal(t, "PROVISIONING", c.Text("status"))
	assert.Empty(t, c.Text("endpoint"))
	assert.Equal(t, "RUNNING", f.get(clusterName+"/nodePools/default-pool").Text("status"))

	c = during("POST", clusterName+":setLegacyAbac", `{"enabled": true}`)
	assert.Equal(t, "RECONCILING", c.Text("status"))
	assert.False(t, c.Bool("legacyAbac.enabled"))
	assert.True(t, f.get(clusterName).Bool("legacyAbac.enabled"))

	assert.Equal(t, "STOPPING", during("DELETE", clusterName, "").Text("status"))
	assert.Empty(t, f.GKE.Clusters("p"))
}

func TestOnlyDifferentPoolsRunSideBySide(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	etag := f.get(clusterName).Text("etag")
	release := f.Hold()
	f.begin("POST", poolA+":setSize", `{"nodeCount": 2}`)
	f.begin("PUT", poolB, `{"machineType": "n2-standard-4"}`)

	for _, path := range []string{poolA, clusterName} {
		refusal := f.send("DELETE", path, "").Object("error")
		assert.Equal(t, 400, refusal.Int("code"))
		assert.Equal(t, "FAILED_PRECONDITION", refusal.Text("status"))
		assert.Equal(t, "CLUSTER_ALREADY_HAS_OPERATION", refusal.Objects("details")[0].Text("reason"))
	}

	release()
	assert.Equal(t, 6, f.GKE.NodeCount(poolA))
	assert.Equal(t, "n2-standard-4", f.get(poolB).Text("config.machineType"))
	assert.Equal(t, etag, f.get(clusterName).Text("etag"))
}

func TestFailedAndIgnoredOperations(t *testing.T) {
	t.Parallel()
	f := withCluster(t)

	f.Inject(simkit.Fault{FailOperation: "out of stock"})
	require.True(t, f.send("PUT", poolA, `{}`).Has("error"), "a refused request must not use up the fault")
	op := f.get(f.begin("POST", parent+"/clusters", `{"cluster": {"name": "wreck"}}`))
	assert.Equal(t, "out of stock", op.Text("error.message"))
	assert.Equal(t, "ERROR", f.get(parent+"/clusters/wreck").Text("status"))
	f.do("DELETE", parent+"/clusters/wreck", "")

	before := f.get(poolA)
	f.Inject(simkit.Fault{FailOperation: "no"})
	assert.True(t, f.get(f.begin("PUT", poolA, `{"machineType": "m"}`)).Has("error"))
	f.Inject(simkit.Fault{Ignore: true})
	f.do("PUT", poolA, `{"machineType": "m"}`)
	assert.Equal(t, before, f.get(poolA))
}

func TestOnlyNodeUpgradesCanBeCancelled(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	before := f.get(poolA)
	release := f.Hold()
	upgrade := f.begin("PUT", poolA, `{"imageType": "ubuntu_containerd"}`)
	resize := f.begin("POST", poolB+":setSize", `{}`)

	assert.Empty(t, f.send("POST", upgrade+":cancel", "{}"))
	assert.Equal(t, "FAILED_PRECONDITION", f.send("POST", resize+":cancel", "{}").Text("error.status"))
	release()
	assert.Contains(t, f.get(upgrade).Text("error.message"), "aborted")
	assert.Equal(t, before, f.get(poolA))
	assert.Zero(t, f.GKE.NodeCount(poolB))
}

func TestThePlatformsOwnWork(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	upgrade, err := f.GKE.StartAutoUpgrade(clusterName, "1.34")
	require.NoError(t, err)
	assert.Contains(t, f.send("DELETE", poolA, "").Text("error.message"), upgrade.Operation)
	upgrade.Finish()
	assert.Contains(t, f.get(clusterName).Text("currentMasterVersion"), "1.34.")

	repair, err := f.GKE.StartMaintenance(poolA)
	require.NoError(t, err)
	require.NoError(t, f.GKE.Delete(clusterName))
	repair.Finish()
	assert.True(t, f.get(parent+"/operations/"+repair.Operation).Has("error"))
	assert.Nil(t, f.GKE.Get(clusterName))
}

func TestChangesByOthers(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	before, pool := f.get(clusterName), f.get(poolA)
	require.NoError(t, f.GKE.Autoscale(poolA, 3))
	assert.Equal(t, pool, f.get(poolA))
	assert.Equal(t, 9, f.GKE.NodeCount(poolA))

	require.NoError(t, f.GKE.Edit(clusterName, func(c simkit.Object) {
		c.Set("nextYear.enabled", false)
		c.Set("resourceLabels.owner", "console")
	}))
	assert.NotEqual(t, before["etag"], f.get(clusterName)["etag"])
	assert.NotEqual(t, before["labelFingerprint"], f.get(clusterName)["labelFingerprint"])
	f.do("POST", clusterName+":setLegacyAbac", `{"enabled": true}`)
	assert.True(t, f.get(clusterName).Has("nextYear.enabled"))

	require.NoError(t, f.GKE.Create(clusterName+"/nodePools/theirs", nil))
	require.NoError(t, f.GKE.Delete(poolA))
	assert.Len(t, f.get(clusterName+"/nodePools").Objects("nodePools"), 2)

	f.GKE.SetMissingZones("us-central1")
	assert.JSONEq(t, `{"missingZones": ["us-central1"]}`, string(f.get("projects/p/locations/-/clusters").JSON()))
	f.GKE.SetClusterQuota(1)
	assert.Contains(t, f.send("POST", parent+"/clusters", `{"cluster": {"name": "d"}}`).Text("error.message"), "quota")
}

func TestInstanceGroups(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	f.do("POST", poolA+":setSize", `{"nodeCount": 5}`)
	f.do("PUT", clusterName, `{"update": {"desiredLocations": ["us-central1-a", "us-central1-b"]}}`)
	urls := f.get(poolA).Texts("instanceGroupUrls")
	require.Len(t, urls, 2)
	assert.Equal(t, 5, f.get(urls[0][len("https://www.googleapis.com"):]).Int("targetSize"))
	assert.Len(t, f.get("/compute/v1/projects/p/zones/us-central1-a/instanceGroupManagers?filter=name+eq+gke-c-b-.*").Objects("items"), 1)

	nodes, pages := 0, 0
	for token := ""; pages == 0 || token != ""; pages++ {
		page := f.get("/compute/v1/projects/p/aggregated/instanceGroupManagers?maxResults=3&pageToken=" + token)
		for _, scope := range page.Object("items") {
			for _, group := range simkit.AsObject(scope).Objects("instanceGroupManagers") {
				nodes += group.Int("targetSize")
			}
		}
		token = page.Text("nextPageToken")
	}
	assert.Equal(t, 12, nodes)
	assert.Equal(t, 2, pages)
}

func TestStateSurvivesARestart(t *testing.T) {
	t.Parallel()
	opts := sim.Options{StateDir: t.TempDir()}
	f := connect(t, simtest.StartWith(t, opts))
	f.addCluster()
	f.do("POST", parent+"/clusters", `{"cluster": {"name": "brief"}}`)
	finished := f.begin("DELETE", parent+"/clusters/brief", "")
	f.Hold()
	unfinished := f.begin("POST", poolA+":setSize", `{"nodeCount": 2}`)
	id := f.get(clusterName).Text("id")
	f.Stop() // Stopping saves nothing, so this is as good as a kill.

	f = connect(t, simtest.StartWith(t, opts))
	assert.Equal(t, []string{clusterName}, f.GKE.Clusters("p"))
	assert.Equal(t, id, f.get(clusterName).Text("id"))
	assert.Equal(t, "DONE", f.get(finished).Text("status"))
	assert.Equal(t, "DONE", f.get(unfinished).Text("status"))
	assert.Equal(t, 6, f.GKE.NodeCount(poolA))
}

func TestOperationsTakeTheDelay(t *testing.T) {
	t.Parallel()
	f := connect(t, simtest.StartWith(t, sim.Options{Delay: time.Hour}))
	op := f.begin("POST", parent+"/clusters", `{"cluster": {"name": "c"}}`)
	assert.Equal(t, "RUNNING", f.get(op).Text("status"))
}
