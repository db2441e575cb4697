package iam

import (
	"fmt"
	"slices"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Denied is the refusal of a permission. It is made from the name and the caller's
// bindings, never from the resource, so it says the same whether or not that exists.
func (a Access) Denied(permission string, name resource.Name) error {
	return problem.New(problem.PermissionDenied, "%s lacks %s on %s, or it does not exist; that takes %s%s",
		a.Caller.Principal, permission, name.Display(), requiredRole(permission), a.nearMiss(permission, name))
}

// nearMiss says which of the caller's bindings almost gave a permission, or returns "".
func (a Access) nearMiss(permission string, name resource.Name) string {
	covers := func(g *grant) bool { return name.Within(g.on) && a.mayMention(g, name) }
	var conditional []resource.Name
	a.has(permission, func(g *grant) bool {
		if g.condition != nil && covers(g) {
			conditional = append(conditional, g.on)
		}
		return false
	})
	switch {
	case len(conditional) > 0:
		return fmt.Sprintf("; a binding on %s would allow it, but its condition is not met", slices.Max(conditional).Display())
	case !a.planning && a.ForPlan().has(permission, func(g *grant) bool { return g.plans && plannable[permission] && covers(g) }):
		return "; " + plannerRole + " allows only validate_only, without preflight"
	}
	return ""
}

// mayMention reports whether a refusal about name may speak of a binding. A binding goes with its resource, so
// mentioning it says that the resource exists. That is harmless only for the root, for the project
// around what was asked for, and for what the caller can view anyway.
func (a Access) mayMention(g *grant, name resource.Name) bool {
	return g.on == resource.Root || g.on == g.on.Project() && g.on != name ||
		slices.ContainsFunc(a.grants, func(other grant) bool { return other.condition == nil && g.on.Within(other.on) })
}
