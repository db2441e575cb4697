package onpremsim

import (
	"strings"

	onprem "google.golang.org/api/gkeonprem/v1"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
)

// kind is one of the API's six resources.
type kind struct {
	singular     string
	body, enroll *googlesim.Schema
	// pool is the kind of a user cluster's pools.
	pool *kind
	// version is the field that holds the release. With anyVersion it passes unchecked.
	version    string
	anyVersion bool
	// upserts is whether a patch takes allowMissing; drains, whether machines go into maintenance.
	upserts, drains bool

	required, immutable []string
	// outputOnly adds to the fields that no kind lets a client write.
	outputOnly []string
	// defaults are by path. Each applies only if the block that holds it is there.
	defaults object
	// found is what enrolling finds on premises, unless a test put something else there.
	found string
}

const (
	adminMembership = "adminClusterMembership"
	controlPlaneVIP = "loadBalancer.vipConfig.controlPlaneVip"
	controlPlane    = "controlPlane.controlPlaneNodePoolConfig.nodePoolConfig"
	islandPods      = "networkConfig.islandModeCidr.podAddressCidrBlocks"
	islandServices  = "networkConfig.islandModeCidr.serviceAddressCidrBlocks"
	vmwarePods      = "networkConfig.podAddressCidrBlocks"
	vmwareServices  = "networkConfig.serviceAddressCidrBlocks"
	vcenterNetwork  = "networkConfig.vcenterNetwork"

	foundBareMetal = `{
		"networkConfig": {"islandModeCidr": {"podAddressCidrBlocks": ["192.168.0.0/16"], "serviceAddressCidrBlocks": ["10.96.0.0/20"]}},
		"controlPlane": {"controlPlaneNodePoolConfig": {"nodePoolConfig": {"nodeConfigs": [{"nodeIp": "10.0.0.10"}]}}},
		"loadBalancer": {"vipConfig": {"controlPlaneVip": "10.0.0.2"}, "portConfig": {"controlPlaneLoadBalancerPort": 443}, "manualLbConfig": {"enabled": true}},
		"storage": {"lvpNodeMountsConfig": {"path": "/mnt/disks", "storageClass": "disks"},
			"lvpShareConfig": {"lvpConfig": {"path": "/mnt/share", "storageClass": "share"}}}}`
	foundVMware = `{
		"networkConfig": {"podAddressCidrBlocks": ["192.168.0.0/16"], "serviceAddressCidrBlocks": ["10.96.0.0/20"], "dhcpIpConfig": {"enabled": true}},
		"loadBalancer": {"vipConfig": {"controlPlaneVip": "10.0.0.2"}, "manualLbConfig": {}}}`
)

var bareMetalDefaults = object{
	"nodeAccessConfig":                   object{},
	"nodeAccessConfig.loginUser":         "root",
	"nodeConfig":                         object{},
	"nodeConfig.maxPodsPerNode":          "110",
	"binaryAuthorization.evaluationMode": "DISABLED",
	controlPlane + ".operatingSystem":    "LINUX",
	controlPlane + ".taints":             []object{{"key": "node-role.kubernetes.io/control-plane", "effect": "NO_SCHEDULE"}},
}

var vmwareDefaults = object{
	"antiAffinityGroups":        object{},
	"controlPlaneNode":          object{},
	"controlPlaneNode.cpus":     "4",
	"controlPlaneNode.memory":   "8192",
	"controlPlaneNode.replicas": "1",
	"vcenter":                   object{},
	"vcenter.address":           "vcenter.example.com",
	"vcenter.datacenter":        "datacenter",
	"vcenter.cluster":           "cluster",
	"vcenter.resourcePool":      "cluster/Resources",
	vcenterNetwork:              "VM Network",

	"loadBalancer.manualLbConfig.controlPlaneNodePort":       30968,
	"loadBalancer.manualLbConfig.konnectivityServerNodePort": 30563,
}

