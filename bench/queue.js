// `node bench/queue.js [RUNS]`: a trivial host's runs through three workers, beside the same runs with no queue.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { readResults } from "../build/results/read.js";
import { PINNED_PATH, ROOT } from "../scripts/setup/commands.js";
import { ADAPTER, startRedis, TRIVIAL_PATH } from "../tests/support/redis.js";
import { cost, machine, QUICK, scratch, target } from "./measure.js";

const RUNS = Number(process.argv[2] ?? (QUICK ? 60 : 10_000));
// `cost` holds a line of progress for each run, and has room for so many.
if (!Number.isInteger(RUNS) || RUNS < 1 || RUNS > 15_000) throw new Error("Usage: node bench/queue.js [1 to 15000]");
const [WORKERS, JOBS, LOCAL_RUNS] = [3, 2, Math.ceil(RUNS / 10)];
const CLI = join(ROOT, "dist/cli/main.js");

const root = scratch();
const folder = (name) => mkdirSync(join(root, name), { recursive: true }) ?? join(root, name);
const envOf = (name) => ({ PATH: TRIVIAL_PATH + delimiter + PINNED_PATH, HOME: folder(name), TINY_KEY: "made-up-key" });
const cases = [{ id: "only", prompt: "reply done", checks: [{ answer: { contains: "done" } }] }];
writeFileSync(join(root, "trial.yaml"), JSON.stringify({ hosts: ["trivial"], arms: { plain: {} }, cases }));

function batch(out, runs, ...flags) {
  const args = [CLI, "run", "--yes", "--adapter", ADAPTER, "--out", out, "--repeats", String(runs), ...flags];
  const { clock, cpu } = cost(args, root, envOf("coordinator"));
  const { records } = readResults(join(root, out));
  const sound = records.filter(({ pass, attempts }) => pass && attempts === 1);
  if (sound.length !== runs) throw new Error(`${sound.length} of ${runs} runs passed at their one attempt.`);
  const each = `${(clock / runs).toFixed(0)} ms a run, with ${(cpu / runs).toFixed(0)} ms of CPU in \`run\``;
  console.log(`${out}: ${runs} runs in ${(clock / 1000).toFixed(0)} s; ${each}`);
  return records.map(({ worker }) => worker);
}

console.log(machine());
const redis = await startRedis(folder("redis"));
const workers = Array.from({ length: WORKERS }, (_, index) => {
  const args = [CLI, "worker", "--adapter", ADAPTER, "--queue", redis.url, "--jobs", String(JOBS)];
  return spawn(process.execPath, args, { env: envOf(`worker-${index}`), stdio: ["ignore", "ignore", "pipe"] });
});
try {
  await Promise.all(workers.map(({ stderr }) => once(stderr, "data")));
  const megabytes = async (name) => (await redis.figure(name)) / 2 ** 20;
  const idle = await megabytes("used_memory");
  batch("local", LOCAL_RUNS, "--jobs", String(WORKERS * JOBS));
  const names = batch("queued", RUNS, "--queue", redis.url);
  const shares = [...new Set(names)].map((name) => names.filter((one) => one === name).length);
  console.log(`The workers made ${shares.join(", ")}. Redis held ${idle.toFixed(1)} MB before.`);
  target("Redis's peak memory", await megabytes("used_memory_peak"), 8, " MB");
} finally {
  for (const worker of workers) worker.kill("SIGKILL");
  await redis.close();
}
