package eks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// update is a change to the eks field, and the impacts of its steps.
type update struct{ mask, eks, impacts string }

const (
	inPlace  = "IN_PLACE"
	restarts = "RESTARTS_CONTROL_PLANE"
	rolls    = "ROLLS_NODES"
)

func autoMode(on string) string {
	return `"computeConfig": {"enabled": ` + on + `}, "storageConfig": {"blockStorage": {"enabled": ` + on + `}},
		"kubernetesNetworkConfig": {"elasticLoadBalancing": {"enabled": ` + on + `}}`
}

// The updates are made in order, and between them set every field that is not create-only.
var clusterUpdates = []update{
	{"", `"tags": {"a": "1", "b": "2"}`, inPlace},
	{"eks.tags", `"tags": {"a": "3"}`, inPlace + " " + inPlace},
	{"", `"deletionProtection": true, "zonalShiftConfig": {"enabled": true}, "upgradePolicy": {"supportType": "STANDARD"}`, inPlace + " " + inPlace + " " + inPlace},
	{"", `"logging": {"clusterLogging": [{"types": ["api", "audit"], "enabled": true}]}`, inPlace},
	{"", `"logging": {"clusterLogging": [{"types": ["audit"], "enabled": true}]}`, inPlace},
	{"eks.logging.clusterLogging", ``, inPlace},
	{"", `"accessConfig": {"authenticationMode": "API_AND_CONFIG_MAP"}`, inPlace},
	{"", `"resourcesVpcConfig": {"endpointPublicAccess": true, "endpointPrivateAccess": true, "publicAccessCidrs": ["203.0.113.0/24"],
		"subnetIds": ["subnet-a", "subnet-c"], "securityGroupIds": ["sg-1"], "controlPlaneEgressMode": "CUSTOMER_ROUTED"}`, restarts + " " + restarts + " " + restarts},
	{"eks.resourcesVpcConfig.publicAccessCidrs,eks.resourcesVpcConfig.securityGroupIds", ``, restarts + " " + restarts},
	{"", `"remoteNetworkConfig": {"remoteNodeNetworks": [{"cidrs": ["10.2.0.0/16"]}], "remotePodNetworks": [{"cidrs": ["10.3.0.0/16"]}]}`, restarts},
	{"eks.remoteNetworkConfig.remotePodNetworks", ``, restarts},
	{"", `"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": "arn:aws:kms:eu-west-1:123456789012:key/a"}}]`, restarts},
	{"", `"controlPlaneScalingConfig": {"tier": "tier-2xl"}`, restarts},
	{"", `"kubeApiServerConfig": {"eventTtl": "30m", "serviceNodePortRange": {"minPort": 20000, "maxPort": 32767}},
		"kubeSchedulerConfig": {"nodeResourcesFit": {"scoringStrategy": {"type": "MostAllocated", "resources": [{"name": "cpu", "weight": 2}]}}},
		"kubeControllerManagerConfig": {"podGcControllerConfig": {"terminatedPodGcThreshold": 11000},
			"horizontalPodAutoscalerControllerConfig": {"horizontalPodAutoscalerSyncPeriod": "10s"}}`, restarts},
	{"", autoMode("true"), inPlace},
	{"", `"kubernetesNetworkConfig": {"elasticLoadBalancing": {"gatewayApi": {"crds": {"managed": true}}}}`, inPlace},
	{"", `"computeConfig": {"nodePools": ["system"], "nodeRoleArn": "` + roles + `auto"}`, rolls},
	{"", autoMode("false"), rolls},
	// entries_test.go has the fields inside these two.
	{"", `"addons": {"coredns": {}}, "accessEntries": {"` + roles + `dev": {}}`, inPlace + " " + inPlace},
}

