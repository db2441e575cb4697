package multicloudsim

import (
	"slices"
	"strings"

	pb "cloud.google.com/go/gkemulticloud/apiv1/gkemulticloudpb"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// kind is all that sets one type of resource apart.
type kind struct {
	message protoreflect.MessageDescriptor
	// parent is the collection of a pool's cluster, and empty for a cluster.
	parent string
	// version is the JSON path of the version, which must be among releases.
	version  string
	releases []release
	// masks are the paths that an update may name, spelt as the API's reference spells them.
	masks []string
	// fill adds the defaults and the output that follows from the input.
	fill func(name, object)
}

//nolint:staticcheck // AWS and Azure are deprecated, but served until March 2027.
var (
	attachedCluster = &kind{
		message: new(pb.AttachedCluster).ProtoReflect().Descriptor(),
		version: "platformVersion", releases: attachedReleases, fill: fillAttached,
		masks: slices.Concat(clusterMasks, []string{
			"platform_version", "binary_authorization.evaluation_mode",
			"proxy_config.kubernetes_secret.name", "proxy_config.kubernetes_secret.namespace",
			"security_posture_config.vulnerability_mode", "monitoring_config.cloud_monitoring_config.enabled",
		}),
	}
	awsCluster = &kind{
		message: new(pb.AwsCluster).ProtoReflect().Descriptor(),
		version: "controlPlane.version", releases: hostedReleases, fill: fillAWSCluster,
		masks: slices.Concat(clusterMasks,
			[]string{"binary_authorization.evaluation_mode", "networking.per_node_pool_sg_rules_disabled"},
			under("control_plane", awsMachineMasks...),
			under("control_plane", "version", "aws_services_authentication.role_arn", "aws_services_authentication.role_session_name")),
	}
	awsPool = &kind{
		message: new(pb.AwsNodePool).ProtoReflect().Descriptor(), parent: "awsClusters",
		version: "version", releases: hostedReleases, fill: fillAWSPool,
		masks: slices.Concat(poolMasks,
			block("update_settings", block("surge_settings", "max_surge", "max_unavailable")...),
			under("config", awsMachineMasks...),
			under("config", append(block("autoscaling_metrics_collection", "granularity", "metrics"), "labels")...)),
	}
	azureCluster = &kind{
		message: new(pb.AzureCluster).ProtoReflect().Descriptor(),
		version: "controlPlane.version", releases: hostedReleases, fill: fillAzureCluster,
		masks: slices.Concat(clusterMasks, []string{"azureClient"},
			block("azure_services_authentication", "tenant_id", "application_id"),
			under("control_plane", "version", "vm_size", "root_volume.size_gib", "ssh_config.authorized_key"),
			block("control_plane.proxy_config", "resource_group_id", "secret_id")),
	}
	azurePool = &kind{
		message: new(pb.AzureNodePool).ProtoReflect().Descriptor(), parent: "azureClusters",
		version: "version", releases: hostedReleases, fill: fillAzurePool,
		masks: slices.Concat(poolMasks, []string{"config.ssh_config.authorized_key"}),
	}

	kinds = []*kind{attachedCluster, awsCluster, awsPool, azureCluster, azurePool}
)

var (
	clusterMasks = []string{
		"annotations", "description", "authorization.admin_users", "authorization.admin_groups",
		"logging_config.component_config.enable_components", "monitoring_config.managed_prometheus_config.enabled",
	}
	poolMasks = []string{
		"annotations", "version", "autoscaling.min_node_count", "autoscaling.max_node_count",
		"management", "management.auto_repair",
	}
	awsMachineMasks = slices.Concat(
		[]string{
			"instance_type", "iam_instance_profile", "security_group_ids", "tags",
			"config_encryption.kms_key_arn", "instance_placement.tenancy",
		},
		block("ssh_config", "ec2_key_pair"),
		block("proxy_config", "secret_arn", "secret_version"),
		under("root_volume", "size_gib", "volume_type", "iops", "throughput", "kms_key_arn"))
)

func under(parent string, fields ...string) (paths []string) {
	for _, field := range fields {
		paths = append(paths, parent+"."+field)
	}
	return paths
}

// block is under, for a parent that may also be named as a whole.
func block(parent string, fields ...string) []string { return append(under(parent, fields...), parent) }

func (k *kind) isPool() bool { return k.parent != "" }

// field is where requests carry the resource, such as awsCluster.
func (k *kind) field() string {
	message := string(k.message.Name())
	return strings.ToLower(message[:1]) + message[1:]
}

func (k *kind) collection() string { return k.field() + "s" }
