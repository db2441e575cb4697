import type { Provider, Stored } from "@fleetgate/client";

import { client } from "@/api/client";
import { collect, useApi } from "@/api/queries";

/** Reads the providers that a project may use. */
export function useProviders(project: string): Stored<Provider>[] {
  const { data = [] } = useApi(["providerChoices"], (options) => collect(client.allProviders(options)), {
    live: false,
  });
  return data.filter(({ allowedProjects = [] }) => allowedProjects.includes("*") || allowedProjects.includes(project));
}

/** Returns a small manifest for a provider's cloud. */
export function exampleFor({ name, aws, azure, openstack, regions }: Provider, project: string): string {
  const start = (location: string) => `provider: ${name}\nlocation: ${location}\nlabels:\n  env: dev\n`;
  if (aws) {
    return `${start(regions?.[0] ?? "eu-west-1")}eks:
  roleArn: arn:aws:iam::${aws.accountId}:role/control-plane
  resourcesVpcConfig:
    subnetIds: [subnet-0aa11111, subnet-0bb22222]
initialNodePools:
  general:
    nodeCount: 2
    eks:
      nodeRole: arn:aws:iam::${aws.accountId}:role/nodes
      subnets: [subnet-0aa11111, subnet-0bb22222]
      instanceTypes: [m7i.large]
`;
  }
  if (azure) {
    return `${start("westeurope")}aks: {}
initialNodePools:
  system:
    nodeCount: 2
    aks:
      mode: System
      vmSize: Standard_D4s_v5
`;
  }
  if (openstack) {
    return `${start("RegionOne")}magnum:
  clusterTemplate: ${project}/clusterTemplates/standard
initialNodePools:
  default-worker:
    nodeCount: 2
`;
  }
  return `${start("europe-west4-a")}gke:
  releaseChannel:
    channel: REGULAR
initialNodePools:
  general:
    nodeCount: 2
    gke:
      config:
        machineType: e2-standard-4
`;
}
