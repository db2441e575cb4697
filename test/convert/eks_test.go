package convert_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// describedByAWS is what describe-cluster and describe-nodegroup print, one after the other. The
// third is without its envelope, as with --query.
const describedByAWS = `{
    "cluster": {
        "name": "Shop_Prod",
        "arn": "arn:aws:eks:eu-west-1:123456789012:cluster/Shop_Prod",
        "createdAt": "2026-03-30T14:02:31.891000+02:00",
        "version": "1.30",
        "endpoint": "https://0123.gr7.eu-west-1.eks.amazonaws.com",
        "roleArn": "arn:aws:iam::123456789012:role/control-plane",
        "resourcesVpcConfig": {
            "subnetIds": ["subnet-1", "subnet-2"], "securityGroupIds": [], "clusterSecurityGroupId": "sg-1", "vpcId": "vpc-1",
            "endpointPublicAccess": false, "endpointPrivateAccess": true
        },
        "status": "ACTIVE",
        "certificateAuthority": {"data": "AAAA"},
        "tags": {"team": "shop", "aws:cloudformation:stack-name": "eksctl-shop", "fleetgate-uid": "1"},
        "teleportConfig": {"enabled": true}
    }
}
{"nodegroup": {"nodegroupName": "fixed", "clusterName": "Shop_Prod", "version": "1.30", "releaseVersion": "1.30.4-20260601",
  "nodegroupArn": "arn:aws:eks:eu-west-1:123456789012:nodegroup/Shop_Prod/fixed/a8c75f2f",
  "scalingConfig": {"minSize": 3, "maxSize": 3, "desiredSize": 3}, "amiType": "AL2023_x86_64_STANDARD",
  "taints": [{"key": "batch", "effect": "NO_SCHEDULE"}], "health": {"issues": []}}}
{"nodegroupName": "GPU", "version": "1.30", "releaseVersion": "ami-0abc", "amiType": "CUSTOM",
  "nodegroupArn": "arn:aws:eks:eu-west-1:123456789012:nodegroup/Shop_Prod/GPU/b4bcf913",
  "scalingConfig": {"minSize": 0, "maxSize": 4, "desiredSize": 2}, "launchTemplate": {"id": "lt-1", "name": "gpu", "version": "7"}}
{"cluster": {"name": "far", "arn": "arn:aws:eks:eu-west-1:123456789012:cluster/far", "connectorConfig": {"activationCode": "a-secret"}}}
`

func TestEKSDescriptions(t *testing.T) {
	t.Parallel()
	in := save(t, describedByAWS)
	code, out, log := run("convert", "-f", in, "-p", "demo", "--provider", "sim-aws", "-o", "json")
	require.Zero(t, code, log)
	assert.JSONEq(t, `[
		{"name": "projects/demo/clusters/shop-prod-c4184134", "upstreamId": "Shop_Prod", "provider": "providers/sim-aws", "location": "eu-west-1", "version": "1.30",
			"eks": {"roleArn": "arn:aws:iam::123456789012:role/control-plane", "tags": {"team": "shop"},
				"resourcesVpcConfig": {"subnetIds": ["subnet-1", "subnet-2"], "endpointPublicAccess": false, "endpointPrivateAccess": true}}},
		{"name": "projects/demo/clusters/shop-prod-c4184134/nodePools/fixed", "version": "1.30", "nodeCount": 3,
			"eks": {"amiType": "AL2023_x86_64_STANDARD", "taints": [{"key": "batch", "effect": "NO_SCHEDULE"}]}},
		{"name": "projects/demo/clusters/shop-prod-c4184134/nodePools/gpu-ea49523d", "upstreamId": "GPU", "autoscaling": {"minNodeCount": 0, "maxNodeCount": 4},
			"eks": {"launchTemplate": {"name": "gpu", "version": "7"}}}
	]`, out)
	assert.Equal(t, "warning: in:16: cluster.teleportConfig: is an unknown field, and is left out\n"+
		"warning: in:26: cluster: is only registered with EKS, which does not run it, and is left out\n", strings.ReplaceAll(log, in, "in"))

	code, out, log = run("convert", "-f", in)
	assert.Equal(t, 1, code)
	assert.Empty(t, out)
	assert.Contains(t, log, "--project")
}

