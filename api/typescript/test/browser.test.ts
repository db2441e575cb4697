import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { gke, listen, newProject, server, setting } from "./setup.js";

const html = `<!doctype html>
<script type="importmap">{"imports": {"@fleetgate/client": "/dist/index.js"}}</script>`;

// It serves the installed package as it is, with no bundler.
const site = createServer((request, response) => {
  if (request.url === "/") {
    response.writeHead(200, { "Content-Type": "text/html" }).end(html);
    return;
  }
  readFile(`node_modules/@fleetgate/client${request.url}`).then(
    (script) => response.writeHead(200, { "Content-Type": "text/javascript" }).end(script),
    () => response.writeHead(404).end(),
  );
});

test("a page on another origin creates, watches and modifies a cluster", async (t) => {
  const origin = await listen(t, site, Number(new URL(setting("PAGE_ORIGIN")).port));
  const browser = await chromium.launch({ executablePath: setting("CHROMIUM"), args: ["--disable-quic"] });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(origin);

  const seen = await page.evaluate(
    async ({ url, project, spec }) => {
      const { Client, FleetgateError } = await import("@fleetgate/client");
      const client = new Client(url);
      const { resumeToken } = await client.listClusters(project);
      const { name, state, etag } = await client.result(await client.createCluster(project, spec));
      await client.modifyCluster(name, (cluster) => {
        cluster.description = "from a page";
      });
      const conflict = await client
        .deleteCluster(name, { etag })
        .catch((error: unknown) => error instanceof FleetgateError && error.reason);
      for await (const event of client.watch(project, { resumeToken, filter: "type = UPDATED" })) {
        return { state, conflict, description: event.changes?.[0]?.to };
      }
      throw new Error("the watch ended");
    },
    { url: server, project: await newProject(), spec: gke },
  );

  assert.deepEqual(seen, { state: "ACTIVE", conflict: "ETAG_MISMATCH", description: "from a page" });
});
