package aks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

func TestTheExampleInTheTestDataIsAccepted(t *testing.T) {
	example := testfiles.ReadData(t, "examples/aks-cluster.json")
	g := start(t)
	g.Post(createWeb, string(example)).Succeeds()
	g.Sync()
	for _, name := range []string{web, system, pools + "/batch"} {
		assert.Equal(t, "ACTIVE", g.Get(name).Text("state"), name)
		assert.Empty(t, g.Get(name).Get("status.drift"), name)
	}
	assert.Equal(t, 128, g.Sim.AKS.Get(upstreamPools+"batch").Int("properties.osDiskSizeGB"))
	assert.Len(t, g.Sim.Writes(), 1)
}

func TestAClusterKeepsASystemPool(t *testing.T) {
	g := withWeb(t)
	const toUser, toSystem = `{"aks": {"mode": "User"}}`, `{"aks": {"mode": "System"}}`
	for _, values := range []map[string]any{{"initialNodePools": nil}, {"initialNodePools.system.aks.mode": "User"}} {
		refusal := g.Post(clusters+"?clusterId=shop", clusterWith(values)).Refused("INVALID_ARGUMENT")
		assert.Equal(t, []string{"cluster.initial_node_pools"}, refusal.Fields())
	}
	assert.Equal(t, "FAILED_PRECONDITION", g.Delete(system).Refused("WRONG_STATE").Text("error.status"))
	g.Patch(system, toUser).Refused("WRONG_STATE")
	assert.Len(t, g.Sim.Writes(), 1)

	t.Log("Another pool can take its place, and is then the last, even while the first is being deleted.")
	g.Patch(extra, `{"nodeCount": 0}`).Succeeds()
	assert.Equal(t, []string{"node_pool.node_count"}, g.Patch(extra, toSystem).Refused("INVALID_ARGUMENT").Fields())
	g.Patch(extra, `{"nodeCount": 1, "aks": {"mode": "System"}}`).Succeeds()
	release := g.Sim.Hold()
	deletion := g.Delete(system).OK()
	g.Delete(extra).Refused("WRONG_STATE")
	release()
	deletion.Succeeds()

	t.Log("Its record alone can go. Then the platform still has it, and a new record learns its mode from there.")
	g.Patch(extra, `{"management": {"deletionPolicy": "ORPHAN"}}`).Succeeds()
	g.Delete(extra).Succeeds()
	g.Sync()
	g.Patch(extra, `{"management": {"mode": "MANAGE"}}`).Succeeds()
	g.Delete(extra).Refused("WRONG_STATE")
	g.Delete(web).Refused("HAS_NODE_POOLS")
	g.Delete(web + "?force=true").Succeeds()
}

func TestWhatAKSRefusesInAPoolIsRefusedByName(t *testing.T) {
	g := withWeb(t)
	for _, c := range []struct{ id, body, field string }{
		{"with-hyphen", `{}`, "node_pool_id"},
		{"windows1", `{"aks": {"osType": "Windows"}}`, "node_pool_id"},
		{"win", `{"aks": {"osType": "Windows", "mode": "System"}}`, "node_pool.aks.mode"},
		{"spot", `{"aks": {"scaleSetPriority": "Spot", "mode": "System"}}`, "node_pool.aks.mode"},
		{"zero", `{"autoscaling": {"minNodeCount": 0, "maxNodeCount": 3}, "aks": {"mode": "System"}}`, "node_pool.autoscaling.min_node_count"},
		{"huge", `{"nodeCount": 1001}`, "node_pool.node_count"},
		{"vms", `{"nodeCount": 1, "aks": {"type": "VirtualMachines"}}`, "node_pool.node_count"},
		{"twice", `{"aks": {"tags": {"Team": "a", "team": "b"}}}`, "node_pool.aks.tags.team"},
		{"marked", `{"aks": {"tags": {"Fleetgate-UID": "a"}}}`, "node_pool.aks.tags.Fleetgate-UID"},
	} {
		assert.Equal(t, []string{c.field}, g.Post(pools+"?nodePoolId="+c.id, c.body).Refused("INVALID_ARGUMENT").Fields(), c.id)
	}
	generated := g.Post(pools+"?nodePoolIdPrefix=w&validateOnly=true", `{"aks": {"osType": "Windows"}}`).OK()
	assert.Regexp(t, `/w[a-z0-9]{1,5}$`, generated.Text("metadata.target"))
}

func TestAutoscaling(t *testing.T) {
	g := withWeb(t)
	size := func(id string) []any {
		pool := g.Sim.AKS.Get(upstreamPools + id).Object("properties")
		return []any{pool.Bool("enableAutoScaling"), pool.Int("minCount"), pool.Int("maxCount"), pool.Int("count")}
	}
	g.Patch(system, `{"autoscaling": {"maxNodeCount": 4}}`).Succeeds()
	assert.Equal(t, []any{true, 1, 4, 2}, size("system"))
	g.Post(pools+"?nodePoolId=big", `{"autoscaling": {"minNodeCount": 3, "maxNodeCount": 9}, "aks": {"vmSize": "Standard_D8s_v5"}}`).Succeeds()
	assert.Equal(t, []any{true, 3, 9, 3}, size("big"))

	require.NoError(t, g.Sim.AKS.Autoscale(upstreamPools+"big", 7))
	g.Patch(pools+"/big", `{"autoscaling": {"maxNodeCount": 8}, "aks": {"nodeLabels": {"team": "web"}}}`).Succeeds()
	assert.Equal(t, []any{true, 3, 8, 7}, size("big"), "the count stays the autoscaler's")
	g.Patch(pools+"/big?updateMask=autoscaling,nodeCount", `{"nodeCount": 2}`).Succeeds()
	assert.Equal(t, []any{false, 0, 0, 2}, size("big"))

	t.Log("A resize does not silently turn off what someone else turned on.")
	editUpstream(t, g, upstreamPools+"extra", map[string]any{"properties.enableAutoScaling": true, "properties.minCount": 1, "properties.maxCount": 5})
	g.Patch(extra, `{"nodeCount": 4}`).Fails("WRONG_STATE")
	g.Patch(extra+"?updateMask=autoscaling,nodeCount", `{"nodeCount": 4}`).Succeeds()
	assert.Equal(t, []any{false, 0, 0, 4}, size("extra"))
}

