package openapi_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

const orphan = `{"management": {"deletionPolicy": "ORPHAN"}}`

// Each id is spelled out here, so that renaming one, which breaks users' code, breaks this test.
func TestEveryOperationSucceedsAsDocumented(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	start := c.ok("listAllEvents", nil).Text("resumeToken")

	callProjects(c)
	callProviders(c)
	callClusters(c)
	callTemplates(c)
	callGuardrails(c)
	callBlueprints(c)
	callRollouts(c)
	callWebhooks(c)
	callPolicies(c)
	c.ok("getCaller", nil)
	callUpstreamPolicies(c)
	callImports(c)
	callOperations(c)
	c.completes("replaceNodePool", nil)
	c.completes("deleteNodePool", args{"nodePool": "batch"})
	c.completes("deleteCluster", args{"cluster": "vmware", "force": "true"})
	c.completes("deleteClusterTemplate", nil)
	callEvents(c, start)

	assert.ElementsMatch(t, slices.Collect(maps.Keys(c.routes)), slices.Collect(maps.Keys(c.succeeded)))
}

func callProjects(c *client) {
	c.ok("createProject", args{"Idempotency-Key": "once"})
	etag := c.ok("getProject", args{"project": "storefront"}).Text("etag")
	c.ok("updateProject", args{"project": "storefront", "updateMask": "labels.cost-center", "If-Match": etag})
	token := c.ok("listProjects", args{"pageSize": "1"}).Text("nextPageToken")
	assert.Len(c.t, c.ok("listProjects", args{"pageToken": token}).Objects("projects"), 1)
	c.ok("deleteProject", args{"project": "storefront"})
}

func callProviders(c *client) {
	c.ok("createProvider", args{"validateOnly": "true"}) // the example names no endpoint, and so means Google's
	c.ok("createProvider", args{"body": `{"gcp": {"project": "other", "endpoint": "` + c.gateway.Sim.URL + `"}}`})
	c.ok("updateProvider", args{"provider": "production"})
	c.ok("deleteProvider", args{"provider": "production"})
	c.ok("getProvider", nil)
	c.ok("listProviders", nil)
	c.ok("queryVersions", nil)
	c.ok("generateInstallManifest", nil)
	c.ok("resolveImage", args{"region": "eu", "image": "team/api", "tag": "1.4"})
}

func callClusters(c *client) {
	assert.NotEmpty(c.t, c.ok("createCluster", args{"validateOnly": "true"}).Objects("metadata.steps"))
	c.completes("createCluster", args{"requestId": "web"})
	c.completes("updateCluster", args{"updateMask": "version"})
	c.completes("reconcileCluster", nil)
	assert.True(c.t, c.ok("getCluster", nil).Has("status.observed.gke"))
	c.ok("listClusters", args{"project": "-", "view": "FULL", "filter": "kind = GKE", "orderBy": "create_time desc"})
	assert.Len(c.t, c.ok("summarizeClusters", args{"project": "-", "groupBy": "kind,status.version"}).Objects("groups"), 1)
	c.ok("generateKubeconfig", nil)

	c.completes("createNodePool", nil)
	c.completes("updateNodePool", nil)
	c.completes("reconcileNodePool", nil)
	c.ok("getNodePool", nil)
	c.ok("listNodePools", args{"cluster": "-", "view": "FULL"})
}

func callTemplates(c *client) {
	c.completes("createClusterTemplate", nil)
	c.completes("updateClusterTemplate", nil)
	c.completes("reconcileClusterTemplate", nil)
	c.ok("getClusterTemplate", nil)
	c.ok("listClusterTemplates", args{"view": "FULL"})
}

func callGuardrails(c *client) {
	for _, where := range []string{"", "Root"} {
		assert.Equal(c.t, 1, c.ok("create"+where+"Guardrail", args{"validateOnly": "true", "body": `{"expression": "false"}`}).Int("status.violatorCount"))
		c.ok("create"+where+"Guardrail", args{"guardrailId": "never", "body": `{"expression": "false"}`})
		assert.Len(c.t, detail(c.answers(http.StatusBadRequest, "createCluster", args{"clusterId": "refused"}), "PreconditionFailure").Objects("violations"), 1)
		c.ok("delete"+where+"Guardrail", args{"guardrail": "never"})
		c.ok("create"+where+"Guardrail", nil)
		c.ok("update"+where+"Guardrail", args{"If-Match": c.ok("get"+where+"Guardrail", nil).Text("etag")})
		assert.Len(c.t, c.ok("list"+where+"Guardrails", nil).Objects("guardrails"), 1)
		c.ok("delete"+where+"Guardrail", nil)
	}
}

func callBlueprints(c *client) {
	for _, where := range []string{"", "Root"} {
		c.ok("create"+where+"Blueprint", nil)
		c.ok("update"+where+"Blueprint", args{"If-Match": c.ok("get"+where+"Blueprint", nil).Text("etag")})
		assert.Len(c.t, c.ok("list"+where+"Blueprints", nil).Objects("blueprints"), 1)
		assert.Equal(c.t, 2, c.ok("render"+where+"Blueprint", nil).Int("cluster.initialNodePools.general.nodeCount"))
		assert.Len(c.t, c.ok("list"+where+"BlueprintRevisions", nil).Objects("revisions"), 1)
		c.ok("get"+where+"BlueprintRevision", nil)
		c.ok("delete"+where+"Blueprint", nil)
	}
}

