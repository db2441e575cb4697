package magnum

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// limits bound a node group's size. The zero value is no limit, which is autoscaling turned off.
type limits struct {
	Min int32  `json:"min"`
	Max *int32 `json:"max,omitempty"`
}

func fixedLimits(count int32) limits { return limits{count, &count} }

// limitsFor returns the limits that give a pool its autoscaling, or else keep it at count. In a
// cluster with an autoscaler every group is autoscaled, so a fixed size needs equal limits.
func (s clusterSettings) limitsFor(autoscaling *v1.Autoscaling, count int32) limits {
	switch {
	case autoscaling == nil && s.hasAutoscaler():
		return fixedLimits(count)
	case autoscaling == nil:
		return limits{}
	case autoscaling.MinNodeCount == nil && s.hasAutoscaler() && s.driver != heat:
		return limits{1, autoscaling.MaxNodeCount} // capiHelm refuses 0, and clusterAPI would start with no nodes.
	}
	return limits{autoscaling.GetMinNodeCount(), autoscaling.MaxNodeCount}
}

// initialSize returns the count and the limits of a new pool.
func (s clusterSettings) initialSize(pool *v1.NodePool) (int32, limits) {
	count := int32(1)
	if pool.NodeCount != nil {
		count = pool.GetNodeCount()
	}
	bounds := s.limitsFor(pool.GetAutoscaling(), count)
	return bounds.clamp(count), bounds
}

// checkLimits returns why the cluster driver would refuse or ignore a group's limits.
func (s clusterSettings) checkLimits(group string, want limits) error {
	if s.driver != capiHelm || !s.hasAutoscaler() || want.Max == nil {
		return nil
	}
	if want.Min < 1 {
		return problem.New(problem.NotSupported,
			"%s needs a node_count or autoscaling.min_node_count of at least 1: %s allows no empty group in a cluster with the label %s",
			group, s.driver, autoscalerLabel)
	}
	for _, limit := range []struct {
		label string
		want  int32
	}{{minNodesLabel, want.Min}, {maxNodesLabel, *want.Max}} {
		if fixed, err := strconv.Atoi(s.label(limit.label)); group == defaultWorker && err == nil && fixed != int(limit.want) {
			return problem.New(problem.NotSupported,
				"%s would need a %s of %d, but %s takes that limit from the cluster's label of the same name, which is %d and cannot change; use another node pool",
				group, limit.label, limit.want, s.driver, fixed)
		}
	}
	return nil
}

// overwritesCount reports whether only a group's limits decide its size. A resize then changes
// no machine, and lasts until the cluster driver next copies the real size into node_count.
func (s clusterSettings) overwritesCount() bool { return s.driver == clusterAPI && s.hasAutoscaler() }

// observedLimits returns the limits that a group has in Magnum.
func observedLimits(pool *v1.NodePool) limits {
	if autoscaling := pool.GetAutoscaling(); autoscaling != nil {
		return limits{autoscaling.GetMinNodeCount(), autoscaling.MaxNodeCount}
	}
	if group := pool.GetMagnum(); group != nil {
		return limits{group.GetMinNodeCount(), group.MaxNodeCount}
	}
	return limits{}
}

func (l limits) equal(other limits) bool {
	if l.Max == nil || other.Max == nil {
		return l == other
	}
	return l.Min == other.Min && *l.Max == *other.Max
}

func (l limits) clamp(count int32) int32 {
	if l.Max != nil {
		count = min(count, *l.Max)
	}
	return max(count, l.Min)
}

// including returns the limits widened just enough for count.
func (l limits) including(count int32) limits {
	if l.Max != nil {
		l.Max = new(max(*l.Max, count))
	}
	l.Min = min(l.Min, count)
	return l
}

// planDefaultLimits gives default-worker its limits, which a cluster's create cannot carry.
func planDefaultLimits(change *platform.Change) ([]platform.Step, error) {
	settings := settingsOf(specOf(change.Cluster))
	count, want := settings.initialSize(resource.AsPool(change.Spec))
	switch {
	case want.Max == nil:
		return nil, nil
	case change.Observed == nil:
		return []platform.Step{limitsStep("limits", want, nil)}, nil
	}
	group := resource.AsPool(change.Observed.Spec)
	if now := group.GetNodeCount(); want.clamp(now) == now {
		count = now
	}
	return settings.sizeSteps(group, count, want, nil), settings.checkLimits(defaultWorker, want)
}

