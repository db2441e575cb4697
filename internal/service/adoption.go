package service

import (
	"cmp"
	"context"
	"fmt"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/admission"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (h *providers) DiscoverClusters(ctx context.Context, in *v1.DiscoverClustersRequest) (*v1.DiscoverClustersResponse, error) {
	name, err := resource.Providers.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	query := fmt.Sprint("discover ", name, " ", in.GetKind())
	after, err := h.tokens.open(ctx, h.Store, query, in.GetPageToken())
	if err != nil {
		return nil, err
	}
	// Each page costs a whole list upstream, so pages are large unless asked otherwise.
	found, err := h.Engine.Querier.Discover(ctx, name, in.GetKind(), after, min(int(cmp.Or(in.GetPageSize(), maxPageSize)), maxPageSize), maxPageBytes)
	response := &v1.DiscoverClustersResponse{Clusters: found.Clusters, Unreachable: found.Unreachable}
	if err == nil && found.Last != "" {
		response.NextPageToken, err = h.tokens.seal(ctx, h.Store, query, found.Last)
	}
	return response, err
}

func (h *clusters) ImportCluster(ctx context.Context, in *v1.ImportClusterRequest) (*longrunningpb.Operation, error) {
	return h.adopt(ctx, in, admission.Import{ID: in.GetClusterId(), Kind: in.GetKind(), Enroll: in.GetEnroll()})
}

func (h *clusterTemplates) ImportClusterTemplate(ctx context.Context, in *v1.ImportClusterTemplateRequest) (*longrunningpb.Operation, error) {
	return h.adopt(ctx, in, admission.Import{ID: in.GetClusterTemplateId(), Kind: v1.Kind_MAGNUM})
}

type importRequest interface {
	createRequest
	GetProvider() string
	GetLocation() string
	GetUpstreamId() string
	GetManagement() *v1.Management
	GetLabels() map[string]string
}

func (h objects[M]) adopt(ctx context.Context, in importRequest, what admission.Import) (_ *longrunningpb.Operation, err error) {
	if what.Parent, err = h.t.Parent.Parse("parent", in.GetParent()); err != nil {
		return nil, err
	}
	what.Type, what.Management, what.Labels = h.t, in.GetManagement(), in.GetLabels()
	what.Provider, what.Location, what.UpstreamID = in.GetProvider(), in.GetLocation(), in.GetUpstreamId()
	return h.Engine.Admitter.Import(ctx, request(ctx, in, ""), what)
}
