package ekssim_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/schemas"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

// shape returns the JSON type of every path in a value. The keys of tags and labels are data, and do not count.
func shape(path string, value any, into map[string]string) map[string]string {
	into[path] = fmt.Sprintf("%T", value)
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			if base := filepath.Ext(path); base != ".tags" && base != ".labels" {
				shape(path+"."+key, child, into)
			}
		}
	case []any:
		for _, item := range v {
			shape(path+"[]", item, into)
		}
	}
	return into
}

// TestAnswersHaveTheRecordedShapes does what led to each recorded answer. The simulator's answer must have all
// of that one's paths, with the same types, and the same words wherever they do not depend on the account.
func TestAnswersHaveTheRecordedShapes(t *testing.T) {
	t.Parallel()
	recordings := os.DirFS(filepath.Join(testfiles.DataDir(t), "recordings", "eks"))
	w, checked := start(t), map[string]bool{}
	like := func(answer simkit.Object, files ...string) {
		t.Helper()
		for _, file := range files {
			data, err := fs.ReadFile(recordings, file+".json")
			require.NoError(t, err)
			checked[file+".json"] = true
			recorded := simkit.MustParse(data)
			assert.Subset(t, shape("", map[string]any(answer), map[string]string{}), shape("", map[string]any(recorded), map[string]string{}), file)
			for _, path := range []string{"message", "update.type", "update.status", "cluster.status", "nodegroup.status", "fargateProfile.status"} {
				assert.Equal(t, recorded.Text(path), answer.Text(path), "%s of %s", path, file)
			}
			assert.Equal(t, paramTypes(recorded), paramTypes(answer), file)
		}
	}
	refusal := func(method, path, body string) simkit.Object {
		_, _, answer := w.send(method, path, body)
		return answer
	}

	like(w.post("/clusters", with(newCluster, `{"version": "1.31", "resourcesVpcConfig.securityGroupIds": ["sg-1"]}`)), "cli-examples/01-create.cluster")
	like(w.get("/clusters"), "custodian/auto-mode/01-list.clusters")
	like(w.get(web), "custodian/encryption/01-get.cluster", "custodian/update-endpoint/01-get.cluster")
	like(w.get("/cluster-versions"), "custodian/versions/01-list.versions")
	upgrade := w.post(web+"/updates", `{"version": "1.32"}`)
	like(upgrade, "cli-examples/02-upgrade-cluster.update")
	like(w.get(web+"/updates/"+upgrade.Text("update.id")), "cli-examples/03-poll-upgrade.update")

	const encrypt = `{"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": %q}}]}`
	like(refusal("POST", web+"/encryption-config/associate", fmt.Sprintf(encrypt, "key")), "custodian/encryption/03-associate-bad-key.error")
	like(w.post(web+"/encryption-config/associate", fmt.Sprintf(encrypt, "arn:aws:kms:eu-west-1:123456789012:key/1")), "custodian/encryption/02-associate.update")
	release := w.Hold()
	like(w.post(web+"/update-config", `{"resourcesVpcConfig": {"endpointPublicAccess": false, "endpointPrivateAccess": true}}`), "custodian/update-endpoint/02-update-config.update")
	w.get(web)
	like(w.get(web), "custodian/update-endpoint/03-get.cluster")
	release()

	const pool, taints = web + "/node-groups/test", `[{"key": "k", "value": "v", "effect": "NO_EXECUTE"}]`
	like(w.post(web+"/node-groups", with(newPool, `{"nodegroupName": "test", "remoteAccess.ec2SshKey": "key", "taints": `+taints+`}`)), "cli-examples/04-create-spot.nodegroup")
	like(w.get(pool), "cli-examples/05-get.nodegroup", "custodian/nodegroup-delete/02-get.nodegroup")
	like(w.get(web+"/node-groups"), "custodian/cluster-delete/01-list.nodegroups", "custodian/nodegroup-delete/01-list.nodegroups")
	like(w.post(pool+"/update-config", `{"labels": {"addOrUpdateLabels": {"a": "b"}}, "taints": {"addOrUpdateTaints": `+taints+`}}`), "cli-examples/06-add-labels-taints.update")
	like(w.post(pool+"/update-config", `{"labels": {"removeLabels": ["a"]}, "taints": {"removeTaints": `+taints+`}}`), "cli-examples/07-remove-labels-taints.update")
	like(w.post(pool+"/update-config", `{"scalingConfig": {"minSize": 1, "maxSize": 5, "desiredSize": 2}, "updateConfig": {"maxUnavailable": 2}}`), "cli-examples/08-scale.update")
	like(w.post(pool+"/update-version", `{"version": "1.32"}`), "cli-examples/09-upgrade-nodegroup.update")

	require.NoError(t, w.EKS.Create(webName+"/fargate-profiles/test", simkit.MustParse(`{"selectors": [{"namespace": "test"}]}`)))
	like(w.get(web+"/fargate-profiles"), "custodian/cluster-delete/02-list.fargateprofiles")
	release = w.Hold()
	like(w.delete(pool), "custodian/cluster-delete/03-delete.nodegroup", "custodian/nodegroup-delete/03-delete.nodegroup")
	like(w.get(pool), "custodian/nodegroup-delete/04-get.nodegroup")
	release()
	like(refusal("GET", pool, ""), "custodian/cluster-delete/04-get-nodegroup.error")
	like(w.delete(web+"/fargate-profiles/test"), "custodian/cluster-delete/05-delete.fargateprofile")
	like(refusal("GET", web+"/fargate-profiles/test", ""), "custodian/cluster-delete/06-get-fargateprofile.error")
	like(w.delete(web), "custodian/cluster-delete/07-delete.cluster")

	w.post("/clusters", with(newCluster, `{"accessConfig.authenticationMode": "API", "zonalShiftConfig.enabled": true,
		"computeConfig": {"enabled": true, "nodePools": ["system"], "nodeRoleArn": "`+role+`"},
		"storageConfig.blockStorage.enabled": true, "kubernetesNetworkConfig.elasticLoadBalancing.enabled": true}`))
	like(w.get(web), "custodian/auto-mode/02-get.cluster")

	require.NoError(t, fs.WalkDir(recordings, ".", func(file string, entry fs.DirEntry, err error) error {
		assert.True(t, err != nil || entry.IsDir() || checked[file], "%s is not compared", file)
		return err
	}))
}