var poolUpdates = []update{
	{"", `"tags": {"a": "1"}, "labels": {"a": "1", "b": "2"}`, inPlace + " " + inPlace},
	{"eks.labels", `"labels": {"a": "3"}`, inPlace},
	{"", `"taints": [{"key": "a", "value": "1", "effect": "NO_SCHEDULE"}]`, inPlace},
	{"", `"taints": [{"key": "a", "effect": "NO_SCHEDULE"}]`, inPlace},
	{"", `"taints": [{"key": "a", "effect": "NO_EXECUTE"}]`, inPlace + " " + inPlace},
	{"eks.taints", ``, inPlace},
	{"", `"updateConfig": {"maxUnavailablePercentage": 20, "updateStrategy": "MINIMAL"}`, inPlace},
	{"eks.updateConfig", `"updateConfig": {"maxUnavailable": 2}`, inPlace},
	{"", `"nodeRepairConfig": {"enabled": true, "maxParallelNodesRepairedCount": 1, "maxUnhealthyNodeThresholdCount": 2, "nodeRepairConfigOverrides":
		[{"nodeMonitoringCondition": "Ready", "nodeUnhealthyReason": "Down", "minRepairWaitTimeMins": 10, "repairAction": "Reboot"}]}`, inPlace},
	{"eks.nodeRepairConfig", `"nodeRepairConfig": {"maxParallelNodesRepairedPercentage": 10, "maxUnhealthyNodeThresholdPercentage": 20}`, inPlace},
	{"", `"warmPoolConfig": {"enabled": true, "minSize": 1, "maxGroupPreparedCapacity": 5, "poolState": "RUNNING", "reuseOnScaleIn": true}`, inPlace},
	{"", `"releaseVersion": "1.33.4-20260601", "launchTemplate": {"version": "2"}`, rolls},
}

func TestEveryUpdateArrivesWithItsImpact(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	w.createExtra(`{"eks": {"releaseVersion": "1.33.1-20260115", "launchTemplate": {"name": "nodes"}}}`).Succeeds()
	for name, updates := range map[string][]update{web: clusterUpdates, extra: poolUpdates} {
		for _, u := range updates {
			body, query := `{"eks": {`+u.eks+`}}`, "?updateMask="+u.mask
			planned := w.Patch(name+query+"&validateOnly=true", body).OK()
			assert.Equal(t, strings.Fields(u.impacts), planned.Column("metadata.steps", "impact"), body)
			assert.Equal(t, planned.Column("metadata.steps", "description"), w.change(name, query, body), body)
			// Naming the same fields again compares them with what EKS has, also those that were emptied.
			assert.Empty(t, w.change(name, query, body), body)
		}
	}
}

func TestEveryFieldIsUpdatableOrCreateOnly(t *testing.T) {
	t.Parallel()
	for resourceType, updates := range map[*resource.Type][]update{resource.Cluster: clusterUpdates, resource.NodePool: poolUpdates} {
		var updated []string
		for _, u := range updates {
			doc := resourceType.New()
			require.NoError(t, protojson.Unmarshal([]byte(`{"eks": {`+u.eks+`}}`), doc))
			for _, path := range fieldpath.Leaves(doc) {
				updated = append(updated, path.Fields())
			}
		}
		kind, _ := cli.Drivers().Find(resourceType, v1.Kind_EKS)
		for _, path := range writableLeaves(nil, kind.SpecField()) {
			assert.NotEqual(t, kind.CreateOnly(path), slices.Contains(updated, path.Fields()), path.Fields())
		}
	}
}

func writableLeaves(above fieldpath.Path, field protoreflect.FieldDescriptor) (leaves []fieldpath.Path) {
	path := above.Child(fieldpath.Segment{Field: field})
	switch {
	case resource.OutputOnly(field):
		return nil
	case field.Message() == nil, field.IsList(), field.IsMap():
		return []fieldpath.Path{path}
	}
	for i := range field.Message().Fields().Len() {
		leaves = append(leaves, writableLeaves(path, field.Message().Fields().Get(i))...)
	}
	return leaves
}
