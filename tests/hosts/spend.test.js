import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeUpTokens } from "../../src/stand-in/server.ts";
import { HANG, KEY, provider, refuse } from "../support/provider.js";
import { ends, fleet } from "../support/queue.js";
import { HOSTS, negative, trial, until } from "../support/trial.js";

const STEP = [{ shell: "true" }];
const LOOP = Array(50).fill(STEP);
const report = async (p) => JSON.parse((await p.cli(["report", "out", "--json"])).stdout);

/** Expects a spend to be what the stand-in charged for these requests. It makes up under 200 tokens of output for each. */
function expectCharged({ tokens }, requests) {
  const input = requests.reduce((total, request) => total + makeUpTokens(request, []).input, 0);
  expect(tokens).toBeGreaterThan(input);
  expect(tokens).toBeLessThan(input + 200 * requests.length);
}

test.each(HOSTS)(
  "on %s no request follows the one that reaches the cap, and the report has its spend",
  async (host) => {
    const model = await provider(() => LOOP);
    const p = trial({ hosts: [model.entry(host)], repeats: 2 });
    await p.run(3, ["--jobs", "1", "--max-tokens", "10"]);
    expect([model.requests.length, p.records()]).toEqual([1, []]);
    const { spent } = (await report(p)).totals;
    expectCharged(spent, model.requests);
    expect(spent.partial).toBe(false);
  },
);

test.each(HOSTS)("a run on %s whose last reply passes the cap is recorded", async (host) => {
  const model = await provider();
  const p = trial({ hosts: [model.entry(host)], repeats: 2 });
  await p.run(3, ["--jobs", "1", "--max-tokens", "10"]);
  expect([model.requests.length, p.records()]).toMatchObject([1, [{ status: "ok", trigger: "clean" }]]);
});

test("what a killed batch had spent is reported, and is counted once when the run is made again", async () => {
  let isHung = true;
  const model = await provider(({ turn }) => (isHung && turn === 2 ? HANG : [STEP, STEP]));
  const p = trial({ hosts: [model.entry("claude")] });
  const { child, done } = p.start();
  await until(() => model.requests.length === 3);
  child.kill("SIGKILL");
  await done;
  const answered = () => model.requests.filter((_, index) => index !== 2);
  const killed = (await report(p)).totals.spent;
  expectCharged(killed, answered());
  expect(killed.partial).toBe(true);
  isHung = false;
  await p.run(0);
  const [record] = p.records();
  expect([record.attempts, record.lost_attempts, p.stored()]).toEqual([1, 1, [record]]);
  expectCharged(record.spent, answered());
  expect((await report(p)).totals.spent).toEqual(record.spent);
});

const SPENT = refuse(429, { error: { type: "insufficient_quota", code: "insufficient_quota", message: "Spent." } });

test.each([
  ["a spent quota", SPENT, "its quota is spent"],
  ["a refused login", refuse(401), "refused"],
])("%s ends the runs that are waiting for a reply", async (_, denial, message) => {
  const model = await provider((_, run) => (run === 1 ? HANG : denial));
  const p = trial({ hosts: [model.entry("codex")], repeats: 4 });
  expect((await p.run(3, ["--jobs", "2"])).stderr).toContain(message);
  expect([model.requests.length, p.records().length]).toEqual([2, 1]);
});

test.each(HOSTS)("on %s a refusal is never tried again, and a capped reply only when asked for", async (host) => {
  let isRaised = false;
  const model = await provider(({ text }) => {
    if (text.includes("the filtered task")) return { parts: [{ text: "No." }], filtered: true };
    return isRaised ? [] : { parts: [{ text: "It begins" }], capped: true };
  });
  const p = trial({ hosts: [model.entry(host)], cases: [negative("filtered"), negative("long")] });
  const { stdout, stderr } = await p.run(0);
  expect(stdout).toMatch(/1 refused, 1 at the output cap.*--retry-capped/s);
  expect(stderr).not.toMatch(/Trying again|To run what is left/);
  expectCharged((await report(p)).totals.spent, model.requests);
  const asked = model.requests.length;
  isRaised = true;
  await p.run(0);
  expect(model.requests).toHaveLength(asked);
  expect((await p.run(0, ["--retry-capped"])).stdout).toContain("1 run reached the provider's cap on output");
  expect(p.records()).toMatchObject([
    { error: { kind: "refusal" }, attempts: 1 },
    { trigger: "clean", attempts: 2, capped_attempts: 1 },
  ]);
  expect(existsSync(join(p.dir, "out/spend"))).toBe(false);
});

test("a worker forwards no request after the cap, and what a killed worker had spent is kept", async () => {
  let isHung = false;
  const model = await provider(({ turn }) => (isHung && turn === 1 ? HANG : [STEP, STEP]));
  const f = await fleet();
  f.change({ hosts: [model.entry("codex")] });
  const serve = (name) => f.worker(name, ["--host", "codex", "--allow-env", "TRIAL_KEY"], { TRIAL_KEY: KEY });
  const first = await serve("first");
  await ends(f.coordinate("--max-tokens", "10"), 3);
  expect(model.requests).toHaveLength(1);

  isHung = true;
  const run = f.coordinate("--max-tokens", "10000000");
  await until(() => model.requests.length === 3);
  isHung = false;
  await serve("second");
  first.child.kill("SIGKILL");
  await ends(run, 0);
  const [record] = f.records();
  expect(record).toMatchObject({ worker: "second", attempts: 2, lost_attempts: 1, spent: { partial: true } });
  expectCharged(
    record.spent,
    model.requests.filter((_, index) => index !== 2),
  );
});

test("--max-cost ends a run as soon as a model with no price answers it", async () => {
  const model = await provider(() => ({ parts: [{ text: "It begins" }], capped: true, model: "home-made" }));
  const p = trial({ hosts: [model.entry("codex", { model: "gpt-4.1" })], repeats: 3 });
  expect((await p.run(3, ["--jobs", "1", "--max-cost", "5"])).stderr).toContain("(home-made answered it)");
  expect(model.requests).toHaveLength(1);
});
