package aks_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestSettingsSizeAndVersionAreStepsOfTheirOwn(t *testing.T) {
	g := withWeb(t)
	g.Patch(web, `{"version": "1.34"}`).Succeeds()
	const change = `{"version": "1.34", "nodeCount": 5, "aks": {"upgradeSettings": {"maxSurge": "3"}, "nodeLabels": {"team": "web"}}}`
	plan := g.Patch(extra+"?validateOnly=true", change)
	assert.Equal(t, []string{"update nodeLabels, upgradeSettings", "set the number of nodes to 5", "upgrade the nodes to 1.34"}, plan.Column("metadata.steps", "description"))
	assert.Equal(t, []string{"IN_PLACE", "IN_PLACE", "ROLLS_NODES"}, plan.Column("metadata.steps", "impact"))
	assert.Len(t, g.Patch(extra, change).Succeeds().Objects("metadata.steps"), 3)
	assert.Empty(t, g.Get(extra).Get("status.drift"))
}

func TestAnUpgradeChannelRulesOutAnUpgrade(t *testing.T) {
	g := withWeb(t)
	channel := func(version, name string) string {
		return `{"version": "` + version + `", "aks": {"autoUpgradeProfile": {"upgradeChannel": "` + name + `"}}}`
	}
	g.Patch(web, channel("1.34", "patch")).Succeeds()
	assert.Contains(t, g.Patch(web, `{"version": "1.35"}`).Refused("WRONG_STATE").Text("error.message"), "upgrade_channel")
	assert.Regexp(t, `^1\.35\.`, g.Patch(web, channel("1.35", "none")).Succeeds().Text("response.status.version"))
}

func TestRemovalsAndAlternatives(t *testing.T) {
	g := start(t)
	g.Post(createWeb, clusterWith(map[string]any{"aks": simkit.MustParse(`{"tags": {"team": "web", "old": "1"},
		"addonProfiles": {"azurepolicy": {"enabled": true}}, "apiServerAccessProfile": {"authorizedIPRanges": ["192.0.2.0/24"]}}`)})).Succeeds()
	editUpstream(t, g, upstreamWeb, map[string]any{"tags.OWNER": "them"})
	g.Patch(web+"?updateMask=aks.tags,aks.addonProfiles,aks.apiServerAccessProfile.authorizedIPRanges,aks.networkProfile",
		`{"aks": {"tags": {"team": "web", "owner": "us"}, "networkProfile": {"loadBalancerProfile": {"outboundIPs": {"publicIPs": [{"id": "/ip"}]}}}}}`).Succeeds()

	sent := simkit.MustParse(string(g.Sim.Requests(puts)[1].Body))
	assert.Equal(t, simkit.Object{"team": "web", "owner": "us", "fleetgate-uid": g.Get(web).Text("uid")}, sent.Object("tags"))
	assert.Equal(t, false, sent.Get("properties.addonProfiles.azurepolicy.enabled"))
	assert.Equal(t, []any{}, sent.Get("properties.apiServerAccessProfile.authorizedIPRanges"))
	assert.False(t, sent.Has("properties.networkProfile.loadBalancerProfile.managedOutboundIPs"))
	assert.False(t, sent.Has("properties.agentPoolProfiles"))
	g.Sync()
	assert.Empty(t, g.Get(web).Get("status.drift"))
}

func TestAzuresOwnSpellingsWorkEverywhere(t *testing.T) {
	g := withWeb(t)
	interval := func() string { return g.Sim.AKS.Get(upstreamWeb).Text("properties.autoScalerProfile.scan-interval") }
	for path, value := range map[string]string{"aks.autoScalerProfile.scan-interval": "11s", "aks.auto_scaler_profile.scan_interval": "12s"} {
		done := g.Patch(web+"?updateMask="+path, `{"aks": {"autoScalerProfile": {"scan-interval": "`+value+`"}}}`).Succeeds()
		assert.Equal(t, []string{"aks.auto_scaler_profile.scan_interval"}, done.Column("metadata.changes", "field"))
		assert.Equal(t, []string{value}, done.Column("metadata.changes", "to"))
		assert.Equal(t, value, interval())
	}
	refusal := g.Patch(extra+"?updateMask=aks.osDiskSizeGB", `{"aks": {"osDiskSizeGB": 999}}`).Refused("INVALID_ARGUMENT")
	assert.Equal(t, []string{"node_pool.aks.os_disk_size_gb"}, refusal.Fields())
	assert.Contains(t, g.Patch(extra, `{"aks": {"osDiskSizeGb": 999}}`).Refused("INVALID_ARGUMENT").Text("error.message"), "osDiskSizeGB")

	t.Log("A gRPC client that reads JSON, such as grpcurl, turns enableFIPS into enable_f_i_p_s.")
	request := new(v1.UpdateNodePoolRequest)
	require.NoError(t, protojson.Unmarshal([]byte(`{"nodePool": {"name": "`+extra+`", "aks": {"enableFIPS": true}}, "updateMask": "aks.enableFIPS"}`), request))
	op, err := v1.NewNodePoolServiceClient(g.Conn).UpdateNodePool(t.Context(), request)
	require.NoError(t, err)
	g.Get(op.GetName()).Succeeds()
	assert.True(t, g.Get(extra).Bool("status.observed.aks.enableFIPS"))
}

