package eks_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/conformance"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestAClusterThatIsMadeAgainIsNotOursEvenWithOurTags(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	w.AwaitSettled()
	ours := w.Sim.EKS.Get(upstreamWeb)
	require.NoError(t, w.Sim.EKS.Delete(upstreamWeb))
	require.NoError(t, w.Sim.EKS.Create(upstreamWeb, simkit.Object{"tags": ours.Get("tags")}))
	require.Equal(t, ours.Text("arn"), w.Sim.EKS.Get(upstreamWeb).Text("arn"))

	w.Sim.ClearRequests()
	w.Patch(web, `{"version": "1.34"}`).Fails("UPSTREAM_MISSING")
	w.Post(web+":generateKubeconfig", `{}`).Refused("UPSTREAM_MISSING")
	assert.Equal(t, "MISSING", w.Get(web).OK().Text("state"))
	w.Delete(web).Succeeds()
	assert.Empty(t, w.Sim.Writes())
}

func TestAnUpdateEndsOnlyWhenEKSSaysSo(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()

	// The cluster is still ACTIVE just after the update is accepted.
	release := w.Sim.Hold()
	upgrade := w.Patch(web, `{"version": "1.34"}`)
	_, err := w.Sim.WaitFor(t.Context(), simkit.On("GET", "/updates/"))
	require.NoError(t, err)
	assert.False(t, w.Get(upgrade.Name()).OK().Bool("done"))
	release()
	assert.NotEmpty(t, upgrade.Succeeds().Objects("metadata.steps")[0].Text("upstreamOperation"))

	w.Sim.Inject(simkit.Fault{Match: simkit.Writes, FailOperation: "the subnets have no free addresses"})
	assert.Contains(t, w.Patch(web, `{"version": "1.35"}`).Fails("UPSTREAM_REFUSED").Text("error.message"), "no free addresses")
	assert.Equal(t, "1.34", w.Get(web).OK().Text("version"))
}

func TestAChangeOfNothingIsNoFailure(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()

	// Someone else makes the same change between our read and our write.
	hung := w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Hang: simkit.HangBefore})
	change := w.Patch(web, `{"eks": {"resourcesVpcConfig": {"endpointPrivateAccess": true}}}`)
	<-hung.Struck()
	w.editUpstream(upstreamWeb, "resourcesVpcConfig.endpointPrivateAccess", true)
	hung.Release()
	change.Succeeds()
}

func TestHowRefusalsAreTaken(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()

	for _, passing := range []simkit.Fault{
		{Status: http.StatusTooManyRequests, Reason: "TooManyRequestsException"},
		{Status: http.StatusBadRequest, Reason: "InvalidRequestException", Message: "Cluster 'web' is not in ACTIVE status"},
		{Status: http.StatusNotFound, Reason: "UnknownOperationException"},
	} {
		passing.Match = simkit.Writes
		fault := w.Sim.Inject(passing)
		w.Patch(web, `{"eks": {"tags": {"after": "`+passing.Reason+`"}}}`).Succeeds()
		assert.Equal(t, 1, fault.Hits())
	}

	// Only EKS's own word makes a cluster missing.
	fault := w.Sim.Inject(simkit.Fault{Match: simkit.On("GET", "/clusters/web$"), Status: http.StatusNotFound, Reason: "UnknownOperationException", Times: simkit.Always})
	w.Sync()
	fault.Release()
	assert.Equal(t, "ACTIVE", w.Get(web).OK().Text("state"))

	w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Status: http.StatusForbidden, Message: "User: dev is not authorized to perform: iam:PassRole on resource: nodes"})
	w.createExtra(`{}`).Fails("UPSTREAM_REFUSED")
	assert.Empty(t, w.condition(simAWS, "CredentialsFailing"))
}

