package gke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var errNoZones = problem.Invalid("gke.locations", "GKE needs at least one zone, so the list cannot be emptied")

// moveCluster adds zones and then removes others, as GKE will not do both in one call.
func (p *plannedCall) moveCluster() ([]platform.Step, error) {
	have, want := resource.AsCluster(p.Observed.Spec).GetGke().GetLocations(), resource.AsCluster(p.Spec).GetGke().GetLocations()
	if len(want) == 0 {
		return nil, errNoZones
	}
	var steps []platform.Step
	plan := func(verb string, changed, after []string) {
		if len(changed) == 0 {
			return
		}
		step := p.step(google.Object{p.rules[0].field: after})
		step.Action += " " + verb
		step.Description = fmt.Sprintf("%s nodes in %s, in every pool", verb, strings.Join(changed, ", "))
		steps = append(steps, step)
	}
	added := without(want, have)
	plan("add", added, slices.Concat(have, added))
	plan("remove", without(have, want), want)
	return steps, nil
}

// movePool changes a pool's zones. GKE keeps the size per zone, so a pool with a
// fixed total grows in the zones that stay before the others go. It is not shrunk
// ahead of new zones: a surplus, which shows as drift, is safer than a dip.
func (p *plannedCall) movePool() ([]platform.Step, error) {
	spec := resource.AsPool(p.Spec)
	have, want := len(resource.AsPool(p.Observed.Spec).GetGke().GetLocations()), len(spec.GetGke().GetLocations())
	if want == 0 {
		return nil, errNoZones
	}
	move := p.step(p.body())
	resizesAnyway := len(p.FieldsIn(resource.FieldNodeCount)) > 0
	if want >= have || spec.NodeCount == nil || autoscaled(spec) || resizesAnyway {
		return []platform.Step{move}, nil
	}
	resize, err := p.resize()
	return []platform.Step{resize, move}, err
}

// resize sets the total that the spec asks for, over the zones that the change leaves.
func (p *plannedCall) resize() (platform.Step, error) {
	spec := resource.AsPool(p.Spec)
	var v problem.Violations
	if autoscaled(spec) {
		v.Add(resource.FieldNodeCount, "cannot change while gke.autoscaling.enabled is true")
	}
	zones := zoneCount(p.Ref.Location, resource.AsPool(p.Result(p.Fields)).GetGke().GetLocations())
	body := google.Object{"nodeCount": perZone(&v, spec.GetNodeCount(), zones)}
	step := newStep(setSize, body, inPlace, fmt.Sprintf("resize the pool to %d nodes", spec.GetNodeCount()))
	step.Fields = p.fields
	return step, v.Err()
}
