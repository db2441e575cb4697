package remote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// disrupts reports whether a change may roll nodes, remove nodes or destroy something, now or by an expiry.
// An update whose steps are not known yet counts as disruptive.
func (item *planItem) disrupts() bool {
	rollsOrDestroys := slices.ContainsFunc(item.steps, func(step *v1.Step) bool {
		return step.GetImpact() == v1.Step_ROLLS_NODES || step.GetImpact() == v1.Step_DESTROYS
	})
	return rollsOrDestroys || item.shrinkNote() != "" || item.hastensExpiry() || item.prerequisite != nil && item.current != nil
}

// upgradesControlPlane reports whether the item moves an existing cluster to another version.
func (item *planItem) upgradesControlPlane() bool {
	return item.Collection == resource.Clusters && item.current != nil && item.sendsField(resource.FieldVersion)
}

// impact returns the highest impact of some steps, or "" if there are none.
func impact(steps []*v1.Step) string {
	if len(steps) == 0 {
		return ""
	}
	return slices.MaxFunc(steps, func(a, b *v1.Step) int { return cmp.Compare(a.GetImpact(), b.GetImpact()) }).GetImpact().String()
}

// shrinkNote says how many nodes an update removes from a pool, or returns "". Neither the steps' impact
// nor the diff shows that: the spec of an imported or autoscaled pool does not have its size.
func (item *planItem) shrinkNote() string {
	if item.Collection == resource.Clusters {
		return item.blueprintShrinkNote()
	}
	pool, _ := item.current.(*v1.NodePool)
	resizes := item.sendsField(resource.FieldNodeCount)
	if pool == nil || !resizes && !item.sendsField(resource.FieldAutoscaling) {
		return ""
	}
	var running *int32
	if status := pool.GetStatus(); status != nil {
		running = status.NodeCount
	}
	desired := item.desired.(*v1.NodePool)
	switch before, after := cmp.Or(running, maxNodes(pool)), maxNodes(desired); {
	case after == nil, before != nil && *before <= *after:
		return ""
	case running != nil && resizes && desired.GetAutoscaling() == nil:
		return fmt.Sprintf("it removes %d of the pool's %d nodes", *running-*after, *running)
	default:
		return fmt.Sprintf("it may remove nodes, to leave at most %d", *after)
	}
}

// sendsField reports whether a step carries a top-level field, or a part of it.
func (item *planItem) sendsField(field string) bool {
	return slices.ContainsFunc(item.steps, func(step *v1.Step) bool {
		return slices.ContainsFunc(step.GetFields(), func(path string) bool { return strings.HasPrefix(path+".", field+".") })
	})
}

// maxNodes returns the largest size that a pool's spec allows, or nil if it does not say.
func maxNodes(pool *v1.NodePool) *int32 {
	if limits := pool.GetAutoscaling(); limits != nil {
		return limits.MaxNodeCount
	}
	return pool.NodeCount
}
