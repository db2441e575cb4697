package iam

import "github.com/fleetgate/fleetgate/internal/resource"

// ForPlan returns the access for a request that stores nothing and asks no platform to check it.
// A planner's bindings then give the permissions to write, on whatever they let the planner get.
func (a Access) ForPlan() Access {
	a.planning = true
	return a
}

// plannable has the permissions that a planner has in a plan.
var plannable = func() map[string]bool {
	all := map[string]bool{}
	for _, c := range resource.Collections {
		// A plan shows its resource, so a type that viewers cannot read is left out.
		if c.Actions[resource.Get].Role > resource.Viewer {
			continue
		}
		for _, action := range []resource.Action{resource.Create, resource.Update, resource.Delete, resource.Operate, resource.Administer} {
			all[c.Permission(action)] = true
		}
	}
	// The plan of an import reads a cluster that has no record, and so no viewers.
	delete(all, resource.Providers.Permission(resource.Administer))
	return all
}()
