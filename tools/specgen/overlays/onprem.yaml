name: onprem
source:
  module: google.golang.org/api
  discovery: gkeonprem/v1/gkeonprem-api.json
reference: https://pkg.go.dev/google.golang.org/api/gkeonprem/v1#

# Each root omits its name and the twins of its portable fields.
roots:
  BareMetalCluster:
    omit:
      - bare_metal_version
      - name
    create_only:
      - admin_cluster_membership
      - network_config.island_mode_cidr.pod_address_cidr_blocks
    unordered:
      - control_plane.api_server_args
      - control_plane.control_plane_node_pool_config.node_pool_config.node_configs
      - control_plane.control_plane_node_pool_config.node_pool_config.taints
      - load_balancer.bgp_lb_config.load_balancer_node_pool_config.node_pool_config.node_configs
      - load_balancer.bgp_lb_config.load_balancer_node_pool_config.node_pool_config.taints
      - load_balancer.metal_lb_config.load_balancer_node_pool_config.node_pool_config.node_configs
      - load_balancer.metal_lb_config.load_balancer_node_pool_config.node_pool_config.taints
      - maintenance_config.maintenance_address_cidr_blocks
      - proxy.no_proxy
      - security_config.authorization.admin_users

  BareMetalAdminCluster:
    omit:
      - bare_metal_version
      - name
    output_only:
      - etag
    create_only:
      - network_config.island_mode_cidr
    unordered:
      - control_plane.api_server_args
      - control_plane.control_plane_node_pool_config.node_pool_config.node_configs
      - control_plane.control_plane_node_pool_config.node_pool_config.taints
      - load_balancer.bgp_lb_config.load_balancer_node_pool_config.node_pool_config.node_configs
      - load_balancer.bgp_lb_config.load_balancer_node_pool_config.node_pool_config.taints
      - maintenance_config.maintenance_address_cidr_blocks
      - proxy.no_proxy
      - security_config.authorization.admin_users

  BareMetalNodePool:
    omit:
      - name
    output_only:
      - etag
    unordered:
      - node_pool_config.node_configs
      - node_pool_config.taints

  VmwareCluster:
    omit:
      - name
      - on_prem_version
    output_only:
      - etag
    create_only:
      - admin_cluster_membership
      - network_config.pod_address_cidr_blocks
      - network_config.service_address_cidr_blocks
      - network_config.vcenter_network
    unordered:
      - authorization.admin_users

  VmwareAdminCluster:
    omit:
      - name
      - on_prem_version
    output_only:
      - etag
    create_only:
      - network_config.pod_address_cidr_blocks
      - network_config.service_address_cidr_blocks
      - network_config.vcenter_network
    unordered:
      - authorization.viewer_users

  VmwareNodePool:
    omit:
      - config.replicas
      - name
      - node_pool_autoscaling
      - on_prem_version
    output_only:
      - etag
    unordered:
      - config.taints
      - config.vsphere_config.host_groups
      - config.vsphere_config.tags
