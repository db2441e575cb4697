package gke

import (
	"context"

	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/resource/gkespec"
)

const (
	additionalIPRanges = "gke.ip_allocation_policy.additional_ip_ranges_configs"
	autoConfigLinux    = "gke.node_pool_auto_config.linux_node_config"
	diskCSIDriver      = "gke.addons_config.gce_persistent_disk_csi_driver_config"
)

// updateOnlyFields are ignored in a create, so the same operation sets them afterwards.
var updateOnlyFields = []fieldpath.Path{
	resource.Cluster.Path(additionalPodRanges + ".pod_range_names"),
	resource.Cluster.Path(additionalIPRanges),
	resource.Cluster.Path(autoConfigLinux),
}

func planCreateCluster(change *platform.Change) ([]platform.Step, error) {
	var steps []platform.Step
	if change.Observed == nil {
		create, err := newClusterRequest(change)
		if err != nil {
			return nil, err
		}
		steps = append(steps, newStep(createCluster, nil, inPlace, "create the cluster"))
		steps[0].Private = request{call: createCluster, cluster: create}
	} else if facts, _ := change.Observed.Private.(clusterFacts); facts.hasPlaceholder {
		steps = append(steps, newStep(deletePlaceholder, nil, inPlace, "delete the empty pool that the cluster was made with"))
	}
	updates, err := planUpdatesAfterCreate(change)
	return append(steps, updates...), err
}

// planUpdatesAfterCreate returns the steps that set what GKE's create ignores.
func planUpdatesAfterCreate(create *platform.Change) ([]platform.Step, error) {
	wanted := &v1.Cluster{}
	for _, path := range updateOnlyFields {
		path.Copy(wanted, create.Spec)
	}
	diskDriverOn := resource.Cluster.Path(diskCSIDriver + ".enabled")
	if disablesDiskDriver(resource.AsCluster(create.Spec)) {
		diskDriverOn.Set(wanted, protoreflect.ValueOfBool(false))
	}
	if wanted.GetGke() == nil {
		return nil, nil
	}
	update := &platform.Change{Verb: platform.Update, Ref: create.Ref, Spec: wanted, Observed: create.Observed}
	if update.Observed == nil {
		update.Observed = &platform.Observation{Spec: &v1.Cluster{}}
		diskDriverOn.Set(update.Observed.Spec, protoreflect.ValueOfBool(true))
	}
	update.Fields = clusterKind.UnmetPaths(fieldpath.Leaves(wanted), wanted, update.Observed.Spec)
	return planUpdate(update, clusterUpdates)
}

// disablesDiskDriver reports whether a spec turns off the Persistent Disk CSI driver, which a new cluster always has.
func disablesDiskDriver(cluster *v1.Cluster) bool {
	driver := cluster.GetGke().GetAddonsConfig().GetGcePersistentDiskCsiDriverConfig()
	return driver != nil && !driver.GetEnabled()
}

// clusterRequest becomes a body only when it is sent: most plans are only shown, and a cluster is large.
type clusterRequest struct {
	spec  *v1.Cluster
	pools []google.Object
}

func newClusterRequest(change *platform.Change) (clusterRequest, error) {
	create := clusterRequest{spec: resource.AsCluster(change.Spec)}
	for _, pool := range change.Pools {
		inline, err := poolBody(pool, change.Ref.Location, create.spec)
		if err != nil {
			return create, err
		}
		create.pools = append(create.pools, inline)
	}
	// A spec that an earlier release stored has not been through this check.
	var v problem.Violations
	gkespec.CheckAliases(&v, create.spec, true)
	return create, v.Err()
}

func (c *client) createCluster(ctx context.Context, ref platform.Ref, r clusterRequest) (*container.Operation, error) {
	spec := resource.AsCluster(gkespec.ForCreate(r.spec))
	for _, path := range updateOnlyFields {
		path.Clear(spec)
	}
	if disablesDiskDriver(spec) {
		resource.Cluster.Path(diskCSIDriver).Clear(spec)
	}
	body, err := createBody(spec.GetGke(), ref, "resourceLabels")
	if err != nil {
		return nil, invalidRequest(err)
	}
	if spec.GetVersion() != "" {
		body["initialClusterVersion"] = spec.GetVersion()
	}
	if len(r.pools) > 0 {
		body["nodePools"] = r.pools
	}
	operation, err := do(ctx, c.api.Clusters.Create, c.parent(ref), google.Object{"cluster": body})
	if err == nil || len(r.pools) > 0 || spec.GetGke().GetAutopilot().GetEnabled() || !needsPlaceholder(err) {
		return operation, err
	}
	// The refused request had no effect, so this is still the step's only write.
	placeholder, err := placeholderBody(spec.GetGke(), ref)
	if err != nil {
		return nil, invalidRequest(err)
	}
	body["nodePools"] = []google.Object{placeholder}
	return do(ctx, c.api.Clusters.Create, c.parent(ref), google.Object{"cluster": body})
}

func planCreatePool(change *platform.Change) ([]platform.Step, error) {
	if change.Observed != nil {
		return nil, nil
	}
	body, err := poolBody(change, change.Ref.Location, clusterOf(change))
	if err != nil {
		return nil, err
	}
	return []platform.Step{newStep(createPool, google.Object{"nodePool": body}, inPlace, "create the node pool")}, nil
}

// createBody returns a native spec with its id, and with the ownership marker among
// the labels at the given path. It modifies native.
func createBody(native proto.Message, ref platform.Ref, labels string) (google.Object, error) {
	fieldpath.Prune(native, resource.OutputOnly)
	body, err := google.ToObject(native)
	if err != nil {
		return nil, err
	}
	body["name"] = ref.ID
	google.Put(body, labels+"."+resource.MarkerKey, ref.Marker)
	return body, nil
}

func poolBody(change *platform.Change, location string, cluster *v1.Cluster) (google.Object, error) {
	pool := resource.AsPool(change.Spec)
	body, err := createBody(resource.AsPool(gkespec.ForCreate(pool)).GetGke(), change.Ref, "config.resourceLabels")
	if err != nil {
		return nil, err
	}
	// Without a version, a pool gets its cluster's.
	if version := nodeVersion(pool, cluster); version != "" && version != cluster.GetVersion() {
		body["version"] = version
	}
	if pool.GetAutoscaling() != nil {
		putTotals(body, pool.GetAutoscaling())
	}
	var v problem.Violations
	gkespec.CheckAliases(&v, pool, true)
	body["initialNodeCount"] = initialSize(&v, pool, zoneCount(location, pool.GetGke().GetLocations(), cluster.GetGke().GetLocations()))
	return body, v.Err()
}

// clusterOf returns the spec of a pool's cluster, or nil if it is not known.
func clusterOf(change *platform.Change) *v1.Cluster {
	if change.Cluster == nil {
		return nil
	}
	return resource.AsCluster(change.Cluster.Spec)
}

// nodeVersion resolves a pool's version prefix to the control plane's release, if that matches.
// GKE would pick the newest match, and refuse it if it is newer than the control plane.
func nodeVersion(pool *v1.NodePool, cluster *v1.Cluster) string {
	wanted, ceiling := pool.GetVersion(), cluster.GetVersion()
	if resource.CompareVersions(wanted, ceiling) == 0 && wanted != "" && len(ceiling) > len(wanted) {
		return ceiling
	}
	return wanted
}
