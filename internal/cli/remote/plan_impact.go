package remote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// disrupts reports whether a change may roll nodes, remove them or destroy. An update whose steps are not known may.
func (in *intent) disrupts() bool {
	rollsOrDestroys := slices.ContainsFunc(in.steps, func(step *v1.Step) bool {
		return step.GetImpact() == v1.Step_ROLLS_NODES || step.GetImpact() == v1.Step_DESTROYS
	})
	return rollsOrDestroys || in.shrinkage() != "" || in.after != nil && in.current != nil
}

// shrinkage says what an update takes from a pool, or is "". No step's impact tells it, and nor does
// the diff: that is of the spec, which lacks the size of a pool that was imported or autoscaled.
func (in *intent) shrinkage() string {
	pool, _ := in.current.(*v1.NodePool)
	resizes := in.sends(resource.FieldNodeCount)
	if pool == nil || !resizes && !in.sends(resource.FieldAutoscaling) {
		return ""
	}
	var running *int32
	if status := pool.GetStatus(); status != nil {
		running = status.NodeCount
	}
	desired := in.desired.(*v1.NodePool)
	switch before, after := cmp.Or(running, mostNodes(pool)), mostNodes(desired); {
	case after == nil, before != nil && *before <= *after:
		return ""
	case running != nil && resizes && desired.GetAutoscaling() == nil:
		return fmt.Sprintf("it removes %d of the pool's %d nodes", *running-*after, *running)
	default:
		return fmt.Sprintf("it may remove nodes, to leave at most %d", *after)
	}
}

// sends reports whether a step carries a top-level field, or a part of it.
func (in *intent) sends(field string) bool {
	return slices.ContainsFunc(in.steps, func(step *v1.Step) bool {
		return slices.ContainsFunc(step.GetFields(), func(path string) bool { return strings.HasPrefix(path+".", field+".") })
	})
}

// mostNodes returns the largest size that a pool's spec allows, or nil if it does not say.
func mostNodes(pool *v1.NodePool) *int32 {
	if limits := pool.GetAutoscaling(); limits != nil {
		return limits.MaxNodeCount
	}
	return pool.NodeCount
}
