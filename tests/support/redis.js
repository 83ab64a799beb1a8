import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

export const ADAPTER = at("trivial/adapter.js");
export const TRIVIAL_PATH = [at("trivial"), at("../../examples/own-host")].join(delimiter);
export const PASSWORD = "made-up/redis-7c1e9a4b";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A Redis of our own on loopback, with its files in `folder`. */
export async function startRedis(folder, { password = PASSWORD, persistent = true } = {}) {
  const port = await freePort();
  const settings = { bind: "127.0.0.1", port, dir: folder, save: "", requirepass: password };
  const args = Object.entries({ ...settings, appendonly: persistent ? "yes" : "no" });
  let child;
  const start = () => {
    child = spawn(
      "redis-server",
      args.flatMap(([name, value]) => [`--${name}`, String(value)]),
    );
    return new Promise((resolve, reject) => {
      child.stdout.on("data", (text) => /Ready to accept/.test(text) && resolve());
      child.on("error", reject).on("exit", (code) => reject(new Error(`redis-server exited with ${code}.`)));
    });
  };
  const stop = () => child.kill("SIGKILL") && once(child, "exit");
  await start();
  const client = new Redis({ host: "127.0.0.1", port, password, retryStrategy: () => 100, maxRetriesPerRequest: null });
  client.on("error", () => {});
  return {
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`,
    port,
    client,
    start,
    stop,
    figure: async (name) => Number(new RegExp(`^${name}:(\\d+)`, "m").exec(await client.info())[1]),
    close() {
      client.disconnect();
      return stop();
    },
  };
}
