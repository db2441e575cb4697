package magnum

import (
	"context"
	"fmt"
	"net/http"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// limits bound a node group's size. The zero value is no limit, which is autoscaling turned off.
type limits struct {
	Min int32  `json:"min"`
	Max *int32 `json:"max,omitempty"`
}

func limitsOf(pool *v1.NodePool) limits {
	if autoscaling := pool.GetAutoscaling(); autoscaling != nil {
		return limits{autoscaling.GetMinNodeCount(), autoscaling.MaxNodeCount}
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

// planSize orders the steps so that the size stays within the limits, as Magnum demands of each.
func planSize(change *platform.Change) (steps []platform.Step) {
	pool, limitFields := asPool(change.Observed.Spec), change.FieldsIn(resource.FieldAutoscaling)
	if len(limitFields) > 0 {
		old, want := limitsOf(pool), limitsOf(asPool(change.Result(limitFields)))
		if count := want.clamp(pool.GetNodeCount()); count != pool.GetNodeCount() {
			if old.clamp(count) != count {
				steps = append(steps, limitsStep("widen", old.including(count), limitFields))
			}
			steps = append(steps, resizeStep("fit", count, limitFields))
		}
		steps = append(steps, limitsStep("limits", want, limitFields))
	}
	if fields := change.FieldsIn(resource.FieldNodeCount); len(fields) > 0 {
		steps = append(steps, resizeStep("resize", asPool(change.Spec).GetNodeCount(), fields))
	}
	return steps
}

func resizeStep(action string, count int32, fields []fieldpath.Path) platform.Step {
	send := updateGroup(work{NodeCount: &count}, func(ctx context.Context, api *api, cluster, group *record) error {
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
	send := updateGroup(work{Limits: &to}, func(ctx context.Context, api *api, cluster, group *record) error {
		return api.call(ctx, http.MethodPatch, groupPath(cluster.UUID, group.UUID), []patchOp{replace("min_node_count", to.Min), upper}, nil)
	})
	return newStep(action, description, fields, v1.Step_IN_PLACE, send)
}
