package eks

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// fixedSize keeps a count as equal limits. EKS wants a maximum of at least 1.
func fixedSize(count int32) *types.NodegroupScalingConfig {
	return &types.NodegroupScalingConfig{MinSize: &count, MaxSize: new(max(count, 1)), DesiredSize: &count}
}

// portableSize reads a node group as autoscaled unless its limits are those of fixedSize.
func portableSize(size *types.NodegroupScalingConfig) (count *int32, _ *v1.Autoscaling) {
	if size == nil {
		return nil, nil
	}
	if desired := aws.ToInt32(size.DesiredSize); size.MaxSize == nil || aws.ToInt32(size.MinSize) == desired && *size.MaxSize == max(desired, 1) {
		return size.DesiredSize, nil
	}
	return size.DesiredSize, &v1.Autoscaling{MinNodeCount: size.MinSize, MaxNodeCount: size.MaxSize}
}

// sizeWithin returns limits, with the size inside them that is nearest to count.
func sizeWithin(limits *v1.Autoscaling, count int32) *types.NodegroupScalingConfig {
	most := limits.GetMaxNodeCount()
	least := min(limits.GetMinNodeCount(), most)
	return &types.NodegroupScalingConfig{MinSize: &least, MaxSize: &most, DesiredSize: new(min(max(count, least), most))}
}

// initialSize returns nil for a pool that leaves its size to EKS.
func initialSize(pool *v1.NodePool) *types.NodegroupScalingConfig {
	switch {
	case pool.GetAutoscaling() != nil:
		return sizeWithin(pool.GetAutoscaling(), pool.GetNodeCount())
	case pool.NodeCount != nil:
		return fixedSize(pool.GetNodeCount())
	}
	return nil
}

func planSize(change *platform.Change) ([]platform.Step, error) {
	fields := fieldsIn(change, resource.FieldNodeCount, resource.FieldAutoscaling)
	if len(fields) == 0 {
		return nil, nil
	}
	result, actual := resource.AsPool(change.Result(fields)), resource.AsPool(change.Observed.Spec)
	size, description := fixedSize(result.GetNodeCount()), fmt.Sprintf("resize the node group to %d", result.GetNodeCount())
	if limits := resource.AsPool(change.Spec).GetAutoscaling(); limits != nil {
		if actual.GetAutoscaling() != nil {
			limits = cmp.Or(result.GetAutoscaling(), limits)
		}
		size = sizeWithin(limits, actual.GetNodeCount())
		description = fmt.Sprintf("let the node group have %d to %d nodes", *size.MinSize, *size.MaxSize)
		if *size.DesiredSize == actual.GetNodeCount() {
			size.DesiredSize = nil // It is the autoscaler's, and may have moved since it was read.
		} else {
			description += fmt.Sprintf(", which resizes it to %d", *size.DesiredSize)
		}
	}
	return []platform.Step{newStep("size", description, fields, inPlace, updatePoolConfig(change, poolConfigInput{ScalingConfig: size}))}, nil
}
