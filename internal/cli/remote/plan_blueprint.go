package remote

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/blueprint"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// A file that names a blueprint asks for all that the blueprint gives. So a line or a
// pool that has moved from an owner's files into the blueprint has not been deleted.

// keepBlueprintValues puts back the dropped fields that have the value which the blueprint gives.
func (s *session) keepBlueprintValues(ctx context.Context, p manifestPlan, item *planItem) error {
	if len(item.dropped) == 0 || !item.inCluster() {
		return nil
	}
	rendered, err := s.plannedRendering(ctx, p, item.unit())
	if err != nil {
		return fmt.Errorf("%s: %s: rendering its blueprint: %w", item.Place(), item.Name, err)
	}
	var given proto.Message = rendered
	if item.Collection == resource.NodePools {
		given = rendered.GetInitialNodePools()[item.Name.ID()]
	}
	item.dropped = slices.DeleteFunc(item.dropped, func(path fieldpath.Path) bool {
		if !given.ProtoReflect().IsValid() || !path.Has(given) || !proto.Equal(path.JSON(given), path.JSON(item.current)) {
			return false
		}
		path.Copy(item.desired, item.current)
		item.deviations = append(item.deviations, path.CamelCase()+" is no longer in the file, and stays, since the blueprint gives it")
		return true
	})
	item.changes = writableChanges(item.current, item.desired)
	return nil
}

// blueprintExemption says why a pool that the files lack is not pruned, or returns "".
func (s *session) blueprintExemption(ctx context.Context, p manifestPlan, pool resource.Name) string {
	switch rendered, err := s.plannedRendering(ctx, p, pool.Parent()); {
	case err != nil:
		return "it stays, since its cluster's blueprint may give it and cannot be rendered: " + errorText(err)
	case rendered.GetInitialNodePools()[pool.ID()] != nil:
		return "--prune never deletes a pool that its cluster's blueprint gives"
	}
	return ""
}

// plannedRendering returns what a cluster's blueprint gives it once the plan is applied.
// It returns nil if the cluster has no blueprint, or the caller cannot see the cluster.
func (s *session) plannedRendering(ctx context.Context, p manifestPlan, name resource.Name) (*v1.Cluster, error) {
	item := p.find(name)
	if item == nil {
		cluster, err := s.client.Clusters.GetCluster(ctx, &v1.GetClusterRequest{Name: string(name)})
		if code := status.Code(err); code != codes.OK && code != codes.NotFound && code != codes.PermissionDenied {
			return nil, err
		}
		return s.rendering(ctx, cluster)
	}
	reference := item.desired.(*v1.Cluster).GetBlueprint()
	changing := p.changingBlueprint(item)
	if changing == nil {
		return s.rendering(ctx, &v1.Cluster{Name: string(name), Blueprint: reference})
	}
	// The server does not have this revision yet.
	next := changing.desired.(*v1.Blueprint)
	rendered, violations := blueprint.Render(&v1.BlueprintRevision{Parameters: next.GetParameters(), Cluster: next.GetCluster()}, reference.GetParameters(), name.ID())
	return rendered, violations.Err()
}
