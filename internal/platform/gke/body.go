package gke

import (
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// body returns the call's request.
func (p *plannedCall) body() google.Object {
	switch {
	case p.rules[0].call == setAutoscaling:
		return p.autoscalingBody()
	case p.touches(additionalPodRanges):
		return p.podRangesBody()
	}
	body := google.Object{}
	for _, rule := range p.rules {
		if value := p.value(rule.path); value != nil {
			google.Put(body, rule.field, value)
		}
	}
	return body
}

// value returns what is sent for a rule's path, or nil for an unset scalar.
func (p *plannedCall) value(at string) any {
	path, pool := p.Ref.Type.Path(at), resource.AsPool(p.result)
	switch {
	case at == resource.FieldVersion && pool != nil:
		return nodeVersion(pool, clusterOf(p.Change))
	case at == "gke.config.disk_size_gb":
		// An int32 in the pool is an int64 in its update, and so a JSON string.
		return strconv.Itoa(int(pool.GetGke().GetConfig().GetDiskSizeGb()))
	case (at == clusterLabels || at == poolLabels) && p.Observed.Marker != "":
		p.Ref.Type.Path(at+"."+resource.MarkerKey).Set(p.result, protoreflect.ValueOfString(p.Observed.Marker))
	}

	switch field := path.Last().Field; {
	case path.Has(p.result):
		return path.JSON(p.result).AsInterface()
	case field.IsList():
		return []any{}
	case field.Message() != nil:
		return google.Object{}
	}
	return nil
}

// autoscalingBody joins the portable totals and the native block, which are a single block in GKE.
func (p *plannedCall) autoscalingBody() google.Object {
	spec, result := resource.AsPool(p.Spec), resource.AsPool(p.result)
	on := result.GetGke().GetAutoscaling().GetEnabled()
	if p.touches(resource.FieldAutoscaling) {
		on = autoscaled(spec)
	}
	if !on {
		return google.Object{"autoscaling": google.Object{"enabled": false}}
	}
	body := google.Object{"autoscaling": p.value("gke.autoscaling")}
	google.Put(body, "autoscaling.enabled", true)

	totals := result.GetAutoscaling()
	if resource.AsPool(p.Observed.Spec).GetAutoscaling() == nil {
		totals = spec.GetAutoscaling() // A change of one limit cannot stand alone.
	}
	if totals != nil {
		putTotals(body, totals)
	}
	return body
}
