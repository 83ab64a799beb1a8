import { describe, expect, test } from "vitest";
import {
  compareInputs,
  renderCompared,
  renderHtml,
  renderMarkdown,
  renderTerminal,
  summarize,
} from "../../../src/index.ts";
import { boundDifference, countTiedCasesNeeded } from "../../../src/stats/bounds.ts";
import { compareAmounts, compareRates } from "../../../src/stats/effect.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { folder } from "../../support/folders.js";
import { casesOf, madeUp, writeResults } from "../../support/results.js";

const using = (tokens) => ({ usage: { input: tokens, cached: 0, output: 0 }, cost_usd: tokens / 1e5 });
/** An arm of one repeat, whose first `failing` cases fail. */
const arm = (cases, failing, more) => casesOf(cases, (index) => [{ pass: index >= failing, ...more }]);
const none = (cases, failing = 0, more = {}) => arm(cases, failing, { ...using(600), loaded: false, ...more });
const skill = (cases, failing = 0, more = {}) => arm(cases, failing, { ...using(1000), loaded: true, ...more });
const answerTo = (arms, options) => summarize(madeUp(arms, options)).answers[0];
const AS_WELL = "This model does as well without the skill, for 40% fewer tokens.";

test("every format opens with the answer", async () => {
  const results = madeUp({ none: none(31), skill: skill(31) });
  const summary = summarize(results);
  expect(summary.answers).toMatchObject([{ arm: "skill", over: "none", verdict: "as-well", sentence: AS_WELL }]);
  expect(summary.answers[0].detail).toContain("a loss of 10 points or more is ruled out");
  for (const text of [renderTerminal(summary), renderMarkdown(summary), await renderHtml(results)])
    expect(text).toMatch(new RegExp(`${AS_WELL}.*The ladder`, "s"));
});

test.each([
  ["helps", { none: none(20, 10), skill: skill(20) }, "The skill helps this model, by 50 points, for 67% more tokens."],
  [
    "harms",
    { none: none(20), skill: skill(20, 10) },
    "The skill does harm: this model does better without it, by 50 points, for 40% fewer tokens.",
  ],
  ["as-well", { none: none(31, 0, using(1000)), skill: skill(31) }, "This model does as well without the skill."],
  [
    "cannot-tell",
    { none: none(10), skill: skill(10) },
    "This trial cannot tell whether the skill helps. It rules out a gain of more than 28 points, and a loss of more than 28 points.",
  ],
  ["cannot-tell", { none: none(2), skill: skill(2) }, "This trial cannot tell whether the skill helps."],
  [
    "cannot-tell",
    { none: none(40, 40), skill: skill(40, 40) },
    "This trial cannot tell whether the skill helps: no run passed in either arm.",
  ],
  [
    "not-loaded",
    { none: none(40), skill: { ...skill(40), ...skill(9, 0, { loaded: false }) } },
    'This trial cannot tell whether the skill helps: "skill" was seen to load it in time in 31 of 40 runs.',
  ],
])("%s, whichever arm comes first: %#", (verdict, arms, sentence) => {
  expect(answerTo(arms)).toMatchObject({ verdict, sentence });
  expect(answerTo({ skill: arms.skill, none: arms.none })).toMatchObject({ verdict, sentence });
});

describe('"as well" is not said', () => {
  const [tied, needed] = [{ none: none(31), skill: skill(31) }, countTiedCasesNeeded(0.1)];
  test.each([
    ["one case short", { none: none(needed - 1), skill: skill(needed - 1) }],
    ["if an error may hide a loss", { ...tied, none: { ...tied.none, c1: ["error"] } }],
    ["if a missing run may", { ...tied, none: { ...tied.none, c1: [null] } }],
    [
      "if the sandbox may have failed the skill",
      { none: none(31, 2), skill: skill(31, 2, { blocked: ["a.example"] }) },
    ],
    ["if other models answered", { ...tied, none: none(31, 0, { model: "model-2" }) }],
    [
      "on the strength of negative cases",
      { none: none(31), skill: { ...skill(31), ...skill(5, 0, { trigger: "clean" }) } },
    ],
  ])("%s", (_, arms) => expect(answerTo(arms).verdict).toBe("cannot-tell"));
});

test("no harm is laid to a skill that never loaded, or whose runs were blocked", () => {
  expect(answerTo({ none: none(20), skill: skill(20, 10, { loaded: false }) }).verdict).toBe("not-loaded");
  expect(answerTo({ none: none(20), skill: skill(20, 10, { blocked: ["a.example"] }) }).verdict).toBe("cannot-tell");
});

test("no saving is claimed if a run did not report its tokens", () => {
  const arms = { none: { ...none(31), ...none(1, 0, { usage_complete: false }) }, skill: skill(31) };
  expect(answerTo(arms)).toMatchObject({ sentence: "This model does as well without the skill.", tokens: null });
});

