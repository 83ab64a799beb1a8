// `node bench/queue.js [RUNS]`: a trivial host's runs through three workers, against the same runs with no queue.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PINNED_PATH, ROOT } from "../scripts/setup/commands.js";
import { ADAPTER, startRedis, TRIVIAL_PATH } from "../tests/support/redis.js";
import { machine, QUICK, scratch, timed } from "./measure.js";

const runs = Number(process.argv[2] ?? (QUICK ? 100 : 10_000));
if (!Number.isInteger(runs) || runs < 1) throw new Error("Usage: node bench/queue.js [RUNS]");
const [WORKERS, JOBS, LOCAL_RUNS] = [3, 2, Math.min(runs, 300)];
const CLI = join(ROOT, "dist/cli/main.js");

const root = scratch();
const folder = (name) => mkdirSync(join(root, name), { recursive: true }) ?? join(root, name);
const envOf = (name) => ({ PATH: TRIVIAL_PATH + delimiter + PINNED_PATH, HOME: folder(name), TINY_KEY: "made-up-key" });
const cases = [{ id: "only", prompt: "reply done", checks: [{ answer: { contains: "done" } }] }];
writeFileSync(join(root, "trial.yaml"), JSON.stringify({ hosts: ["trivial"], arms: { plain: {} }, cases }));

async function batch(out, count, ...flags) {
  const args = [CLI, "run", "--adapter", ADAPTER, "--out", out, "--repeats", String(count), ...flags];
  const seconds = await timed(process.execPath, args, root, envOf("coordinator"));
  const records = readFileSync(join(root, out, "records.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse);
  const sound = new Set(records.filter(({ pass, attempts }) => pass && attempts === 1).map(({ id }) => id));
  if (sound.size !== count || records.length !== count) throw new Error(`${sound.size} of ${count} runs are sound.`);
  return { seconds, names: records.map(({ worker }) => worker) };
}

const redis = await startRedis(folder("redis"));
const workers = Array.from({ length: WORKERS }, (_, index) => {
  const args = [CLI, "worker", "--adapter", ADAPTER, "--queue", redis.url, "--jobs", String(JOBS)];
  return spawn(process.execPath, args, { env: envOf(`worker-${index}`), stdio: ["ignore", "ignore", "pipe"] });
});
try {
  await Promise.all(workers.map(({ stderr }) => once(stderr, "data")));
  const idle = await redis.figure("used_memory");
  const local = await batch("local", LOCAL_RUNS, "--jobs", String(WORKERS * JOBS));
  const queued = await batch("queued", runs, "--queue", redis.url);
  const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;
  const shares = [...new Set(queued.names)].map((name) => queued.names.filter((one) => one === name).length);
  const ratio = queued.seconds / runs / (local.seconds / LOCAL_RUNS);
  console.log(machine());
  console.log(
    `${runs} runs through ${WORKERS} workers (${shares.join(", ")}), each recorded once: ${queued.seconds.toFixed(0)} s`,
  );
  console.log(`A queued run takes ${ratio.toFixed(2)}x a local one (${LOCAL_RUNS} in ${local.seconds.toFixed(0)} s)`);
  console.log(`Redis: ${megabytes(await redis.figure("used_memory_peak"))} at its peak, ${megabytes(idle)} idle`);
} finally {
  for (const worker of workers) worker.kill("SIGKILL");
  await redis.close();
}