var bareMetalPool = &kind{
	singular: "bareMetalNodePool",
	body:     googlesim.SchemaOf[onprem.BareMetalNodePool](),
	enroll:   googlesim.SchemaOf[onprem.EnrollBareMetalNodePoolRequest](),
	upserts:  true,
	required: []string{"nodePoolConfig.nodeConfigs"},
	defaults: object{
		"nodePoolConfig.operatingSystem":               "LINUX",
		"nodePoolConfig.kubeletConfig.registryBurst":   10,
		"nodePoolConfig.kubeletConfig.registryPullQps": 5,
	},
	found: `{"nodePoolConfig": {"nodeConfigs": [{"nodeIp": "10.0.0.20"}]}}`,
}

var vmwarePool = &kind{
	singular: "vmwareNodePool",
	body:     googlesim.SchemaOf[onprem.VmwareNodePool](),
	enroll:   googlesim.SchemaOf[onprem.EnrollVmwareNodePoolRequest](),
	version:  "onPremVersion",
	required: []string{"config.imageType"},
	defaults: object{"config.cpus": "4", "config.memoryMb": "8192", "config.bootDiskSizeGb": "40"},
	found:    `{"config": {"imageType": "ubuntu_containerd", "replicas": "3"}}`,
}

var kinds = []*kind{bareMetalPool, vmwarePool, {
	singular:  "bareMetalCluster",
	body:      googlesim.SchemaOf[onprem.BareMetalCluster](),
	enroll:    googlesim.SchemaOf[onprem.EnrollBareMetalClusterRequest](),
	pool:      bareMetalPool,
	version:   "bareMetalVersion",
	upserts:   true,
	drains:    true,
	required:  []string{adminMembership, "bareMetalVersion", "controlPlane", "loadBalancer", "networkConfig", "storage"},
	immutable: []string{adminMembership, islandPods},
	defaults:  bareMetalDefaults,
	found:     foundBareMetal,

	outputOnly: []string{"upgradePolicy.pause"},
}, {
	singular:  "bareMetalAdminCluster",
	body:      googlesim.SchemaOf[onprem.BareMetalAdminCluster](),
	enroll:    googlesim.SchemaOf[onprem.EnrollBareMetalAdminClusterRequest](),
	version:   "bareMetalVersion",
	drains:    true,
	immutable: []string{islandPods, islandServices},
	defaults:  bareMetalDefaults,
	found:     foundBareMetal,
}, {
	singular:  "vmwareCluster",
	body:      googlesim.SchemaOf[onprem.VmwareCluster](),
	enroll:    googlesim.SchemaOf[onprem.EnrollVmwareClusterRequest](),
	pool:      vmwarePool,
	version:   "onPremVersion",
	required:  []string{adminMembership, "onPremVersion"},
	immutable: []string{adminMembership, vmwarePods, vmwareServices, vcenterNetwork},
	defaults:  vmwareDefaults,
	found:     foundVMware,

	outputOnly: []string{"vcenter.address", "loadBalancer.seesawConfig"},
}, {
	singular:  "vmwareAdminCluster",
	body:      googlesim.SchemaOf[onprem.VmwareAdminCluster](),
	enroll:    googlesim.SchemaOf[onprem.EnrollVmwareAdminClusterRequest](),
	version:   "onPremVersion",
	immutable: []string{vmwarePods, vmwareServices, vcenterNetwork},
	defaults:  vmwareDefaults,
	found:     foundVMware,

	anyVersion: true,
	outputOnly: []string{
		"preparedSecrets", "loadBalancer.seesawConfig",
		"platformConfig.bundles", "platformConfig.platformVersion", "platformConfig.status",
	},
}}

// kindOf finds a kind by its collection.
var kindOf = func() map[string]*kind {
	index := map[string]*kind{}
	for _, k := range kinds {
		index[k.collection()] = k
	}
	return index
}()

func (k *kind) collection() string { return k.singular + "s" }
func (k *kind) idField() string    { return k.singular + "Id" }
func (k *kind) isPool() bool       { return strings.HasSuffix(k.singular, "NodePool") }
func (k *kind) isAdmin() bool      { return strings.HasSuffix(k.singular, "AdminCluster") }

func (k *kind) typeURL() string {
	return typePrefix + strings.ToUpper(k.singular[:1]) + k.singular[1:]
}
