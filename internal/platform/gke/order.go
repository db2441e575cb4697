package gke

import (
	"slices"

	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	releaseChannel    = "gke.release_channel"
	maintenancePolicy = "gke.maintenance_policy"
)

// The tables of updates turn a feature on before whatever needs it. Turning it off
// needs the opposite order. If an update sets the field turnedOff to false or "",
// the calls for the blocks in first go before the call for the block in then.
var reversals = []struct {
	turnedOff string
	first     []string
	then      string
}{
	{"gke.network_policy.enabled", []string{"gke.network_policy"}, "gke.addons_config"},
	{"gke.private_cluster_config.enable_private_endpoint", []string{"gke.private_cluster_config.enable_private_endpoint"}, "gke.master_authorized_networks_config"},
	{"gke.autoscaling.enable_node_autoprovisioning", []string{"gke.node_pool_auto_config.network_tags"}, "gke.autoscaling"},
	{"gke.workload_identity_config.workload_pool", []string{
		"gke.addons_config", "gke.fleet", "gke.mesh_certificates", "gke.secret_manager_config", "gke.secret_sync_config",
		"gke.workload_alts_config", "gke.workload_certificates",
	}, "gke.workload_identity_config"},

	{"gke.config.confidential_nodes.enabled", []string{"gke.config.confidential_nodes"}, "gke.config.machine_type"},
	{"gke.config.gcfs_config.enabled", []string{"gke.config.gcfs_config"}, "gke.config.image_type"},
	{"gke.config.gvnic.enabled", []string{"gke.config.fast_socket", "gke.network_config.network_performance_config"}, "gke.config.gvnic"},
}

// reorder changes the tables' order where the direction of a change calls for it.
func reorder(calls []*plannedCall) {
	for _, reversal := range reversals {
		if slices.ContainsFunc(calls, func(p *plannedCall) bool { return p.turnsOff(reversal.turnedOff) }) {
			moveBefore(calls, reversal.then, reversal.first...)
		}
	}
	if i := indexOf(calls, releaseChannel); i >= 0 {
		moveBefore(calls, releaseChannel, beforeChannel(calls[i], indexOf(calls, resource.FieldVersion) >= 0)...)
	}
}

// beforeChannel returns the fields that must change before the release channel does.
//
// Usually none must: a new channel offers the new version, and both decide how long
// an exclusion may last. But a cluster on EXTENDED or on no channel may run a version
// that the other channels have dropped. And leaving EXTENDED shortens support, while
// leaving all channels rules out exclusions that have a scope.
func beforeChannel(p *plannedCall, upgrades bool) []string {
	from, to := channelOf(p.Observed.Spec), channelOf(p.Spec)
	switch {
	case to == "EXTENDED", to == "RAPID" && upgrades:
		return nil
	case from == "EXTENDED", to == "":
		return []string{resource.FieldVersion, maintenancePolicy}
	case from == "":
		return []string{resource.FieldVersion}
	}
	return nil
}

func channelOf(cluster resource.Doc) string {
	if channel := resource.AsCluster(cluster).GetGke().GetReleaseChannel().GetChannel(); channel != "UNSPECIFIED" {
		return channel
	}
	return ""
}

func (p *plannedCall) turnsOff(field string) bool {
	if !p.touches(field) {
		return false
	}
	path := p.Ref.Type.Path(field)
	value, _ := path.Get(p.Spec)
	return value.Equal(path.Last().Field.Default())
}

func indexOf(calls []*plannedCall, field string) int {
	return slices.IndexFunc(calls, func(p *plannedCall) bool { return p.touches(field) })
}

// moveBefore moves the calls for fields in front of the call for anchor, if they are behind it.
func moveBefore(calls []*plannedCall, anchor string, fields ...string) {
	for _, field := range fields {
		if to, from := indexOf(calls, anchor), indexOf(calls, field); to >= 0 && from > to {
			moved := calls[from]
			copy(calls[to+1:], calls[to:from])
			calls[to] = moved
		}
	}
}