// planSize carries out a change of node_count or autoscaling.
func planSize(change *platform.Change) ([]platform.Step, error) {
	limitFields, countFields := change.FieldsIn(resource.FieldAutoscaling), change.FieldsIn(resource.FieldNodeCount)
	fields := slices.Concat(limitFields, countFields)
	if len(fields) == 0 {
		return nil, nil
	}
	settings, spec, group := settingsOf(specOf(change.Cluster)), resource.AsPool(change.Spec), resource.AsPool(change.Observed.Spec)
	count, autoscaling := group.GetNodeCount(), spec.GetAutoscaling()
	if len(countFields) > 0 {
		count = spec.GetNodeCount()
	}
	if autoscaling != nil && group.GetAutoscaling() != nil { // A limit that is not being changed stays as it is.
		autoscaling = resource.AsPool(change.Result(limitFields)).GetAutoscaling()
	}
	old, want := observedLimits(group), settings.limitsFor(autoscaling, count)
	// Without an autoscaler, a resize removes only those limits that stand for the old size.
	if len(limitFields) == 0 && !settings.hasAutoscaler() && (group.GetAutoscaling() != nil || old.clamp(count) == count) {
		want = old
	} else {
		count = want.clamp(count)
	}
	return settings.sizeSteps(group, count, want, fields), settings.checkLimits(change.Ref.ID, want)
}

// sizeSteps takes a group to a count and limits. Magnum refuses any step that would put the size outside the limits.
func (s clusterSettings) sizeSteps(group *v1.NodePool, count int32, want limits, fields []fieldpath.Path) (steps []platform.Step) {
	old, now := observedLimits(group), group.GetNodeCount()
	if !want.equal(old) && want.clamp(now) == now {
		steps, old = append(steps, limitsStep("limits", want, fields)), want
	}
	if want.equal(old) {
		if count != now {
			steps = append(steps, resizeStep("resize", stepHandle{NodeCount: &count}, fields))
		}
		return steps
	}
	action, countOnly := "fit", len(fields) == 1 && fields[0].In(resource.FieldNodeCount)
	if countOnly {
		action = "resize" // Actions are stored, and this one must not depend on the cluster's labels.
	}
	switch {
	case countOnly && old.Max == nil:
		// Without a range to narrow afterwards, the change would look complete after the resize.
		steps = append(steps, limitsStep("widen", fixedLimits(now).including(count), fields))
	case old.clamp(count) != count:
		steps = append(steps, limitsStep("widen", old.including(count).including(now), fields))
	}
	return append(steps, resizeStep(action, stepHandle{NodeCount: &count, NoWait: s.overwritesCount()}, fields), limitsStep("limits", want, fields))
}

func resizeStep(action string, effect stepHandle, fields []fieldpath.Path) platform.Step {
	count := *effect.NodeCount
	send := updateGroup(effect, func(ctx context.Context, api *api, cluster, group *apiObject) error {
		body := object{"nodegroup": group.UUID, "node_count": count}
		return api.call(ctx, http.MethodPost, clusterPath(cluster.UUID)+"/actions/resize", body, nil)
	})
	return newStep(action, fmt.Sprintf("resize the node group to %d", count), fields, v1.Step_IN_PLACE, send)
}

func limitsStep(action string, to limits, fields []fieldpath.Path) platform.Step {
	description, upper := "remove the node group's limits", remove("max_node_count")
	if to.Max != nil {
		description = fmt.Sprintf("limit the node group to between %d and %d nodes", to.Min, *to.Max)
		upper = replace("max_node_count", *to.Max)
	}
	send := updateGroup(stepHandle{Limits: &to}, func(ctx context.Context, api *api, cluster, group *apiObject) error {
		return api.call(ctx, http.MethodPatch, groupPath(cluster.UUID, group.UUID), []patchOp{replace("min_node_count", to.Min), upper}, nil)
	})
	return newStep(action, description, fields, v1.Step_IN_PLACE, send)
}
