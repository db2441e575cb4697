package gke

import (
	"cmp"
	"context"
	"slices"
	"strings"

	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/protobuf/proto"

	gkev1 "github.com/fleetgate/fleetgate/api/fleetgate/gke/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var healths = map[string]platform.Health{
	"PROVISIONING":       platform.Creating,
	"RECONCILING":        platform.Working,
	"DEGRADED":           platform.Degraded,
	"RUNNING_WITH_ERROR": platform.Degraded,
	"ERROR":              platform.Broken,
	"STOPPING":           platform.Deleting,
}

// Observe implements platform.Client.
func (c *client) Observe(ctx context.Context, ref platform.Ref) (*platform.Observation, error) {
	name := c.name(ref)
	readCtx, answer := google.KeepAnswer(ctx)
	if ref.Type == resource.Cluster {
		cluster, err := c.api.Clusters.Get(name).Context(readCtx).Do()
		if err != nil {
			return nil, classify(err)
		}
		return observeCluster(name, cluster, answer.Bytes())
	}
	pool, err := c.api.Clusters.NodePools.Get(name).Context(readCtx).Do()
	if err != nil {
		return nil, classify(err)
	}
	observation, err := observePool(name, pool, answer.Bytes())
	if err != nil {
		return nil, err
	}
	if err := addSize(ctx, observation, c.groupSize); err != nil {
		return nil, err
	}
	return observation, nil
}

// clusterFacts is a cluster observation's Private.
type clusterFacts struct{ hasPlaceholder bool }

// observeCluster reads one answer, given both decoded and as it was sent.
func observeCluster(name string, cluster *container.Cluster, answer []byte) (*platform.Observation, error) {
	native := &gkev1.Cluster{}
	if err := readAnswer(cluster.Name, answer, native); err != nil {
		return nil, err
	}
	mark := cluster.ResourceLabels[resource.MarkKey]
	hasPlaceholder := slices.ContainsFunc(cluster.NodePools, func(pool *container.NodePool) bool { return isPlaceholder(pool, mark) })
	return &platform.Observation{
		Name:      name,
		UID:       cluster.Id,
		Mark:      mark,
		Health:    healths[cluster.Status],
		Message:   explanation(native),
		Spec:      &v1.Cluster{Version: unlessEmpty(cluster.CurrentMasterVersion), Spec: &v1.Cluster_Gke{Gke: native}},
		Endpoint:  cmp.Or(cluster.Endpoint, native.GetControlPlaneEndpointsConfig().GetDnsEndpointConfig().GetEndpoint()),
		NodeCount: new(native.GetCurrentNodeCount()),
		Private:   clusterFacts{hasPlaceholder: hasPlaceholder},
	}, nil
}

// isPlaceholder tells our placeholder from a namesake by its cluster's mark.
func isPlaceholder(pool *container.NodePool, mark string) bool {
	return pool.Name == placeholderPool && mark != "" && pool.Config != nil && pool.Config.ResourceLabels[resource.MarkKey] == mark
}

// observePool is observeCluster for a pool. The answer does not hold its size.
func observePool(name string, pool *container.NodePool, answer []byte) (*platform.Observation, error) {
	native := &gkev1.NodePool{}
	if err := readAnswer(pool.Name, answer, native); err != nil {
		return nil, err
	}
	spec := &v1.NodePool{Version: unlessEmpty(pool.Version), Spec: &v1.NodePool_Gke{Gke: native}}
	if limits := pool.Autoscaling; limits != nil && limits.Enabled && limits.TotalMaxNodeCount > 0 {
		spec.Autoscaling = &v1.Autoscaling{
			MinNodeCount: new(int32(limits.TotalMinNodeCount)),
			MaxNodeCount: new(int32(limits.TotalMaxNodeCount)),
		}
	}
	return &platform.Observation{
		Name:    name,
		Mark:    native.GetConfig().GetResourceLabels()[resource.MarkKey],
		Health:  healths[pool.Status],
		Message: explanation(native),
		Spec:    spec,
	}, nil
}

var errNameless = platform.Errorf(platform.Unavailable, "GKE's answer names no object")

// readAnswer refuses an answer without a name, which would look like an unmarked namesake.
func readAnswer(id string, answer []byte, native reporter) error {
	if id == "" {
		return errNameless
	}
	return google.ToSpec(answer, native)
}

// A reporter is a GKE cluster or pool.
type reporter interface {
	proto.Message
	GetStatusMessage() string
	GetConditions() []*gkev1.StatusCondition
}

func explanation(native reporter) string {
	var messages []string
	for _, condition := range native.GetConditions() {
		if condition.GetMessage() != "" {
			messages = append(messages, condition.GetMessage())
		}
	}
	return problem.Text(cmp.Or(strings.Join(messages, "; "), native.GetStatusMessage()))
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
