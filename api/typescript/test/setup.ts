import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import { Client, FleetgateError } from "@fleetgate/client";

export function setting(name: string): string {
  const value = process.env[name];
  assert.ok(value, `${name} is not set: run tools/test-typescript`);
  return value;
}

export const server = setting("FLEETGATE_URL");
export const client = new Client(server);

export const gke = { provider: "providers/sim-gcp", location: "europe-west4-a", version: "1.33", gke: {} };

export function newId(): string {
  return `t-${randomUUID().slice(0, 8)}`;
}

/** Returns the name of a project that no other test uses. */
export async function newProject(): Promise<string> {
  const projectId = newId();
  const name = `projects/${projectId}`;
  await client.createProject({}, { projectId });
  await client.modifyProvider("providers/sim-gcp", (provider) => {
    provider.allowedProjects?.push(name);
  });
  return name;
}

/** Returns the error that `call` must end in. */
export async function refusal(call: Promise<unknown>): Promise<FleetgateError> {
  const error = await call.then(
    () => assert.fail("the call succeeded"),
    (thrown: unknown) => thrown,
  );
  assert.ok(error instanceof FleetgateError, String(error));
  return error;
}

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) {
    all.push(item);
  }
  return all;
}

export async function next<Item>(items: AsyncGenerator<Item, void>): Promise<Item> {
  const { done, value } = await items.next();
  assert.ok(!done, "the iterator ended");
  return value;
}

export async function collectGarbage(): Promise<void> {
  setFlagsFromString("--expose-gc");
  await setImmediate(); // What this turn has touched is kept.
  runInNewContext("gc()");
}

/** Serves on loopback until the test ends, and returns the URL. */
export async function listen(t: TestContext, http: Server, port = 0): Promise<string> {
  await once(http.listen(port, "127.0.0.1"), "listening");
  t.after(() => {
    http.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
}
