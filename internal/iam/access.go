package iam

import (
	"context"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Target is a resource as a decision sees it.
type Target struct {
	Name resource.Name
	// Labels are those that conditions see. A pool's include what it inherits from its cluster.
	Labels map[string]string
	// ClusterLabels are those of a pool's cluster. Only the permission to create the pool reads them.
	ClusterLabels map[string]string
	// Absent says that the resource may not exist. A condition then counts only if it is true for
	// any labels. Otherwise NOT_FOUND would let the caller tell a missing resource from a hidden one.
	Absent bool
	// Time, for an operation or an event, is when it began. A binding on a resource
	// does not cover the history of an earlier resource with the same name.
	Time time.Time
}

// NewTarget returns the target with the given labels of its own. clusterLabels is nil unless it is a pool.
func NewTarget(name resource.Name, labels, clusterLabels map[string]string) Target {
	return Target{Name: name, Labels: resource.InheritLabels(labels, clusterLabels), ClusterLabels: clusterLabels}
}

var createPool = resource.NodePools.Permission(resource.Create)

// grant is a binding that names the caller.
type grant struct {
	on        resource.Name
	since     time.Time
	role      resource.Role
	condition *condition
	// plans says that the role is the planner's.
	plans bool
}

// Access is what one caller may do, at one moment. The zero value may do nothing.
type Access struct {
	Caller Caller
	grants []grant
	now    time.Time
	// viewsProject says that the caller may view some project. Only Authorizer.ShareRoot finds that out.
	viewsProject bool
	// planning says that the request is only a plan. See ForPlan.
	planning bool
}

type accessKey struct{}

// WithAccess returns a context that carries access.
func WithAccess(ctx context.Context, access Access) context.Context {
	return context.WithValue(ctx, accessKey{}, access)
}

// AccessFrom returns the access that ctx carries, or the zero Access.
func AccessFrom(ctx context.Context) Access {
	access, _ := ctx.Value(accessKey{}).(Access)
	return access
}

// Can reports whether the caller has a permission on target.
func (a Access) Can(permission string, target Target) bool {
	if a.viewsProject && target.Name == resource.Root && permissions[permission].SharedAtRoot {
		return true
	}
	return a.has(permission, func(g *grant) bool {
		if !target.Name.Within(g.on) || !target.Time.IsZero() && target.Time.Before(g.since) {
			return false
		}
		return g.condition == nil || g.condition.admits(a.now, &target) && (permission != createPool || g.admitsCluster(a.now, target))
	})
}

// admitsCluster reports whether a conditional grant lets a pool be added to its cluster. The
// caller chooses a new pool's labels, so they alone must not open somebody else's cluster.
// A binding on the cluster itself already says which cluster is meant.
func (g *grant) admitsCluster(now time.Time, pool Target) bool {
	if !resource.NodePools.Contains(pool.Name) || g.on.Within(pool.Name.Parent()) {
		return true
	}
	pool.Labels = pool.ClusterLabels
	return g.condition.admits(now, &pool)
}

// Check is Can as an error.
func (a Access) Check(permission string, target Target) error {
	if a.Can(permission, target) {
		return nil
	}
	return a.Denied(permission, target.Name)
}

// Authorize is Check for a resource that is looked up only if a condition needs its labels.
// If lookUp fails with NOT_FOUND, the resource counts as absent.
func (a Access) Authorize(permission string, name resource.Name, lookUp func() (Target, error)) error {
	if a.has(permission, func(g *grant) bool { return g.condition == nil && name.Within(g.on) }) {
		return nil
	}
	if !a.has(permission, func(g *grant) bool { return name.Within(g.on) }) {
		return a.Denied(permission, name)
	}
	target, err := lookUp()
	if problem.Is(err, problem.NotFound) {
		target, err = Target{Name: name, Absent: true}, nil
	}
	if err != nil {
		return err
	}
	return a.Check(permission, target)
}

// Reaches reports whether the caller may have a permission on name or on something in it.
func (a Access) Reaches(permission string, name resource.Name) bool {
	return a.has(permission, func(g *grant) bool {
		return (name.Within(g.on) || g.on.Within(name)) && g.mayHold(a.now)
	})
}

// SeesProvider reports whether the caller may get a provider.
func (a Access) SeesProvider(provider *v1.Provider) bool {
	return a.shares(resource.Providers.Permission(resource.Get), provider)
}

// IsShared reports whether a permission on a provider also comes from the projects that may use it.
func IsShared(permission string) bool {
	return permission == resource.Providers.Permission(resource.Get) || permission == resource.Providers.Permission(resource.Use)
}

// shares reports whether the caller has a shared permission on a provider: by a
// binding that covers it, or by one in a project that may use it.
func (a Access) shares(permission string, provider *v1.Provider) bool {
	return a.Can(permission, Target{Name: resource.Name(provider.GetName()), Labels: provider.GetLabels()}) ||
		a.has(permission, func(g *grant) bool {
			return g.on.Project() != "" && resource.ProviderAllows(provider, g.on.Project()) && g.mayHold(a.now)
		})
}

// Scopes returns scopes that together contain all that the caller may view in parent, or
// nil if that is everything. They may contain more, so each row must still pass Can.
func (a Access) Scopes(parent resource.Name) []store.Scope {
	if a.Caller.Admin {
		return nil
	}
	scopes := []store.Scope{}
	for _, g := range a.grants {
		switch {
		case g.condition == nil && parent.Within(g.on):
			return nil
		case g.condition == nil:
			scopes = append(scopes, store.Scope{Under: g.on})
		case g.mayHold(a.now):
			for _, bound := range g.condition.bounds {
				bound.Under = g.on
				scopes = append(scopes, bound)
			}
		}
	}
	return scopes
}

// has reports whether applies is true for one of the grants whose role has the permission.
func (a Access) has(permission string, applies func(*grant) bool) bool {
	need, known := permissions[permission]
	if !known || a.Caller.Principal == "" {
		return false
	}
	if a.Caller.Admin || need.Role == resource.Anyone {
		return true
	}
	for i := range a.grants {
		g := &a.grants[i]
		ranks := g.role >= need.Role && (!need.OnRoot || g.on == resource.Root)
		if (ranks || a.planning && g.plans && plannable[permission]) && applies(g) {
			return true
		}
	}
	return false
}

func (g *grant) mayHold(now time.Time) bool { return g.condition == nil || g.condition.mayHold(now) }
