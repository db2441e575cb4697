// Package aks is the driver for Azure Kubernetes Service.
//
// AKS changes an object by a PUT of the whole of it, and the SDK's structs drop the fields
// that they do not know. So the driver keeps each answer as raw JSON, and patches that.
package aks

import (
	"context"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Driver serves AKS clusters and their agent pools. The zero value is ready to use.
type Driver struct{}

var _ platform.Driver = Driver{}

// tags is the map that carries the ownership marker, on clusters and on pools.
const tags = "aks.tags"

var clusterKind = withEquivalences(&platform.KindInfo{
	Rules: resource.Rules{
		Type:        resource.Cluster,
		Kind:        v1.Kind_AKS,
		IDs:         clusterIDs,
		Locations:   locations,
		MarkerPath:  tags,
		Skew:        resource.Skew{Step: 1, PoolLag: 3},
		Validate:    validateCluster,
		AdminFields: []string{"aks.aad_profile", "aks.disable_local_accounts"},
	},
	Cloud:             azure,
	CheckID:           checkID,
	CanonicalID:       canonicalID,
	InlinePools:       true,
	DeleteCascades:    true,
	ShowsFailedValues: true,
	ReportsNodeCount:  true,
	RequiredPool:      &platform.RequiredPool{Noun: "System pool", Is: isSystem},
	UnreliableInLists: []string{"aks.api_server_access_profile"},
})

var poolKind = withEquivalences(&platform.KindInfo{
	Rules: resource.Rules{
		Type:           resource.NodePool,
		Kind:           v1.Kind_AKS,
		IDs:            poolIDs,
		IDsFor:         poolIDsFor,
		MarkerPath:     tags,
		Validate:       validatePool,
		OperatorFields: []string{machinesProfile},
		Autoscaled:     isSizedByMachines,
		Sizing:         resource.Sizing{DefaultNodeCount: defaultNodeCount, NativeMaxNodes: countMachines},
		Replacing:      replacing,
	},
	Cloud:             azure,
	ShowsFailedValues: true,
})

// Kinds implements platform.Driver.
func (Driver) Kinds() []*platform.KindInfo { return []*platform.KindInfo{clusterKind, poolKind} }

// Connect implements platform.Driver.
func (Driver) Connect(_ context.Context, account platform.Account) (platform.Client, error) {
	return newClient(account)
}
