package service

import (
	"context"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

type clusterTemplates struct {
	v1.UnsafeClusterTemplateServiceServer
	objects[*v1.ClusterTemplate]
}

func (h *clusterTemplates) CreateClusterTemplate(ctx context.Context, in *v1.CreateClusterTemplateRequest) (*longrunningpb.Operation, error) {
	return h.create(ctx, in, in.GetClusterTemplateId(), in.GetClusterTemplate())
}

func (h *clusterTemplates) GetClusterTemplate(ctx context.Context, in *v1.GetClusterTemplateRequest) (*v1.ClusterTemplate, error) {
	return h.get(ctx, in.GetName())
}

func (h *clusterTemplates) ListClusterTemplates(ctx context.Context, in *v1.ListClusterTemplatesRequest) (*v1.ListClusterTemplatesResponse, error) {
	page, err := h.list(ctx, in)
	return &v1.ListClusterTemplatesResponse{ClusterTemplates: page.items, NextPageToken: page.next, ResumeToken: page.resume}, err
}

func (h *clusterTemplates) UpdateClusterTemplate(ctx context.Context, in *v1.UpdateClusterTemplateRequest) (*longrunningpb.Operation, error) {
	return h.update(ctx, in, in.GetClusterTemplate())
}

func (h *clusterTemplates) DeleteClusterTemplate(ctx context.Context, in *v1.DeleteClusterTemplateRequest) (*longrunningpb.Operation, error) {
	return h.delete(ctx, in, false)
}

func (h *clusterTemplates) ReconcileClusterTemplate(ctx context.Context, in *v1.ReconcileClusterTemplateRequest) (*longrunningpb.Operation, error) {
	return h.reconcile(ctx, in)
}