func callPolicies(c *client) {
	const conditional = `{"policy": {"version": 3, "bindings": [{"role": "roles/fleetgate.operator", "members": ["domain:example.com"],
		"condition": {"title": "staging", "expression": "resource.labels.env == 'staging'"}}]}}`
	for _, holder := range []string{"Root", "Provider", "Project", "Cluster", "NodePool", "ClusterTemplate"} {
		c.ok("set"+holder+"IamPolicy", nil)
		c.ok("set"+holder+"IamPolicy", args{"body": conditional})
		c.ok("get"+holder+"IamPolicy", args{"options.requestedPolicyVersion": "3"})
		c.ok("test"+holder+"IamPermissions", nil)
	}
}

func callUpstreamPolicies(c *client) {
	c.completes("createCluster", args{"clusterId": "vmware", "body": testfiles.Example(c.t, "vmware")})
	c.completes("setClusterUpstreamIamPolicy", args{"cluster": "vmware"})
	c.ok("getClusterUpstreamIamPolicy", args{"cluster": "vmware"})
	c.completes("setNodePoolUpstreamIamPolicy", args{"cluster": "vmware", "nodePool": "workers"})
	c.ok("getNodePoolUpstreamIamPolicy", args{"cluster": "vmware", "nodePool": "workers"})
}

// callImports leaves objects on the platforms without records, and adopts them.
func callImports(c *client) {
	c.completes("createCluster", args{"clusterId": "legacy"})
	c.completes("updateCluster", args{"cluster": "legacy", "body": orphan})
	c.completes("deleteCluster", args{"cluster": "legacy", "force": "true"})
	assert.Len(c.t, c.ok("discoverClusters", nil).Objects("clusters"), 2)
	c.completes("importCluster", nil)

	uuid := c.completes("createClusterTemplate", args{"clusterTemplateId": "legacy"}).Text("response.upstreamId")
	c.completes("updateClusterTemplate", args{"clusterTemplate": "legacy", "body": orphan})
	c.completes("deleteClusterTemplate", args{"clusterTemplate": "legacy"})
	c.completes("importClusterTemplate", args{"body": `{"provider": "providers/sim-openstack", "location": "RegionOne", "upstreamId": "` + uuid + `"}`})
}

func callOperations(c *client) {
	c.completes("updateCluster", args{"body": `{"management": {"mode": "PAUSED"}}`})
	waiting := args{"operation": idOf(c.ok("updateNodePool", args{"body": `{"nodeCount": 5}`}))}
	c.ok("getOperation", waiting)
	c.ok("cancelOperation", waiting)
	assert.Equal(c.t, "CANCELLED", detail(c.ok("waitOperationWithGet", waiting), "ErrorInfo").Text("reason"))
	c.ok("listOperations", args{"project": "-", "pageSize": "1000"})
	c.ok("deleteOperation", waiting)
	c.completes("updateCluster", args{"body": `{"management": {"mode": "MANAGE"}}`})
}

// callEvents reads all that has happened since start, in both framings.
func callEvents(c *client, start string) {
	last := c.ok("listEvents", args{"pageSize": "1000"}).Objects("events")[0].Text("name")
	for _, next := range []func() simkit.Object{
		c.watch("watchEvents", args{"resumeToken": start}),
		c.watch("watchAllEvents", args{"Last-Event-ID": start, "Accept": "text/event-stream"}),
	} {
		for message := next(); message.Text("event.name") != last; message = next() {
			require.False(c.t, message.Has("error"), "%s", message.JSON())
		}
	}
}

func TestEveryKindIsAsDocumented(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.completes("createClusterTemplate", args{"body": testfiles.Example(t, "magnum-template")})
	var creates []simkit.Object
	for _, name := range []string{"gke", "gke-autopilot", "eks", "aks", "aws", "azure", "attached", "bare-metal", "bare-metal-admin", "vmware", "vmware-admin", "magnum"} {
		creates = append(creates, c.ok("createCluster", args{"clusterId": name, "body": testfiles.Example(t, name)}))
	}
	for _, create := range creates {
		require.True(t, c.wait(create).Has("response"), create.Text("metadata.target"))
	}

	var kinds []any
	for _, cluster := range c.ok("listClusters", args{"view": "FULL"}).Objects("clusters") {
		assert.True(t, cluster.Has("status.observed"), cluster.Text("name"))
		kinds = append(kinds, cluster.Text("kind"))
	}
	assert.Subset(t, kinds, c.routes["listClusters"].Spec.Components.Schemas["Kind"].Value.Enum)
	assert.NotEmpty(t, c.ok("listNodePools", args{"cluster": "-", "view": "FULL"}).Objects("nodePools"))
	c.ok("discoverClusters", args{"provider": "sim-openstack", "kind": "MAGNUM"})
}
