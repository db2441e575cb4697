import assert from "node:assert/strict";
import { test } from "node:test";

import { pages } from "@fleetgate/client";

import { pass, reply, startProxy } from "./proxy.js";
import { client, collect, newId, refusal } from "./setup.js";

test("a list is read page by page, as far as it is needed", async (t) => {
  const batch = newId();
  const ids = [1, 2, 3, 4, 5].map((n) => `${batch}-${n}`);
  await Promise.all(ids.map((projectId) => client.createProject({ labels: { batch } }, { projectId })));
  const options = { filter: `labels.batch = ${batch}`, pageSize: 2 };

  const proxy = await startProxy(t);
  assert.deepEqual(
    (await collect(proxy.client.allProjects(options))).map((project) => project.name),
    ids.map((id) => `projects/${id}`),
  );
  assert.equal(proxy.seen.length, 3);
  await proxy.client.allProjects(options).next();
  assert.equal(proxy.seen.length, 4);

  const answers = await collect(pages((pageToken) => client.listProjects({ ...options, pageToken })));
  assert.deepEqual(
    answers.map((page) => page.projects?.length),
    [2, 2, 1],
  );
});

test("an empty page does not end a list, and an error does", async (t) => {
  const proxy = await startProxy(t, reply(200, '{"nextPageToken": "made-up"}'), pass);
  const error = await refusal(collect(proxy.client.allProviders()));
  assert.equal(error.violations[0]?.field, "page_token");
});
