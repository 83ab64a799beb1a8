import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { makeRandom } from "../../src/stats/random.ts";
import { LOAD, provider } from "../support/provider.js";
import { HOSTS, negative, positive, trial, until } from "../support/trial.js";

const SEED = process.env.KILL_SEED ?? "1";
const RUNS = 12;

test(`a batch that is killed at random points and resumed records each run exactly once (seed ${SEED})`, async () => {
  const random = makeRandom("kills", SEED);
  const model = await provider(({ prompt }) => (prompt.includes("the yes task") ? LOAD : []));
  const cases = [positive("yes"), negative("no")];
  const p = trial({ hosts: HOSTS.map((host) => model.entry(host)), repeats: 3, cases });
  const kept = new Map();
  let kills = 0;
  for (;;) {
    const batch = p.start(["--jobs", "2"]);
    const hasEnded = () => batch.child.exitCode !== null;
    // By what has happened, not by the clock, so that a slow machine is killed at the same points and still gets on.
    const asked = model.requests.length;
    const points = [
      () => true,
      () => batch.output.stderr.includes("at a time"),
      () => model.requests.length > asked,
      () => readdirSync(join(p.dir, "out"), { recursive: true }).some((path) => path.startsWith(".partial/")),
      () => batch.output.stderr.includes("[1/"),
      () => batch.output.stderr.includes("[2/"),
    ];
    const point = points[Math.floor(random() * points.length)];
    await until(() => hasEnded() || attempt(point));
    await sleep(random() < 0.5 ? 0 : random() * 300);
    batch.child.kill("SIGKILL");
    const { code, stderr } = await batch.done;
    for (const record of p.stored()) {
      expect(record).toEqual(kept.get(record.id) ?? record);
      kept.set(record.id, record);
    }
    if (code === 0) break;
    expect(code, stderr).toBeNull();
    kills++;
  }
  expect(kills).toBeGreaterThan(3);
  const records = p.records();
  expect(new Set(records.map(({ id }) => id)).size).toBe(RUNS);
  expect(records).toHaveLength(RUNS);
  for (const record of records) {
    expect(record).toMatchObject({ status: "ok", attempts: 1, trigger: record.case === "yes" ? "fired" : "clean" });
    expect(readdirSync(join(p.dir, "out/runs", record.id)).sort()).toEqual(["1", "record.json"]);
  }
  await until(() => readdirSync(p.tmp).length === 0);
});

/** A folder may go while it is being listed. */
function attempt(condition) {
  try {
    return condition();
  } catch {
    return false;
  }
}
