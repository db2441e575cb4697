package syncer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/adoption"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	// maxFailedReads is how many direct reads may fail before a pass leaves the platform alone.
	maxFailedReads = 5
	// batchSize is how many listed objects are compared with their records at a time.
	batchSize = 16
)

// match is a listed object and the name of its record.
type match struct {
	name  resource.Name
	found platform.Listed
}

// pass syncs a provider's clusters, or its templates, of one kind. It lists them, and
// then reads directly each one that the list left out, since only that proves it to be gone.
type pass struct {
	*Syncer
	provider *v1.Provider
	kind     platform.RegisteredKind
	session  *upstream.ListSession

	byKey, byUID map[string]resource.Name
	locations    []string
	// unconfirmed are the roots that the list has not shown with all their pools.
	unconfirmed map[resource.Name]bool
	// duplicates are the objects that carry a root's marker, and had no record when the sync began.
	duplicates map[resource.Name][]*platform.Observation
	unrecorded []unrecorded
	// batch has what has been listed and not yet recorded.
	batch    []match
	began    time.Time
	complete bool
	// rateLimit is the error of a list that was rate limited while it read a cluster's pools.
	rateLimit error
}

func (s *Syncer) newPass(provider *v1.Provider, kind platform.RegisteredKind, session *upstream.ListSession, roots []store.Root) *pass {
	p := &pass{
		Syncer: s, provider: provider, kind: kind, session: session, complete: true,
		byKey: map[string]resource.Name{}, byUID: map[string]resource.Name{},
		unconfirmed: map[resource.Name]bool{}, duplicates: map[resource.Name][]*platform.Observation{},
	}
	for _, root := range roots {
		if root.Kind != kind.Kind {
			continue
		}
		if resource.TypeOf(root.Name) == kind.Type {
			p.byKey[root.UpstreamKey], p.byUID[root.UID], p.unconfirmed[root.Name] = root.Name, root.Name, true
		}
		// A template's location is searched for clusters too, since the last cluster there may have leaked.
		if !slices.Contains(p.locations, root.Location) {
			p.locations = append(p.locations, root.Location)
		}
	}
	return p
}

// run reports whether it read every record.
func (p *pass) run(ctx context.Context) bool {
	var err error
	if p.began, err = p.txns.Store.Now(ctx); p.failed("", err) {
		return false
	}
	query := platform.Query{Type: p.kind.Type, Kind: p.kind.Kind, Locations: p.locations, Full: true, RecordedSpec: p.recordedSpec}
	answered := p.session.List(ctx, p.kind, query, func(found platform.Listed) error { p.syncListed(ctx, found); return ctx.Err() })
	p.recordBatch(ctx)
	// After a failed list, reading every record would only add to the platform's trouble.
	if !answered {
		return false
	}
	if p.rateLimit != nil {
		_ = p.session.Client.RecordResult(ctx, p.rateLimit) // This backs the provider off. The error is already noted.
		return false
	}
	failures := 0
	for name := range p.unconfirmed {
		if err := p.readDirectly(ctx, name); p.failed(name, err) {
			if failures++; failures == maxFailedReads || platform.Is(err, platform.RateLimited) {
				break
			}
		}
	}
	for name, marked := range p.duplicates {
		p.failed(name, p.record(ctx, name, nil, func(f *family.Family) { recordDuplicates(f, marked) }))
	}
	return p.complete
}

// recordedSpec implements platform.Query.RecordedSpec.
func (p *pass) recordedSpec(ctx context.Context, location, id string) (resource.Doc, error) {
	name, known := p.byKey[p.kind.UpstreamKey(p.provider, location, id)]
	if !known {
		return nil, nil
	}
	o, err := p.txns.Store.Object(ctx, name)
	switch {
	case problem.Is(err, problem.NotFound):
		return nil, nil
	case err != nil:
		return nil, p.hideOwnError(name, err)
	}
	return o.Applied, nil
}

// hideOwnError logs an error that is not the platform's, and returns one that users may read.
func (p *pass) hideOwnError(name resource.Name, err error) error {
	if _, fromPlatform := errors.AsType[*platform.Error](err); fromPlatform {
		return err
	}
	p.txns.Logger.Warn("a sync could not record what it read", "resource", name, "error", err)
	return errors.New("fleetgate met an error, which its log describes")
}