func TestAClusterThatEKSWillNotDeleteKeepsItsPools(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{"initialNodePools": {"extra": ` + poolWith(`{}`) + `}}`).Succeeds()
	w.Sim.ClearRequests()

	w.editUpstream(upstreamWeb, "deletionProtection", true)
	w.Delete(web + "?force=true").Fails("DELETION_PROTECTED")
	w.Delete(web + "?force=true").Refused("DELETION_PROTECTED") // It has been read by now.
	assert.Empty(t, w.Sim.Writes())
	w.change(web, "", `{"eks": {"deletionProtection": false}}`)

	require.NoError(t, w.Sim.EKS.Create(upstreamWeb+"/fargate-profiles/jobs", nil))
	assert.Contains(t, w.Delete(web+"?force=true").Fails("IN_USE").Text("error.message"), "jobs")
	assert.NotNil(t, w.Sim.EKS.Get(upstreamExtra))
	require.NoError(t, w.Sim.EKS.Delete(upstreamWeb+"/fargate-profiles/jobs"))

	w.Delete(extra).Succeeds()
	require.NoError(t, w.Sim.EKS.Create(upstreamWeb+"/node-groups/theirs", nil))
	assert.Contains(t, w.Delete(web).Fails("HAS_NODE_POOLS").Text("error.message"), "theirs")
}

func TestADeleteThatEKSAcceptsAndThenFails(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{"initialNodePools": {"extra": ` + poolWith(`{}`) + `}}`).Succeeds()
	for _, name := range []string{extra, web} {
		w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Ignore: true})
		assert.Contains(t, w.Delete(name).Fails("UPSTREAM_REFUSED").Text("error.message"), "ACTIVE")
		w.Sim.Inject(simkit.Fault{Match: simkit.Writes, FailOperation: "a network interface is in use"})
		assert.Contains(t, w.Delete(name).Fails("UPSTREAM_REFUSED").Text("error.message"), "network interface")
		w.Delete(name).Succeeds()
	}
	assert.Nil(t, w.Sim.EKS.Get(upstreamWeb))
}

func TestASettingThatEKSLeavesOutHasEKSsDefault(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	for _, block := range []string{"accessConfig", "controlPlaneScalingConfig", "upgradePolicy"} {
		w.editUpstream(upstreamWeb, block, nil)
	}
	w.refresh()
	steps := func(eks string) int {
		return len(w.Patch(web+"?validateOnly=true", `{"eks": {`+eks+`}}`).OK().Objects("metadata.steps"))
	}
	assert.Zero(t, steps(`"accessConfig": {"authenticationMode": "CONFIG_MAP"}, "controlPlaneScalingConfig": {"tier": "standard"}, "upgradePolicy": {"supportType": "EXTENDED"}`))
	assert.Equal(t, 2, steps(`"accessConfig": {"authenticationMode": "API"}`))
	assert.Equal(t, 1, steps(`"upgradePolicy": {"supportType": "STANDARD"}`))
}

func TestAPageOfDiscoveryReadsOnlyItsOwnClusters(t *testing.T) {
	w := newWorld(t)
	var want []string
	for i := range 103 {
		want = append(want, fmt.Sprintf("c%03d", i))
		require.NoError(t, w.Sim.EKS.Create(ekssim.ClusterName(ekssim.Region, want[i]), nil))
	}
	require.NoError(t, w.Sim.EKS.Create(ekssim.ClusterName("us-east-1", "a"), nil))

	var got []string
	token := ""
	// A page reads one cluster more than it has, to know that another follows.
	for _, page := range []struct{ size, reads int }{{2, 3}, {1000, 101}, {1000, 2}} {
		w.Sim.ClearRequests()
		answer := w.Get(fmt.Sprintf("%s:discoverClusters?pageSize=%d&pageToken=%s", simAWS, page.size, token)).OK()
		assert.Equal(t, page.reads, len(w.Sim.Requests(simkit.On("GET", "^/clusters/."))))
		got, token = append(got, answer.Column("clusters", "upstreamId")...), answer.Text("nextPageToken")
	}
	assert.Equal(t, append(want, "a"), got)
	assert.Empty(t, token)
}

func TestSizes(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	w.createExtra(`{"nodeCount": 0}`).Succeeds()
	size := func() [3]int {
		config := w.Sim.EKS.Get(upstreamExtra).Object("scalingConfig")
		return [3]int{config.Int("minSize"), config.Int("desiredSize"), config.Int("maxSize")}
	}
	assert.Equal(t, [3]int{0, 0, 1}, size())
	assert.Empty(t, w.change(extra, "", `{"autoscaling": {"minNodeCount": 0, "maxNodeCount": 1}}`))

	w.change(extra, "", `{"autoscaling": {"minNodeCount": 2, "maxNodeCount": 9}}`)
	assert.Equal(t, [3]int{2, 2, 9}, size())

	require.NoError(t, w.Sim.EKS.Autoscale(upstreamExtra, 7))
	w.Sim.ClearRequests()
	w.change(extra, "", `{"autoscaling": {"maxNodeCount": 8}}`)
	assert.NotContains(t, string(w.Sim.Writes()[0].Body), "desiredSize")
	assert.Equal(t, []string{"let the node group have 2 to 4 nodes, which resizes it to 4"}, w.change(extra, "", `{"autoscaling": {"maxNodeCount": 4}}`))

	w.change(extra, "?updateMask=autoscaling,nodeCount", `{}`)
	assert.Equal(t, [3]int{4, 4, 4}, size(), "turning autoscaling off keeps the nodes")
	w.change(extra, "", `{"autoscaling": {"minNodeCount": 4, "maxNodeCount": 6}}`)
	assert.Equal(t, [3]int{4, 4, 6}, size())
}

