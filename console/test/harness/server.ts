import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const program = join(import.meta.dirname, "../../../bin/fleetgate");

export interface Server {
  url: string;
  /** The simulator, for changing a cluster behind fleetgate's back. */
  simulator: string;
  stop: () => Promise<void>;
}

/** Starts `fleetgate dev` on free ports of loopback, with a database of its own. */
export async function startDev(...flags: string[]): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), "fleetgate-console-"));
  await chmod(folder, 0o755); // Under root, Postgres runs as another user.
  const listeners = ["http", "grpc", "sim"].map((each) => `--${each}-listen=127.0.0.1:0`);
  // Every flag is also a variable, and one could lead dev to a real database.
  const env = Object.entries(process.env).filter(([name]) => !/^FLEETGATE_(?!POSTGRES_BIN)/.test(name));
  const dev = spawn(program, ["dev", `--data-dir=${folder}/data`, ...listeners, ...flags], {
    env: Object.fromEntries(env),
  });
  const exited = once(dev, "exit");

  let output = "";
  dev.stderr.on("data", (text) => (output = (output + String(text)).slice(-4000)));
  const [, url = "", simulator = ""] = await new Promise<string[]>((resolve, reject) => {
    let banner = "";
    dev.stdout.on("data", (text) => {
      const found = /REST +(\S+).*Simulator +(\S+)\n/s.exec((banner += String(text)));
      if (found) {
        resolve(found);
      }
    });
    exited.then(() => reject(new Error(`fleetgate dev did not start:\n${output}`)), reject);
  });
  const stop = async () => {
    dev.kill();
    await exited;
    await rm(folder, { recursive: true });
  };
  return { url, simulator, stop };
}
