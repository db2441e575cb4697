package gke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/resource/gkespec"
)

// stackType has one value more at creation than in an update.
const stackType = "gke.ip_allocation_policy.stack_type"

// A plannedCall is the part of a change that one call carries.
type plannedCall struct {
	*platform.Change
	// rules are those of the table that it sends.
	rules  []updateRule
	fields []fieldpath.Path
	// result has the rules' parts of the object, as the call should leave them.
	result resource.Doc
}

func planUpdate(change *platform.Change, table []updateRule) ([]platform.Step, error) {
	calls, err := splitIntoCalls(change, table)
	if err != nil {
		return nil, err
	}
	reorder(calls)
	var steps []platform.Step
	for _, p := range calls {
		more, err := p.steps()
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

// splitIntoCalls assigns a change's fields to calls, in the table's order.
func splitIntoCalls(change *platform.Change, table []updateRule) ([]*plannedCall, error) {
	var v problem.Violations
	for _, path := range change.Fields {
		if !slices.ContainsFunc(table, func(u updateRule) bool { return path.In(u.path) }) {
			v.Add(path.String(), "GKE cannot change this field after creation")
		}
	}
	gkespec.CheckChangedAliases(&v, change.Spec, change.Fields)

	var calls []*plannedCall
	twice := gkespec.ChangedTogether(change.Spec, change.Fields)
	groups := map[string]*plannedCall{}
	for _, rule := range table {
		fields := fieldsSentBy(rule, change.Fields, twice)
		if len(fields) == 0 && !slices.Contains(alwaysSentFields, rule.field) {
			continue
		}
		p := groups[rule.group()]
		if p == nil {
			p = &plannedCall{Change: change}
			groups[rule.group()], calls = p, append(calls, p)
		}
		p.rules, p.fields = append(p.rules, rule), append(p.fields, fields...)
	}

	calls = slices.DeleteFunc(calls, func(p *plannedCall) bool { return len(p.fields) == 0 })
	for _, p := range calls {
		p.computeResult()
	}
	return calls, v.Err()
}

// fieldsSentBy returns the changed fields that a rule's call takes care of. A setting
// that changes under both of its names is sent once, under the current one.
func fieldsSentBy(rule updateRule, changed []fieldpath.Path, twice []gkespec.Alias) (fields []fieldpath.Path) {
	for _, field := range changed {
		sentAs := field
		if i := slices.IndexFunc(twice, func(alias gkespec.Alias) bool { return alias.Old.Covers(field) }); i >= 0 {
			sentAs = twice[i].Current
		}
		if sentAs.In(rule.path) {
			fields = append(fields, field)
		}
	}
	return fields
}

// computeResult is Change.Result for the call's rules alone, since a cluster is large.
func (p *plannedCall) computeResult() {
	p.result = p.Ref.Type.New()
	for _, rule := range p.rules {
		p.Ref.Type.Path(rule.path).Copy(p.result, p.Observed.Spec)
	}
	fieldpath.Prune(p.result, resource.OutputOnly)
	for _, path := range p.fields {
		path.Copy(p.result, p.Spec)
	}
	gkespec.PrepareUpdate(p.result, p.Spec, p.fields)
}

func (p *plannedCall) touches(paths ...string) bool {
	return slices.ContainsFunc(p.fields, func(path fieldpath.Path) bool { return path.In(paths...) })
}

func (p *plannedCall) steps() ([]platform.Step, error) {
	switch {
	case p.touches("gke.locations") && p.Ref.Type == resource.Cluster:
		return p.moveCluster()
	case p.touches("gke.locations"):
		return p.movePool()
	case p.touches(resource.FieldNodeCount):
		step, err := p.resize()
		return []platform.Step{step}, err
	case p.touches(betaAPIs):
		body, err := p.betaAPIsBody()
		if err != nil {
			return nil, err
		}
		return []platform.Step{p.step(body)}, nil
	case p.touches(stackType) && resource.AsCluster(p.result).GetGke().GetIpAllocationPolicy().GetStackType() == "IPV6":
		return nil, problem.Invalid(stackType, "GKE takes IPV6 only at creation; an update chooses between IPV4 and IPV4_IPV6")
	}
	return []platform.Step{p.step(p.body())}, nil
}

// step wraps a body, with the token that makes GKE refuse it if the object has
// changed since it was read.
func (p *plannedCall) step(body google.Object) platform.Step {
	call, impact := p.rules[0].call, inPlace
	for _, rule := range p.rules {
		impact = max(impact, rule.impact)
	}
	if guard, ok := concurrencyTokens[call]; ok {
		if token, set := p.Ref.Type.Path(guard.path).Get(p.Observed.Spec); set {
			google.Put(body, guard.field, token.String())
		}
	}
	step := newStep(call, body, impact, p.describe())
	step.Action, step.Fields = p.rules[0].group(), p.fields
	return step
}

var concurrencyTokens = map[call]struct{ path, field string }{
	updateCluster:        {"gke.etag", "etag"},
	updatePool:           {"gke.etag", "etag"},
	setResourceLabels:    {"gke.label_fingerprint", "labelFingerprint"},
	setMaintenancePolicy: {"gke.maintenance_policy.resource_version", "maintenancePolicy.resourceVersion"},
}

func (p *plannedCall) describe() string {
	if p.touches(resource.FieldVersion) {
		what := "control plane"
		if p.Ref.Type == resource.NodePool {
			what = "nodes"
		}
		return fmt.Sprintf("upgrade the %s to %s", what, resource.VersionOf(p.Spec))
	}
	var parts []string
	for _, rule := range p.rules {
		if p.touches(rule.path) {
			parts = append(parts, rule.path)
		}
	}
	return "update " + strings.Join(parts, ", ")
}
