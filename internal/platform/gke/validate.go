package gke

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/resource/gkespec"
)

// clusterRanges has a row for each address range, with the fields that can give it.
var clusterRanges = [][]string{
	{"gke.ip_allocation_policy.cluster_ipv4_cidr_block", "gke.ip_allocation_policy.cluster_ipv4_cidr", "gke.cluster_ipv4_cidr"},
	{"gke.ip_allocation_policy.services_ipv4_cidr_block", "gke.ip_allocation_policy.services_ipv4_cidr"},
	{"gke.ip_allocation_policy.node_ipv4_cidr_block", "gke.ip_allocation_policy.node_ipv4_cidr"},
	{"gke.ip_allocation_policy.tpu_ipv4_cidr_block"},
	{"gke.private_cluster_config.master_ipv4_cidr_block", "gke.master_ipv4_cidr_block"},
}

// rangeSize matches a size alone, such as /14, which leaves the addresses to GKE.
var rangeSize = regexp.MustCompile(`^/([12]?\d|3[0-2])$`)

// Google Cloud's rules for resource labels.
var (
	labelKeys = resource.IDRule{
		Pattern:     labelPattern{regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]*$`)},
		Description: "a key of 1 to 63 lowercase letters, digits, underscores and hyphens, starting with a letter",
	}
	labelValues = resource.IDRule{
		Pattern:     labelPattern{regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]*$`)},
		Description: "at most 63 lowercase letters, digits, underscores and hyphens",
	}
)

// labelPattern counts the length separately: a counted repeat of Unicode classes compiles to megabytes.
type labelPattern struct{ characters *regexp.Regexp }

func (p labelPattern) MatchString(text string) bool {
	return utf8.RuneCountInString(text) <= 63 && p.characters.MatchString(text)
}

func validateCluster(v *problem.Violations, o, _ *resource.Object) {
	native := resource.AsCluster(o.Fields).GetGke()
	checkRelatedFields(v, o)
	checkRanges(v, o.Fields)
	for i, block := range native.GetMasterAuthorizedNetworksConfig().GetCidrBlocks() {
		requireCIDR(v, fmt.Sprintf("gke.master_authorized_networks_config.cidr_blocks[%d].cidr_block", i), block.GetCidrBlock())
	}
	for i, block := range native.GetControlPlaneEndpointsConfig().GetIpEndpointsConfig().GetAuthorizedNetworksConfig().GetCidrBlocks() {
		const list = "gke.control_plane_endpoints_config.ip_endpoints_config.authorized_networks_config.cidr_blocks"
		requireCIDR(v, fmt.Sprintf("%s[%d].cidr_block", list, i), block.GetCidrBlock())
	}
	for i, limit := range native.GetAutoscaling().GetResourceLimits() {
		checkLimits(v, fmt.Sprintf("gke.autoscaling.resource_limits[%d].minimum", i), limit.GetMinimum(), limit.Maximum)
	}
	checkLabels(v, clusterLabels, native.GetResourceLabels())

	zones := native.GetLocations()
	checkZones(v, o.Location, zones)
	if region := regionOf(o.Location); region != "" && region != o.Location && len(zones) > 0 && !slices.Contains(zones, o.Location) {
		v.Add("gke.locations", "must include the cluster's own zone, %s", o.Location)
	}
}

func validatePool(v *problem.Violations, o, cluster *resource.Object) {
	pool := resource.AsPool(o.Fields)
	native := pool.GetGke()
	checkRelatedFields(v, o)
	if block := native.GetNetworkConfig().GetPodIpv4CidrBlock(); !rangeSize.MatchString(block) {
		resource.CheckCIDR(v, "gke.network_config.pod_ipv4_cidr_block", block)
	}
	checkLabels(v, poolLabels, native.GetConfig().GetResourceLabels())
	resource.CheckLabels(v, "gke.config.labels", native.GetConfig().GetLabels())
	checkLimits(v, "gke.config.disk_size_gb", native.GetConfig().GetDiskSizeGb(), nil)
	checkZones(v, o.Location, native.GetLocations())
	checkCount(v, o, cluster)

	limits := native.GetAutoscaling()
	if limits == nil {
		return
	}
	checkLimits(v, "gke.autoscaling.min_node_count", limits.GetMinNodeCount(), limits.MaxNodeCount)
	if pool.GetAutoscaling() == nil {
		return
	}
	if limits.GetMinNodeCount() != 0 || limits.GetMaxNodeCount() != 0 {
		v.Add("gke.autoscaling", "limits per zone cannot be combined with the totals in autoscaling; set one or the other")
	}
	if limits.Enabled != nil && !limits.GetEnabled() {
		v.Add("gke.autoscaling.enabled", "cannot be false while autoscaling is set")
	}
}