func TestPoolVersions(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	assert.Equal(t, []string{"node_pool.version"}, w.createExtra(`{"version": "1.32"}`).Refused("INVALID_ARGUMENT").Fields())
	w.createExtra(`{"version": "1.33", "eks": {"releaseVersion": "1.33.1-20260115", "launchTemplate": {"name": "nodes", "version": "1"}}}`).Succeeds()
	w.change(web, "", `{"version": "1.34"}`)

	// A roll for another reason takes neither the cluster's version nor a newer image.
	w.change(extra, "", `{"eks": {"launchTemplate": {"version": "2"}}}`)
	assert.Equal(t, "1.33.1-20260115", w.Sim.EKS.Get(upstreamExtra).Text("releaseVersion"))

	// The release in the spec is a minimum, which neither holds back an upgrade nor breaks a RECREATE.
	require.NoError(t, w.Sim.EKS.Delete(upstreamExtra))
	w.Sync()
	assert.Equal(t, "1.34", w.Post(extra+":reconcile", `{"mode": "RECREATE"}`).Succeeds().Text("response.status.version"))
	w.change(web, "", `{"version": "1.35"}`)
	assert.Equal(t, []string{"upgrade the nodes to 1.35"}, w.change(extra, "", `{"version": "1.35"}`))
}

func TestACustomImageRollsByItsTemplate(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	w.createExtra(`{"version": "1.33", "eks": {"launchTemplate": {"name": "custom-image", "version": "1"}}}`).Succeeds()
	w.change(extra, "", `{"eks": {"launchTemplate": {"version": "2"}}}`)
	w.change(web, "", `{"version": "1.34"}`)
	assert.Contains(t, w.Patch(extra, `{"version": "1.34"}`).Refused("INVALID_ARGUMENT").Text("error.message"), "launch_template.version")

	// All that EKS reports of it can be taken into the spec, and still makes a node group.
	w.Post(extra+":reconcile", `{"mode": "ACCEPT", "fields": ["*"]}`).Succeeds()
	require.NoError(t, w.Sim.EKS.Delete(upstreamExtra))
	w.Sync()
	w.Post(extra+":reconcile", `{"mode": "RECREATE"}`).Succeeds()
}

func TestAPublicEndpointOpensOnlyToTheSpecsRanges(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{"eks": {"resourcesVpcConfig": {"endpointPublicAccess": false, "endpointPrivateAccess": true}}}`).Succeeds()
	assert.Empty(t, w.change(web, "", `{"eks": {"resourcesVpcConfig": {"publicAccessCidrs": ["203.0.113.0/24"]}}}`))
	w.change(web, "", `{"eks": {"resourcesVpcConfig": {"endpointPublicAccess": true}}}`)
	assert.Equal(t, []string{"203.0.113.0/24"}, w.Sim.EKS.Get(upstreamWeb).Texts("resourcesVpcConfig.publicAccessCidrs"))

	w.editUpstream(upstreamWeb, "resourcesVpcConfig.publicAccessCidrs", []string{"203.0.113.0/24", "0.0.0.0/0"})
	w.Sync()
	assert.Equal(t, []string{"eks.resources_vpc_config.public_access_cidrs"}, w.Get(web).Column("status.drift", "field"))
}

func TestNoMaskRemovesTheMarker(t *testing.T) {
	w := newWorld(t)
	uid := w.createWeb(`{}`).Succeeds().Text("response.uid")
	assert.Empty(t, w.change(web, "?updateMask=eks.tags.fleetgate-uid", `{}`))
	assert.Equal(t, uid, w.Sim.EKS.Get(upstreamWeb).Text("tags.fleetgate-uid"))
}

func TestWhatEKSAddsNextYearIsRead(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{"initialNodePools": {"extra": ` + poolWith(`{}`) + `}}`).Succeeds()
	w.editUpstream(upstreamWeb, "connectorConfig.activationCode", "the-activation-code")
	w.editUpstream(upstreamWeb, "status", "HIBERNATING")
	w.editUpstream(upstreamExtra, "amiType", "QUANTUM_2030")
	w.editUpstream(upstreamExtra, "teleport", []any{simkit.Object{"range": 1.5}, nil})
	w.editUpstream(upstreamExtra, "health.issues", []simkit.Object{{"code": "Decoherence", "message": "a node was observed"}})
	w.Sync()
	assert.Empty(t, w.Get(simAWS).OK().Get("status.conditions"))
	assert.Equal(t, "ACTIVE", w.Get(web).OK().Text("state"))
	assert.NotContains(t, string(w.Get(web).JSON()), "the-activation-code")
	assert.Equal(t, "QUANTUM_2030", w.Get(extra).OK().Text("status.observed.eks.amiType"))
	assert.Equal(t, "Decoherence: a node was observed", w.condition(extra, "Unhealthy"))
}

