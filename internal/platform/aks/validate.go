package aks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func validateCluster(v *problem.Violations, o, _ *resource.Object) {
	spec := resource.AsCluster(o.Fields).GetAks()
	checkTags(v, spec.GetTags())
	proxy := spec.GetHttpProxyConfig()
	for field, address := range map[string]string{"http_proxy": proxy.GetHttpProxy(), "https_proxy": proxy.GetHttpsProxy()} {
		if proxyLogin.MatchString(address) {
			// The value is not repeated, since it holds the password.
			v.Add("aks.http_proxy_config."+field, "must have no user or password, since a spec is stored and shown; add them with `az aks update`, and fleetgate keeps them")
		}
	}
}

func checkTags(v *problem.Violations, given map[string]string) {
	seen := map[string]string{resource.MarkerKey: resource.MarkerKey}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		lower := strings.ToLower(key)
		if other := seen[lower]; other != "" && other != key {
			v.Add(tags+"."+fieldpath.QuoteKey(key), "is the same tag as %s, since Azure ignores letter case", problem.Quote(other))
		}
		seen[lower] = key
	}
}

func isSystemMode(pool resource.Doc) bool {
	return strings.EqualFold(resource.AsPool(pool).GetAks().GetMode(), "System")
}

// isSystem reports whether a pool is to be a System pool. An imported one's spec does not say.
func isSystem(o *resource.Object) bool {
	if resource.AsPool(o.Fields).GetAks().GetMode() != "" {
		return isSystemMode(o.Fields)
	}
	return isSystemMode(o.Observed)
}

func validatePool(v *problem.Violations, o, _ *resource.Object) {
	spec, observed := resource.AsPool(o.Fields).GetAks(), resource.AsPool(o.Observed).GetAks()
	checkTags(v, spec.GetTags())
	windows := strings.EqualFold(cmp.Or(spec.GetOsType(), observed.GetOsType()), "Windows")
	if isSystem(o) && windows {
		v.Add("aks.mode", "cannot be System for a Windows pool")
	}
	if isSystem(o) && strings.EqualFold(cmp.Or(spec.GetScaleSetPriority(), observed.GetScaleSetPriority()), "Spot") {
		v.Add("aks.mode", "cannot be System for a pool of Spot machines")
	}
	checkSize(v, o)
}

func checkSize(v *problem.Violations, o *resource.Object) {
	pool := resource.AsPool(o.Fields)
	counts := map[string]*int32{resource.FieldNodeCount: pool.NodeCount}
	if limits := pool.GetAutoscaling(); limits != nil {
		counts["autoscaling.min_node_count"], counts["autoscaling.max_node_count"] = limits.MinNodeCount, limits.MaxNodeCount
	}
	byMachines := isSizedByMachines(o.Fields) || isSizedByMachines(o.Observed)
	for field, count := range counts {
		switch {
		case count == nil:
		case byMachines:
			v.Add(field, "is not for a pool of the type VirtualMachines; use %s", machinesProfile)
		case *count > maxPoolNodes:
			v.Add(field, "%d is above AKS's limit of %d", *count, maxPoolNodes)
		case *count == 0 && isSystem(o):
			v.Add(field, "must be at least 1 for a System pool")
		}
	}
	for i, machines := range pool.GetAks().GetVirtualMachinesProfile().GetScale().GetManual() {
		// Quotas count these, so none is left to AKS's default.
		if machines.Count == nil || machines.GetCount() < 0 || machines.GetCount() > maxPoolNodes {
			v.Add(fmt.Sprintf("%s.scale.manual[%d].count", machinesProfile, i), "is required, from 0 to %d", maxPoolNodes)
		}
	}
}
