# These come after the clusters, so some clusters already break them.
- name: guardrails/minimum-version
  description: Clusters stay on a version that still gets security fixes.
  filter: kind=GKE OR kind=EKS OR kind=AKS
  message: Use Kubernetes 1.32 or later.
  expression: '!has(cluster.version) || compareVersions(cluster.version, "1.32") >= 0'
- name: guardrails/max-nodes
  description: One cluster cannot run up a large bill.
  message: A cluster's pools may reach 50 nodes together.
  expression: maxNodes <= 50
- name: guardrails/required-labels
  description: Every cluster says whose it is and what it is for.
  enforcement: WARN
  message: Set the label team, and set the label env to dev, staging or prod.
  expression: |
    cluster.labels[?"team"].orValue("") != "" &&
    cluster.labels[?"env"].orValue("") in ["dev", "staging", "prod"]
- name: guardrails/protect-production
  description: Production cannot be deleted by a slip.
  filter: labels.env=prod
  enforcement: WARN
  message: Production clusters should have deletionProtection.
  expression: cluster.deletionProtection
- name: guardrails/dev-clusters-expire
  description: Development clusters go away by themselves.
  filter: labels.env=dev
  enforcement: AUDIT
  message: Give a development cluster a ttl or an expireTime.
  expression: has(cluster.expireTime)
- name: projects/payments/guardrails/private-control-plane
  description: Card data is not served from a cluster whose API is open to the internet.
  filter: kind=EKS
  message: The control plane must have no public endpoint.
  expression: "!cluster.eks.resourcesVpcConfig.?endpointPublicAccess.orValue(true)"
  exemptions:
    - {cluster: projects/payments/clusters/ledger-archive, reason: It is read-only and holds no card data.}
