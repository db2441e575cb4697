# One project for each team.
- name: projects/shop
  description: The web shop and its APIs
  labels: {department: commerce}
  quota: {maxClusters: 20, maxNodes: 200}
- name: projects/payments
  description: Checkout, the ledger and fraud checks
  labels: {department: finance}
  quota: {maxClusters: 12, maxNodes: 100}
  maintenance:
    timeZone: Europe/Dublin
    windows: [{days: [tuesday, thursday], start: "02:00", duration: 3h}]
- name: projects/search
  description: Search and recommendations
  labels: {department: commerce}
  quota: {maxClusters: 15, maxNodes: 150}
- name: projects/data
  description: The warehouse, streams and machine learning
  labels: {department: data}
  quota: {maxClusters: 25, maxNodes: 300}
- name: projects/stores
  description: Clusters in depots and offices
  labels: {department: logistics}
  quota: {maxClusters: 15}
- name: projects/research
  description: The research group's OpenStack cloud
  labels: {department: data}
  quota: {maxClusters: 6, maxNodes: 30}
