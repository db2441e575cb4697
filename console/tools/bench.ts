import { Client } from "@fleetgate/client";
import { type Browser, expect, test } from "@playwright/test";

import { startDev } from "../test/harness/server";

const clusters = Number(process.env.CLUSTERS ?? 10_000);
const projects = 20;
const rounds = 5;

/** Creates the clusters on the simulator, each with a pool, and waits for them. */
async function fill(api: Client): Promise<void> {
  for (let index = 0; index < projects; index++) {
    await api.createProject({}, { projectId: `team-${index}` });
  }
  let made = 0;
  const work = async () => {
    for (let index = made++; index < clusters; index = made++) {
      const cluster = {
        provider: "providers/sim-gcp",
        location: "europe-west4-a",
        version: `1.${32 + (index % 3)}`,
        gke: {},
        initialNodePools: { general: { nodeCount: 1 } },
      };
      await api.wait(
        await api.createCluster(`projects/team-${index % projects}`, cluster, { clusterId: `cluster-${index}` }),
      );
    }
  };
  await Promise.all(Array.from({ length: 128 }, work));
}

/** Opens a page with an empty cache. It is usable once it shows the size of the fleet, and nothing is loading. */
async function load(browser: Browser, url: string): Promise<{ ms: number; bytes: number }> {
  const page = await browser.newPage();
  await page.goto(url, { waitUntil: "commit" });
  const usable = await page.waitForFunction(
    (size) => {
      const main = document.querySelector("main");
      if (!main?.textContent.includes(size) || main.querySelector(".mantine-Skeleton-root")) {
        return undefined;
      }
      const files = ["navigation", "resource"].flatMap(
        (type) => performance.getEntriesByType(type) as PerformanceResourceTiming[],
      );
      return { ms: performance.now(), bytes: files.reduce((sum, file) => sum + file.transferSize, 0) };
    },
    `${clusters.toLocaleString("en")} clusters with`,
  );
  const figures = (await usable.jsonValue())!;
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.close();
  return figures;
}

test("measure the first load of the overview and the list", async ({ browser }) => {
  const server = await startDev("--sim-delay=0", "--sync-interval=0", "--rate-limit=0", "--workers=128");
  try {
    await fill(new Client(server.url));
    console.log(`${clusters} clusters, ${rounds} loads of each page with an empty cache\n`);
    console.log("| Page | Usable after, median | Slowest | Transferred |\n|---|---|---|---|");
    for (const [name, path] of Object.entries({ Overview: "", Clusters: "clusters" })) {
      const loads = [];
      for (let round = 0; round < rounds; round++) {
        loads.push(await load(browser, `${server.url}/console/${path}`));
      }
      const times = loads.map(({ ms }) => Math.round(ms)).toSorted((a, b) => a - b);
      const kib = Math.round(Math.max(...loads.map(({ bytes }) => bytes)) / 1024);
      console.log(`| ${name} | ${times[rounds >> 1]} ms | ${times.at(-1)} ms | ${kib} KiB |`);
      expect(kib, "the first load, in KiB").toBeLessThan(400);
    }
  } finally {
    await server.stop();
  }
});
