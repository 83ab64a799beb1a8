import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseOptions } from "../../../src/batch/forecast/proposal.ts";
import { Quoter } from "../../../src/batch/forecast/quote.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { project, skillFile } from "../../support/project.js";

function planTasks(hosts) {
  const cases = Array.from({ length: 10 }, (_, n) => ({
    prompt: `Task ${n}.`,
    checks: [{ answer: { contains: "x" } }],
  }));
  const trial = JSON.stringify({ skill: "./greet", hosts, cases, repeats: 4 });
  const { dir, home } = project({ "greet/SKILL.md": skillFile(), "trial.yaml": trial });
  return (options) => planTrial(join(dir, "trial.yaml"), { env: { HOME: home }, ...options });
}

test.each([
  [160, {}],
  [159, { repeats: 3 }],
  [40, { repeats: 1 }],
  [29, { sample: 7, repeats: 1 }],
  // Five cases on each host could show nothing, and ten on one could.
  [23, { hosts: ["claude"], repeats: 1 }],
  [9, { sample: 2, repeats: 1 }],
  [3, { hosts: ["claude"], sample: 1, repeats: 1 }],
  [1, { sample: 1, repeats: 1 }],
])("with room for %i runs, the proposal is %j", (room, expected) => {
  const plan = planTasks(["claude", "codex"]);
  const chosen = chooseOptions(plan(), (options) => plan(options).runs <= room);
  expect(chosen).toEqual(expected);
});

test("a range is assumed from the request's size, is replaced by earlier runs, and has no cost without a price", () => {
  const [cell] = planTasks([{ host: "codex", price: { input: 1e6, output: 1e6 } }])().cells;
  const facts = { model: "home-made", requestSize: 15_000 - cell.job.prompt.length, rates: null };
  const quote = (earlier, one = cell) => new Quoter(earlier, () => facts).quoteRun(one);
  // At the bottom there are 2 requests that grow from 3,000 tokens by 300, and at the top 12 from 5,000 by 2,000.
  const range = [6300 + 200, 192_000 + 6000];
  expect(quote(null)).toEqual({ tokens: range, cost_usd: range, basis: "assumed" });
  const earlier = { like: () => [{ spent: { tokens: 1000, cost_usd: 5 }, seconds: 1 }] };
  expect(quote(earlier)).toEqual({ tokens: [800, 1200], cost_usd: [4, 6], basis: "earlier" });
  const unpriced = { ...cell, job: { ...cell.job, host: { ...cell.job.host, price: null } } };
  expect(quote(null, unpriced)).toEqual({ tokens: range, cost_usd: null, basis: "assumed" });
});
