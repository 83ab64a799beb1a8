import { expect, test } from "vitest";
import { provider } from "../support/provider.js";
import { trial, until } from "../support/trial.js";

test("of batches that start together on one --out, one runs, and the others are told why not", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const model = await provider(() => held);
  const p = trial({ hosts: [model.entry("claude")], repeats: 2 });
  const batches = [p.start(), p.start(), p.start()];
  await until(() => batches.filter(({ child }) => child.exitCode !== null).length >= 2);
  await until(() => model.requests.length > 0);
  expect(JSON.parse((await p.cli(["report", "out", "--json"])).stdout).totals.missing).toBe(2);
  release([]);
  const results = (await Promise.all(batches.map(({ done }) => done))).sort((a, b) => a.code - b.code);
  expect(results.map(({ code }) => code)).toEqual([0, 3, 3]);
  for (const { stderr } of results.slice(1)) expect(stderr).toContain("out is in use by another batch");
  expect(p.records().map(({ attempts }) => attempts)).toEqual([1, 1]);
  expect(model.openings()).toHaveLength(2);
});
