package aks

import (
	"cmp"
	"math"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	defaultNodeCount = 1
	maxPoolNodes     = 1000

	// machinesProfile sizes a pool of the type VirtualMachines, in place of node_count and autoscaling.
	machinesProfile = "aks.virtual_machines_profile"
)

// sizeFields are what a resize carries.
var sizeFields = []string{resource.FieldNodeCount, resource.FieldAutoscaling, machinesProfile}

func isSizedByMachines(pool resource.Doc) bool {
	spec := resource.AsPool(pool).GetAks()
	return strings.EqualFold(spec.GetType(), "VirtualMachines") || len(spec.GetVirtualMachinesProfile().GetScale().GetManual()) > 0
}

// countMachines returns how many nodes a pool's machinesProfile asks for.
func countMachines(pool resource.Doc, _ int) (total int) {
	for _, machines := range resource.AsPool(pool).GetAks().GetVirtualMachinesProfile().GetScale().GetManual() {
		total += max(0, int(machines.GetCount()))
	}
	return total
}

// observeSize sets a pool's node_count and autoscaling from Azure's properties.
func observeSize(pool *v1.NodePool, properties object) {
	switch {
	case isStopped(pool.GetAks().GetPowerState()):
		// Its count reads 0 and comes back when it starts, so the size is unknown and no drift.
	case isSizedByMachines(pool):
		pool.NodeCount = new(int32(min(countMachines(pool, 1), math.MaxInt32)))
	default:
		pool.NodeCount = int32At(properties, "count")
	}
	if at[bool](properties, "enableAutoScaling") {
		pool.Autoscaling = &v1.Autoscaling{MinNodeCount: int32At(properties, "minCount"), MaxNodeCount: int32At(properties, "maxCount")}
	}
}

// countNodes returns how many nodes a cluster's pools have, or nil if that is unknown.
func countNodes(pools []platform.Listed) *int32 {
	if len(pools) == 0 {
		return nil
	}
	var total int32
	for _, listed := range pools {
		pool := resource.AsPool(listed.Spec)
		if pool.NodeCount == nil && !isStopped(pool.GetAks().GetPowerState()) {
			return nil
		}
		total += pool.GetNodeCount()
	}
	return &total
}

// setInitialSize puts a new pool's size in its properties.
func setInitialSize(properties object, pool *v1.NodePool) {
	count := int32(defaultNodeCount)
	switch limits := pool.GetAutoscaling(); {
	case isSizedByMachines(pool):
		return
	case limits != nil:
		// AKS refuses a count outside the limits, and a spec's may be older than they are.
		count = min(max(pool.GetNodeCount(), minimumOf(pool)), limits.GetMaxNodeCount())
		setAutoscaling(properties, pool)
	case pool.NodeCount != nil:
		count = pool.GetNodeCount()
	}
	properties["count"] = count
}

// resize puts a pool's new size in the properties that were read. While autoscaling is on, the count stays the autoscaler's.
func resize(properties object, change *platform.Change, step platform.Step) {
	after := resource.AsPool(change.Result(step.Fields))
	if len(change.FieldsIn(resource.FieldAutoscaling)) > 0 {
		setAutoscaling(properties, after)
	}
	if len(change.FieldsIn(resource.FieldNodeCount)) > 0 {
		properties["count"] = after.GetNodeCount()
	}
}

func setAutoscaling(properties object, pool *v1.NodePool) {
	properties["enableAutoScaling"] = pool.GetAutoscaling() != nil
	if pool.GetAutoscaling() == nil {
		delete(properties, "minCount")
		delete(properties, "maxCount")
		return
	}
	properties["minCount"], properties["maxCount"] = minimumOf(pool), pool.GetAutoscaling().GetMaxNodeCount()
}

// minimumOf returns an autoscaled pool's lower limit, which by default is the least that AKS allows.
func minimumOf(pool *v1.NodePool) int32 {
	var least int32
	if isSystemMode(pool) {
		least = 1
	}
	return *cmp.Or(pool.GetAutoscaling().MinNodeCount, &least)
}