// failed notes an error about a record, if there is one, and reports whether there was.
func (p *pass) failed(name resource.Name, err error) bool {
	if err == nil || problem.Is(err, problem.NotFound) {
		return false
	}
	p.complete = false
	// All of a provider's projects can read its conditions, so this names no record.
	p.session.AddUnreachable(p.kind, p.hideOwnError(name, err).Error())
	return true
}

// syncListed adds a listed object to the batch, if it has a record.
func (p *pass) syncListed(ctx context.Context, found platform.Listed) {
	if platform.Is(found.PoolsErr, platform.RateLimited) {
		p.rateLimit = found.PoolsErr
	}
	key := p.kind.UpstreamKey(p.provider, found.Location, p.kind.UpstreamID(found))
	name, known := p.byKey[key]
	if !known {
		switch owner, hasRecord := p.byUID[found.Marker]; {
		case hasRecord && p.kind.AssignsID:
			p.duplicates[owner] = append(p.duplicates[owner], found.Observation)
		// A template has no marker of its own, and its id stands in for one.
		case !hasRecord && found.Marker != "" && p.kind.MarkerPath != "" && found.Health != platform.Deleting:
			p.unrecorded = append(p.unrecorded, unrecorded{found.Name, found.Marker, key})
		}
		return
	}
	poolKind, _ := p.txns.Drivers.Find(resource.NodePool, p.kind.Kind)
	if p.failed(name, cmp.Or(p.clients.NameTemplates(ctx, poolKind, found.Pools...), p.clients.NameTemplates(ctx, p.kind, found))) {
		return
	}
	p.failed(name, found.PoolsErr)
	if p.batch = append(p.batch, match{name, found}); len(p.batch) == batchSize {
		p.recordBatch(ctx)
	}
}

// recordBatch records the listed objects in the batch, and empties it.
func (p *pass) recordBatch(ctx context.Context) {
	batch := p.batch
	if p.batch = nil; len(batch) == 0 || ctx.Err() != nil {
		return
	}
	names := make([]resource.Name, len(batch))
	for i, each := range batch {
		names[i] = each.name
	}
	// If this fails, each family is locked, and only those that cannot be read report it.
	unlocked, _ := p.txns.Store.ReadFamilies(ctx, resource.Name(p.provider.GetName()), names)
	for _, each := range batch {
		var confirmed bool
		p.failed(each.name, p.record(ctx, each.name, unlocked[each.name], func(f *family.Family) {
			confirmed = recordListed(f, each.found, p.began)
			if _, noted := p.duplicates[each.name]; !noted && hasDuplicates(f) {
				p.duplicates[each.name] = nil // This clears the condition, unless the rest of the list has a duplicate.
			}
		}))
		delete(unlocked, each.name) // It has been changed in memory, and a list may repeat an object.
		if confirmed {
			delete(p.unconfirmed, each.name)
		}
	}
}

// readDirectly reads a root and its pools one by one.
func (p *pass) readDirectly(ctx context.Context, name resource.Name) error {
	f, root, err := p.txns.ReadLocked(ctx, name)
	// An object that is known to be absent needs no proof, and a list will show it if it comes back.
	if err != nil || !family.WasCreated(root) || root.Absent() || !f.IdleSince(root, f.Now) {
		return err
	}
	observed, err := p.observe(ctx, f)
	if err != nil {
		return err
	}
	return p.record(ctx, name, nil, func(f *family.Family) {
		if f.Root().UID == root.UID {
			adoption.RecordClusterObservation(f, observed, f.IdleSince)
		}
	})
}

func (p *pass) observe(ctx context.Context, f *family.Family) (family.ClusterObservation, error) {
	ctx, cancel := p.session.Client.WithReadTimeout(ctx)
	defer cancel()
	reader := upstream.NewReader(p.session.Client, f, time.Now())
	root, err := reader.Observe(ctx, f.Root())
	if err != nil {
		return family.ClusterObservation{}, err
	}
	return reader.ObservePools(ctx, root)
}
