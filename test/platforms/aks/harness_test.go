package aks_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	clusters  = "projects/demo/clusters"
	web       = clusters + "/web"
	createWeb = clusters + "?clusterId=web"
	pools     = web + "/nodePools"
	system    = pools + "/system"
	extra     = pools + "/extra"

	refresh = `{"mode": "REFRESH"}`
)

var (
	upstreamWeb   = akssim.ClusterID("web")
	upstreamPools = upstreamWeb + "/agentPools/"

	puts = simkit.On(http.MethodPut, "")
)

func start(t *testing.T) *gatewaytest.Gateway {
	t.Helper()
	t.Parallel()
	return gatewaytest.Start(t, gatewaytest.Options{})
}

// clusterWith returns the body of a cluster with one System pool, and the given values by path.
func clusterWith(values map[string]any) string {
	body := simkit.MustParse(`{"provider": "providers/sim-azure", "location": "westeurope", "version": "1.33", "aks": {},
		"initialNodePools": {"system": {"nodeCount": 2, "aks": {"mode": "System", "vmSize": "Standard_D4s_v5"}}}}`)
	for path, value := range values {
		body.Set(path, value)
	}
	return string(body.JSON())
}

// withWeb starts a gateway that has the cluster web, with the pools system and extra.
func withWeb(t *testing.T) *gatewaytest.Gateway {
	t.Helper()
	g := start(t)
	g.Post(createWeb, clusterWith(map[string]any{"initialNodePools.extra": simkit.MustParse(`{"nodeCount": 3, "aks": {"vmSize": "Standard_D8s_v5"}}`)})).Succeeds()
	return g
}

// addProvider adds a provider of the simulator's subscription, with the given values by path.
func addProvider(g *gatewaytest.Gateway, id string, values map[string]any) *gatewaytest.Answer {
	body := simkit.Object{"azure": simkit.Object{"subscriptionId": akssim.Subscription, "endpoint": g.Sim.URL}, "allowedProjects": []string{"*"}}
	for path, value := range values {
		body.Set(path, value)
	}
	return g.Post("providers?providerId="+id, string(body.JSON()))
}

// editUpstream sets values in the simulator, by path.
func editUpstream(t *testing.T, g *gatewaytest.Gateway, id string, values map[string]any) {
	t.Helper()
	require.NoError(t, g.Sim.AKS.Edit(id, func(o simkit.Object) {
		for path, value := range values {
			o.Set(path, value)
		}
	}))
}

func conditions(g *gatewaytest.Gateway, name string) []string {
	return g.Get(name).Column("status.conditions", "type")
}

// shown returns all that the API shows of the project and the providers.
func shown(g *gatewaytest.Gateway) (text string) {
	for _, path := range []string{"providers", clusters + "?view=FULL", "projects/demo/operations?pageSize=500", "projects/demo/events?pageSize=1000"} {
		text += string(g.Get(path).OK().JSON())
	}
	return text
}
