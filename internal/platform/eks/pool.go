package eks

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func planCreatePool(change *platform.Change) ([]platform.Step, error) {
	if change.Observed != nil {
		return nil, nil
	}
	return []platform.Step{newStep("create", "create the node group "+change.Ref.ID, nil, inPlace, func(ctx context.Context, s *session) (platform.Receipt, error) {
		if change.Cluster.Health == platform.Broken { // EKS would only say that it is not active yet.
			return platform.Receipt{}, problem.New(problem.WrongState, "the cluster has failed, and takes no node groups: %s", problem.Text(change.Cluster.Message))
		}
		_, err := s.api.CreateNodegroup(ctx, createPoolInput(change))
		return platform.Receipt{Handle: handleCreate}, err
	})}, nil
}

// createPoolInput leaves out what EKS reports and refuses to be sent, which ACCEPT may have put in the spec.
func createPoolInput(change *platform.Change) *eks.CreateNodegroupInput {
	pool := resource.AsPool(change.Spec)
	input := toSDK[eks.CreateNodegroupInput](pool.GetEks())
	input.ClusterName, input.NodegroupName = &change.Ref.Cluster.ID, &change.Ref.ID
	input.ScalingConfig, input.Tags = initialSize(pool), withMarker(input.Tags, change.Ref.Marker)

	// A new node group gets its cluster's version. A launch template may have a custom image, which rules out naming it.
	cluster := resource.AsCluster(change.Cluster.Spec)
	order := resource.CompareVersions(pool.GetVersion(), cluster.GetVersion())
	switch {
	case input.AmiType == types.AMITypesCustom:
		input.ReleaseVersion, input.AmiType = nil, ""
	case order > 0:
		input.Version = pool.Version
	case input.LaunchTemplate == nil:
		input.Version = cluster.Version
	}
	if order < 0 {
		input.ReleaseVersion = nil // It is a release of the version that the pool had before it was lost.
	}
	if template := input.LaunchTemplate; template != nil && template.Id != nil {
		template.Name = nil
	}
	return input
}

func planDeletePool(change *platform.Change) ([]platform.Step, error) {
	return []platform.Step{newStep("delete", "delete the node group "+change.Ref.ID+" and its nodes", nil, destroys,
		func(ctx context.Context, s *session) (platform.Receipt, error) {
			_, err := s.api.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: &change.Ref.Cluster.ID, NodegroupName: &change.Ref.ID})
			return platform.Receipt{Handle: handleDelete + " " + change.Observed.UID}, err
		})}, nil
}