test("a placebo is named, since its tokens are not those of having no skill", () => {
  const results = madeUp({ placebo: none(31), skill: skill(31) });
  results.manifest.trial.arms[0].skills[0].altered = "placebo";
  expect(summarize(results).answers[0].sentence).toMatch(/^"placebo" without the skill does as well as "skill"/);
});

test("a rehearsal speaks of the stand-in, and two arms with the skill get no answer", () => {
  expect(answerTo({ none: none(31), skill: skill(31) }, { rehearsal: true }).sentence).toMatch(/^The stand-in does/);
  expect(answerTo({ old: skill(31), skill: skill(31) })).toBeUndefined();
});

describe("a new model with no skill, against an old one with it", () => {
  const [fresh, old] = [none(31, 0, { model: "new-1" }), skill(31, 0, { model: "old-1" })];
  const SAID = "new-1 without the skill does as well as old-1 with it, for 40% fewer tokens and 40% less money.";
  const store = (...args) => writeResults(folder(), madeUp(...args));
  const hosts = { older: { none: none(31, 20, { model: "old-1" }), skill: old }, newer: { none: fresh, skill: fresh } };

  test("in two folders", () => {
    const compared = compareInputs([store({ skill: old }), store({ none: fresh })]);
    expect(renderCompared(compared)).toMatch(new RegExp(`^${SAID}`));
  });

  test("in two folders whose tasks differ", () => {
    const other = store({ none: fresh }, { cases: { c1: { prompt: "Another task." } } });
    expect(compareInputs([store({ skill: old }), other]).answers[0].sentence).toMatch(/cannot tell.*cases differ/);
  });

  test("on two host entries of one folder", () => {
    const out = store(null, { hosts });
    expect(compareInputs([out], { tests: ["none@newer:skill@older"] })).toMatchObject({
      answers: [{ arm: "skill@older", over: "none@newer", host: null, sentence: SAID }],
      comparisons: [{ same: 31, models_differ: false }],
    });
    expect(compareInputs([out], { tests: ["none@newer:none@older"] }).comparisons).toMatchObject([{ better: 20 }]);
    expect(() => compareInputs([out], { tests: ["none@newe:skill@older"] })).toThrow('Did you mean "none@newer"?');
    expect(() => compareInputs([out], { tests: ["none@newer:none"] })).toThrow("with itself");
  });

  test("in two arms that each name a model", () => {
    const results = madeUp({ skill: old, none: fresh });
    for (const one of results.manifest.trial.arms) one.model = { "*": `${one.name}-model` };
    expect(summarize(results).answers[0].sentence).toBe(SAID);
    expect(compareInputs([writeResults(folder(), results)]).answers[0].sentence).toBe(SAID);
  });
});

describe("in 2,000 seeded trials", () => {
  const DRAWS = 2000;
  const share = (label, holds) => {
    const random = makeRandom("answers", ...label);
    return Array.from({ length: DRAWS }, () => holds(random)).filter(Boolean).length / DRAWS;
  };
  /** Each gives a case's pass rates with the skill and without it. The mean gain is 10 points, so "as well" is false. */
  const WORLDS = {
    "one case in ten": (random) => [1, random() < 0.1 ? 0 : 1],
    "every case a little": () => [0.98, 0.88],
    "cases that differ both ways": (random) => (random() < 0.15 ? [1, 0] : random() < 0.05 / 0.85 ? [0, 1] : [1, 1]),
  };

  // The numbers of cases are the worst ones: the fewest that allow no lost case, one, and two.
  test.each([
    ["one case in ten", 31, 1],
    ["one case in ten", 49, 1],
    ["one case in ten", 65, 1],
    ["every case a little", 40, 3],
    ["cases that differ both ways", 50, 1],
  ])('"as well" is false in at most 1 in 20: %s, %i cases', (world, cases, runs) => {
    const said = share([world, cases], (random) => {
      const draw = (rate) => ({ runs, hits: Array.from({ length: runs }, random).filter((one) => one < rate).length });
      const pairs = Array.from({ length: cases }, () => WORLDS[world](random).map(draw));
      const effect = compareRates(
        pairs.map(([arm, over]) => ({ arm, over })),
        "two-sided",
      );
      return boundDifference(effect, cases).high < 0.1;
    });
    expect(said).toBeGreaterThan(0);
    expect(said).toBeLessThanOrEqual(0.05);
  });

  test("a saving that does not exist is claimed at most 5% of the time", () => {
    const claimed = share(["tokens"], (random) => {
      const pairs = Array.from({ length: 8 }, () => ({ arm: Math.exp(random() / 20), over: Math.exp(random() / 20) }));
      const { excludes_zero, difference } = compareAmounts(pairs, "two-sided");
      return excludes_zero && difference > 0;
    });
    expect(claimed).toBeGreaterThan(0);
    expect(claimed).toBeLessThanOrEqual(0.05);
  });
});
