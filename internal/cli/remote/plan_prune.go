package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// planPrune decides which leftovers are deleted. Whatever is in doubt stays.
func (s *session) planPrune(ctx context.Context, p *filesPlan, existing map[resource.Name]resource.Message, inFiles map[resource.Name]*manifest.Manifest) error {
	candidates := slices.DeleteFunc(slices.Clone(p.leftovers), func(l *leftover) bool { return l.exempt != "" })
	if len(candidates) == 0 {
		return nil
	}
	if p.pruneRefusal = p.checkPrunable(len(candidates)); p.pruneRefusal != nil {
		return nil
	}
	mentions, err := p.mentions(inFiles)
	if err != nil {
		return err
	}
	for _, l := range candidates {
		if mention := mentions[l.name]; mention != "" {
			l.refuse(errors.New(mention))
		} else if err := l.checkFamily(existing[l.name.Root()], p.owner); err != nil {
			l.refuse(err)
		} else if err := s.forecastDelete(ctx, l); err == nil {
			l.prune = true
		} else if p.mayResolve(l, err) {
			l.prune, l.remark = true, "it can be deleted only if the changes above free it; for now, "+status.Convert(err).Message()
		} else {
			l.refuse(err)
		}
	}
	return status.FromContextError(ctx.Err()).Err()
}

// checkPrunable returns why nothing at all is pruned. count includes the leftovers that something
// else protects, since many of them are as much a sign of a wrong path.
func (p *filesPlan) checkPrunable(count int) error {
	doubtful := slices.IndexFunc(p.passedOver, func(file manifest.PassedOver) bool { return file.MayHideManifests })
	switch {
	case len(p.refused) > 0:
		return errNotAllSucceeded
	case doubtful >= 0:
		return fmt.Errorf("nothing is pruned, since %s %s; remove it if that is as it should be", p.passedOver[doubtful].File, p.passedOver[doubtful].Why)
	case count > p.maxPrune:
		return fmt.Errorf("nothing is pruned, since the files lack %d resources and --max-prune is %d; check the paths, and raise it if they should all go", count, p.maxPrune)
	}
	return nil
}

var errNotAllSucceeded = errors.New("nothing is pruned, since not all else succeeded")

// mentions says of a resource that some file still needs it: it is the cluster of a pool in the files, or
// it or one of its pools is in a file that was passed over.
func (p *filesPlan) mentions(inFiles map[resource.Name]*manifest.Manifest) (map[resource.Name]string, error) {
	mentions := map[resource.Name]string{}
	for _, file := range p.passedOver {
		names, err := file.Names()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			mentions[name] = fmt.Sprintf("%s has %s, and was passed over because it %s", file.File, name, file.Why)
			mentions[name.Root()] = mentions[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inFiles)) {
		if m := inFiles[name]; m.Collection == resource.NodePools {
			mentions[name.Parent()] = fmt.Sprintf("%s still has its pool %s", m.Place(), name.ID())
		}
	}
	return mentions, nil
}

// checkFamily returns what the server would let pass, but --prune does not. cluster is that of a pool, and may be nil.
func (l *leftover) checkFamily(cluster resource.Message, owner string) error {
	for _, pool := range l.pools {
		if resource.HasOtherOwner(pool, owner) && stateOf(pool) != v1.State_DELETING {
			return fmt.Errorf("its pool %s has the owner %s", resource.Name(pool.GetName()).ID(), problem.Quote(resource.OwnerOf(pool)))
		}
	}
	for _, each := range append([]resource.Message{l.current, cluster}, l.pools...) {
		// The delete would wait in the queue, and run whenever someone lifts the pause.
		if doc, ok := each.(resource.Doc); ok && doc.GetManagement().GetMode() == v1.Management_PAUSED {
			return fmt.Errorf("%s is PAUSED", doc.GetName())
		}
	}
	return nil
}

// forecastDelete has the server check the delete, under the etag that was listed, and keeps its plan.
func (s *session) forecastDelete(ctx context.Context, l *leftover) error {
	op, err := s.sendDelete(ctx, l, true)
	if op == nil {
		return err
	}
	metadata := client.Metadata(op)
	if slices.Contains(metadata.GetWarnings(), resource.WarningOtherOwnersPool) {
		return errors.New("one of its pools has another owner")
	}
	switch l.steps = metadata.GetSteps(); {
	case waitsForFinalizers(op):
		l.remark = "it will be " + metadata.GetStatusMessage()
	case len(l.steps) == 0:
		l.remark = "only the record goes; nothing changes on the platform"
	}
	return status.ErrorProto(op.GetError())
}

// sendDelete returns no operation for a type that is deleted at once.
func (s *session) sendDelete(ctx context.Context, l *leftover, validateOnly bool) (*client.Operation, error) {
	request := jsonObject{"name": l.name, "etag": l.current.GetEtag(), "validateOnly": validateOnly}
	if l.collection == resource.Clusters {
		request["force"] = true
	}
	answer, err := s.invokeWithBody(ctx, l.collection, "Delete", request, nil)
	if err != nil {
		return nil, err
	}
	op, _ := answer.(*client.Operation)
	return op, nil
}

func waitsForFinalizers(op *client.Operation) bool {
	return strings.HasPrefix(client.Metadata(op).GetStatusMessage(), "waiting for the finalizers")
}

// mayResolve reports whether earlier parts of the plan may end a refusal. A template or a blueprint is
// free once its clusters have moved or gone, and the last system pool once there is another.
func (p *filesPlan) mayResolve(l *leftover, refusal error) bool {
	switch reason := client.Reason(refusal); {
	case l.collection == resource.NodePools:
		return status.Code(refusal) == codes.FailedPrecondition && reason != problem.DeletionProtected.Name &&
			slices.ContainsFunc(p.items, func(item *planItem) bool { return item.unit() == l.name.Parent() && item.hasChanges() })
	case reason == problem.InUse.Name && l.collection != resource.Clusters:
		return slices.ContainsFunc(p.items, func(item *planItem) bool { return item.current != nil && item.changesAny("blueprint", "magnum") }) ||
			slices.ContainsFunc(p.pruned(), func(other *leftover) bool { return other.collection.OnPlatform() })
	}
	return false
}

func (l *leftover) refuse(why error) {
	l.err = fmt.Errorf("%s: it is not pruned: %w", l.name, why)
}

// pruned returns the leftovers that are to be deleted.
func (p *filesPlan) pruned() []*leftover {
	return slices.DeleteFunc(slices.Clone(p.leftovers), func(l *leftover) bool { return !l.prune })
}

// pruneErrors returns why --prune leaves what it was asked to delete.
func (p *filesPlan) pruneErrors() []error {
	errs := []error{p.pruneRefusal}
	for _, l := range p.leftovers {
		errs = append(errs, l.err)
	}
	return errs
}
