package replace_test

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// createExample creates the example of a kind, and returns the path of its pools.
func createExample(t *testing.T, c gatewaytest.Client, kind string) string {
	if kind == "magnum" {
		c.Post("projects/demo/clusterTemplates?clusterTemplateId=standard", testfiles.Example(t, "magnum-template")).Succeeds()
	}
	cluster := c.Post("projects/demo/clusters?clusterId="+kind, testfiles.Example(t, kind)).Succeeds().Text("metadata.target")
	c.Patch(cluster, `{"deletionProtection": false}`).Succeeds()
	return cluster + "/nodePools"
}

// replaces checks that a pool gives way to one that has the change, no drift, and at least as many nodes.
func replaces(t *testing.T, c gatewaytest.Client, pool, change, field string, want any) *answer {
	t.Helper()
	before := c.Get(pool).OK()
	done := c.Post(pool+":replace", `{"nodePool": `+change+`}`).Succeeds()
	c.Get(pool).Refused("NOT_FOUND")
	assert.Contains(t, strings.Join(done.Texts("metadata.warnings"), "\n"), "PodDisruptionBudgets")
	after := c.Get(done.Text("response.name"))
	assert.Equal(t, "ACTIVE", after.Text("state"))
	assert.Equal(t, want, after.Get("status.observed."+field))
	assert.Empty(t, after.Get("status.drift"))
	assert.GreaterOrEqual(t, after.Int("status.nodeCount"), before.Int("status.nodeCount"))
	assert.Equal(t, before.Int("autoscaling.minNodeCount"), after.Int("autoscaling.minNodeCount"))
	return after
}

func TestEveryKindWithPools(t *testing.T) {
	g := shared(t)
	for kind, test := range map[string]func(t *testing.T, c gatewaytest.Client, pools string){
		"gke": func(t *testing.T, c gatewaytest.Client, pools string) {
			replaces(t, c, pools+"/general", `{"gke": {"config": {"spot": true}}}`, "gke.config.spot", true)
			c.Post(pools+"?nodePoolId=batch", testfiles.Example(t, "gke-pool")).Succeeds()
			replaces(t, c, pools+"/batch", `{"gke": {"config": {"localSsdCount": 1}}}`, "gke.config.localSsdCount", 1.0)
		},
		"eks": func(t *testing.T, c gatewaytest.Client, pools string) {
			running := c.Get(pools + "/general").Text("status.version")
			next := replaces(t, c, pools+"/general", `{"nodeCount": 4, "eks": {"instanceTypes": ["m7i.2xlarge"]}}`, "eks.instanceTypes", []any{"m7i.2xlarge"})
			assert.Equal(t, running, next.Text("status.version"))

			c.Post(pools+"?nodePoolId=batch", testfiles.Example(t, "eks-pool")).Succeeds()
			batch := replaces(t, c, pools+"/batch", `{"eks": {"diskSize": 80}}`, "eks.diskSize", 80.0).Name()

			t.Log("EKS makes no node group that is older than its cluster.")
			c.Patch(path.Dir(pools), `{"version": "1.34"}`).Succeeds()
			require.NotEqual(t, "1.34", running)
			next = replaces(t, c, next.Name(), `{"eks": {"capacityType": "SPOT"}}`, "eks.capacityType", "SPOT")
			assert.Equal(t, "1.34", next.Text("status.version"))

			t.Log("What a pool has inherited does not stand in the way of its upgrade.")
			assert.Empty(t, c.Patch(batch, `{"version": "1.34"}`).Succeeds().Get("response.status.drift"))
		},
		"aks": func(t *testing.T, c gatewaytest.Client, pools string) {
			refusal := c.Post(pools+"/general:replace", `{"nodePool": {"aks": {"mode": "User"}}}`).Refused("WRONG_STATE")
			assert.Contains(t, refusal.Text("error.message"), "last System pool")
			next := replaces(t, c, pools+"/general", `{"aks": {"vmSize": "Standard_E8ds_v5"}}`, "aks.vmSize", "Standard_E8ds_v5")
			assert.Equal(t, []string{"general2", "System"}, []string{next.Text("upstreamId"), next.Text("aks.mode")})

			c.Post(pools+"?nodePoolId=twelveletter", testfiles.Example(t, "aks-pool")).Succeeds()
			next = replaces(t, c, pools+"/twelveletter", `{"nodeCount": 2, "aks": {"scaleSetPriority": "Regular"}}`, "aks.scaleSetPriority", "Regular")
			assert.Equal(t, "twelvelette2", next.Text("upstreamId"))
			assert.Empty(t, next.Texts("status.observed.aks.nodeTaints"))
		},
		"aws": func(t *testing.T, c gatewaytest.Client, pools string) {
			replaces(t, c, pools+"/workers", `{"aws": {"subnetId": "subnet-0b"}}`, "aws.subnetId", "subnet-0b")
		},
		"azure": func(t *testing.T, c gatewaytest.Client, pools string) {
			assert.Equal(t, []string{"node_pool.node_count"}, c.Post(pools+"/workers:replace", `{}`).Refused("INVALID_ARGUMENT").Fields())
			replaces(t, c, pools+"/workers", `{"nodeCount": 4, "azure": {"config": {"vmSize": "Standard_D8s_v3"}}}`, "azure.config.vmSize", "Standard_D8s_v3")
		},
		"vmware": func(t *testing.T, c gatewaytest.Client, pools string) {
			replaces(t, c, pools+"/workers", `{"vmware": {"config": {"cpus": "16"}}}`, "vmware.config.cpus", "16")
		},
		"bare-metal": func(t *testing.T, c gatewaytest.Client, pools string) {
			assert.Contains(t, c.Post(pools+"/workers:replace", `{}`).Refused("INVALID_ARGUMENT").Text("error.message"), "cannot be in two pools at once")
			replaces(t, c, pools+"/workers", `{"bareMetal": {"displayName": "new", "nodePoolConfig": {"nodeConfigs": [{"nodeIp": "10.20.1.31"}, {"nodeIp": "10.20.1.32"}]}}}`,
				"bareMetal.displayName", "new")
		},
		"magnum": func(t *testing.T, c gatewaytest.Client, pools string) {
			c.Post(pools+"/default-worker:replace", `{}`).Refused("NOT_SUPPORTED")
			replaces(t, c, pools+"/batch", `{"nodeCount": 3, "magnum": {"flavorId": "m1.xlarge"}}`, "magnum.flavorId", "m1.xlarge")
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, g.In(t), createExample(t, g.In(t), kind))
		})
	}
}
