// Package gke is the driver for Google Kubernetes Engine.
package gke

import (
	"context"
	"regexp"

	container "google.golang.org/api/container/v1beta1"

	gkev1 "github.com/fleetgate/fleetgate/api/fleetgate/gke/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/resource/gkespec"
)

// Driver serves GKE clusters and their node pools. The zero value is ready to use.
type Driver struct{}

var _ platform.Driver = Driver{}

// The maps that carry the ownership marker.
const (
	clusterLabels = "gke.resource_labels"
	poolLabels    = "gke.config.resource_labels"
)

var ids = resource.IDRule{
	Pattern:     regexp.MustCompile(`^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$`),
	Description: "1 to 40 lowercase letters, digits and hyphens, starting with a letter and not ending with a hyphen",
}

var clusterKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type:       resource.Cluster,
		Kind:       v1.Kind_GKE,
		IDs:        ids,
		Locations:  locations,
		MarkerPath: clusterLabels,
		Skew:       resource.Skew{Step: 1, PoolLag: 2},
		Validate:   validateCluster,
		AdminFields: []string{
			"gke.authenticator_groups_config", "gke.identity_service_config", "gke.legacy_abac", "gke.master_auth", "gke.rbac_binding_config",
		},
		AdmitPools:      admitPools,
		Equivalent:      byPath(&gkev1.Cluster{}, equivalences),
		AddedByPlatform: byPath(&gkev1.Cluster{}, addedByGKE),
		Ignored:         gkespec.Ignored,
		DropStale:       gkespec.DropStaleAliases,
	},
	Cloud:            google.Cloud,
	ReportsNodeCount: true,
	InlinePools:      true,
	DeleteCascades:   true,
}

var poolKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type:            resource.NodePool,
		Kind:            v1.Kind_GKE,
		IDs:             ids,
		MarkerPath:      poolLabels,
		Validate:        validatePool,
		OperatorFields:  []string{"gke.autoscaling.enabled", "gke.autoscaling.min_node_count", "gke.autoscaling.max_node_count"},
		Sizing:          sizing,
		Replacing:       replacing,
		Autoscaled:      func(pool resource.Doc) bool { return autoscaled(resource.AsPool(pool)) },
		Equivalent:      byPath(&gkev1.NodePool{}, equivalences),
		AddedByPlatform: byPath(&gkev1.NodePool{}, addedByGKE),
		Ignored:         gkespec.Ignored,
		DropStale:       gkespec.DropStaleAliases,
	},
	Cloud: google.Cloud,
}

func kindOf(ref platform.Ref) *platform.KindInfo {
	if ref.Type == resource.NodePool {
		return poolKind
	}
	return clusterKind
}

// Kinds implements platform.Driver.
func (Driver) Kinds() []*platform.KindInfo { return []*platform.KindInfo{clusterKind, poolKind} }

// Plan implements platform.Driver.
func (Driver) Plan(change *platform.Change) ([]platform.Step, error) {
	if err := kindOf(change.Ref).CheckVerb(change.Verb); err != nil {
		return nil, err
	}
	switch isPool := change.Ref.Type == resource.NodePool; {
	case change.Verb == platform.Create && isPool:
		return planCreatePool(change)
	case change.Verb == platform.Create:
		return planCreateCluster(change)
	case change.Verb == platform.Update && isPool:
		return planUpdate(change, poolUpdates)
	case change.Verb == platform.Update:
		return planUpdate(change, clusterUpdates)
	case isPool:
		return []platform.Step{newStep(deletePool, nil, destroys, "delete the node pool and its nodes")}, nil
	default:
		return []platform.Step{newStep(deleteCluster, nil, destroys, "delete the cluster and its node pools")}, nil
	}
}

// Connect implements platform.Driver.
func (Driver) Connect(ctx context.Context, account platform.Account) (platform.Client, error) {
	session, err := google.NewSession(account)
	if err != nil {
		return nil, err
	}
	service, err := container.NewService(ctx, session.Options("container")...)
	if err != nil {
		return nil, err
	}
	return &client{session: session, api: service.Projects.Locations}, nil
}