func TestAPoolOfVirtualMachinesCountsTowardsAQuota(t *testing.T) {
	g := withWeb(t)
	machines := func(count int) string {
		return string(simkit.Object{"aks": simkit.Object{"type": "VirtualMachines", "virtualMachinesProfile": simkit.Object{"scale": simkit.Object{
			"manual": []simkit.Object{{"size": "Standard_D4s_v5", "count": 2}, {"size": "Standard_D8s_v5", "count": count}},
		}}}}.JSON())
	}
	const vms = pools + "/vms"
	g.Patch("projects/demo", `{"quota": {"maxNodes": 10}}`).OK()
	g.Post(pools+"?nodePoolId=vms", machines(4)).Refused("QUOTA_EXCEEDED")
	assert.Equal(t, 3, g.Post(pools+"?nodePoolId=vms", machines(1)).Succeeds().Int("response.status.nodeCount"))
	g.Patch(vms, machines(4)).Refused("QUOTA_EXCEEDED")
	g.Grant("projects/demo", "operator", "user:operator@example.com", "")
	assert.Equal(t, 5, g.As("user:operator@example.com").Patch(vms, machines(3)).Succeeds().Int("response.status.nodeCount"))
	assert.Contains(t, g.Patch(vms, `{"nodeCount": 1}`).Refused("INVALID_ARGUMENT").Text("error.message"), "aks.virtual_machines_profile")
}

func TestASpotPoolKeepsItsOwnTaint(t *testing.T) {
	g := withWeb(t)
	const spot, own = pools + "/spot", "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"
	g.Post(pools+"?nodePoolId=spot", `{"aks": {"vmSize": "standard_d8s_v5", "scaleSetPriority": "Spot", "spotMaxPrice": 0.05, "nodeTaints": ["a=b:NoSchedule"]}}`).Succeeds()
	g.Sync()
	assert.Empty(t, g.Get(spot).Get("status.drift"))
	g.Patch(spot+"?updateMask=aks.nodeTaints", `{"aks": {}}`).Succeeds()
	assert.Equal(t, []string{own}, g.Sim.AKS.Get(upstreamPools+"spot").Texts("properties.nodeTaints"))
}

func TestAPoolGetsItsControlPlanesRelease(t *testing.T) {
	g := start(t)
	versions := g.Get(simAzure + ":queryVersions?kind=AKS&location=westeurope").Texts("versions")
	newest := slices.IndexFunc(versions, func(version string) bool { return strings.HasPrefix(version, "1.33.") })
	g.Post(createWeb, clusterWith(map[string]any{"version": versions[newest+1]})).Succeeds()
	for id, body := range map[string]string{"unset": `{"aks": {"vmSize": "Standard_D8s_v5"}}`, "prefix": `{"version": "1.33", "aks": {"vmSize": "Standard_D8s_v5"}}`} {
		assert.Equal(t, g.Get(web).Text("status.version"), g.Post(pools+"?nodePoolId="+id, body).Succeeds().Text("response.status.version"))
	}
}

func TestAStoppedClusterTakesNoChange(t *testing.T) {
	g := withWeb(t)
	require.NoError(t, g.Sim.AKS.SetPower(upstreamWeb, false))
	g.Patch(web, `{"version": "1.34"}`).Fails("WRONG_STATE")
	g.Sync()
	assert.Equal(t, []string{"Stopped"}, conditions(g, web))
	assert.Equal(t, "ACTIVE", g.Get(web).Text("state"))
	assert.Empty(t, g.Get(extra).Get("status.drift"), "its pools' counts read 0")

	assert.Equal(t, "FAILED_PRECONDITION", g.Patch(web, `{"aks": {"tags": {"team": "web"}}}`).Refused("WRONG_STATE").Text("error.status"))
	g.Patch(extra, `{"nodeCount": 4}`).Refused("WRONG_STATE")
	g.Post(pools+"?nodePoolId=late", `{}`).Refused("WRONG_STATE")
	g.Delete(extra).Refused("WRONG_STATE")
	g.Patch(web, `{"labels": {"team": "web"}}`).Succeeds()
	assert.Len(t, g.Sim.Writes(), 1)

	require.NoError(t, g.Sim.AKS.SetPower(upstreamWeb, true))
	g.Post(web+":reconcile", refresh).Succeeds()
	assert.Empty(t, conditions(g, web))
	g.Patch(extra, `{"nodeCount": 4}`).Succeeds()

	require.NoError(t, g.Sim.AKS.SetPower(upstreamWeb, false))
	g.Delete(web + "?force=true").Succeeds()
}
