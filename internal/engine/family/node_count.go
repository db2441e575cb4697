package family

import (
	"math"
	"reflect"

	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// sumsPools reports whether o is a cluster whose status.node_count is worked out from its pools.
func (f *Family) sumsPools(o *resource.Object) bool {
	if o.Type != resource.Cluster || f.KindInfo(o).ReportsNodeCount {
		return false
	}
	_, hasPools := f.Drivers.Find(resource.NodePool, o.Kind)
	return hasPools
}

// updateNodeCount sets a cluster's status.node_count, if its platform does not report one.
func (f *Family) updateNodeCount(cluster *resource.Object) {
	if !f.sumsPools(cluster) {
		return
	}
	if count := f.sumOfPools(cluster); !reflect.DeepEqual(count, cluster.Status.NodeCount) {
		EditStatus(cluster, func(status *record.Status) { status.NodeCount = count })
	}
}

// sumOfPools returns the nodes of the pools that the platform has, or nil if it does not tell the size of one.
func (f *Family) sumOfPools(cluster *resource.Object) *int32 {
	if cluster.Observed == nil {
		return nil
	}
	var sum int64
	for _, pool := range f.PoolsOf(cluster) {
		if pool.Observed != nil && pool.Status.NodeCount == nil {
			return nil
		}
		sum += int64(pool.Status.GetNodeCount())
	}
	return new(int32(min(sum, math.MaxInt32)))
}
