package service

import (
	"context"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func (h *clusters) SummarizeClusters(ctx context.Context, in *v1.SummarizeClustersRequest) (*v1.SummarizeClustersResponse, error) {
	return v1.UnimplementedClusterServiceServer{}.SummarizeClusters(ctx, in)
}
