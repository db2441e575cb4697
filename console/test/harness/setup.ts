import { Client } from "@fleetgate/client";

import { startDev, tokenFlag } from "./server";

/** Starts the one server that the tests share, unless CONSOLE_URL, SIMULATOR_URL and DATA_DIR name a running one. */
export default async function setup() {
  const server = process.env.CONSOLE_URL ? undefined : await startDev("--sim-delay=200ms", tokenFlag);
  if (server) {
    Object.assign(process.env, { CONSOLE_URL: server.url, SIMULATOR_URL: server.simulator, DATA_DIR: server.data });
  }
  await new Client(process.env.CONSOLE_URL ?? "").modifyPolicy("root", (policy) => {
    policy.bindings ??= [];
    for (const role of ["admin", "viewer"]) {
      policy.bindings.push({ role: `roles/fleetgate.${role}`, members: [`user:${role}@example.com`] });
    }
  });
  return server?.stop;
}
