package gke

import (
	"slices"

	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// GKE changes these two lists by what is added and removed, and does not replace them.
const (
	betaAPIs            = "gke.enable_k8s_beta_apis"
	additionalPodRanges = "gke.ip_allocation_policy.additional_pod_ranges_config"
)

// betaAPIsBody names only the APIs that are not on yet, since GKE refuses the others.
func (p *plannedCall) betaAPIsBody() (google.Object, error) {
	have := resource.AsCluster(p.Observed.Spec).GetGke().GetEnableK8SBetaApis().GetEnabledApis()
	want := resource.AsCluster(p.Spec).GetGke().GetEnableK8SBetaApis().GetEnabledApis()
	if lost := without(have, want); len(lost) > 0 {
		return nil, problem.Invalid(betaAPIs+".enabled_apis", "GKE cannot turn a beta API off; keep %s in the list", problem.QuoteJSON(lost))
	}
	return google.Object{"desiredK8sBetaApis": google.Object{"enabledApis": without(want, have)}}, nil
}

func (p *plannedCall) podRangesBody() google.Object {
	have := resource.AsCluster(p.Observed.Spec).GetGke().GetIpAllocationPolicy().GetAdditionalPodRangesConfig().GetPodRangeNames()
	want := resource.AsCluster(p.Spec).GetGke().GetIpAllocationPolicy().GetAdditionalPodRangesConfig().GetPodRangeNames()
	body := google.Object{}
	if added := without(want, have); len(added) > 0 {
		google.Put(body, "additionalPodRangesConfig.podRangeNames", added)
	}
	if removed := without(have, want); len(removed) > 0 {
		google.Put(body, "removedAdditionalPodRangesConfig.podRangeNames", removed)
	}
	return body
}

// without returns the elements of list that others lacks, in their order.
func without(list, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(list), func(element string) bool {
		_, found := slices.BinarySearch(others, element)
		return found
	})
}
