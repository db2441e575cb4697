package multicloudsim

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	maxNodes            = 50
	maxDescriptionBytes = 255
)

// maxItems bounds lists and maps by their field's name.
var maxItems = map[protoreflect.Name]int{
	"admin_users": 10, "admin_groups": 10, "subnet_ids": 3, "replica_placements": 3, "tags": 50,
	"pod_address_cidr_blocks": 1, "service_address_cidr_blocks": 1,
}

// choices limits strings by their field's name.
var choices = map[protoreflect.Name][]string{
	"distribution": {"eks", "aks", "generic"},
	"image_type":   {"ubuntu"},
	"granularity":  {"1Minute"},
	"aws_region":   awsRegions,
	"azure_region": azureRegions,
}

// check judges a resource as a create or update would leave it.
func (p *Platform) check(n name, r object) error {
	k := n.kind()
	return cmp.Or(
		walk("", k.message, r, checkRequired),
		walk("", k.message, r, checkLimits),
		k.checkRules(r),
		p.checkVersion(n, r))
}

func checkLimits(path string, fd protoreflect.FieldDescriptor, parent object) error {
	key := fd.JSONName()
	if limit, ok := maxItems[fd.Name()]; ok && len(parent.Texts(key))+len(parent.Object(key)) > limit {
		return invalid("The field %s takes at most %d values.", path, limit)
	}
	if allowed, ok := choices[fd.Name()]; ok && parent.Has(key) && !slices.Contains(allowed, parent.Text(key)) {
		return invalid("The field %s is %q, and must be one of %s.", path, parent.Text(key), strings.Join(allowed, ", "))
	}
	return nil
}

func (k *kind) checkRules(r object) error {
	least, most := r.Int("autoscaling.minNodeCount"), r.Int("autoscaling.maxNodeCount")
	switch {
	case len(r.Text("description")) > maxDescriptionBytes:
		return invalid("The field description takes at most %d bytes.", maxDescriptionBytes)
	case k.isPool() && (least < 1 || least > most || most > maxNodes):
		return invalid("The field autoscaling needs 1 <= min_node_count <= max_node_count <= %d.", maxNodes)
	case r.Has("oidcConfig.issuerUrl") && !strings.HasPrefix(r.Text("oidcConfig.issuerUrl"), "https://"):
		return invalid("The field oidc_config.issuer_url must start with https://.")
	case r.Has("config.spotConfig") && r.Has("config.instanceType"):
		return invalid("The fields config.spot_config and config.instance_type exclude each other.")
	case k == azureCluster && r.Has("azureClient") == r.Has("azureServicesAuthentication"):
		return invalid("Exactly one of azure_client and azure_services_authentication is required.")
	}
	return nil
}
