package soak

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// This file has the Multi-Cloud and on-prem kinds. Their bodies are long, so they are those in examples/.

var (
	attached       = multiCloud(v1.Kind_ATTACHED, "attached", "platformVersion", "1.33.0-gke.1")
	gkeOnAWS       = multiCloud(v1.Kind_AWS, "aws", "controlPlane.version", "1.33.1-gke.100")
	gkeOnAzure     = multiCloud(v1.Kind_AZURE, "azure", "controlPlane.version", "1.33.1-gke.100")
	bareMetal      = onPrem(v1.Kind_BARE_METAL, "bareMetal", "bareMetalVersion")
	bareMetalAdmin = onPrem(v1.Kind_BARE_METAL_ADMIN, "bareMetalAdmin", "bareMetalVersion")
	vmware         = onPrem(v1.Kind_VMWARE, "vmware", "onPremVersion")
	vmwareAdmin    = onPrem(v1.Kind_VMWARE_ADMIN, "vmwareAdmin", "onPremVersion")
)

// googleAPI is the controls that the two simulated APIs share.
type googleAPI interface {
	Create(name string, body simkit.Object) error
	Get(name string) simkit.Object
	Clusters(project string) []string
	Pools(cluster string) []string
}

func multiCloud(kind v1.Kind, field, versionPath, version string) *cloud {
	return fromExample(kind, field, versionPath, version, func(s *sim.Simulator) googleAPI { return s.MultiCloud })
}

func onPrem(kind v1.Kind, field, versionPath string) *cloud {
	return fromExample(kind, field, versionPath, "1.33.100-gke.89", func(s *sim.Simulator) googleAPI { return s.OnPrem })
}

// fromExample describes a kind whose spec is in field. Someone else's cluster has version at versionPath.
func fromExample(kind v1.Kind, field, versionPath, version string, apiOf func(*sim.Simulator) googleAPI) *cloud {
	text, err := os.ReadFile("../../examples/" + slug(kind) + ".json")
	if err != nil {
		panic(err)
	}
	example, collection := simkit.MustParse(text), "/"+field+"Clusters/"
	example.Set("provider", "providers/demo")
	on := &cloud{kind: kind, labels: field + ".annotations"}
	switch pool := example.Object("initialNodePools.workers"); {
	case kind == v1.Kind_BARE_METAL:
		on.pool, on.extraPool = "workers", machines(2, 1)
	case pool != nil:
		pool.Set("autoscaling", nil)
		pool.Set("nodeCount", 1)
		on.pool, on.extraPool = "workers", string(pool.JSON())
	}
	on.cluster = string(example.JSON())
	on.createForeign = func(s *sim.Simulator, id string) (func() simkit.Object, error) {
		name, body := "projects/sim-project/locations/"+example.Text("location")+collection+id, example.Object(field).Clone()
		body.Set(versionPath, version)
		return func() simkit.Object { return apiOf(s).Get(name) }, apiOf(s).Create(name, body)
	}
	on.addObjects = func(s *sim.Simulator, found upstreamObjects) {
		api := apiOf(s)
		for _, name := range api.Clusters("sim-project") {
			if !strings.Contains(name, collection) {
				continue
			}
			found.addCluster(path.Base(name), api.Get(name).Object("annotations"))
			for _, poolName := range api.Pools(name) {
				pool := api.Get(poolName)
				found.addPool(path.Base(name), path.Base(poolName), pool.Object("annotations"), nodesOf(pool))
			}
		}
	}
	return on
}

// nodesOf returns the size of a Multi-Cloud, bare-metal or VMware pool, which has one of these three.
func nodesOf(pool simkit.Object) int {
	replicas, _ := strconv.Atoi(pool.Text("config.replicas"))
	return cmp.Or(pool.Int("autoscaling.maxNodeCount"), len(pool.Objects("nodePoolConfig.nodeConfigs")), replicas)
}

const bareMetalMachines = "bareMetal.nodePoolConfig.nodeConfigs"

// machines returns the body of a bare-metal pool that has the first machines of a rack.
func machines(rack, count int) string {
	var list []simkit.Object
	for i := range count {
		list = append(list, simkit.Object{"nodeIp": fmt.Sprintf("10.20.%d.%d", rack, 21+i)})
	}
	return with("{}", bareMetalMachines, list)
}

// wipeUnenrolled clears an admin cluster's machines just before they are used again, as
// their owner must. The API cannot delete such a cluster, so a delete only unenrolls it.
func (f *fleet) wipeUnenrolled(r simkit.Request) {
	if r.Write && strings.HasSuffix(r.Path, "AdminClusters") {
		id := cmp.Or(r.Query.Get("bareMetalAdminClusterId"), r.Query.Get("vmwareAdminClusterId"))
		_ = f.sim.OnPrem.Wipe(strings.TrimPrefix(r.Path, "/v1/") + "/" + id) // It refuses unless the cluster is unenrolled.
	}
}