func TestVersionsAndKubeconfig(t *testing.T) {
	w := newWorld(t)
	offer := w.Get(simAWS + ":queryVersions?kind=EKS&location=eu-west-1").OK()
	assert.Equal(t, []string{"1.35", "1.34", "1.33", "1.32", "1.31"}, offer.Texts("versions"))
	assert.Equal(t, "1.34", offer.Text("defaultVersion"))

	w.createWeb(`{}`).Succeeds()
	w.Post(web+":generateKubeconfig", `{"admin": true}`).Refused("NOT_SUPPORTED")
	cluster, user := conformance.LoadKubeconfig(t, w.Post(web+":generateKubeconfig", `{}`).OK().Text("kubeconfig"))
	assert.Equal(t, w.Sim.EKS.Get(upstreamWeb).Text("endpoint"), cluster.Text("server"))
	assert.Equal(t, "aws", user.Text("exec.command"))
	assert.Equal(t, []string{"--region", "eu-west-1", "eks", "get-token", "--cluster-name", "web", "--output", "json"}, user.Texts("exec.args"))
}

func TestBadSpecsNameTheirField(t *testing.T) {
	w := newWorld(t)
	refused := func(answer *gatewaytest.Answer, field string) {
		t.Helper()
		assert.Equal(t, []string{field}, answer.Refused("INVALID_ARGUMENT").Fields())
	}
	for more, field := range map[string]string{
		`{"version": "1.33.5"}`:                                          "version",
		`{"eks": {"roleArn": "control-plane"}}`:                          "eks.role_arn",
		`{"eks": {"resourcesVpcConfig": {"subnetIds": []}}}`:             "eks.resources_vpc_config.subnet_ids",
		`{"eks": {"tags": {"aws:owner": "me"}}}`:                         "eks.tags.`aws:owner`",
		`{"eks": {"logging": {"clusterLogging": [{"types": ["api"]}]}}}`: "eks.logging.cluster_logging[0].enabled",
		`{"eks": {"computeConfig": {"enabled": true}}}`:                  "eks.compute_config.enabled",
		`{"eks": {"addons": {"../node-groups": {}}}}`:                    "eks.addons.`../node-groups`",
		`{"eks": {"accessEntries": {"alice": {}}}}`:                      "eks.access_entries.alice",
		`{"eks": {"accessEntries": {"` + roles + `dev": {}}}}`:           "eks.access_entries",
	} {
		refused(w.createWeb(more), "cluster."+field)
	}
	w.createWeb(`{"eks": {"accessConfig": {"authenticationMode": "API"}, "bootstrapSelfManagedAddons": false,
		"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": "arn:aws:kms:eu-west-1:123456789012:key/a"}}]}}`).Succeeds()
	for body, field := range map[string]string{
		`{"accessConfig": {"authenticationMode": "CONFIG_MAP"}}`:               "access_config.authentication_mode",
		`{"accessConfig": {"bootstrapClusterCreatorAdminPermissions": false}}`: "access_config.bootstrap_cluster_creator_admin_permissions",
		`{"bootstrapSelfManagedAddons": true}`:                                 "bootstrap_self_managed_addons",
		`{"encryptionConfig": [{"provider": {"keyArn": "another"}}]}`:          "encryption_config",
	} {
		refused(w.Patch(web, `{"eks": `+body+`}`), "cluster.eks."+field)
	}
	for more, field := range map[string]string{
		`{"updateConfig": {"maxUnavailable": 1, "maxUnavailablePercentage": 5}}`: "update_config.max_unavailable_percentage",
		`{"taints": [{"key": "spot"}]}`:                                          "taints[0]",
		`{"launchTemplate": {"name": "nodes", "version": "$Latest"}}`:            "launch_template.version",
		`{"launchTemplate": {"name": "nodes"}, "diskSize": 50}`:                  "disk_size",
	} {
		refused(w.createExtra(`{"eks": `+more+`}`), "node_pool.eks."+field)
	}
}
