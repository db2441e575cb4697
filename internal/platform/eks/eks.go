// Package eks is the driver for Amazon Elastic Kubernetes Service.
package eks

import (
	"context"
	"regexp"

	eksv1 "github.com/fleetgate/fleetgate/api/fleetgate/eks/v1"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Driver serves EKS clusters and their managed node groups. The zero value is ready to use.
type Driver struct{}

var _ platform.Driver = Driver{}

const (
	fieldTags          = "eks.tags"
	fieldAddons        = "eks.addons"
	fieldAccessEntries = "eks.access_entries"
)

var clusterKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type: resource.Cluster,
		Kind: v1.Kind_EKS,
		IDs: resource.IDRule{
			Pattern:     regexp.MustCompile(`^[0-9A-Za-z][\w-]{0,99}$`),
			Description: "1 to 100 letters, digits, hyphens and underscores, starting with a letter or digit",
		},
		Locations:    regions,
		MarkerPath:   fieldTags,
		Skew:         resource.Skew{Step: 1, PoolLag: 3},
		AdminFields:  []string{"eks.access_config", fieldAccessEntries},
		Validate:     validateCluster,
		Equivalent:   clusterEquivalences,
		EnumDefaults: clusterDefaults,
		Ignored:      ignoredInCluster,
	},
	Cloud:            cloud,
	MaxDiscoveryPage: 100,
}

var poolKind = &platform.KindInfo{
	Rules: resource.Rules{
		Type: resource.NodePool,
		Kind: v1.Kind_EKS,
		IDs: resource.IDRule{
			Pattern:     regexp.MustCompile(`^[0-9A-Za-z][\w-]{0,62}$`),
			Description: "1 to 63 letters, digits, hyphens and underscores, starting with a letter or digit",
		},
		MarkerPath:    fieldTags,
		Validate:      validatePool,
		CountIsLimits: true,
		Sizing:        resource.Sizing{DefaultNodeCount: 2},
		Replacing:     replacing,
		Equivalent:    poolEquivalences,
		EnumDefaults:  poolDefaults,
		Ignored:       ignoredInPool,
	},
	Cloud: cloud,
}

// Kinds implements platform.Driver.
func (Driver) Kinds() []*platform.KindInfo { return []*platform.KindInfo{clusterKind, poolKind} }

// Plan implements platform.Driver.
func (Driver) Plan(change *platform.Change) ([]platform.Step, error) {
	kind, create, update, remove := clusterKind, planCreateCluster, planUpdateCluster, planDeleteCluster
	if change.Ref.Type == resource.NodePool {
		kind, create, update, remove = poolKind, planCreatePool, planUpdatePool, planDeletePool
	}
	if err := kind.CheckVerb(change.Verb); err != nil {
		return nil, err
	}
	switch change.Verb {
	case platform.Create:
		return create(change)
	case platform.Update:
		return update(change)
	default:
		return remove(change)
	}
}

// Connect implements platform.Driver.
func (Driver) Connect(_ context.Context, account platform.Account) (platform.Client, error) {
	return newClient(account)
}

// clusterOf and nodegroupOf return nil, whose getters work, for a nil Doc.
func clusterOf(doc resource.Doc) *eksv1.Cluster { return resource.AsCluster(doc).GetEks() }

func nodegroupOf(doc resource.Doc) *eksv1.Nodegroup { return resource.AsPool(doc).GetEks() }
