package iam

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// policyCacheTTL is how long a replica assumes that no other has changed a policy.
const policyCacheTTL = 250 * time.Millisecond

// Authorizer keeps the policies, and works out what callers may do.
type Authorizer struct {
	store *store.Store

	callers *cache[callerGrants]
	version atomic.Pointer[policyVersion]
	reading singleflight.Group
	// changes counts this replica's own writes, which take effect at once.
	changes atomic.Int64
}

type callerGrants struct {
	version int64
	grants  []grant
}

type policyVersion struct {
	number  int64
	read    time.Time
	changes int64
}

// NewAuthorizer returns an authorizer over the policies in s.
func NewAuthorizer(s *store.Store) *Authorizer {
	return &Authorizer{store: s, callers: newCache[callerGrants](10_000)}
}

// Access returns what caller may do now. It rarely needs the database, so a long call should ask again.
func (z *Authorizer) Access(ctx context.Context, caller Caller) (Access, error) {
	access := Access{Caller: caller, now: time.Now()}
	if caller.Admin {
		return access, nil
	}
	version, err := z.currentVersion(ctx)
	if err != nil {
		return Access{}, err
	}
	key := strings.Join(caller.members(), "\x00") // No member has a control character.
	known, ok := z.callers.get(key)
	if !ok || known.version != version {
		if known.grants, err = loadGrants(ctx, z.store, caller); err != nil {
			return Access{}, err
		}
		z.callers.put(key, callerGrants{version, known.grants})
	}
	access.grants = known.grants
	return access, nil
}

func (z *Authorizer) currentVersion(ctx context.Context) (int64, error) {
	changes := z.changes.Load()
	if last := z.version.Load(); last != nil && last.changes == changes && time.Since(last.read) < policyCacheTTL {
		return last.number, nil
	}
	number, err, _ := z.reading.Do(fmt.Sprint(changes), func() (any, error) {
		// Others share this read, so it must not end with the first caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		began := time.Now()
		number, err := z.store.PolicyVersion(ctx)
		if err == nil {
			z.version.Store(&policyVersion{number, began, changes})
		}
		return number, err
	})
	return number.(int64), err
}

func loadGrants(ctx context.Context, from store.Reader, caller Caller) ([]grant, error) {
	policies, err := store.PoliciesNaming(ctx, from, caller.members())
	var grants []grant
	for _, stored := range policies {
		for _, binding := range stored.Policy.GetBindings() {
			role, known := parseRole(binding.GetRole())
			if !known || !slices.ContainsFunc(binding.GetMembers(), func(m string) bool { return Member(m).Matches(caller) }) {
				continue
			}
			g := grant{on: stored.Resource, since: stored.Since, role: role, plans: binding.GetRole() == plannerRole}
			if binding.GetCondition() != nil {
				// A stored condition that no longer compiles grants nothing, like one that fails.
				if g.condition, _ = compile(binding.GetCondition().GetExpression()); g.condition == nil {
					continue
				}
			}
			grants = append(grants, g)
		}
	}
	return grants, err
}

// Authorize is Access.Authorize with the labels in the store. For a resource without a policy, it asks about the parent.
func (z *Authorizer) Authorize(ctx context.Context, access Access, permission string, name resource.Name) error {
	if name = name.PolicyHolder(); name == resource.Root && permissions[permission].SharedAtRoot {
		access, err := z.ShareRoot(ctx, access)
		if err != nil {
			return err
		}
		return access.Check(permission, Target{Name: resource.Root})
	}
	return access.Authorize(permission, name, func() (Target, error) { return z.lookUp(ctx, name) })
}

// AuthorizeCreate is Authorize for a request that creates a member of c, with the given labels, if there is none.
//
// Those labels count only for a caller who may create it. Anyone else could choose
// labels that pass a condition, and so find out which names are free.
func (z *Authorizer) AuthorizeCreate(ctx context.Context, access Access, permission string, c *resource.Collection, name resource.Name, labels map[string]string) error {
	return access.Authorize(permission, name, func() (Target, error) {
		existing, err := z.lookUp(ctx, name)
		if !problem.Is(err, problem.NotFound) {
			return existing, err
		}
		cluster, clusterErr := z.clusterLabels(ctx, name)
		if clusterErr != nil {
			return existing, clusterErr
		}
		if created := NewTarget(name, labels, cluster); access.Can(c.Permission(resource.Create), created) {
			return created, nil
		}
		return existing, err
	})
}

func (z *Authorizer) lookUp(ctx context.Context, name resource.Name) (Target, error) {
	labels, err := z.store.Labels(ctx, name)
	return NewTarget(name, labels.Own, labels.Cluster), err
}

// clusterLabels returns the labels of a pool's cluster, whether or not the pool exists. Other names have none.
func (z *Authorizer) clusterLabels(ctx context.Context, name resource.Name) (map[string]string, error) {
	if !resource.NodePools.Contains(name) {
		return nil, nil
	}
	labels, err := z.store.Labels(ctx, name.Parent())
	return labels.Own, err
}

// AuthorizeProvider is Authorize for a shared permission on a provider.
func (z *Authorizer) AuthorizeProvider(ctx context.Context, access Access, permission string, name resource.Name) error {
	denied := z.Authorize(ctx, access, permission, name)
	if !problem.Is(denied, problem.PermissionDenied) || !resource.Providers.Contains(name) {
		return denied
	}
	provider, err := store.Providers.Get(ctx, z.store, name)
	if problem.Is(err, problem.NotFound) || err == nil && !access.shares(permission, provider) {
		return denied
	}
	return err
}

// RecordRefusal writes to the audit log that a caller's write was refused.
func (z *Authorizer) RecordRefusal(ctx context.Context, caller Caller, name resource.Name, why string) error {
	labels, err := z.store.Labels(ctx, name)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return err
	}
	return z.store.Write(ctx, resource.Root, func(tx *store.Tx) error {
		return tx.EmitNow(ctx, &v1.Event{
			Type: v1.Event_REFUSED, Target: name.Display(), Actor: caller.Principal, Reason: caller.Reason, Message: why,
		}, labels.Own)
	})
}
