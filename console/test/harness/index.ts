import { randomUUID } from "node:crypto";

import { AxeBuilder } from "@axe-core/playwright";
import { Client, type Body } from "@fleetgate/client";
import { type Page, test as base, expect } from "@playwright/test";

export { expect };

interface Fixtures {
  /** Who is signed in. An admin and a viewer have that role on the root, and the others have none. */
  person: "admin" | "viewer" | "member" | "tenant" | null;
  /** The SDK, as an administrator. */
  api: Client;
  /** The name of a project that no other test uses. */
  project: string;
}

export const test = base.extend<Fixtures>({
  person: ["admin", { option: true }],
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern.
  baseURL: ({}, provide) => provide(`${process.env.CONSOLE_URL}/console/`),
  api: ({ baseURL }, provide) => provide(new Client(new URL(baseURL ?? "").origin, { token: "admin" })),
  project: async ({ api }, provide) => {
    const { name } = await api.createProject({}, { projectId: `t-${randomUUID().slice(0, 8)}` });
    await provide(name);
  },
  // Every test also checks that the page keeps its Content-Security-Policy, throws nothing, and calls no other host.
  page: async ({ page, person }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on(
      "request",
      (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()),
    );
    if (person) {
      await page.addInitScript((token) => sessionStorage.setItem("fleetgate.token", token), person);
    }
    await provide(page);
    expect(faults).toEqual([]);
  },
});

/** Fails on any serious finding of axe in what the page shows now. */
export async function expectAccessible(page: Page): Promise<void> {
  // The legacy mode saves a second page, which axe needs only for frames.
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}

/** Creates a GKE cluster with the pool `general`, waits for it, and returns it. */
export async function createCluster(
  api: Client,
  project: string,
  id: string,
  fields: Partial<Body<"createCluster">> = {},
) {
  const cluster = {
    provider: "providers/sim-gcp",
    location: "europe-west4-a",
    // All projects share the simulator's one account.
    upstreamId: `${project.split("/")[1]}-${id}`,
    version: "1.33",
    gke: {},
    initialNodePools: { general: { nodeCount: 2 } },
    ...fields,
  };
  return api.result(await api.createCluster(project, cluster, { clusterId: id }));
}
