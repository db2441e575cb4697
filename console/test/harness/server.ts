import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const program = join(import.meta.dirname, "../../../bin/fleetgate");
const listeners = ["--http-listen=127.0.0.1:0", "--grpc-listen=127.0.0.1:0"];

export const tokenFlag = `--token-file=${join(import.meta.dirname, "tokens.yaml")}`;

/** Runs fleetgate until its output matches `ready`, and returns the match. */
async function start(args: string[], ready: RegExp) {
  // Every flag is also a variable, and one could lead to a real database.
  const env = Object.entries(process.env).filter(([name]) => !/^FLEETGATE_(?!POSTGRES_BIN)/.test(name));
  const child = spawn(program, args, { env: Object.fromEntries(env) });
  const exited = once(child, "exit");
  const found = await new Promise<string[]>((resolve, reject) => {
    let output = "";
    const read = (text: Buffer) => {
      output = (output + String(text)).slice(-8000);
      const match = ready.exec(output);
      if (match) {
        resolve(match);
      }
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exited.then(() => reject(new Error(`fleetgate ${args[0]} did not start:\n${output}`)), reject);
  });
  const stop = async () => {
    child.kill();
    await exited;
  };
  return { found, stop };
}

/** Starts `fleetgate dev` on free ports of loopback, with a database of its own. */
export async function startDev(...flags: string[]) {
  const folder = await mkdtemp(join(tmpdir(), "fleetgate-console-"));
  await chmod(folder, 0o755); // Under root, Postgres runs as another user.
  const data = join(folder, "data");
  const args = ["dev", `--data-dir=${data}`, ...listeners, "--sim-listen=127.0.0.1:0", ...flags];
  const { found, stop } = await start(args, /REST +(\S+).*Simulator +(\S+)\n/s);
  const [, url = "", simulator = ""] = found;
  return { url, simulator, data, stop: () => stop().then(() => rm(folder, { recursive: true })) };
}

/** Starts `fleetgate serve`, which unlike `dev` needs a token, on the database in a running `dev`'s data folder. */
export async function startServe(data: string, ...flags: string[]) {
  const read = (file: string) => readFile(join(data, "postgres/cluster", file), "utf8");
  const [password, port] = [(await read("password")).trim(), (await read("data/postmaster.pid")).split("\n")[3]];
  const database = `--database-url=postgres://fleetgate:${password}@127.0.0.1:${port}/postgres?sslmode=disable`;
  const { found, stop } = await start(["serve", database, "--workers=0", ...listeners, ...flags], /"http":"([^"]+)"/);
  return { url: `http://${found[1]}`, stop };
}
