package soak

import (
	"fmt"
	"path"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// cloud is what the workload and the checks must know of one platform.
type cloud struct {
	kind v1.Kind
	// unreleased says that the released binary lacks it.
	unreleased bool
	// cluster and extraPool are the bodies of creates, and pool is the id of the pool that comes with a cluster, if any.
	cluster, pool, extraPool string
	// labels is the path of a cluster's labels on the platform, and fixedLabels says that they cannot change.
	labels      string
	fixedLabels bool
	// createForeign makes a cluster as someone else, and returns how to read it. It is nil if names need not be unique.
	createForeign func(s *sim.Simulator, id string) (read func() simkit.Object, err error)
	// addObjects adds the platform's clusters and pools to found.
	addObjects func(s *sim.Simulator, found upstreamObjects)
}

// clouds take the clusters' numbers in turn.
var clouds = []*cloud{gke, eks, aks, magnum, attached, gkeOnAWS, gkeOnAzure, bareMetal, bareMetalAdmin, vmware, vmwareAdmin}

func cloudOf(kind string) *cloud {
	return clouds[slices.IndexFunc(clouds, func(on *cloud) bool { return on.kind.String() == kind })]
}

// slug spells a kind as ids and the examples' files do, such as bare-metal.
func slug(kind v1.Kind) string { return strings.ReplaceAll(strings.ToLower(kind.String()), "_", "-") }

func clusterNumbered(number int) (id string, on *cloud) {
	on = clouds[number%len(clouds)]
	return fmt.Sprint(slug(on.kind), "-", number), on
}

// kindOfID returns the kind of a numbered cluster, and no kind for any other.
func kindOfID(id string) v1.Kind {
	return v1.Kind(v1.Kind_value[strings.ToUpper(strings.ReplaceAll(strings.TrimRight(id, "-0123456789"), "-", "_"))])
}

// shortName is a cluster's or pool's name from the cluster's id on. No two projects use the same id.
func shortName(name string) string {
	_, short, _ := strings.Cut(name, "/clusters/")
	return short
}

// upstreamObject is what the check needs of a cluster or pool in the simulator.
type upstreamObject struct {
	mark   string
	nodes  int
	labels simkit.Object
}

// upstreamObjects holds the simulator's objects by the short name that their record would have.
type upstreamObjects map[string][]upstreamObject

func (found upstreamObjects) addCluster(id string, labels simkit.Object) {
	found[id] = append(found[id], upstreamObject{mark: labels.Text("fleetgate-uid"), labels: labels})
}

func (found upstreamObjects) addPool(cluster, id string, labels simkit.Object, nodes int) {
	name := cluster + "/nodePools/" + id
	found[name] = append(found[name], upstreamObject{mark: labels.Text("fleetgate-uid"), nodes: nodes})
}

// onGKE starts the names of the simulator's GKE clusters.
const onGKE = "projects/sim-project/locations/europe-west1-b/clusters/"

func gkeCluster(provider string) string {
	return `{"provider": "providers/` + provider + `", "location": "europe-west1-b", "gke": {}, "initialNodePools": {"main": {"nodeCount": 1}}}`
}

var gke = &cloud{
	kind: v1.Kind_GKE, cluster: gkeCluster("demo"), pool: "main", extraPool: `{"nodeCount": 1}`, labels: "gke.resourceLabels",
	createForeign: func(s *sim.Simulator, id string) (func() simkit.Object, error) {
		name := onGKE + id
		return func() simkit.Object { return s.GKE.Get(name) }, s.GKE.Create(name, simkit.MustParse(`{"initialNodeCount": 1}`))
	},
	addObjects: func(s *sim.Simulator, found upstreamObjects) {
		for _, name := range s.GKE.Clusters("sim-project") {
			cluster := s.GKE.Get(name)
			found.addCluster(path.Base(name), cluster.Object("resourceLabels"))
			for _, pool := range cluster.Objects("nodePools") {
				found.addPool(path.Base(name), pool.Text("name"), pool.Object("config.resourceLabels"), s.GKE.NodeCount(name+"/nodePools/"+pool.Text("name")))
			}
		}
	},
}

const eksPool = `{"nodeCount": 1, "eks": {"nodeRole": "arn:aws:iam::` + ekssim.Account + `:role/nodes", "subnets": ["subnet-0a1b2c3d"]}}`

var eks = &cloud{
	kind: v1.Kind_EKS, unreleased: true, pool: "main", extraPool: eksPool, labels: "eks.tags",
	cluster: `{"provider": "providers/aws", "location": "` + ekssim.Region + `", "initialNodePools": {"main": ` + eksPool + `}, "eks": {
		"roleArn": "arn:aws:iam::` + ekssim.Account + `:role/control-plane", "resourcesVpcConfig": {"subnetIds": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]}}}`,
	createForeign: func(s *sim.Simulator, id string) (func() simkit.Object, error) {
		name := ekssim.ClusterName(ekssim.Region, id)
		return func() simkit.Object { return s.EKS.Get(name) }, s.EKS.Create(name, nil)
	},
	addObjects: func(s *sim.Simulator, found upstreamObjects) {
		for _, id := range s.EKS.Clusters(ekssim.Region) {
			name := ekssim.ClusterName(ekssim.Region, id)
			found.addCluster(id, s.EKS.Get(name).Object("tags"))
			for _, poolID := range s.EKS.List(name, "node-groups") {
				pool := s.EKS.Get(name + "/node-groups/" + poolID)
				found.addPool(id, poolID, pool.Object("tags"), pool.Int("scalingConfig.desiredSize"))
			}
		}
	},
}

var aks = &cloud{
	kind: v1.Kind_AKS, unreleased: true, pool: "main", extraPool: `{"nodeCount": 1, "aks": {"mode": "User", "vmSize": "Standard_D4s_v5"}}`, labels: "aks.tags",
	cluster: `{"provider": "providers/azure", "location": "westeurope", "aks": {"dnsPrefix": "soak", "identity": {"type": "SystemAssigned"}},
		"initialNodePools": {"main": {"nodeCount": 1, "aks": {"mode": "System", "vmSize": "Standard_D4s_v5"}}}}`,
	createForeign: func(s *sim.Simulator, id string) (func() simkit.Object, error) {
		return func() simkit.Object { return s.AKS.Get(akssim.ClusterID(id)) }, s.AKS.Create(akssim.ClusterID(id), nil)
	},
	addObjects: func(s *sim.Simulator, found upstreamObjects) {
		for _, name := range s.AKS.Clusters() {
			cluster := s.AKS.Get(name)
			found.addCluster(path.Base(name), cluster.Object("tags"))
			for _, pool := range cluster.Objects("properties.agentPoolProfiles") {
				found.addPool(path.Base(name), pool.Text("name"), pool.Object("tags"), pool.Int("count"))
			}
		}
	},
}

const magnumTemplate = `{"provider": "providers/openstack", "location": "RegionOne", "magnum": {"coe": "kubernetes", "imageId": "fedora-coreos",
	"externalNetworkId": "public", "flavorId": "m1.medium", "masterFlavorId": "m1.small"}}`

var magnum = &cloud{
	kind: v1.Kind_MAGNUM, pool: "default-worker", extraPool: `{"nodeCount": 1}`, labels: "magnum.labels", fixedLabels: true,
	cluster: `{"provider": "providers/openstack", "location": "RegionOne", "magnum": {"clusterTemplate": "projects/demo/clusterTemplates/base"}}`,
	addObjects: func(s *sim.Simulator, found upstreamObjects) {
		for _, name := range s.Magnum.Clusters() {
			cluster := s.Magnum.Get(name)
			found.addCluster(cluster.Text("name"), cluster.Object("labels"))
			for _, name := range s.Magnum.NodeGroups(name) {
				if group := s.Magnum.Get(name); group.Text("role") != "master" {
					found.addPool(cluster.Text("name"), group.Text("name"), group.Object("labels"), group.Int("node_count"))
				}
			}
		}
	},
}
