package aks_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func importAs(g *gatewaytest.Gateway, id, provider, location, upstreamID string) *gatewaytest.Answer {
	request := simkit.Object{"clusterId": id, "provider": provider, "kind": "AKS", "location": location, "upstreamId": upstreamID}
	return g.Post(clusters+":import", string(request.JSON()))
}

func TestAnAccountIsChecked(t *testing.T) {
	g := start(t)
	refusal := addProvider(g, "bad", map[string]any{"azure.subscriptionId": "Production", "azure.resourceGroup": "a/../b", "azure.cloud": "Mars"})
	assert.ElementsMatch(t, []string{"provider.azure.subscription_id", "provider.azure.resource_group", "provider.azure.cloud"},
		refusal.Refused("INVALID_ARGUMENT").Fields())
}

func TestAProviderOfAWholeSubscription(t *testing.T) {
	g := withWeb(t)
	whole := addProvider(g, "whole", nil).Name()
	const group = "Équipe_(1)"
	create := func(provider string, upstreamID any) *gatewaytest.Answer {
		return g.Post(clusters+"?clusterId=shop", clusterWith(map[string]any{"provider": provider, "upstreamId": upstreamID}))
	}
	for _, refusal := range []*gatewaytest.Answer{create(whole, nil), create(whole, "../web"), create(simAzure, "other/shop")} {
		assert.Equal(t, []string{"cluster.upstream_id"}, refusal.Refused("INVALID_ARGUMENT").Fields())
	}
	assert.Equal(t, []string{"upstream_id"}, importAs(g, "shop", simAzure, "westeurope", "other/web").Refused("INVALID_ARGUMENT").Fields())

	create(whole, group+"/web").Succeeds()
	assert.NotNil(t, g.Sim.AKS.Get(akssim.ClusterIDIn(akssim.Subscription, group, "web")))
	g.Sim.AKS.SetPageSize(1)
	found := g.Get(whole + ":discoverClusters")
	assert.Equal(t, []string{akssim.ResourceGroup + "/web", group + "/web"}, found.Column("clusters", "upstreamId"))
	assert.Equal(t, []string{web, clusters + "/shop"}, found.Column("clusters", "managedBy"))
	assert.Equal(t, []string{"web"}, g.Get(discover).Column("clusters", "upstreamId"))

	g.Sim.ClearRequests()
	g.Sync()
	assert.Len(t, g.Sim.Requests(simkit.On("", "^/subscriptions")), 3, "a sync is one call for each page")
	assert.Empty(t, conditions(g, whole))
}

func TestAClusterHasOneRecord(t *testing.T) {
	g := withWeb(t)
	whole := addProvider(g, "whole", map[string]any{"azure.subscriptionId": strings.ToUpper(akssim.Subscription)}).Name()
	for provider, id := range map[string]string{simAzure: "WEB", whole: strings.ToUpper(akssim.ResourceGroup) + "/Web"} {
		importAs(g, "again", provider, "westeurope", id).Refused("UPSTREAM_ID_TAKEN")
		g.Post(clusters+"?clusterId=again", clusterWith(map[string]any{"provider": provider, "upstreamId": id, "location": "eastus"})).Refused("UPSTREAM_ID_TAKEN")
	}

	require.NoError(t, g.Sim.AKS.Create(akssim.ClusterID("Shop"), simkit.Object{"location": "eastus"}))
	assert.Contains(t, importAs(g, "shop", simAzure, "westeurope", "shop").Refused("NOT_FOUND").Text("error.message"), "eastus")
	importAs(g, "shop", simAzure, "eastus", "shop").Succeeds()
	assert.Contains(t, g.Get(discover).Column("clusters", "managedBy"), clusters+"/shop")
}

func TestOnlyAMissingGroupMakesClustersMissing(t *testing.T) {
	g := withWeb(t)
	fault := g.Sim.Inject(simkit.Fault{Status: 404, Reason: "SubscriptionNotFound", Times: simkit.Always})
	g.Sync()
	g.Post(web+":reconcile", refresh).Says("SubscriptionNotFound")
	assert.Equal(t, "ACTIVE", g.Get(web).Text("state"))
	fault.Release()
	g.Until(web, func(cluster *gatewaytest.Answer) bool { return !cluster.Bool("reconciling") })

	g.Sim.AKS.DeleteResourceGroup(akssim.Subscription, akssim.ResourceGroup)
	g.Sync()
	assert.Equal(t, "MISSING", g.Get(web).Text("state"))
	g.Post(clusters+"?clusterId=shop", clusterWith(nil)).Fails("UPSTREAM_REFUSED").Says("ResourceGroupNotFound")
}

func TestAListThatLacksAFieldIsNoDrift(t *testing.T) {
	g := start(t)
	const ranges = "apiServerAccessProfile.authorizedIPRanges"
	g.Post(createWeb, clusterWith(map[string]any{"aks." + ranges: []string{"192.0.2.0/24"}})).Succeeds()
	g.Sim.AKS.SetThinLists(true)
	g.Sync()
	assert.Empty(t, g.Get(web).Get("status.drift"))
	assert.NotEmpty(t, g.Get(web).Get("status.observed.aks."+ranges))

	editUpstream(t, g, upstreamWeb, map[string]any{"properties." + ranges: []string{"0.0.0.0/0"}})
	g.Sync()
	assert.Equal(t, []string{"aks.api_server_access_profile.authorized_ip_ranges"}, g.Get(web).Column("status.drift", "field"))
}

func TestVersions(t *testing.T) {
	g := start(t)
	g.Sim.AKS.SetLongTermOnly("1.31")
	offer := g.Get(simAzure + ":queryVersions?kind=AKS&location=westeurope").OK()
	versions := offer.Texts("versions")
	assert.Regexp(t, `^1\.35\.\d+ .* 1\.31\.\d+$`, strings.Join(versions, " "))
	assert.Regexp(t, `^1\.34\.\d+$`, offer.Text("defaultVersion"))
	assert.Equal(t, []string{"AKSLongTermSupport", "KubernetesOfficial"}, offer.Column("channels", "channel"))
	assert.Contains(t, offer.Objects("channels")[0].Texts("versions"), versions[len(versions)-1])
	assert.NotContains(t, offer.Objects("channels")[1].Texts("versions"), versions[len(versions)-1])

	t.Log("A role on one resource group does not cover this call.")
	defer g.Sim.AKS.Deny()()
	g.Get(simAzure + ":queryVersions?kind=AKS&location=westeurope").Refused("UPSTREAM_REFUSED")
	assert.Empty(t, conditions(g, simAzure))
}
