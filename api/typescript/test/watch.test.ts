import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { rename, writeFile } from "node:fs/promises";
import { test } from "node:test";

import { Client, type Event } from "@fleetgate/client";

import { badGateway, envelope, reply, startProxy } from "./proxy.js";
import { client, collect, collectGarbage, newProject, next, refusal, server, setting } from "./setup.js";

/** Returns a project, the options that watch it from now on, and a way to cause an event. */
async function watched() {
  const project = await newProject();
  const { resumeToken } = await client.listClusters(project);
  const describe = (description: string) => client.updateProject(project, { description });
  return { project, describe, options: { resumeToken, filter: "type = UPDATED" } };
}

async function nextDescription(events: AsyncGenerator<Event, void>): Promise<unknown> {
  return (await next(events)).changes?.[0]?.to;
}

test("a watch misses and repeats nothing across a dropped connection", async (t) => {
  const { project, describe, options } = await watched();
  const proxy = await startProxy(t);
  const connections: boolean[] = [];
  const events = proxy.client.watch(project, { ...options, onConnection: (up) => void connections.push(up) });
  await describe("before");
  assert.equal(await nextDescription(events), "before");

  proxy.faults.push(badGateway, reply(200, '{"event": {"na'), reply(200, envelope("ABORTED", "WATCH_TOO_SLOW")));
  proxy.dropConnections();
  await describe("meanwhile ✓");
  assert.equal(await nextDescription(events), "meanwhile ✓");
  await describe("after");
  assert.equal(await nextDescription(events), "after");
  assert.equal(proxy.seen.length, 5);
  assert.deepEqual(connections, [true, false, false, false, false, true]);

  const closed = new Promise((resolve) => proxy.seen[4]?.socket.on("close", resolve));
  await events.return();
  await closed;
});

test("a watch renews a token that has ended, but gives up on one that never worked", async () => {
  const { project, describe, options } = await watched();
  const principal = "user:watcher@example.com";
  await client.modifyPolicy(project, (policy) => {
    policy.bindings = [{ role: "roles/fleetgate.viewer", members: [principal] }];
  });
  let token = "";
  const issue = async (fresh: string) => {
    const file = setting("TOKEN_FILE");
    const sha256 = createHash("sha256").update(fresh).digest("hex");
    await writeFile(`${file}.new`, JSON.stringify([{ principal, sha256 }]));
    token = fresh;
    await rename(`${file}.new`, file);
  };

  await issue("first");
  const events = new Client(server, {
    token: async () => {
      if (token === "second") {
        await describe("renewed");
      }
      return token;
    },
  }).watch(project, options);
  await describe("before");
  assert.equal(await nextDescription(events), "before");
  await issue("second");
  assert.equal(await nextDescription(events), "renewed");
  await events.return();

  const error = await refusal(collect(new Client(server, { token: "first" }).watch(project)));
  assert.equal(error.status, "UNAUTHENTICATED");
});

test("the whole log can be watched and listed", async () => {
  const { project, describe, options } = await watched();
  const filter = `target = "${project}"`;
  await describe("once");
  const events = client.watch("", { ...options, filter });
  assert.equal(await nextDescription(events), "once");
  await events.return();
  assert.equal(await nextDescription(client.allEvents("", { filter })), "once");
});

test("a signal ends a watch that hears nothing", async (t) => {
  const proxy = await startProxy(t, (_, outgoing) => void outgoing.write('{"event": {}}\n'));
  const stop = new AbortController();
  const events = proxy.client.watch("projects/demo", { signal: stop.signal });
  await next(events);
  const waiting = events.next();
  await collectGarbage(); // Node forgets the signal of a Request that nobody holds.
  stop.abort();
  await assert.rejects(waiting, { name: "AbortError" });
});

test("a watch leaves a connection that has gone silent, and misses nothing", async (t) => {
  const { project, describe, options } = await watched();
  const bookmark = `${JSON.stringify({ resumeToken: options.resumeToken })}\n`;
  const proxy = await startProxy(
    t,
    () => undefined, // Not even the headers come.
    (_, outgoing) => void outgoing.write(bookmark),
  );
  await describe("unheard");
  const events = proxy.client.watch(project, { ...options, idleTimeoutMs: 1000 });
  assert.equal(await nextDescription(events), "unheard");
  await events.return();
});

test("a watch keeps its connection while the caller is busy with an event", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  let signal: AbortSignal | null | undefined;
  const fetch = (_: string, request: RequestInit) => {
    signal = request.signal;
    return Promise.resolve(new Response('{"event": {}}\n'));
  };
  const events = new Client(server, { fetch }).watch("projects/demo");
  await next(events);
  t.mock.timers.tick(3_600_000);
  assert.equal(signal?.aborted, false);
  await events.return();
});

test("a watch refuses a time-out that would never let it hear anything", async () => {
  await assert.rejects(collect(client.watch("projects/demo", { idleTimeoutMs: 0 })), /idleTimeoutMs/);
});

test("a watch throws what resuming would not mend", async () => {
  const error = await refusal(collect(client.watch("projects/demo", { filter: "colour = red" })));
  assert.equal(error.violations[0]?.field, "filter");
});
