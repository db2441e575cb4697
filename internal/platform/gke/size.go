package gke

import (
	"regexp"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// locationSyntax captures the region.
var locationSyntax = regexp.MustCompile(`^([a-z]{1,20}(?:-[a-z]{1,20}){1,2}[0-9]{1,2})(?:-[a-z][a-z0-9]{0,7})?$`)

// GKE spreads a regional cluster that lists no zones over this many.
const defaultRegionalZones = 3

var locations = resource.IDRule{
	Pattern:     locationSyntax,
	Description: "a region such as europe-west1 or a zone such as europe-west1-b",
}

var sizing = resource.Sizing{
	NativeMaxNodes: func(pool resource.Doc, zones int) int {
		if limits := resource.AsPool(pool).GetGke().GetAutoscaling(); limits.GetEnabled() {
			return int(limits.GetMaxNodeCount()) * zones
		}
		return 0
	},
	Zones: &resource.Zones{
		Listed: func(spec resource.Doc) int {
			if pool, ok := spec.(*v1.NodePool); ok {
				return len(pool.GetGke().GetLocations())
			}
			return len(resource.AsCluster(spec).GetGke().GetLocations())
		},
		Default: func(location string) int { return int(zoneCount(location)) },
	},
}

// regionOf returns the region that location is or lies in, or "" if it is not a location.
func regionOf(location string) string {
	if match := locationSyntax.FindStringSubmatch(location); match != nil {
		return match[1]
	}
	return ""
}

// zoneCount returns how many zones a pool spans: those of the first list that
// has any, else what GKE gives a cluster in location.
func zoneCount(location string, lists ...[]string) int32 {
	for _, zones := range lists {
		if len(zones) > 0 {
			return int32(len(zones))
		}
	}
	if regionOf(location) == location {
		return defaultRegionalZones
	}
	return 1
}

// perZone turns a total into the count for each zone, which is what GKE takes.
func perZone(v *problem.Violations, total, zones int32) int32 {
	if below := int64(total - total%zones); total%zones != 0 {
		v.Add(resource.FieldNodeCount, "%d nodes cannot be spread evenly over the pool's %d zones; use %d or %d",
			total, zones, below, below+int64(zones))
	}
	return total / zones
}

// initialSize returns a new pool's nodes per zone. The autoscaler grows a pool
// only on demand, so one without a count starts as near its minimum as it can.
func initialSize(v *problem.Violations, pool *v1.NodePool, zones int32) int32 {
	if pool.NodeCount != nil {
		return perZone(v, pool.GetNodeCount(), zones)
	}
	limits := pool.GetAutoscaling()
	if limits == nil {
		return pool.GetGke().GetAutoscaling().GetMinNodeCount()
	}
	size := limits.GetMinNodeCount() / zones
	if size*zones < limits.GetMinNodeCount() && size < limits.GetMaxNodeCount()/zones {
		size++
	}
	return size
}

// autoscaled reports whether a spec leaves the size to GKE, by totals or per zone.
func autoscaled(pool *v1.NodePool) bool {
	return pool.GetAutoscaling() != nil || pool.GetGke().GetAutoscaling().GetEnabled()
}

// putTotals turns autoscaling on in a pool or a setAutoscaling request.
func putTotals(body google.Object, limits *v1.Autoscaling) {
	google.Put(body, "autoscaling.enabled", true)
	google.Put(body, "autoscaling.totalMinNodeCount", limits.GetMinNodeCount())
	google.Put(body, "autoscaling.totalMaxNodeCount", limits.GetMaxNodeCount())
}
