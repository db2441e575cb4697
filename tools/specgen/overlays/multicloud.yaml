name: multicloud
source:
  package: google.cloud.gkemulticloud.v1
reference: https://pkg.go.dev/cloud.google.com/go/gkemulticloud/apiv1/gkemulticloudpb#

# Each root omits its identity and the twins of the portable fields. What an
# update mask may not name is create only.
roots:
  AttachedCluster:
    omit: [name, uid, platform_version]
    output_only: [etag]
    create_only:
      - distribution
      - fleet.project
      - oidc_config
      - system_components_config
      - tags
    unordered:
      - authorization.admin_groups
      - authorization.admin_users
      - logging_config.component_config.enable_components
      - system_components_config.labels
      - system_components_config.tolerations

  AwsCluster:
    omit: [name, uid, control_plane.version]
    output_only: [etag]
    create_only:
      - aws_region
      - control_plane.database_encryption
      - control_plane.main_volume
      - control_plane.subnet_ids
      - fleet.project
      - monitoring_config.cloud_monitoring_config
      - networking.pod_address_cidr_blocks
      - networking.service_address_cidr_blocks
      - networking.vpc_id
    unordered:
      - authorization.admin_groups
      - authorization.admin_users
      - control_plane.security_group_ids
      - logging_config.component_config.enable_components

  AwsNodePool:
    omit: [name, uid, version, autoscaling]
    output_only: [etag]
    create_only:
      - config.image_type
      - config.spot_config
      - config.taints
      - kubelet_config
      - max_pods_constraint
      - subnet_id
    unordered:
      - config.autoscaling_metrics_collection.metrics
      - config.security_group_ids
      - config.spot_config.instance_types
      - config.taints

  AzureCluster:
    omit: [name, uid, control_plane.version]
    output_only: [etag]
    create_only:
      - azure_region
      - control_plane.config_encryption
      - control_plane.database_encryption
      - control_plane.endpoint_subnet_id
      - control_plane.main_volume
      - control_plane.replica_placements
      - control_plane.subnet_id
      - control_plane.tags
      - fleet.project
      - monitoring_config.cloud_monitoring_config
      - networking
      - resource_group_id
    unordered:
      - authorization.admin_groups
      - authorization.admin_users
      - logging_config.component_config.enable_components

  AzureNodePool:
    omit: [name, uid, version, autoscaling]
    output_only: [etag]
    create_only:
      - azure_availability_zone
      - config.config_encryption
      - config.image_type
      - config.labels
      - config.proxy_config
      - config.root_volume
      - config.tags
      - config.taints
      - config.vm_size
      - max_pods_constraint
      - subnet_id
    unordered:
      - config.taints
