import { expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { renderMarkdown } from "../../../src/report/markdown.ts";
import { casesOf, madeUp } from "../../support/results.js";

const GATES = [
  { rule: "better", over: "none" },
  { rule: "no_worse_than", over: "none", bound: 0.05 },
];

/** Twelve cases of five runs, which only the skill's arm passes. `own` and `other` name the model of the nth run. */
function trialAnsweredBy(own, other, skillPasses = true) {
  const arm = (pass, modelOf) =>
    casesOf(12, (index) => Array.from({ length: 5 }, (_, n) => ({ pass, model: modelOf(index * 5 + n) })));
  return madeUp({ none: arm(!skillPasses, other), skill: arm(skillPasses, own) }, { gates: GATES });
}
const always = (model) => () => model;
const share = (percent) => (n) => ((n * 37) % 60 < 0.6 * percent ? "big" : "small");

test.each([true, false])("arms that different models answered give no finding and decide no gate", (skillPasses) => {
  const summary = summarize(trialAnsweredBy(always("big"), always("small"), skillPasses));
  expect(summary.comparisons).toMatchObject([{ verdict: "inconclusive", models_differ: true }]);
  expect(summary.comparisons[0].caveats[0]).toContain('"skill" by big; "none" by small');
  for (const { state, detail } of summary.gates)
    expect([state, detail]).toEqual(["inconclusive", expect.stringContaining('"skill" by big; "none" by small')]);
  expect(summary.ladders[1].helped).toMatchObject({ state: "unclear", text: expect.stringContaining("models differ") });
  expect(renderMarkdown(summary)).not.toMatch(/is (better|worse) than/);
});

test.each([
  ["a router gives both a like mix", share(50), share(40), false, 0],
  ["one run fell back", (n) => (n === 0 ? "small" : "big"), always("big"), false, 1],
  ["some runs name no model", (n) => (n % 2 ? null : "big"), always("big"), false, 0],
  ["a router favours one arm", share(70), share(35), true, 1],
  ["a second model joins every run of one arm", always("big, small"), always("small"), true, 1],
  ["the arms share none of many models", (n) => `a${n}`, (n) => `b${n}`, true, 1],
])("where %s", (_, own, other, differ, caveats) => {
  const { comparisons, gated } = summarize(trialAnsweredBy(own, other));
  expect([comparisons[0].models_differ, comparisons[0].caveats.length]).toEqual([differ, caveats]);
  expect(gated).toBe(differ ? "inconclusive" : "passed");
});

test("arms that ask for different models are compared as usual", () => {
  const results = trialAnsweredBy(always("big"), always("small"));
  results.manifest.trial.arms[1].model = { "*": "big" };
  expect(summarize(results)).toMatchObject({ gated: "passed", comparisons: [{ verdict: "better", caveats: [] }] });
});
