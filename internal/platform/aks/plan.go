package aks

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// The actions of steps. They are stored, and must never change.
const (
	actionCreate  = "create"
	actionUpdate  = "update"
	actionResize  = "resize"
	actionUpgrade = "upgrade"
	actionRetry   = "retry"
	actionDelete  = "delete"
)

// Plan implements platform.Driver.
func (Driver) Plan(change *platform.Change) ([]platform.Step, error) {
	isPool := change.Ref.Type == resource.NodePool
	kind := clusterKind
	if isPool {
		kind = poolKind
	}
	switch err := kind.CheckVerb(change.Verb); {
	case err != nil:
		return nil, err
	case change.Verb == platform.Create && change.Observed != nil,
		change.Verb == platform.Update && len(change.Fields) == 0 && !hasFailed(provisioningState(change.Observed.Spec)):
		return nil, nil
	case change.Verb == platform.Create && !isPool:
		return planCreateCluster(change)
	case change.Verb == platform.Delete && !isPool:
		return oneStep(actionDelete, destroys, "delete the cluster, its node pools and all else in its node resource group"), nil
	}
	switch err := checkRunning(change); {
	case err != nil:
		return nil, err
	case change.Verb == platform.Create:
		return oneStep(actionCreate, inPlace, "create the node pool "+change.Ref.ID), nil
	case change.Verb == platform.Delete:
		return oneStep(actionDelete, destroys, "delete the node pool and its nodes"), nil
	case len(change.Fields) == 0:
		// The values are there, but only because AKS keeps those of work that failed. That work may have been anything.
		return oneStep(actionRetry, rolls, "have AKS try its failed work again"), nil
	}
	return planUpdate(change)
}

func oneStep(action string, impact v1.Step_Impact, description string) []platform.Step {
	return []platform.Step{{Action: action, Impact: impact, Description: description}}
}

func planCreateCluster(change *platform.Change) ([]platform.Step, error) {
	if !slices.ContainsFunc(change.Pools, func(pool *platform.Change) bool { return isSystemMode(pool.Spec) }) {
		return nil, problem.Invalid("cluster.initial_node_pools", `needs a pool with "aks": {"mode": "System"}, since AKS runs its own pods there`)
	}
	return oneStep(actionCreate, inPlace, "create the cluster with its node pools"), nil
}

// checkRunning refuses a change to a stopped cluster or its pools, since waiting would not help.
func checkRunning(change *platform.Change) error {
	ref, cluster := change.Ref, change.Observed
	if ref.Cluster != nil {
		ref, cluster = *ref.Cluster, change.Cluster
	}
	if cluster == nil {
		return nil
	}
	if spec := resource.AsCluster(cluster.Spec).GetAks(); isStopped(spec.GetPowerState()) && spec.GetProvisioningState() != "Starting" {
		return problem.New(problem.WrongState,
			"the cluster %s is stopped, and AKS changes nothing in it; start it with `az aks start`, and reconcile it with REFRESH", problem.Quote(ref.ID))
	}
	return nil
}

// planUpdate sends the settings, the size and the version apart, since AKS does not say which may share a PUT.
func planUpdate(change *platform.Change) ([]platform.Step, error) {
	settings, size, version := platform.Step{Action: actionUpdate}, platform.Step{Action: actionResize}, platform.Step{Action: actionUpgrade}
	for _, path := range change.Fields {
		step, impact := &settings, impactOf(change.Ref.Type, path)
		switch {
		case impact == v1.Step_IMPACT_UNSPECIFIED:
			return nil, problem.Invalid(change.Ref.Type.Field()+"."+path.String(), "cannot change on AKS")
		case path.In(resource.FieldVersion):
			step = &version
		case path.In(sizeFields...):
			step = &size
		}
		step.Fields, step.Impact = append(step.Fields, path), max(step.Impact, impact)
	}
	before, after := change.Observed.Spec, change.Result(change.Fields)
	settings.Description, size.Description = "update "+describeFields(settings.Fields), describeSize(change, resource.AsPool(after))
	version.Description = "upgrade the control plane to " + resource.VersionOf(after)
	if change.Ref.Type == resource.NodePool {
		version.Description = "upgrade the nodes to " + resource.VersionOf(after)
	}

	switch {
	case len(version.Fields) > 0 && upgradesItself(before) && upgradesItself(after):
		return nil, problem.New(problem.WrongState,
			"AKS does not upgrade a control plane alone while it follows an upgrade channel; leave the upgrade to the channel, or set aks.auto_upgrade_profile.upgrade_channel to none")
	case len(change.FieldsIn(resource.FieldNodeCount)) > 0 && resource.AsPool(after).GetAutoscaling() != nil:
		return nil, problem.New(problem.WrongState,
			"AKS autoscales the node pool %s; change its limits, or name autoscaling in the update mask to turn that off", problem.Quote(change.Ref.ID))
	case len(size.Fields)+len(version.Fields) > 0 && isStoppedPool(before) && isStoppedPool(after):
		return nil, problem.New(problem.WrongState, "the node pool %s is stopped; set aks.power_state.code to Running", problem.Quote(change.Ref.ID))
	}
	// Settings such as the support plan or the surge prepare for the other steps. These three would be in their way.
	steps := []platform.Step{settings, size, version}
	if upgradesItself(after) || isStoppedPool(after) || isSystemMode(after) && !isSystemMode(before) && !isStoppedPool(before) {
		steps = []platform.Step{size, version, settings}
	}
	steps = slices.DeleteFunc(steps, func(step platform.Step) bool { return len(step.Fields) == 0 })
	if hasFailedWork(change) {
		steps[0].Description += ", which also has AKS try its failed work again"
		steps[0].Impact = max(steps[0].Impact, rolls)
	}
	return steps, nil
}

// hasFailedWork reports whether a PUT will take up unfinished work, which may be an upgrade. A cluster's also takes up its pools'.
func hasFailedWork(change *platform.Change) bool {
	for _, pool := range change.ObservedPools {
		if hasFailed(provisioningState(pool)) {
			return true
		}
	}
	return hasFailed(provisioningState(change.Observed.Spec))
}

func isStoppedPool(pool resource.Doc) bool {
	return isStopped(resource.AsPool(pool).GetAks().GetPowerState())
}

// upgradesItself reports whether a cluster follows a channel of Kubernetes releases.
func upgradesItself(cluster resource.Doc) bool {
	channel := resource.AsCluster(cluster).GetAks().GetAutoUpgradeProfile().GetUpgradeChannel()
	return slices.Contains([]string{"patch", "rapid", "stable"}, strings.ToLower(channel))
}

// describeFields names the top-level fields that paths lie in, as Azure does.
func describeFields(paths []fieldpath.Path) string {
	var names []string
	for _, path := range paths {
		names = append(names, path[min(1, len(path)-1)].Field.JSONName())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

func describeSize(change *platform.Change, pool *v1.NodePool) string {
	switch {
	case len(change.FieldsIn(resource.FieldNodeCount)) > 0:
		return fmt.Sprintf("set the number of nodes to %d", pool.GetNodeCount())
	case isSizedByMachines(pool):
		return fmt.Sprintf("set the number of machines to %d", countMachines(pool, 1))
	case pool.GetAutoscaling() != nil:
		return fmt.Sprintf("autoscale between %d and %d nodes", minimumOf(pool), pool.GetAutoscaling().GetMaxNodeCount())
	}
	return "turn autoscaling off"
}