func TestAnImportedEKSClusterTakesItsDescription(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	cluster := ekssim.ClusterName(ekssim.Region, "Shop_Prod")
	require.NoError(t, g.Sim.EKS.Create(cluster, simkit.MustParse(`{"logging": {"clusterLogging": [{"types": ["audit"], "enabled": true}]}}`)))
	require.NoError(t, g.Sim.EKS.Edit(cluster, func(o simkit.Object) { o.Object("tags")["aws:cloudformation:stack-name"] = "shop" }))
	descriptions := []simkit.Object{{"cluster": g.Sim.EKS.Get(cluster)}}
	for id, body := range map[string]string{
		"Fixed_1": `{"scalingConfig": {"minSize": 3, "maxSize": 3, "desiredSize": 3}, "labels": {"a.io/b": "c"}}`,
		"own":     `{"launchTemplate": {"name": "custom-image"}}`,
	} {
		require.NoError(t, g.Sim.EKS.Create(cluster+"/node-groups/"+id, simkit.MustParse(body)))
		descriptions = append(descriptions, simkit.Object{"nodegroup": g.Sim.EKS.Get(cluster + "/node-groups/" + id)})
	}
	var described strings.Builder
	for _, description := range descriptions { // As with --output yaml.
		text, err := yaml.Marshal(description)
		require.NoError(t, err)
		described.WriteString("---\n" + string(text))
	}
	code, out, log := run("convert", "-f", save(t, described.String()), "-p", "demo", "--provider", "sim-aws")
	require.Zero(t, code, log)
	assert.Empty(t, log)
	manifests, server := save(t, out), "--server="+g.Conn.Target()

	code, _, log = run("import", "sim-aws", "Shop_Prod", "--kind", "eks", "--location", ekssim.Region, "--mode", "manage", "-p", "demo", server)
	require.Zero(t, code, log)
	code, _, log = run("apply", "-f", manifests, server)
	require.Zero(t, code, log)
	assert.Empty(t, g.Sim.Writes(), "it already is as described")

	// The same manifests make a copy of it elsewhere.
	fresh := gatewaytest.Start(t, gatewaytest.Options{})
	code, _, log = run("apply", "-f", manifests, "--server="+fresh.Conn.Target())
	require.Zero(t, code, log)
	fresh.Sync()
	assert.Equal(t, []string{"Fixed_1", "own"}, fresh.Sim.EKS.List(cluster, "node-groups"))
	assert.NotContains(t, string(fresh.Get("projects/demo/clusters").OK().JSON()), `"drift"`)
	assert.NotContains(t, string(fresh.Get("projects/demo/clusters/-/nodePools").OK().JSON()), `"drift"`)
}

func TestEKSRecordingsConvertAndPlan(t *testing.T) {
	t.Parallel()
	files := slices.Concat(testfiles.GlobData(t, "recordings/eks/*/*.cluster.json"), testfiles.GlobData(t, "recordings/eks/*/*/*.cluster.json"),
		testfiles.GlobData(t, "recordings/eks/*/*.nodegroup.json"), testfiles.GlobData(t, "recordings/eks/*/*/*.nodegroup.json"))
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	g.Patch("providers/sim-aws", `{"regions": ["us-east-1", "us-east-2", "us-west-2"]}`).OK()
	for _, file := range files {
		code, out, log := run("convert", "-f", file, "-p", "demo", "--provider", "sim-aws")
		require.Zero(t, code, "%s: %s", file, log)
		assert.Empty(t, log, file)
		if strings.HasSuffix(file, ".cluster.json") { // A pool alone has no cluster to be planned in.
			code, _, log = run("plan", "--server", g.Conn.Target(), "-f", save(t, out))
			assert.Equal(t, 2, code, "%s: %s", file, log)
		}
	}
}
