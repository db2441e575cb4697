- name: blueprints/gke-standard
  description: A GKE cluster with workload identity and one pool that autoscales.
  parameters:
    team: &team
      type: STRING
      description: The team that owns the cluster.
      pattern: "[a-z]([a-z0-9-]{0,28}[a-z0-9])?"
    env: &env
      type: STRING
      description: What the cluster is for. Production gets deletion protection, and development expires after 30 days.
      allowedValues: [dev, staging, prod]
      defaultValue: dev
    version: &version
      type: STRING
      description: The Kubernetes version to start on.
      allowedValues: ["1.32", "1.33", "1.34", "1.35"]
      defaultValue: "1.33"
    maxNodes: &maxNodes
      type: INT
      description: The most nodes that the autoscaler may run.
      defaultValue: 4
      min: 2
      max: 30
    region:
      type: STRING
      description: Where the cluster runs.
      allowedValues: [europe-west4, us-central1, asia-southeast1]
      defaultValue: europe-west4
    spot:
      type: BOOL
      description: Use spot machines, which cost less and can be taken away.
      defaultValue: false
  cluster:
    <<: &common
      version: ${params.version}
      labels: {team: "${params.team}", env: "${params.env}"}
      deletionProtection: "${params.env == 'prod'}"
      ttl: "${params.env == 'dev' ? '2592000s' : null}"
    provider: providers/sim-gcp
    location: ${params.region}-a
    gke:
      releaseChannel: {channel: REGULAR}
      resourceLabels: {team: "${params.team}"}
      verticalPodAutoscaling: {enabled: true}
      workloadIdentityConfig: {workloadPool: sim-project.svc.id.goog}
    initialNodePools:
      general:
        <<: &size
          nodeCount: ${params.maxNodes / 2}
          autoscaling: {minNodeCount: 1, maxNodeCount: "${params.maxNodes}"}
        gke:
          config: {machineType: e2-standard-4, spot: "${params.spot ? true : null}"}
  lockedFields: [provider, labels.team, gke.workloadIdentityConfig]

- name: blueprints/eks-standard
  description: An EKS cluster with a private control plane and one node group that autoscales.
  parameters:
    team: *team
    env: *env
    version: *version
    maxNodes: *maxNodes
    region: {type: STRING, description: Where the cluster runs., allowedValues: [eu-west-1, us-east-1], defaultValue: eu-west-1}
  cluster:
    <<: *common
    provider: providers/sim-aws
    location: ${params.region}
    eks:
      roleArn: arn:aws:iam::123456789012:role/control-plane
      resourcesVpcConfig:
        subnetIds: &subnets [subnet-0aa11111, subnet-0bb22222]
        endpointPublicAccess: false
        endpointPrivateAccess: true
      accessConfig: {authenticationMode: API}
      tags: {team: "${params.team}"}
    initialNodePools:
      general:
        <<: *size
        eks: {nodeRole: "arn:aws:iam::123456789012:role/nodes", subnets: *subnets, instanceTypes: [m7i.xlarge]}
  lockedFields: [provider, labels.team, eks.roleArn, eks.resourcesVpcConfig]

- name: blueprints/aks-standard
  description: An AKS cluster with Entra ID sign-in and a system pool that autoscales.
  parameters:
    team: *team
    env: *env
    version: *version
    maxNodes: *maxNodes
    region: {type: STRING, description: Where the cluster runs., allowedValues: [westeurope, northeurope, eastus], defaultValue: westeurope}
  cluster:
    <<: *common
    provider: providers/sim-azure
    location: ${params.region}
    aks:
      aadProfile: {managed: true, enableAzureRBAC: true}
      networkProfile: {networkPlugin: azure, networkPluginMode: overlay}
      tags: {team: "${params.team}"}
    initialNodePools:
      general:
        <<: *size
        aks: {mode: System, vmSize: Standard_D4s_v5}
  lockedFields: [provider, labels.team, aks.aadProfile]