func paramTypes(answer simkit.Object) (names []string) {
	for _, param := range answer.Objects("update.params") {
		names = append(names, param.Text("type"))
	}
	return names
}

// TestAnswersHaveOnlyTheSDKsFields covers what has no recording, and finds a field that the simulator made up.
func TestAnswersHaveOnlyTheSDKsFields(t *testing.T) {
	t.Parallel()
	w := start(t)
	var check func(path string, value any, schema *smithy.Schema)
	check = func(path string, value any, schema *smithy.Schema) {
		if !assert.NotNil(t, schema, "the SDK has no %s", path) || schema.Type() == smithy.ShapeTypeMap {
			return
		}
		fields := simkit.AsObject(value)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			check(path+"."+key, fields[key], schema.Member(key))
		}
		items, _ := value.([]any)
		for _, item := range items {
			check(path+"[]", item, schema.ListMember())
		}
	}
	const entry = web + "/access-entries/arn:aws:iam::123456789012:user%2Fteam"
	for _, c := range []struct {
		method, path, body string
		schema             *smithy.Schema
	}{
		{"POST", "/clusters", with(newCluster, `{"accessConfig.authenticationMode": "API", "kubernetesNetworkConfig.ipFamily": "ipv6"}`), schemas.CreateClusterResponse},
		{"GET", web, "", schemas.DescribeClusterResponse},
		{"POST", web + "/node-groups", with(newPool, `{"launchTemplate.name": "custom"}`), schemas.CreateNodegroupResponse},
		{"GET", general, "", schemas.DescribeNodegroupResponse},
		{"POST", general + "/update-version", `{"launchTemplate": {"name": "custom", "version": "2"}}`, schemas.UpdateNodegroupVersionResponse},
		{"GET", web + "/updates?nodegroupName=general", "", schemas.ListUpdatesResponse},
		{"POST", web + "/addons", `{"addonName": "vpc-cni"}`, schemas.CreateAddonResponse},
		{"GET", web + "/addons", "", schemas.ListAddonsResponse},
		{"GET", "/addons/supported-versions", "", schemas.DescribeAddonVersionsResponse},
		{"GET", "/cluster-versions", "", schemas.DescribeClusterVersionsResponse},
		{"POST", web + "/access-entries", `{"principalArn": "arn:aws:iam::123456789012:user/team"}`, schemas.CreateAccessEntryResponse},
		{
			"POST", entry + "/access-policies",
			`{"policyArn": "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy", "accessScope": {"type": "cluster"}}`, schemas.AssociateAccessPolicyResponse,
		},
		{"GET", entry + "/access-policies", "", schemas.ListAssociatedAccessPoliciesResponse},
		{"POST", web + "/fargate-profiles", `{"fargateProfileName": "batch", "podExecutionRoleArn": "` + role + `"}`, schemas.CreateFargateProfileResponse},
	} {
		check(c.path, w.ok(c.method, c.path, c.body), c.schema)
	}
}
