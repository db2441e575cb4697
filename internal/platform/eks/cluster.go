package eks

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// planCreateCluster makes the cluster, and then its access entries and add-ons, which need it to run.
func planCreateCluster(change *platform.Change) (steps []platform.Step, _ error) {
	spec, actual := clusterOf(change.Spec), clusterOf(nil)
	if change.Observed != nil {
		actual = clusterOf(change.Observed.Spec)
	} else {
		if err := checkAutoMode(spec); err != nil {
			return nil, err
		}
		if len(spec.GetAccessEntries()) > 0 && !takesAccessEntries(spec) {
			return nil, errNoAccessEntries()
		}
		steps = append(steps, newStep("create", "create the cluster", nil, inPlace, createCluster(change)))
	}
	for _, principal := range slices.Sorted(maps.Keys(spec.GetAccessEntries())) {
		more, err := planAccessEntry(change.Ref.ID, principal, spec.GetAccessEntries()[principal], actual.GetAccessEntries()[principal], nil)
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.GetAddons())) {
		// Add-ons are not waited for. Some become active only on nodes, and the initial pools come after them.
		if actual.GetAddons()[name] == nil {
			steps = append(steps, installAddon(change.Ref.ID, name, spec.GetAddons()[name], nil, platform.Receipt{}))
		}
	}
	return steps, nil
}

func createCluster(change *platform.Change) write {
	return func(ctx context.Context, s *session) (platform.Receipt, error) {
		input := toSDK[eks.CreateClusterInput](clusterOf(change.Spec))
		input.Name, input.Version, input.Tags = &change.Ref.ID, resource.AsCluster(change.Spec).Version, withMarker(input.Tags, change.Ref.Marker)
		dropInactiveCompute(input.ComputeConfig)
		_, err := s.api.CreateCluster(ctx, input)
		return platform.Receipt{Handle: handleCreate}, err
	}
}

func planDeleteCluster(change *platform.Change) ([]platform.Step, error) {
	if err := checkUnprotected(change.Observed); err != nil {
		return nil, err
	}
	return []platform.Step{newStep("delete", "delete the cluster", nil, destroys, func(ctx context.Context, s *session) (platform.Receipt, error) {
		_, err := s.api.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: &change.Ref.ID})
		if errorCode(err) == "ResourceInUseException" {
			err = s.explainBlockedDelete(ctx, change.Ref.ID, err)
		}
		return platform.Receipt{Handle: handleDelete + " " + change.Observed.UID}, err
	})}, nil
}

// explainBlockedDelete names the node groups that have no record, which waiting would not remove.
func (s *session) explainBlockedDelete(ctx context.Context, cluster string, blocked error) error {
	pools, _ := s.listPools(ctx, cluster) // Without the list, the delete is tried again.
	var names []string
	for _, pool := range pools {
		if pool.Health != platform.Deleting {
			names = append(names, pool.ID)
		}
	}
	if len(names) == 0 {
		return blocked
	}
	return problem.New(problem.HasNodePools,
		"EKS deletes no cluster that has node groups, and fleetgate has no record of these: %s; delete them, or refresh the cluster to adopt them",
		problem.Text(strings.Join(names, ", ")))
}

func checkUnprotected(cluster *platform.Observation) error {
	if clusterOf(cluster.Spec).GetDeletionProtection() {
		return problem.New(problem.DeletionProtected, "the cluster had EKS's own deletion protection when it was last read; set eks.deletion_protection to false first")
	}
	return nil
}

// CheckDelete implements platform.DeleteChecker.
func (c *client) CheckDelete(ctx context.Context, ref platform.Ref, cluster *platform.Observation) error {
	if err := checkUnprotected(cluster); err != nil {
		return err
	}
	profiles, err := inRegion(ctx, c, ref.Location, func(s *session) ([]string, error) {
		return readPages(ctx, func(ctx context.Context, token *string) ([]string, *string, error) {
			page, err := s.api.ListFargateProfiles(ctx, &eks.ListFargateProfilesInput{ClusterName: &ref.ID, NextToken: token})
			if err != nil {
				return nil, nil, err
			}
			return page.FargateProfileNames, page.NextToken, nil
		})
	})
	switch {
	case len(profiles) > 0:
		return problem.New(problem.InUse, "EKS deletes no cluster that has Fargate profiles, and fleetgate does not manage them; delete these first: %s",
			problem.Text(strings.Join(profiles, ", ")))
	case platform.Is(err, platform.Refused): // A cluster on Outposts has no Fargate.
		return nil
	}
	return err
}
