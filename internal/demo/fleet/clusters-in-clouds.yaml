# The clusters on GKE, EKS, AKS and GKE Multi-Cloud that have a spec of their own.
- &gke
  name: projects/data/clusters/warehouse-prod
  provider: providers/sim-gcp
  location: europe-west4-a
  labels: {team: data, env: prod}
  version: "1.33"
  deletionProtection: true
  gke:
    releaseChannel: {channel: REGULAR}
    verticalPodAutoscaling: {enabled: true}
  initialNodePools:
    general:
      nodeCount: 4
      gke: {config: {machineType: n2-standard-8}}
    batch:
      nodeCount: 6
      autoscaling: {minNodeCount: 0, maxNodeCount: 20}
      gke:
        config:
          machineType: n2-highmem-16
          spot: true
          taints: [{key: spot, value: "true", effect: NO_SCHEDULE}]
- {<<: *gke, name: projects/data/clusters/warehouse-staging, labels: {team: data, env: staging}, deletionProtection: false}
- {<<: *gke, name: projects/data/clusters/training, location: us-central1-a, version: "1.34"}
- {<<: *gke, name: projects/data/clusters/inference, location: us-central1-a, version: "1.32"}
- {<<: *gke, name: projects/data/clusters/etl-legacy, labels: {team: data}, version: "1.31", description: Nightly jobs that have not moved yet}
- {<<: *gke, name: projects/search/clusters/crawler, labels: {team: search, env: prod}, location: us-central1-a}
- &autopilot
  name: projects/shop/clusters/cms
  provider: providers/sim-gcp
  location: europe-west1
  labels: {team: shop, env: prod}
  version: "1.34"
  deletionProtection: true
  gke: {autopilot: {enabled: true}}
- {<<: *autopilot, name: projects/data/clusters/hackathon, labels: {team: data, env: dev}, version: "1.35", deletionProtection: false}

- &eks
  name: projects/payments/clusters/ledger-prod
  provider: providers/sim-aws
  location: eu-west-1
  labels: {team: payments, env: prod}
  version: "1.32"
  deletionProtection: true
  eks:
    roleArn: arn:aws:iam::123456789012:role/control-plane
    resourcesVpcConfig:
      subnetIds: &subnets [subnet-0aa11111, subnet-0bb22222]
    accessConfig: {authenticationMode: API}
    addons: {vpc-cni: {resolveConflicts: OVERWRITE}}
  initialNodePools:
    general:
      nodeCount: 6
      eks: {nodeRole: "arn:aws:iam::123456789012:role/nodes", subnets: *subnets, instanceTypes: [r7i.2xlarge]}
- {<<: *eks, name: projects/payments/clusters/ledger-archive, location: us-east-1, version: "1.31"}

- name: projects/stores/clusters/inventory
  provider: providers/sim-azure
  location: northeurope
  labels: {team: stores, env: prod}
  version: "1.31"
  deletionProtection: true
  aks: {sku: {name: Base, tier: Standard}}
  initialNodePools:
    system: {nodeCount: 3, aks: {mode: System, vmSize: Standard_D4ds_v5}}
    apps: {nodeCount: 5, aks: {mode: User, vmSize: Standard_E8ds_v5}}

- &attached
  name: projects/shop/clusters/partner-portal
  provider: providers/sim-gcp
  location: us-west1
  labels: {team: shop, env: prod}
  version: "1.33"
  deletionProtection: true
  attached:
    distribution: eks
    oidcConfig: {issuerUrl: "https://oidc.eks.us-west-2.amazonaws.com/id/0123456789ABCDEF0123456789ABCDEF"}
    fleet: &fleet {project: projects/123456789012}
    authorization: &admins {adminGroups: [{group: platform@example.com}]}
- {<<: *attached, name: projects/search/clusters/suggest, labels: {team: search, env: prod}, version: "1.34"}

- &aws
  name: projects/data/clusters/lake-prod
  provider: providers/sim-gcp
  location: us-west1
  labels: {team: data, env: prod}
  version: "1.32"
  deletionProtection: true
  aws:
    awsRegion: us-west-2
    fleet: *fleet
    authorization: *admins
    networking: {vpcId: vpc-0a1b2c3d, podAddressCidrBlocks: [10.64.0.0/16], serviceAddressCidrBlocks: [10.65.0.0/20]}
    controlPlane:
      subnetIds: [subnet-0a, subnet-0b, subnet-0c]
      iamInstanceProfile: lake-control-plane
      awsServicesAuthentication: {roleArn: "arn:aws:iam::111122223333:role/multicloud"}
      configEncryption: &key {kmsKeyArn: "arn:aws:kms:us-west-2:111122223333:key/lake"}
      databaseEncryption: *key
  initialNodePools:
    workers:
      nodeCount: 5
      aws:
        subnetId: subnet-0a
        maxPodsConstraint: {maxPodsPerNode: 110}
        config: {instanceType: m5.xlarge, iamInstanceProfile: lake-nodes, configEncryption: *key}
- {<<: *aws, name: projects/data/clusters/lake-staging, labels: {team: data, env: staging}, version: "1.33", deletionProtection: false}

- name: projects/stores/clusters/routing
  provider: providers/sim-gcp
  location: us-west1
  labels: {team: stores, env: prod}
  version: "1.33"
  deletionProtection: true
  azure:
    azureRegion: westus2
    resourceGroupId: /subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/stores
    azureServicesAuthentication: {tenantId: 00000000-0000-0000-0000-000000000002, applicationId: 00000000-0000-0000-0000-000000000003}
    fleet: *fleet
    authorization: *admins
    networking:
      virtualNetworkId: /subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/stores/providers/Microsoft.Network/virtualNetworks/main
      podAddressCidrBlocks: [10.64.0.0/16]
      serviceAddressCidrBlocks: [10.65.0.0/20]
    controlPlane:
      subnetId: &subnet /subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/stores/providers/Microsoft.Network/virtualNetworks/main/subnets/nodes
      sshConfig: &ssh {authorizedKey: ssh-rsa EXAMPLE}
  initialNodePools:
    workers:
      nodeCount: 3
      azure:
        subnetId: *subnet
        maxPodsConstraint: {maxPodsPerNode: 110}
        config: {vmSize: Standard_D4s_v3, sshConfig: *ssh}
