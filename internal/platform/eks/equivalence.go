package eks

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	everyIPv4 = "0.0.0.0/0"
	everyIPv6 = "::/0"
)

// bootstrapFields count only at creation, default to true, and never come back from EKS.
var bootstrapFields = []string{"eks.bootstrap_self_managed_addons", "eks.access_config.bootstrap_cluster_creator_admin_permissions"}

// clusterDefaults and poolDefaults are for objects that are older than a setting, and are described without it.
var (
	clusterDefaults = map[string]string{
		fieldAuthMode:                           "CONFIG_MAP",
		"eks.control_plane_scaling_config.tier": "standard",
		"eks.kube_scheduler_config.node_resources_fit.scoring_strategy.type": "LeastAllocated",
		"eks.kubernetes_network_config.ip_family":                            "ipv4",
		"eks.resources_vpc_config.control_plane_egress_mode":                 "AWS_MANAGED",
		"eks.upgrade_policy.support_type":                                    "EXTENDED",
	}
	poolDefaults = map[string]string{
		"eks.capacity_type":                    "ON_DEMAND",
		fieldUpdateConfig + ".update_strategy": "DEFAULT",
		fieldWarmPool + ".pool_state":          "STOPPED",
	}
)

type equivalence = func(want, got protoreflect.Value) bool

var clusterEquivalences = map[string]equivalence{
	fieldAddons:        messages(sameAddon),
	fieldAccessEntries: messages(sameAccessEntry),
	// It says how to make a change, and is not kept.
	fieldAddons + ".resolve_conflicts":     func(_, _ protoreflect.Value) bool { return true },
	"eks.kube_api_server_config.event_ttl": sameDuration,
	"eks.kube_controller_manager_config.horizontal_pod_autoscaler_controller_config.horizontal_pod_autoscaler_sync_period": sameDuration,
}

var poolEquivalences = map[string]equivalence{
	fieldTaints:  messages(sameTaint),
	fieldRelease: releaseReached,
}

func messages[M proto.Message](same func(want, got M) bool) equivalence {
	return func(want, got protoreflect.Value) bool {
		return same(want.Message().Interface().(M), got.Message().Interface().(M))
	}
}

func sameDuration(want, got protoreflect.Value) bool {
	a, errA := time.ParseDuration(want.String())
	b, errB := time.ParseDuration(got.String())
	return want.Equal(got) || errA == nil && errB == nil && a == b
}

// releaseReached treats an image's release as a minimum, like a version: EKS never rolls one back. A custom image's is its id.
func releaseReached(want, got protoreflect.Value) bool {
	return want.Equal(got) || !strings.HasPrefix(want.String(), "ami-") && resource.CompareVersions(want.String(), got.String()) < 0
}

func ignoredInCluster(path fieldpath.Path, specDoc, observedDoc resource.Doc) bool {
	spec, observed := clusterOf(specDoc), clusterOf(observedDoc)
	switch vpc := spec.GetResourcesVpcConfig(); {
	case path.In(fieldTags):
		return isReservedTag(path.Last().Key)
	case path.In(fieldAddons):
		return spec.GetAddons()[path[1].Key] == nil // Removing the key leaves the add-on installed.
	case path.In(bootstrapFields...):
		return !path.Has(observedDoc)
	case path.In("eks.logging"):
		return slices.Equal(enabledLogTypes(spec.GetLogging()), enabledLogTypes(observed.GetLogging()))
	case path.In(fieldEncryption):
		return len(spec.GetEncryptionConfig()) == 0 // Encryption cannot be removed.
	case path.In(fieldPublicCIDRs):
		ranges := observed.GetResourcesVpcConfig().GetPublicAccessCidrs()
		isOpen := slices.Contains(ranges, everyIPv4) && !slices.ContainsFunc(ranges, func(r string) bool { return r != everyIPv4 && r != everyIPv6 })
		asksForOpen := len(vpc.GetPublicAccessCidrs()) == 0 || slices.Equal(vpc.GetPublicAccessCidrs(), []string{everyIPv4})
		return isOff(fieldPublicAccess, specDoc) || asksForOpen && isOpen
	case path.In(fieldCompute+".node_pools", fieldCompute+".node_role_arn"):
		return isOff(fieldCompute+".enabled", specDoc)
	}
	return false
}

func ignoredInPool(path fieldpath.Path, specDoc, observedDoc resource.Doc) bool {
	switch spec, observed := resource.AsPool(specDoc), resource.AsPool(observedDoc); {
	case path.In(fieldTags):
		return isReservedTag(path.Last().Key)
	case path.In(resource.FieldAutoscaling):
		// An empty pool with the limits 0 and 1 reads as a fixed size of 0.
		return spec.GetAutoscaling().GetMinNodeCount() == 0 && spec.GetAutoscaling().GetMaxNodeCount() == 1 &&
			observed.GetAutoscaling() == nil && observed.NodeCount != nil && observed.GetNodeCount() == 0
	case path.In(fieldWarmPool) && !path.In(fieldWarmPool+".enabled"):
		return isOff(fieldWarmPool+".enabled", specDoc)
	}
	return false
}

// isOff reports whether a spec sets a switch to false.
func isOff(field string, spec resource.Doc) bool {
	value, set := fieldpath.MustParse(spec.ProtoReflect().Descriptor(), field).Get(spec)
	return set && !value.Bool()
}

func unsetOrEqual(want *string, got string) bool { return want == nil || *want == got }

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}
