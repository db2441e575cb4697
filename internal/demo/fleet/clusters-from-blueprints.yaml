# The clusters that come from blueprints.
- name: projects/shop/clusters/shop-dev
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, spot: true}}
  ttl: 12d
- name: projects/shop/clusters/shop-preview-412
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, version: "1.34", maxNodes: 2, spot: true}}
  description: Preview of pull request 412
  ttl: 5h
- name: projects/shop/clusters/shop-preview-418
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, version: "1.34", maxNodes: 2, spot: true}}
  description: Preview of pull request 418
  ttl: 20h
- name: projects/shop/clusters/shop-staging
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, env: staging, maxNodes: 6}}
- name: projects/shop/clusters/shop-prod-eu
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, env: prod, maxNodes: 24}}
  description: The storefront in Europe
- name: projects/shop/clusters/shop-prod-us
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, env: prod, region: us-central1, maxNodes: 20}}
  description: The storefront in the Americas
- name: projects/shop/clusters/shop-prod-asia
  blueprint: {name: blueprints/gke-standard, parameters: {team: shop, env: prod, region: asia-southeast1, version: "1.32", maxNodes: 12}}
  description: The storefront in Asia
- name: projects/shop/clusters/catalog-dev
  blueprint: {name: blueprints/eks-standard, parameters: {team: shop}}
- name: projects/shop/clusters/catalog-staging
  blueprint: {name: blueprints/eks-standard, parameters: {team: shop, env: staging}}
- name: projects/shop/clusters/catalog-prod
  blueprint: {name: blueprints/eks-standard, parameters: {team: shop, env: prod, maxNodes: 14}}

- name: projects/payments/clusters/checkout-dev
  blueprint: {name: blueprints/eks-standard, parameters: {team: payments, version: "1.34"}}
- name: projects/payments/clusters/checkout-staging
  blueprint: {name: blueprints/eks-standard, parameters: {team: payments, env: staging, version: "1.34"}}
- name: projects/payments/clusters/checkout-prod-eu
  blueprint: {name: blueprints/eks-standard, parameters: {team: payments, env: prod, maxNodes: 16}}
- name: projects/payments/clusters/checkout-prod-us
  blueprint: {name: blueprints/eks-standard, parameters: {team: payments, env: prod, region: us-east-1, maxNodes: 16}}
- name: projects/payments/clusters/fraud-staging
  blueprint: {name: blueprints/gke-standard, parameters: {team: payments, env: staging}}
- name: projects/payments/clusters/fraud-prod
  blueprint: {name: blueprints/gke-standard, parameters: {team: payments, env: prod, maxNodes: 10}}
- name: projects/payments/clusters/billing-staging
  blueprint: {name: blueprints/aks-standard, parameters: {team: payments, env: staging}}
- name: projects/payments/clusters/billing-prod
  blueprint: {name: blueprints/aks-standard, parameters: {team: payments, env: prod, version: "1.32", maxNodes: 8}}

- name: projects/search/clusters/search-dev
  blueprint: {name: blueprints/aks-standard, parameters: {team: search}}
- name: projects/search/clusters/search-load-test
  blueprint: {name: blueprints/aks-standard, parameters: {team: search, version: "1.34", maxNodes: 20}}
  description: Load test before the spring sale
  ttl: 2d
- name: projects/search/clusters/search-staging
  blueprint: {name: blueprints/aks-standard, parameters: {team: search, env: staging, maxNodes: 6}}
- name: projects/search/clusters/search-prod-eu
  blueprint: {name: blueprints/aks-standard, parameters: {team: search, env: prod, maxNodes: 18}}
- name: projects/search/clusters/search-prod-us
  blueprint: {name: blueprints/aks-standard, parameters: {team: search, env: prod, region: eastus, version: "1.32", maxNodes: 14}}
- name: projects/search/clusters/ranking-staging
  blueprint: {name: blueprints/gke-standard, parameters: {team: search, env: staging, version: "1.34"}}
- name: projects/search/clusters/ranking-prod
  blueprint: {name: blueprints/gke-standard, parameters: {team: search, env: prod, maxNodes: 10}}
  deletionProtection: false

- name: projects/data/clusters/notebooks
  blueprint: {name: blueprints/gke-standard, parameters: {team: data, version: "1.35", spot: true, maxNodes: 8}}
  ttl: 4d
- name: projects/data/clusters/streams-dev
  blueprint: {name: blueprints/eks-standard, parameters: {team: data, version: "1.35"}}
- name: projects/data/clusters/streams-staging
  blueprint: {name: blueprints/eks-standard, parameters: {team: data, env: staging, version: "1.34"}}
- name: projects/data/clusters/streams-prod
  blueprint: {name: blueprints/eks-standard, parameters: {team: data, env: prod, maxNodes: 18}}
- name: projects/data/clusters/reports-staging
  blueprint: {name: blueprints/aks-standard, parameters: {team: data, env: staging, version: "1.34"}}
- name: projects/data/clusters/reports-prod
  blueprint: {name: blueprints/aks-standard, parameters: {team: data, env: prod, region: northeurope, maxNodes: 6}}

- name: projects/stores/clusters/inventory-staging
  blueprint: {name: blueprints/aks-standard, parameters: {team: stores, env: staging, region: northeurope}}
