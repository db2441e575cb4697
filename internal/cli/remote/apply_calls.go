package remote

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (s *session) readResource(ctx context.Context, m *manifest.Manifest) (resource.Message, error) {
	switch c, name := s.client, string(m.Name); m.Resource.(type) {
	case *v1.Provider:
		return c.Providers.GetProvider(ctx, &v1.GetProviderRequest{Name: name})
	case *v1.Project:
		return c.Projects.GetProject(ctx, &v1.GetProjectRequest{Name: name})
	case *v1.ClusterTemplate:
		return c.ClusterTemplates.GetClusterTemplate(ctx, &v1.GetClusterTemplateRequest{Name: name})
	case *v1.Cluster:
		return c.Clusters.GetCluster(ctx, &v1.GetClusterRequest{Name: name})
	case *v1.NodePool:
		return c.NodePools.GetNodePool(ctx, &v1.GetNodePoolRequest{Name: name})
	}
	return nil, fmt.Errorf("%s cannot be read", m.Name)
}

// writeResource returns no operation for a provider or project. The client adds the request id.
//
// It never upserts, which would overwrite what someone made after the plan.
func (s *session) writeResource(ctx context.Context, in *intent, validateOnly bool) (*client.Operation, error) {
	if in.current == nil {
		return s.createResource(ctx, in, validateOnly)
	}
	return s.updateResource(ctx, in, validateOnly)
}

func (s *session) createResource(ctx context.Context, in *intent, validateOnly bool) (op *client.Operation, err error) {
	c, parent, id := s.client, string(in.Name.Parent()), in.Name.ID()
	switch m := in.desired.(type) {
	case *v1.Provider:
		_, err = c.Providers.CreateProvider(ctx, &v1.CreateProviderRequest{ProviderId: id, Provider: m, ValidateOnly: validateOnly})
	case *v1.Project:
		_, err = c.Projects.CreateProject(ctx, &v1.CreateProjectRequest{ProjectId: id, Project: m, ValidateOnly: validateOnly})
	case *v1.ClusterTemplate:
		op, err = c.ClusterTemplates.CreateClusterTemplate(ctx, &v1.CreateClusterTemplateRequest{
			Parent: parent, ClusterTemplateId: id, ClusterTemplate: m, ValidateOnly: validateOnly,
		})
	case *v1.Cluster:
		op, err = c.Clusters.CreateCluster(ctx, &v1.CreateClusterRequest{Parent: parent, ClusterId: id, Cluster: m, ValidateOnly: validateOnly})
	case *v1.NodePool:
		op, err = c.NodePools.CreateNodePool(ctx, &v1.CreateNodePoolRequest{Parent: parent, NodePoolId: id, NodePool: m, ValidateOnly: validateOnly})
	}
	return op, err
}

// updateResource replaces the whole resource under its etag. The server sends upstream only what differs.
func (s *session) updateResource(ctx context.Context, in *intent, validateOnly bool) (op *client.Operation, err error) {
	c, all := s.client, &fieldmaskpb.FieldMask{Paths: []string{"*"}}
	switch m := in.desired.(type) {
	case *v1.Provider:
		_, err = c.Providers.UpdateProvider(ctx, &v1.UpdateProviderRequest{Provider: m, UpdateMask: all, ValidateOnly: validateOnly})
	case *v1.Project:
		_, err = c.Projects.UpdateProject(ctx, &v1.UpdateProjectRequest{Project: m, UpdateMask: all, ValidateOnly: validateOnly})
	case *v1.ClusterTemplate:
		op, err = c.ClusterTemplates.UpdateClusterTemplate(ctx, &v1.UpdateClusterTemplateRequest{ClusterTemplate: m, UpdateMask: all, ValidateOnly: validateOnly})
	case *v1.Cluster:
		op, err = c.Clusters.UpdateCluster(ctx, &v1.UpdateClusterRequest{Cluster: m, UpdateMask: all, ValidateOnly: validateOnly})
	case *v1.NodePool:
		op, err = c.NodePools.UpdateNodePool(ctx, &v1.UpdateNodePoolRequest{NodePool: m, UpdateMask: all, ValidateOnly: validateOnly})
	}
	return op, err
}
