import type { Cluster } from "@fleetgate/client";
import { expect } from "@playwright/test";

async function post(path: string, body = {}): Promise<void> {
  const response = await globalThis.fetch(`${process.env.SIMULATOR_URL}/${path}`, {
    method: "POST",
    body: JSON.stringify(body),
  });
  expect(response.ok, await response.text()).toBe(true);
}

/** Makes a cluster misbehave on its platform. */
export function rehearse({ upstreamId }: Cluster, trouble: "degrade" | "heal" | "fail" | "hold" | "release") {
  return post(`rehearsal/clusters/${upstreamId}:${trouble}`);
}

/** Resizes a GKE cluster's pool `general`, as someone would in the cloud's own console. */
export function resizeOnPlatform({ location, upstreamId }: Cluster, nodeCount: number) {
  return post(`v1/projects/sim-project/locations/${location}/clusters/${upstreamId}/nodePools/general:setSize`, {
    nodeCount,
  });
}
