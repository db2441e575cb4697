import { join } from "node:path";

import { Client } from "@fleetgate/client";

import { startDev } from "./server";

/** Starts the one server that the tests share, unless CONSOLE_URL names a running one. */
export default async function setup() {
  const server = process.env.CONSOLE_URL
    ? undefined
    : await startDev("--sim-delay=200ms", `--token-file=${join(import.meta.dirname, "tokens.yaml")}`);
  process.env.CONSOLE_URL ??= server?.url;
  process.env.SIMULATOR_URL ??= server?.simulator;

  await new Client(process.env.CONSOLE_URL ?? "").modifyPolicy("root", (policy) => {
    policy.bindings ??= [];
    for (const role of ["admin", "viewer"]) {
      policy.bindings.push({ role: `roles/fleetgate.${role}`, members: [`user:${role}@example.com`] });
    }
  });
  return server?.stop;
}
