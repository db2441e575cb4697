package remote

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/parallel"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// planCalls is how many reads or checks a plan has in flight. It is well within one caller's share of a replica.
const planCalls = 16

// filesPlan is all that one run of plan or apply does.
type filesPlan struct {
	planOptions
	passedOver []manifest.PassedOver
	// items are to be applied. refused are those with an error, and the rest of their clusters.
	items, refused manifestPlan
	leftovers      []*leftover
	// pruneRefusal says why --prune deletes nothing at all.
	pruneRefusal error
}

// planFiles returns an error only if there is no plan at all. Those of single resources are in the plan.
func (s *session) planFiles(ctx context.Context, files manifest.Files, options planOptions) (*filesPlan, error) {
	items, err := s.readItems(ctx, files.Manifests, options)
	if err != nil {
		return nil, err
	}
	for _, stage := range items.stages() {
		err := parallel.ForEach(ctx, planCalls, stage, func(ctx context.Context, item *planItem) error {
			if item.err == nil {
				item.err = s.validateItem(ctx, items, item)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, status.FromContextError(err).Err()
		}
	}
	p := &filesPlan{planOptions: options, passedOver: files.PassedOver, items: items}
	p.setAsideRefused()
	p.items.addUpQuotaUse()
	p.setAsideRefused()
	return p, s.planLeftovers(ctx, p, files.Manifests)
}

// readItems reads each manifest's resource, and works out its changes.
func (s *session) readItems(ctx context.Context, manifests []*manifest.Manifest, options planOptions) (p manifestPlan, _ error) {
	reads := make([]*reading, len(manifests))
	for i, m := range manifests {
		reads[i] = &reading{Manifest: m}
	}
	if err := parallel.ForEach(ctx, planCalls, reads, s.read); err != nil {
		return nil, err // Every other manifest would get the same error.
	}
	for _, r := range reads {
		p = append(p, p.newOwnedItem(r, options))
	}
	return p, nil
}

// reading is a manifest with what the server has under its name.
type reading struct {
	*manifest.Manifest
	// current is nil if the resource does not exist, or the read was denied.
	current resource.Message
	denial  error
}

func (s *session) read(ctx context.Context, r *reading) (err error) {
	switch r.current, err = s.readResource(ctx, r.Manifest); status.Code(err) {
	case codes.NotFound:
		return nil
	case codes.PermissionDenied:
		r.denial = err
		return nil
	}
	return err
}

// setAsideRefused moves each item that has an error from items to refused, with the rest of its cluster.
func (p *filesPlan) setAsideRefused() {
	failed := map[resource.Name]bool{}
	for _, item := range p.items {
		failed[item.unit()] = failed[item.unit()] || item.err != nil
	}
	var sound manifestPlan
	for _, item := range p.items {
		if failed[item.unit()] {
			p.refused = append(p.refused, item)
		} else {
			sound = append(sound, item)
		}
	}
	p.items = sound
}

// unit returns what an error of the item is confined to: a pool's cluster, or else the resource itself.
func (item *planItem) unit() resource.Name {
	if item.Collection == resource.NodePools {
		return item.Name.Parent()
	}
	return item.Name
}

// inCluster reports whether the item is a cluster or a pool. Any cluster may depend on an item of another type.
func (item *planItem) inCluster() bool {
	return item.Collection == resource.Clusters || item.Collection == resource.NodePools
}

// itemErrors returns the errors of the manifests.
func (p *filesPlan) itemErrors() (errs []error) {
	for _, item := range p.refused {
		if item.err != nil {
			errs = append(errs, item.err)
		}
	}
	return errs
}

// checkApplicable returns the plan's errors, unless --keep-going confines them all.
func (p *filesPlan) checkApplicable() error {
	errs := p.itemErrors()
	switch confinable := !slices.ContainsFunc(p.refused, func(item *planItem) bool { return !item.inCluster() }); {
	case confinable && p.keepGoing:
		return nil
	case confinable && len(errs) > 0 && slices.ContainsFunc(p.items, (*planItem).hasChanges):
		errs = append(errs, errors.New("these errors stop all the other changes too, unless you give --keep-going"))
	}
	return errors.Join(errs...)
}
