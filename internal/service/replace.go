package service

import (
	"context"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/admission"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func (h *nodePools) ReplaceNodePool(ctx context.Context, in *v1.ReplaceNodePoolRequest) (*longrunningpb.Operation, error) {
	name, err := h.t.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	paths, err := fieldpath.SplitMask(in.GetUpdateMask())
	if err != nil {
		return nil, problem.Invalid("update_mask", "%s %v", problem.Quote(in.GetUpdateMask()), err)
	}
	mask, err := resource.ParseMask(h.t.Descriptor(), paths)
	if err != nil {
		return nil, err
	}
	asked := admission.Replacement{ID: in.GetNodePoolId(), Body: in.GetNodePool(), Mask: mask, Soak: in.GetSoak().AsDuration()}
	return h.Engine.Admitter.Replace(ctx, request(ctx, in, in.GetEtag()), name, asked)
}
