import { expect, test } from "vitest";
import { LOAD, provider } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

/** A dollar a token, so that the cost can be checked against the usage. */
const PRICE = { input: 1e6, cached: 1e6, output: 1e6 };
const STEP = [{ shell: "true" }];

test("runs that are stopped early count towards --max-tokens, and a higher cap goes on from there", async () => {
  const model = await provider(() => [...LOAD, [{ pause: 30 }]]);
  const p = trial({ hosts: [model.entry("claude")], repeats: 3, cases: [positive("one")] });
  expect((await p.run(3, ["--jobs", "1", "--max-tokens", "10"])).stderr).toContain("--max-tokens 10 is reached");
  expect(p.records()).toMatchObject([{ trigger: "fired", stopped_early: true }]);
  await p.run(0, ["--max-tokens", "10000000"]);
  expect(model.openings()).toHaveLength(3);
});

test("failed attempts count towards --max-cost, at the entry's price", async () => {
  const model = await provider(() => ({ parts: [{ text: "I will" }], filtered: true }));
  const p = trial({ hosts: [model.entry("codex", { price: PRICE })], repeats: 5 });
  expect((await p.run(3, ["--jobs", "1", "--max-cost", "1"])).stderr).toContain("--max-cost 1 is reached");
  const [{ usage, status, cost_source, spent }, ...others] = p.records();
  expect([status, cost_source, others]).toEqual(["error", "price", []]);
  expect(spent.cost_usd).toBeCloseTo(usage.input + usage.output);
});

test.each(["claude", "codex"])("a run of %s that never ends is ended at the cap, with no verdict", async (host) => {
  const model = await provider(() => Array(200).fill([{ pause: 0.1 }, ...STEP]));
  const p = trial({ hosts: [model.entry(host)], repeats: 2 });
  await p.run(3, ["--jobs", "1", "--max-tokens", "10"]);
  expect(model.requests.length).toBeLessThan(10);
  expect(p.records()).toEqual([]);
});

test("cost comes from the host or from list prices, and is marked so; else it is null", async () => {
  const model = await provider();
  const hosts = [
    model.entry("claude"),
    model.entry("codex", { model: "gpt-4.1" }),
    model.entry("codex", { name: "local", model: "home-made" }),
  ];
  const p = trial({ hosts });
  const { stderr } = await p.run(2, ["--max-cost", "5"]);
  expect(stderr).toContain("local has no known price for home-made");
  expect(model.requests).toEqual([]);
  expect((await p.run(0)).stdout).toContain("list price");
  expect(p.records().map(({ cost_source, cost_usd }) => [cost_source, cost_usd && cost_usd > 0])).toEqual([
    ["host", true],
    ["list", true],
    [null, null],
  ]);
});

test("a provider that reports no usage stops a capped batch", async () => {
  const model = await provider(() => ({ parts: [{ text: "Done." }], usage: false }));
  const p = trial({ hosts: [model.entry("codex")], repeats: 3 });
  expect((await p.run(3, ["--jobs", "1", "--max-tokens", "1000"])).stderr).toContain("cannot be kept");
  expect(model.openings()).toHaveLength(1);
});
