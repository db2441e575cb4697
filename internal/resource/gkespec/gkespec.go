// Package gkespec knows how the fields of a GKE spec relate to each other: which
// are two names for one setting, which count only while another is on, and which
// hold values that GKE generates. GKE returns all of them in one answer, but
// refuses many of the combinations in a request.
//
// The GKE driver and `fleetgate convert` share these rules. Nothing here calls GKE.
package gkespec

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Prefixes of long paths.
const (
	ipPolicy           = "gke.ip_allocation_policy."
	ipEndpoints        = "gke.control_plane_endpoints_config.ip_endpoints_config."
	authorizedNetworks = ipEndpoints + "authorized_networks_config"
	masterAuthorized   = "gke.master_authorized_networks_config"
	privateCluster     = "gke.private_cluster_config."
	provisionedPools   = "gke.autoscaling.autoprovisioning_node_pool_defaults."
)

var clusterPath, poolPath = resource.Cluster.Path, resource.NodePool.Path

// ForCreate returns a copy of a cluster's or pool's spec that GKE accepts in a
// create. Of two names for one setting it keeps one, and it leaves out inactive
// fields and the values that GKE generates.
func ForCreate(spec resource.Doc) resource.Doc {
	spec = proto.CloneOf(spec)
	clearInactive(spec, nil)
	clearGenerated(spec)
	keepOneName(spec)
	if cluster, ok := spec.(*v1.Cluster); ok && cluster.GetGke() != nil {
		spellTelemetryForCreate(cluster.GetGke())
		spellPrivateClusterForCreate(cluster)
	}
	return spec
}

// PrepareUpdate makes result acceptable to GKE. result holds the blocks that one
// update call sends: their observed values, with the changed paths taken from spec.
func PrepareUpdate(result, spec resource.Doc, changed []fieldpath.Path) {
	restoreActivated(result, spec, changed)
	clearInactive(result, changed)
	clearDisplaced(result, spec, changed)
	clearUnchangedAliases(result, changed)
	clearReserved(result)
}

// TrimDescription turns what GKE says of a cluster or pool into a spec that a
// person can edit and create elsewhere: one name for each setting, and nothing
// that GKE chose by itself.
func TrimDescription(doc resource.Doc) {
	clearInactive(doc, nil)
	clearGenerated(doc)
	clearDerived(doc)
	keepOneName(doc)
}

// Ignored reports whether a difference between spec and observed at path is
// neither drift nor something that an update should send.
func Ignored(path fieldpath.Path, spec, observed resource.Doc) bool {
	return isInactive(path, spec) || isOverridden(path, spec) || isGenerated(path, spec) || isReportedOtherwise(path, spec, observed)
}

// byType holds one table for clusters and one for pools.
type byType[T any] struct{ cluster, pool []T }

func (b byType[T]) of(doc resource.Doc) []T {
	if _, isPool := doc.(*v1.NodePool); isPool {
		return b.pool
	}
	return b.cluster
}

// isSet reports whether doc has a value at path that GKE can tell from an absent one.
func isSet(path fieldpath.Path, doc resource.Doc) bool {
	if !path.Has(doc) {
		return false
	}
	value, _ := path.Get(doc)
	text, isText := value.Interface().(string)
	return !isText || text != "" && !strings.HasSuffix(text, "UNSPECIFIED")
}

// touches reports whether one of the changed paths is path or lies in it.
func touches(changed []fieldpath.Path, path fieldpath.Path) bool {
	return slices.ContainsFunc(changed, path.Covers)
}

func parseAll(parse func(string) fieldpath.Path, texts ...string) []fieldpath.Path {
	paths := make([]fieldpath.Path, len(texts))
	for i, text := range texts {
		paths[i] = parse(text)
	}
	return paths
}

// clearWithEmptyParents clears path, and then each block above it that has become empty.
func clearWithEmptyParents(path fieldpath.Path, doc resource.Doc) {
	if !path.Has(doc) {
		return
	}
	path.Clear(doc)
	for parent := path[:len(path)-1]; len(parent) > 1; parent = parent[:len(parent)-1] {
		if value, _ := parent.Get(doc); proto.Size(value.Message().Interface()) > 0 {
			return
		}
		parent.Clear(doc)
	}
}
