import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer, type Server } from "node:http";
import { test } from "node:test";

import type { Event } from "@fleetgate/client";

import { client, collect, listen, newProject } from "./setup.js";

type CreateReceiver = (secret: string, handle: (event: Event, id: string) => Promise<void>) => Server;

test("the guide's receiver verifies deliveries with the standardwebhooks package, through a rotation", async (t) => {
  const guide = "./guides/webhooks.js";
  const { createReceiver } = (await import(guide)) as { createReceiver: CreateReceiver };
  const arrivals = new EventEmitter();
  let receiver: Server | undefined;
  const receiveWith = (secret = "") => {
    receiver = createReceiver(secret, async (event) => void arrivals.emit("event", event));
  };
  const uri = await listen(
    t,
    createServer((request, response) => receiver?.emit("request", request, response)),
  );
  const project = await newProject();
  const { name } = await client.createWebhook(project, { uri, filter: `target = ${project}` });
  const reveal = async () => (await client.revealWebhookSecret(name, {})).secret;
  const delivers = async (description: string) => {
    const arrival = once(arrivals, "event");
    await client.updateProject(project, { description });
    const [event] = (await arrival) as Event[];
    assert.equal(event?.changes?.[0]?.to, description);
  };

  const first = await reveal();
  receiveWith(first);
  await delivers("naïve <text> & ☃");

  await client.modifyWebhook(name, (webhook) => {
    webhook.secretVersion = 1;
  });
  await delivers("under the old secret");
  const second = await reveal();
  assert.notEqual(second, first);
  receiveWith(second);
  await delivers("under the new secret");

  receiveWith(`whsec_${btoa("someone else's secret")}`);
  assert.equal((await client.testWebhook(name, {})).statusCode, 500);
  assert.deepEqual(
    (await collect(client.allWebhooks(project))).map((webhook) => webhook.name),
    [name],
  );
});