func TestAFailedChangeIsNotTakenForDone(t *testing.T) {
	g := withWeb(t)
	failNext := func() { g.Sim.Inject(simkit.Fault{Match: simkit.Writes, FailOperation: "there is no capacity left"}) }
	for name, change := range map[string]string{extra: `{"nodeCount": 5}`, web: `{"aks": {"sku": {"tier": "Standard"}}}`} {
		failNext()
		g.Patch(name, change).Fails("UPSTREAM_REFUSED")
		assert.Contains(t, g.Get(name).Column("status.conditions", "message")[0], "no capacity")

		t.Log("AKS now shows the new value, and yet the same request is sent again.")
		failNext()
		g.Patch(name, change).Fails("UPSTREAM_REFUSED")
		assert.Equal(t, "ACTIVE", g.Patch(name, change).Succeeds().Text("response.state"))
		assert.Empty(t, g.Get(name).Get("status.drift"))
	}

	editUpstream(t, g, upstreamWeb, map[string]any{"properties.provisioningState": "Failed"})
	assert.Equal(t, "ACTIVE", g.Post(web+":reconcile", `{"mode": "APPLY"}`).Succeeds().Text("response.state"))
}

func TestAPlanSaysThatFailedWorkIsTriedAgain(t *testing.T) {
	g := withWeb(t)
	impacts := func(name string) []string {
		return g.Patch(name+"?validateOnly=true", `{"aks": {"tags": {"team": "web"}}}`).Column("metadata.steps", "impact")
	}
	for _, failed := range []struct{ name, upstream, other string }{{web, upstreamWeb, extra}, {extra, upstreamPools + "extra", system}} {
		editUpstream(t, g, failed.upstream, map[string]any{"properties.provisioningState": "Canceled"})
		g.Post(web+":reconcile", refresh).Succeeds()
		assert.Equal(t, []string{"ROLLS_NODES"}, impacts(failed.name))
		assert.Equal(t, []string{"ROLLS_NODES"}, impacts(web))
		assert.Equal(t, []string{"IN_PLACE"}, impacts(failed.other))
		editUpstream(t, g, failed.upstream, map[string]any{"properties.provisioningState": "Succeeded"})
	}
}

func TestNoMaskRemovesTheMarker(t *testing.T) {
	g := withWeb(t)
	for _, name := range []string{web, extra} {
		assert.Empty(t, g.Patch(name+"?updateMask=aks.tags.fleetgate-uid", `{}`).Succeeds().Objects("metadata.steps"))
	}
	assert.Equal(t, g.Get(extra).Text("uid"), g.Sim.AKS.Get(upstreamPools+"extra").Text("properties.tags.fleetgate-uid"))
}

func TestARetriedCreateKeepsAClusterThatHasWorkingNodes(t *testing.T) {
	g := start(t)
	g.Sim.Inject(simkit.Fault{Match: simkit.Writes, FailOperation: "an add-on did not start"})
	g.Post(createWeb, clusterWith(nil)).Fails("UPSTREAM_REFUSED")
	editUpstream(t, g, upstreamPools+"system", map[string]any{"properties.provisioningState": "Succeeded"})
	uid := g.Sim.AKS.Get(upstreamWeb).Text("properties.resourceUID")
	retried := g.Post(web+":reconcile", `{"mode": "APPLY"}`).Succeeds()
	assert.Equal(t, []string{"ACTIVE", uid}, []string{retried.Text("response.state"), retried.Text("response.status.upstreamUid")})
}

func TestAManifestHasAzuresOwnSpellings(t *testing.T) {
	g := start(t)
	run := func(code int, command, interval, diskSize string) string {
		file := tempFile(t, []byte(`
name: projects/demo/clusters/billing
provider: providers/sim-azure
location: westeurope
aks:
  autoScalerProfile: {scan-interval: `+interval+`}
---
name: projects/demo/clusters/billing/nodePools/batch
aks: {mode: System, vmSize: Standard_D4s_v5, osDiskSizeGB: `+diskSize+`}
`))
		var out strings.Builder
		require.Equal(t, code, cli.Main([]string{command, "--server", g.Conn.Target(), "-f", file}, &out, &out), out.String())
		return out.String()
	}
	run(0, "apply", "20s", "200")
	assert.Equal(t, 200, g.Sim.AKS.Get(akssim.ClusterID("billing")+"/agentPools/batch").Int("properties.osDiskSizeGB"))
	assert.Contains(t, run(2, "plan", "30s", "200"), "aks.autoScalerProfile.scan-interval")
	assert.Contains(t, run(1, "plan", "20s", "300"), "aks.osDiskSizeGB")
}
