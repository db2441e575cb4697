package aks

import (
	"cmp"
	"strings"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const maxDNSPrefix = 54

// newCluster returns the body that creates a cluster with its initial pools.
func (c *client) newCluster(change *platform.Change) (object, error) {
	cluster := resource.AsCluster(change.Spec)
	body, err := toBody(resource.Cluster, cluster.GetAks())
	if err != nil {
		return nil, err
	}
	body["location"], child(body, "tags")[resource.MarkerKey] = change.Ref.Location, change.Ref.Marker
	properties := child(body, "properties")
	if cluster.Version != nil {
		properties["kubernetesVersion"] = cluster.GetVersion() // AKS takes a minor for its newest patch.
	}
	// AKS requires both of these. A service principal in place of an identity would need a secret in the spec.
	if cluster.GetAks().GetIdentity() == nil {
		body["identity"] = object{"type": "SystemAssigned"}
	}
	if cluster.GetAks().GetDnsPrefix() == "" && cluster.GetAks().GetFqdnSubdomain() == "" {
		_, name := splitID(c.account, change.Ref.ID)
		properties["dnsPrefix"] = strings.TrimRight(strings.ReplaceAll(name[:min(len(name), maxDNSPrefix)], "_", "-"), "-")
	}

	var system, user []any
	for _, pool := range change.Pools {
		poolBody, err := newPool(pool)
		if err != nil {
			return nil, err
		}
		profile := child(poolBody, "properties")
		if profile["name"] = pool.Ref.ID; isSystemMode(pool.Spec) {
			system = append(system, profile)
		} else {
			// In a cluster's create, AKS may take a pool without a mode for a System pool.
			profile["mode"] = cmp.Or(resource.AsPool(pool.Spec).GetAks().GetMode(), "User")
			user = append(user, profile)
		}
	}
	// AKS holds the first pool to the rules for System pools.
	properties["agentPoolProfiles"] = append(system, user...)
	return body, nil
}

// newPool returns the body that creates a pool.
func newPool(change *platform.Change) (object, error) {
	pool := resource.AsPool(change.Spec)
	body, err := toBody(resource.NodePool, pool.GetAks())
	if err != nil {
		return nil, err
	}
	properties := child(body, "properties")
	child(properties, "tags")[resource.MarkerKey] = change.Ref.Marker
	if version := poolVersion(change); version != "" {
		properties["orchestratorVersion"] = version
	}
	setInitialSize(properties, pool)
	return body, nil
}

// poolVersion returns the release to ask for. A prefix that matches the control plane's release
// stands for that one, since the newest patch may be newer, which AKS refuses.
func poolVersion(change *platform.Change) string {
	wanted := resource.VersionOf(change.Spec)
	if change.Cluster == nil {
		return wanted
	}
	return cmp.Or(resource.NewestMatch(wanted, []string{resource.VersionOf(change.Cluster.Spec)}), wanted)
}
