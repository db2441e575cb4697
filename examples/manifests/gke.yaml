# A regional GKE cluster with two pools, for `fleetgate dev`.
name: projects/demo/clusters/shop
provider: providers/sim-gcp
location: europe-west4
version: 1.33
labels: {team: storefront, env: staging}
gke:
  locations: [europe-west4-a, europe-west4-b]
  resourceLabels: {owner: storefront}
---
name: projects/demo/clusters/shop/nodePools/general
version: 1.33
nodeCount: 2
gke:
  config: {machineType: e2-standard-2}
---
name: projects/demo/clusters/shop/nodePools/spot
autoscaling: {minNodeCount: 0, maxNodeCount: 10}
gke:
  config:
    machineType: n2-highmem-8
    spot: true
    taints:
      - {key: spot, value: true, effect: NO_SCHEDULE}
