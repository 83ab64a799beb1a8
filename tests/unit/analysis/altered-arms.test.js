// The ladder's advice for arms with `without` or `placebo`.
import { expect, test } from "vitest";
import { findAlteration } from "../../../src/analysis/ladder/rung.ts";
import { summarize } from "../../../src/analysis/summary.ts";
import { casesOf, madeUp } from "../../support/results.js";

const ALTERED = { lean: "without", placebo: "placebo" };

/** `runs` gives, for each arm, the one run of each of its eight cases. */
function climb(runs) {
  const results = madeUp(Object.fromEntries(Object.entries(runs).map(([arm, run]) => [arm, casesOf(8, () => [run])])));
  for (const arm of results.manifest.trial.arms)
    arm.skills = arm.skills.map((skill) => ({ ...skill, altered: ALTERED[arm.name] }));
  return Object.fromEntries(summarize(results).ladders.map((ladder) => [ladder.arm, ladder]));
}

test("a tie with the whole skill does not make a cut safe, whichever arm is first", () => {
  const advice = expect.stringMatching(/whether what "lean" lacks is needed, so that cut is not known to be safe/);
  expect(climb({ skill: true, lean: true }).lean.helped).toMatchObject({ state: "unclear", advice });
  expect(climb({ lean: true, skill: true }).skill.helped).toMatchObject({ state: "unclear", advice });
  expect(climb({ none: true, lean: true }).lean.helped.advice).toContain('"none" already passes nearly everything');
});

test("an arm that does worse for a cut is not told to reword the skill", () => {
  expect(climb({ skill: true, lean: false }).lean.helped.advice).toContain("Keep what it lacks");
  const skipped = { pass: false, checks: [{ name: "tests", dimension: "process", pass: false, detail: "" }] };
  expect(climb({ lean: skipped }).lean.followed.advice).toContain("This arm lacks parts of the skill");
});

test("an ambient skill that was cut or replaced counts as altered", () => {
  const arms = [
    { name: "lean", skills: [], ambient: [{ name: "style", altered: "without" }] },
    { name: "whole", skills: [], ambient: [{ name: "style" }] },
  ];
  expect(arms.map(({ name }) => findAlteration({ trial: { arms } }, name))).toEqual(["without", undefined]);
});

test("a placebo is a baseline, wherever it stands", () => {
  const { skill, placebo } = climb({ skill: true, placebo: false });
  expect([skill.helped.state, placebo.advice]).toEqual(["holds", null]);
  expect(climb({ none: false, placebo: false }).placebo.advice).toBeNull();
});
