# The clusters on bare metal, VMware and OpenStack. Each site has a network of its own, so their addresses repeat.
- name: projects/stores/clusters/depot-admin
  <<: &site
    provider: providers/sim-gcp
    location: europe-west1
    labels: {team: stores, env: prod}
    version: 1.33.100-gke.89
    deletionProtection: true
  bareMetalAdmin:
    networkConfig: &island
      islandModeCidr: {podAddressCidrBlocks: [10.64.0.0/16], serviceAddressCidrBlocks: [10.65.0.0/20]}
    controlPlane: &controlPlane
      controlPlaneNodePoolConfig: {nodePoolConfig: {nodeConfigs: [{nodeIp: 10.20.1.11}]}}
    loadBalancer:
      vipConfig: {controlPlaneVip: 10.20.1.100}
      portConfig: {controlPlaneLoadBalancerPort: 443}
    storage: &storage
      lvpNodeMountsConfig: {path: /mnt/disks, storageClass: node-disks}
      lvpShareConfig: {lvpConfig: {path: /mnt/shared, storageClass: node-shared}}
- &depot
  name: projects/stores/clusters/depot-rotterdam
  <<: *site
  bareMetal: &bareMetal
    adminClusterMembership: projects/sim-project/locations/global/memberships/depot-admin
    networkConfig: *island
    controlPlane: *controlPlane
    storage: *storage
    loadBalancer: &loadBalancer
      vipConfig: {controlPlaneVip: 10.20.1.100, ingressVip: 10.20.1.101}
      portConfig: {controlPlaneLoadBalancerPort: 443}
      metalLbConfig: {addressPools: [{pool: services, addresses: [10.20.1.101-10.20.1.120]}]}
  initialNodePools:
    workers:
      bareMetal: {nodePoolConfig: {nodeConfigs: [{nodeIp: 10.20.1.21}, {nodeIp: 10.20.1.22}, {nodeIp: 10.20.1.23}]}}
- {<<: *depot, name: projects/stores/clusters/depot-lyon}
- {<<: *depot, name: projects/stores/clusters/depot-poznan, version: "1.32"}
# Its VIP is a node's address, so the platform's checks fail its create.
- <<: *depot
  name: projects/stores/clusters/depot-porto
  description: The new depot
  bareMetal:
    <<: *bareMetal
    loadBalancer: {<<: *loadBalancer, vipConfig: {controlPlaneVip: 10.20.1.11, ingressVip: 10.20.1.101}}

- name: projects/stores/clusters/office-admin
  <<: *site
  vmwareAdmin:
    bootstrapClusterMembership: projects/sim-project/locations/global/memberships/bootstrap
    imageType: ubuntu_containerd
    vcenter: {address: vcenter.example.com, datacenter: offices, cluster: compute, resourcePool: compute/Resources, datastore: flash}
    networkConfig: &dhcp
      podAddressCidrBlocks: [10.64.0.0/16]
      serviceAddressCidrBlocks: [10.65.0.0/20]
      dhcpIpConfig: {enabled: true}
    loadBalancer: {vipConfig: {controlPlaneVip: 10.30.0.100}, metalLbConfig: {enabled: true}}
- &office
  name: projects/stores/clusters/office-amsterdam
  <<: *site
  vmware:
    adminClusterMembership: projects/sim-project/locations/global/memberships/office-admin
    networkConfig: *dhcp
    controlPlaneNode: {cpus: 4, memory: 16384, replicas: 3}
    loadBalancer:
      vipConfig: {controlPlaneVip: 10.30.1.100, ingressVip: 10.30.1.101}
      metalLbConfig: {addressPools: [{pool: services, addresses: [10.30.1.101-10.30.1.120]}]}
  initialNodePools:
    workers:
      nodeCount: 4
      vmware: {config: {imageType: ubuntu_containerd, cpus: 8, memoryMb: 32768, enableLoadBalancer: true}}
- {<<: *office, name: projects/stores/clusters/office-madrid, version: "1.32"}

- name: projects/research/clusterTemplates/standard
  <<: &openstack {provider: providers/sim-openstack, location: RegionOne}
  magnum:
    coe: kubernetes
    imageId: ubuntu
    flavorId: m1.large
    masterFlavorId: m1.medium
    externalNetworkId: public
    networkDriver: calico
    labels: {kube_tag: v1.33.5}
- &lab
  name: projects/research/clusters/lab
  <<: *openstack
  labels: {team: research, env: staging}
  magnum: {clusterTemplate: projects/research/clusterTemplates/standard}
  initialNodePools: {default-worker: {nodeCount: 4}}
- {<<: *lab, name: projects/research/clusters/simulations, initialNodePools: {default-worker: {nodeCount: 12}}}
- {<<: *lab, name: projects/research/clusters/benchmarks}
- {<<: *lab, name: projects/research/clusters/workshop, labels: {team: research, env: dev}, ttl: 30h}
