package service

import (
	"context"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

type nodePools struct {
	v1.UnsafeNodePoolServiceServer
	objects[*v1.NodePool]
}

func (h *nodePools) CreateNodePool(ctx context.Context, in *v1.CreateNodePoolRequest) (*longrunningpb.Operation, error) {
	return h.create(ctx, in, in.GetNodePoolId(), in.GetNodePool())
}

func (h *nodePools) GetNodePool(ctx context.Context, in *v1.GetNodePoolRequest) (*v1.NodePool, error) {
	return h.get(ctx, in.GetName())
}

func (h *nodePools) ListNodePools(ctx context.Context, in *v1.ListNodePoolsRequest) (*v1.ListNodePoolsResponse, error) {
	page, err := h.list(ctx, in)
	return &v1.ListNodePoolsResponse{NodePools: page.items, NextPageToken: page.next, ResumeToken: page.resume}, err
}

func (h *nodePools) UpdateNodePool(ctx context.Context, in *v1.UpdateNodePoolRequest) (*longrunningpb.Operation, error) {
	return h.update(ctx, in, in.GetNodePool())
}

func (h *nodePools) DeleteNodePool(ctx context.Context, in *v1.DeleteNodePoolRequest) (*longrunningpb.Operation, error) {
	return h.delete(ctx, in, false)
}

func (h *nodePools) ReconcileNodePool(ctx context.Context, in *v1.ReconcileNodePoolRequest) (*longrunningpb.Operation, error) {
	return h.reconcile(ctx, in)
}
