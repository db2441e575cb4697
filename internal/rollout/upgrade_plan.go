package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/parallel"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/rollout/machine"
)

// candidate is what the plan of an upgrade keeps of one cluster.
type candidate struct {
	*machine.Target
	position
	// place is where it is, and source where its releases are listed.
	place, source place
	channel       string
	// admin is where its admin cluster is, if it has one.
	admin place
}

// place identifies a cluster on its platform or, without an id, all of a kind in a location.
type place struct {
	provider     resource.Name
	kind         v1.Kind
	location, id string
}

func (c *candidate) isPending() bool { return c.Shown.GetState() == v1.RolloutTarget_PENDING }

func (c *candidate) ref() platform.Ref {
	return platform.Ref{Type: resource.Cluster, Kind: c.place.kind, Location: c.place.location, ID: c.place.id}
}

// prepare gives each target its versions.
func (u *upgrade) prepare(ctx context.Context, p *planner) error {
	var mu sync.Mutex
	if err := p.eachFamily(ctx, func(_ context.Context, t *machine.Target, locked *txn.Txn) error {
		c := u.newCandidate(locked.Family, t)
		mu.Lock()
		defer mu.Unlock()
		u.candidates = append(u.candidates, c)
		return nil
	}); err != nil {
		return err
	}
	var offers lookups[place, *v1.QueryVersionsResponse]
	if err := parallel.ForEach(ctx, parallelism, u.pending(), func(ctx context.Context, c *candidate) error {
		offer, err := offers.get(c.source, func() (*v1.QueryVersionsResponse, error) {
			return p.engine.Querier.Versions(ctx, c.source.provider, c.source.kind, c.source.location)
		})
		if c.offered = releasesIn(offer, c.channel, c.poolsOnly); err != nil {
			return p.skipOrRetry(c.Target, "its platform's releases are not known", err)
		}
		return nil
	}); err != nil {
		return err
	}
	u.assignRoutes(p)
	return nil
}

func (u *upgrade) pending() []*candidate {
	return slices.DeleteFunc(slices.Clone(u.candidates), func(c *candidate) bool { return !c.isPending() })
}

// newCandidate records where a cluster stands, and skips it if that is enough to tell.
func (u *upgrade) newCandidate(f *family.Family, t *machine.Target) *candidate {
	cluster := f.Root()
	kind := f.KindInfo(cluster)
	traits := kind.Upgrades()
	c := &candidate{
		Target:   t,
		position: position{kind: cluster.Kind, controlPlane: cluster.Version(), poolsOnly: u.GetScope() == v1.Rollout_Upgrade_NODE_POOLS},
		place:    place{cluster.Provider, cluster.Kind, cluster.Location, cluster.UpstreamID()},
		source:   place{provider: cluster.Provider, kind: cmp.Or(traits.ReleasesOf, cluster.Kind), location: cluster.Location},
	}
	if path := traits.ChannelPath; path != "" {
		channel, _ := cluster.Type.Path(path).Get(cmp.Or(cluster.Observed, cluster.Fields))
		c.channel = channel.String()
	}
	if traits.AdminCluster != nil {
		c.admin.provider = cluster.Provider
		c.admin.kind, c.admin.location, c.admin.id = traits.AdminCluster(cluster.Observed)
	}
	for _, o := range u.movers(f) {
		if version := o.Version(); version != "" && (c.oldest == "" || resource.CompareVersions(version, c.oldest) < 0) {
			c.oldest = version
		}
	}
	// Those that match a prefix may still get a newer patch, but need none.
	order := resource.CompareVersions(cmp.Or(c.oldest, c.controlPlane), u.GetVersion())
	why := obstacle(cluster)
	if native := kind.Unsupported[resource.FieldVersion]; native != "" {
		why = fmt.Sprintf("the kind %s takes its version from %s; roll out a patch of that field instead", cluster.Kind, native)
	}
	switch {
	case c.controlPlane == "":
		t.Skip(cmp.Or(why, "its version is not known yet"))
	case order > 0:
		t.SkipAsUnneeded(alreadyThere)
	case why != "":
		t.Skip(why)
		t.Unneeded = order == 0
	case c.oldest == "":
		t.SkipAsUnneeded("it has no pool with a version of its own")
	}
	return c
}

// releasesIn returns what an offer holds for a cluster in a channel, which may be none that the offer knows.
func releasesIn(offer *v1.QueryVersionsResponse, channel string, poolsOnly bool) []string {
	for _, each := range offer.GetChannels() {
		if each.GetChannel() == channel {
			return each.GetVersions()
		}
	}
	if poolsOnly && len(offer.GetNodePoolVersions()) > 0 {
		return offer.GetNodePoolVersions()
	}
	return offer.GetVersions()
}

func (u *upgrade) assignRoutes(p *planner) {
	candidates := u.pending()
	positions := make([]position, len(candidates))
	for i, c := range candidates {
		positions[i] = c.position
	}
	routes, split := resolve(u.GetVersion(), positions)
	for i, c := range candidates {
		switch route := routes[i]; {
		case route.obstacle == "":
			c.Shown.Versions = route.releases
		case resource.CompareVersions(c.oldest, u.GetVersion()) == 0:
			c.SkipAsUnneeded(alreadyThere)
		default:
			c.Skip(route.obstacle)
		}
	}
	for _, kind := range split {
		p.warnings = append(p.warnings, fmt.Sprintf(
			"the targets of the kind %s are not all offered the same releases, so each location and channel gets its own newest", kind))
	}
}

// review checks what takes the whole plan, or a platform, to tell.
func (u *upgrade) review(ctx context.Context, p *planner) error {
	if u.GetScope() == v1.Rollout_Upgrade_NODE_POOLS {
		return nil
	}
	u.checkAdminClusters()
	var supported lookups[addonQuery, []string]
	return parallel.ForEach(ctx, parallelism, u.pending(), func(ctx context.Context, c *candidate) error {
		err := c.checkAddons(ctx, p, &supported)
		if refusal := refusalOf(err); refusal != nil {
			if refusal.Reason != problem.NotSupported {
				warn(c.Target, "its add-ons could not be checked: "+refusal.Message)
			}
			return nil
		}
		return err
	})
}

// checkAdminClusters skips each user cluster whose admin cluster is a target, and would still be behind it when its turn comes.
func (u *upgrade) checkAdminClusters() {
	byPlace := map[place]*candidate{}
	for _, c := range u.candidates {
		byPlace[c.place] = c
	}
	for _, c := range u.pending() {
		admin := byPlace[c.admin]
		if admin == nil {
			continue
		}
		reached := admin.controlPlane
		if admin.isPending() && admin.GetStage() < c.GetStage() {
			reached = admin.release()
		}
		if resource.CompareVersions(reached, c.release()) < 0 && resource.CompareVersions(c.controlPlane, c.release()) < 0 {
			c.Skip("its admin cluster must be upgraded first, and no earlier stage does that")
		}
	}
}

// release returns the last of a PENDING candidate's versions.
func (c *candidate) release() string { return c.Shown.GetVersions()[len(c.Shown.GetVersions())-1] }
