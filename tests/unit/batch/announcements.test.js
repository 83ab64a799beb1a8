// What a batch says before it spends: its caps, how long it will take, and whether a stage has runs left to make.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { Budget } from "../../../src/batch/budget.ts";
import { describeDuration } from "../../../src/batch/forecast/estimate.ts";
import { isStageFinished } from "../../../src/batch/stages.ts";
import { runId } from "../../../src/model/record.ts";
import { recordFile } from "../../../src/results/read.ts";
import { project } from "../../support/project.js";

test.each([
  [{}, "The runs may use more than this. To set a cap, use --max-cost or --max-tokens."],
  [{ maxCost: 10 }, "This command stops at its cap of $10.00 (--max-cost)."],
  [
    { maxCost: 1, maxTokens: 5000 },
    "This command stops at its cap of $1.00 (--max-cost) or 5,000 tokens (--max-tokens).",
  ],
])("an estimate names the caps %j", (caps, sentence) => {
  expect(new Budget(caps).describeCaps()).toBe(sentence);
});

test("earlier runs add a time to an estimate, and no second cost", () => {
  const estimate = { runs: 4, unknown_runs: 2, seconds: 30, jobs: 2, source: "before", source_runs: 8, cost_usd: 1 };
  expect(describeDuration(estimate)).toBe(
    "Going by 8 runs in before, 4 of these runs will take about 30 s with 2 runs at a time.",
  );
});

test("a stage is finished once each of its runs has a record that needs no other attempt", () => {
  const plan = { out: project().dir, runs: 1, cells: [{ key: "0123456789abcdef", repeats: 1 }] };
  const id = runId(plan.cells[0].key, 1);
  const isFinishedWith = (fields) => {
    mkdirSync(dirname(recordFile(plan.out, id)), { recursive: true });
    writeFileSync(recordFile(plan.out, id), JSON.stringify({ id, ...fields }));
    return isStageFinished(plan);
  };
  expect(isStageFinished(plan)).toBe(false);
  expect(isFinishedWith({ status: "error", error: { kind: "auth" } })).toBe(false);
  expect(isFinishedWith({ status: "ok", error: null })).toBe(true);
});
