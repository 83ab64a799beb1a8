import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { CLI } from "./project.js";
import { ADAPTER, startRedis, TRIVIAL_PATH } from "./redis.js";
import { trial, until } from "./trial.js";

export const USUAL_KEY = "tiny-made-up-5d2e8f1a7b3c9e4d";

/** A trial on the trivial host, a Redis, and workers whose homes and temporary folders are their own. */
export async function fleet(redisOptions) {
  const made = trial({});
  const folder = (name) => {
    mkdirSync(join(made.root, name), { recursive: true });
    return join(made.root, name);
  };
  const redis = await startRedis(folder("redis"), redisOptions);
  onTestFinished(() => redis.close());
  // Every test's sandbox opens the same folder, so that one preflight serves them all.
  const gates = join(made.env.XDG_CACHE_HOME, "gates");
  mkdirSync(gates, { recursive: true });
  const gate = mkdtempSync(join(gates, "gate-"));
  const flags = (more) => ["--adapter", ADAPTER, "--queue", redis.url, "--queue-lock", "3", ...more];
  // The coordinator has no host and no login.
  const env = { PATH: "/usr/bin:/bin", TRIAL_KEY: "" };
  return {
    ...made,
    redis,
    gate,
    /** A prompt whose agent signs in at the gate, and waits there until `open`. */
    held: `reply; echo >> ${gate}/started; until [ -e ${gate}/open ]; do sleep 0.1; done; reply done`,
    open: (name = "open") => writeFileSync(join(gate, name), ""),
    started: () => (existsSync(join(gate, "started")) ? readFileSync(join(gate, "started")).length : 0),
    /** One case in one arm. */
    ask: (prompt, repeats, more) =>
      made.change({
        hosts: ["trivial"],
        arms: { plain: {} },
        sandbox: { write: [gates] },
        cases: [{ id: "only", prompt, checks: [{ answer: { contains: "done" } }] }],
        skill: undefined,
        repeats,
        ...more,
      }),
    /** Has these keys expire now. Each would have by itself within `ms`. */
    async hasten(pattern, ms) {
      const keys = await redis.client.keys(pattern);
      expect(keys).not.toEqual([]);
      for (const key of keys) {
        expect(await redis.client.pttl(key)).toSatisfy((left) => left !== -1 && left <= ms);
        await redis.client.del(key);
      }
    },
    coordinate: (...more) => made.start(flags(more), { env }),
    async worker(name, more = [], variables = {}) {
      const args = ["worker", "--adapter", ADAPTER, "--name", name, "--allow-write", gates, "--jobs", "2", ...more];
      const child = spawn(process.execPath, [CLI, ...args], {
        cwd: folder(name),
        env: {
          PATH: TRIVIAL_PATH + delimiter + made.env.PATH,
          HOME: folder(`${name}/home`),
          TMPDIR: folder(`${name}/tmp`),
          XDG_CACHE_HOME: made.env.XDG_CACHE_HOME,
          SKILLTRIAL_QUEUE: redis.url,
          TINY_KEY: USUAL_KEY,
          ...variables,
        },
      });
      onTestFinished(() => child.kill("SIGKILL"));
      const worker = { child, said: "", done: new Promise((resolve) => child.on("close", resolve)) };
      child.stderr.on("data", (text) => (worker.said += text));
      await until(() => worker.said.includes(" serves ") || child.exitCode !== null);
      expect(worker.said).toContain(" serves ");
      return worker;
    },
    records: (out = "out") =>
      readFileSync(join(made.dir, out, "records.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map(JSON.parse),
    /** Expects so many runs, each passed with one attempt and one record. Gives their workers. */
    eachOnce(runs) {
      const records = this.records();
      expect(records.map(({ repeat, pass }) => [repeat, pass])).toEqual(
        Array.from({ length: runs }, (_, index) => [index + 1, true]),
      );
      for (const { id } of records)
        expect(readdirSync(join(made.dir, "out/runs", id)).sort()).toEqual(["1", "record.json"]);
      return records.map(({ worker }) => worker);
    },
  };
}

export async function ends({ done }, code) {
  const result = await done;
  expect(result.code, result.stderr).toBe(code);
  return result;
}
