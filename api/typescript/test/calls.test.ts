import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@fleetgate/client";

import { badGateway, envelope, loseAnswer, reply, startProxy } from "./proxy.js";
import { client, collect, gke, newId, newProject, refusal, server } from "./setup.js";

test("a write whose answer is lost happens once", async (t) => {
  const project = await newProject();
  const proxy = await startProxy(t, loseAnswer, loseAnswer);
  // Without an id, each request that counted as new would make another cluster.
  const first = await proxy.client.createCluster(project, gke);
  assert.equal(proxy.seen.length, 3);
  const second = await proxy.client.createCluster(project, gke);

  const names = (await collect(client.allClusters(project))).map((cluster) => cluster.name);
  assert.equal(names.length, 2);
  assert.deepEqual(new Set(names), new Set([first.metadata?.target, second.metadata?.target]));
});

test("a retry sends what the call was given, though the caller has edited it since", async (t) => {
  const project = await newProject();
  const proxy = await startProxy(t, loseAnswer);
  const [form, options] = [{ ...gke, description: "first" }, { clusterId: "first" }];
  const creating = proxy.client.createCluster(project, form, options);
  form.description = "second";
  options.clusterId = "second";

  const { name, description } = await client.result(await creating);
  assert.deepEqual([name, description], [`${project}/clusters/first`, "first"]);
});

test("a failed operation is told apart from a failed wait", async (t) => {
  const operation = await client.createCluster(await newProject(), gke);
  const proxy = await startProxy(t, reply(401, envelope("UNAUTHENTICATED", "UNAUTHENTICATED")));
  assert.equal((await refusal(proxy.client.wait(operation))).operation, undefined);

  const failed = { ...operation, done: true, error: { code: 1, message: "cancelled" } };
  proxy.faults.push(reply(200, JSON.stringify(failed)));
  assert.deepEqual((await refusal(proxy.client.wait(operation))).operation, failed);
});

test("the caller's own request id is kept, in a query or a body", async () => {
  const [inQuery, inBody] = [newId(), newId()];
  const created = await client.createCluster(await newProject(), gke, { requestId: inQuery });
  assert.equal(created.metadata?.requestId, inQuery);
  const { name } = await client.result(created);
  const refreshed = await client.reconcileCluster(name, { mode: "REFRESH", requestId: inBody });
  assert.equal(refreshed.metadata?.requestId, inBody);
});

test("a write without a request id is repeated after a rate limit, and not after an outage", async (t) => {
  const project = await newProject();
  const proxy = await startProxy(t, reply(429, envelope("RESOURCE_EXHAUSTED", "RATE_LIMITED")), loseAnswer);
  const error = await refusal(proxy.client.setProjectIamPolicy(project, { policy: {} }));
  assert.deepEqual([error.status, error.reason, proxy.seen.length], ["UNAVAILABLE", undefined, 2]);
});

test("a read is tried five times, but once if the platform is what is away", async (t) => {
  const proxy = await startProxy(t, ...Array.from({ length: 5 }, () => badGateway));
  assert.equal((await refusal(proxy.client.getProject("projects/demo"))).status, "UNAVAILABLE");
  assert.equal(proxy.seen.length, 5);

  proxy.faults.push(reply(503, envelope("UNAVAILABLE", "UPSTREAM_UNAVAILABLE")));
  assert.equal((await refusal(proxy.client.getProject("projects/demo"))).reason, "UPSTREAM_UNAVAILABLE");
});

test("an answer that is not fleetgate's is an error", async (t) => {
  const proxy = await startProxy(t, reply(200, "<h1>Sign in</h1>"), reply(403, '{"error": "blocked"}'));
  assert.match((await refusal(proxy.client.listProjects())).message, /^HTTP 200/);
  assert.match((await refusal(proxy.client.listProjects())).message, /^HTTP 403/);
  assert.throws(() => new Client("localhost:8080"), /must be a URL/);
});

test("a signal ends a call that hangs", async (t) => {
  const stop = new AbortController();
  const proxy = await startProxy(t, () => stop.abort());
  await assert.rejects(proxy.client.listProjects({ signal: stop.signal }), { name: "AbortError" });
  assert.equal(proxy.seen.length, 1);
});

test("bad input names its fields", async () => {
  const general = { autoscaling: { minNodeCount: 5, maxNodeCount: 3 }, gke: {} };
  const error = await refusal(client.createCluster("projects/demo", { ...gke, initialNodePools: { general } }));
  assert.deepEqual([error.status, error.reason], ["INVALID_ARGUMENT", "INVALID_ARGUMENT"]);
  assert.equal(error.violations.length, 1);
  assert.match(error.violations[0]?.field ?? "", /general.*autoscaling\.min_node_count$/);
  assert.match(error.violations[0]?.description ?? "", /^5 is above/);
});

test("a misspelt option neither compiles nor creates", async () => {
  // @ts-expect-error -- It is validateOnly.
  const error = await refusal(client.createCluster("projects/demo", gke, { validate: true }));
  assert.match(error.message, /unknown query parameter "validate"/);
});

test("no name leads to another resource", async () => {
  const offline = new Client(server, { fetch: () => assert.fail("a request was sent") });
  for (const id of ["", ".", "..", "web/nodePools/general", "../../other"]) {
    const error = await refusal(offline.deleteCluster(`projects/demo/clusters/${id}`));
    assert.match(error.message, /is not of the form "projects\/\{project\}\/clusters\/\{cluster\}"/);
  }
  assert.equal((await refusal(offline.deleteCluster("projects/demo"))).status, "INVALID_ARGUMENT");
  assert.equal((await refusal(offline.policy("clusters/web"))).status, "INVALID_ARGUMENT");
});

test("text in a name or an option reaches the server as it is", async () => {
  for (const id of ["demo?x=1", "demo#x", "demo:getIamPolicy", "%64emo", "%2e%2e", "dé mo"]) {
    const error = await refusal(client.getProject(`projects/${id}`));
    assert.ok(error.message.includes(id), error.message);
  }
  const requestId = "a&validateOnly=true+%20#";
  const operation = await client.createCluster(await newProject(), gke, { requestId });
  assert.equal(operation.metadata?.requestId, requestId);
});
