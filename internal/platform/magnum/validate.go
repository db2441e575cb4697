package magnum

import (
	"math"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	maxText = 255
	flannel = "flannel"
)

// ranges are Magnum's limits on numbers, wherever the field appears.
var ranges = map[string]struct{ min, max int32 }{
	"apiserver_port":     {1024, 65535},
	"create_timeout":     {0, math.MaxInt32},
	"docker_volume_size": {1, math.MaxInt32},
	"master_count":       {1, math.MaxInt32},
}

// checkRequired demands what a create needs. An object that exists may leave any field to others.
func checkRequired(v *problem.Violations, o *resource.Object, spec proto.Message, fields ...string) {
	if o.Status.GetUpstreamUid() != "" && !o.Absent() {
		return
	}
	body := bodyOf(spec)
	for _, field := range fields {
		if body[field] == nil {
			v.Add("magnum."+field, "is required")
		}
	}
}

// checkFields holds every field of a spec to Magnum's limits.
func checkFields(v *problem.Violations, spec proto.Message) {
	for field, value := range bodyOf(spec) {
		switch value := value.(type) {
		case string:
			if length := utf8.RuneCountInString(value); length > maxText {
				v.Add("magnum."+field, "has %d characters, and the limit is %d", length, maxText)
			}
		case int32:
			if limit, limited := ranges[field]; limited && (value < limit.min || value > limit.max) {
				v.Add("magnum."+field, "%d must be from %d to %d", value, limit.min, limit.max)
			}
		}
	}
}

func validateTemplate(v *problem.Violations, o, _ *resource.Object) {
	spec := asTemplate(o.Fields).GetMagnum()
	checkFields(v, spec)
	checkRequired(v, o, spec, "coe", "image_id")
	if driver := driverOfTemplate(spec); driver.usesClusterAPI() && spec.GetNetworkDriver() == flannel {
		v.Add("magnum.network_driver", "cannot be flannel with %s; use calico or cilium", driver)
	}
	if spec.GetDnsNameserver() == "" {
		return
	}
	for server := range strings.SplitSeq(spec.GetDnsNameserver(), ",") {
		if _, err := netip.ParseAddr(strings.TrimSpace(server)); err != nil {
			v.Add("magnum.dns_nameserver", "%s must be an IP address; join several with commas", problem.Quote(server))
		}
	}
}

func validateCluster(v *problem.Violations, o, _ *resource.Object) {
	spec := resource.AsCluster(o.Fields).GetMagnum()
	checkFields(v, spec)
	checkRequired(v, o, spec, "cluster_template")
}

func validatePool(v *problem.Violations, o, cluster *resource.Object) {
	spec := resource.AsPool(o.Fields).GetMagnum()
	checkFields(v, spec)
	switch id := o.UpstreamID(); {
	case id == defaultWorker:
		validateDefaultWorker(v, o, cluster)
	case id == defaultMaster:
		v.Add("upstream_id", "%s is the control plane, which is no node pool; set the cluster's magnum.master_count", id)
	case uuid.Validate(strings.ReplaceAll(id, "-", "")) == nil: // Magnum ignores where the hyphens are.
		v.Add("upstream_id", "%s must not look like a UUID, or Magnum cannot find the node group by its name", problem.Quote(id))
	}
	if spec.GetRole() == masterRole {
		v.Add("magnum.role", "cannot be master: Magnum adds no control-plane groups")
	}
	if spec != nil && spec.KubeTag != nil && spec.GetKubeTag() == "" {
		v.Add(fieldKubeTag, "cannot be empty; unset it instead")
	}
	// A tag that the pool has outgrown stays valid, since a change is refused only for what it adds.
	if tag := spec.GetKubeTag(); !o.Absent() && resource.CompareVersions(tag, o.Status.GetVersion()) < 0 {
		v.Add(fieldKubeTag, "%s is below the %s that the pool runs; nothing is ever downgraded", problem.Quote(tag), problem.Quote(o.Status.GetVersion()))
	}
}

// validateDefaultWorker refuses what Magnum takes from the cluster alone.
func validateDefaultWorker(v *problem.Violations, o, cluster *resource.Object) {
	ofCluster := bodyOf(resource.AsCluster(cluster.Fields).GetMagnum())
	for field, value := range bodyOf(resource.AsPool(o.Fields).GetMagnum()) {
		switch at := "magnum." + field; {
		case field == kubeTag:
			v.Add(at, "cannot be set on %s, which follows the cluster's %s", defaultWorker, fieldTemplate)
		case !slices.Contains(defaultWorkerFields, field):
			v.Add(at, "cannot be set on %s, which takes it from the cluster and its template", defaultWorker)
		case ofCluster[field] != nil && ofCluster[field] != value:
			v.Add(at, "%s differs from the cluster's %s, and they are one setting", problem.QuoteJSON(value), problem.QuoteJSON(ofCluster[field]))
		}
	}
}