func checkRelatedFields(v *problem.Violations, o *resource.Object) {
	gkespec.CheckAliases(v, o.Fields, o.Observed != nil)
	gkespec.CheckRanges(v, o.Fields)
}

func admitPools(cluster *resource.Object) error {
	for _, doc := range []resource.Doc{cluster.Fields, cluster.Observed} {
		if resource.AsCluster(doc).GetGke().GetAutopilot().GetEnabled() {
			return problem.New(problem.NotSupported, "%s is an Autopilot cluster, whose nodes GKE manages; it takes no node pools", cluster.Name)
		}
	}
	return nil
}

// checkCount refuses a total that the pool's zones do not divide. One that was
// applied before is accepted, or a zone that someone else added would block every update.
func checkCount(v *problem.Violations, o, cluster *resource.Object) {
	pool, applied := resource.AsPool(o.Fields), resource.AsPool(o.Applied)
	zones := pool.GetGke().GetLocations()
	unchanged := pool.GetNodeCount() == applied.GetNodeCount() && slices.Equal(zones, applied.GetGke().GetLocations())
	if exists := o.Observed != nil && !o.Absent(); exists && (unchanged || autoscaled(pool)) {
		return
	}
	perZone(v, max(0, pool.GetNodeCount()), zoneCount(o.Location,
		zones,
		resource.AsPool(o.Observed).GetGke().GetLocations(),
		resource.AsCluster(cluster.Fields).GetGke().GetLocations(),
		resource.AsCluster(cluster.Observed).GetGke().GetLocations(),
	))
}

func checkRanges(v *problem.Violations, cluster resource.Doc) {
	var ranges resource.Ranges
	for _, aliases := range clusterRanges {
		counted := false
		for _, field := range aliases {
			path := resource.Cluster.Path(field)
			if !path.Has(cluster) {
				continue
			}
			value, _ := path.Get(cluster)
			switch text := value.String(); {
			case text == "" || rangeSize.MatchString(text):
			case counted:
				resource.CheckCIDR(v, field, text)
			default:
				ranges.Add(v, field, text)
				counted = true
			}
		}
	}
}

func requireCIDR(v *problem.Violations, field, block string) {
	if block == "" {
		v.Add(field, "is required")
	}
	resource.CheckCIDR(v, field, block)
}

func checkZones(v *problem.Violations, location string, zones []string) {
	region, seen := regionOf(location), map[string]bool{}
	if region == "" {
		return // The location has its own violation.
	}
	for i, zone := range zones {
		switch field := fmt.Sprintf("gke.locations[%d]", i); {
		case regionOf(zone) != region || zone == region:
			v.Add(field, "%s must be a zone of %s", problem.Quote(zone), region)
		case seen[zone]:
			v.Add(field, "%s is listed twice", problem.Quote(zone))
		}
		seen[zone] = true
	}
}

func checkLimits[N int32 | int64](v *problem.Violations, field string, least N, most *N) {
	switch {
	case least < 0:
		v.Add(field, "%d must not be negative", least)
	case most != nil && least > *most:
		v.Add(field, "%d must not exceed the maximum, %d", least, *most)
	}
}

func checkLabels(v *problem.Violations, field string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		at := field + "." + fieldpath.QuoteKey(key)
		labelKeys.Check(v, at, key)
		labelValues.Check(v, at, labels[key])
	}
}
