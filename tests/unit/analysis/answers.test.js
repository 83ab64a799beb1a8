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
import { compareAmounts, comparePooledRates, compareRates } from "../../../src/stats/effect.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { decide, findLevel } from "../../../src/stats/sequential.ts";
import { folder } from "../../support/folders.js";
import { casesOf, madeUp, writeResults } from "../../support/results.js";
import { runSequentially } from "../../support/sequential.js";

const using = (tokens) => ({ usage: { input: tokens, cached: 0, output: 0 }, cost_usd: tokens / 1e5 });
/** An arm of one repeat, whose first `failing` cases fail. */
const arm = (cases, failing, more) => casesOf(cases, (index) => [{ pass: index >= failing, ...more }]);
const none = (cases, failing = 0, more = {}) => arm(cases, failing, { ...using(600), loaded: false, ...more });
const skill = (cases, failing = 0, more = {}) => arm(cases, failing, { ...using(1000), loaded: true, ...more });
const answerTo = (arms, options) => summarize(madeUp(arms, options)).answers[0];
const isAsWell = (effect) => boundDifference({ ...effect, better: effect.higher, worse: effect.lower }).high < 0.1;
const AS_WELL = "This model does as well without the skill, for 40% fewer tokens.";

test("every format opens with the answer", async () => {
  const results = madeUp({ none: none(31), skill: skill(31) });
  const summary = summarize(results);
  expect(summary.answers).toMatchObject([{ arm: "skill", over: "none", verdict: "as-well", sentence: AS_WELL }]);
  expect(summary.answers[0].detail).toContain('a lead of 10 points or more for "skill" is ruled out');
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
    "This trial cannot tell whether the skill helps. It rules out a gain of more than 26 points, and a loss of more than 26 points.",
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

test('the ladder, the comparison and the cases that always passed agree with "as well"', () => {
  const thrice = (arm) => Object.fromEntries(Object.entries(arm).map(([id, [run]]) => [id, [run, run, run]]));
  const arms = { none: thrice(none(29)), skill: thrice(skill(29)) };
  for (const results of [madeUp(arms), madeUp({ skill: arms.skill, none: arms.none })]) {
    const summary = summarize(results);
    expect(summary.ladders.find(({ arm }) => arm === "skill").helped.text).toBe('by at most 10 points over "none"');
    expect(renderTerminal(summary)).toMatch(/"none" does as well.*No difference between.*rests on these cases/s);
    for (const text of [renderTerminal(summary), renderCompared(compareInputs([writeResults(folder(), results)]))])
      expect(text).not.toMatch(/cannot tell|add cases:|Add harder|gives the answer away/);
  }
});

test('"as well" of two arms that mostly fail says to look at the checks', () => {
  expect(answerTo({ none: none(31, 30), skill: skill(31, 30) }).detail).toContain("make sure that the checks can pass");
});

describe("in a sequential trial", () => {
  const tied = (cases, more) => casesOf(cases, () => Array(5).fill({ pass: true, ...more }));
  const stop = (cases) =>
    summarize(runSequentially(madeUp({ none: tied(cases), skill: tied(cases, { loaded: true }) })));

  test('"as well" at an early look takes more cases, and the answer says how many', () => {
    const { answers, comparisons } = stop(36);
    expect([answers[0].verdict, comparisons[0].look.round]).toEqual(["cannot-tell", 2]);
    expect(answers[0].detail).toContain("usually takes 37 cases or more");
    expect(stop(37).answers[0].verdict).toBe("as-well");
  });

  test("a reused baseline does not bring a trial that was cut short to its last look", () => {
    const cut = casesOf(8, () => [true, null, null, null, null]);
    const results = madeUp({ none: tied(8, { pass: false }), skill: cut }, { trial: { sequential: true } });
    expect(summarize(results).comparisons).toMatchObject([{ look: { round: 1 }, verdict: "inconclusive" }]);
  });
});

// With one repeat a case is better, tied or worse, so the chance can be added up without a simulation.
test.each([29, 30, 31, 49])('the exact chance of a false "as well" in %i cases is under 1 in 20', (cases) => {
  const choose = (n, k) => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
  const pair = (arm, over) => ({ arm: { hits: arm, runs: 1 }, over: { hits: over, runs: 1 } });
  const said = [];
  for (let up = 0; up <= cases; up++)
    for (let down = 0; up + down <= cases; down++) {
      const pairs = Array.from({ length: cases }, (_, at) => pair(+(at < up), +(at >= cases - down)));
      if (isAsWell(compareRates(pairs, "two-sided"))) said.push([up, down]);
    }
  const chances = [0, 0.002, 0.01, 0.03, 0.1, 0.2, 0.45].map((loss) =>
    said.reduce((total, [up, down]) => {
      const ways = choose(cases, up) * choose(cases - up, down);
      return total + ways * (loss + 0.1) ** up * loss ** down * (0.9 - 2 * loss) ** (cases - up - down);
    }, 0),
  );
  expect(Math.max(...chances)).toBeGreaterThan(0.03);
  expect(Math.max(...chances)).toBeLessThan(0.05);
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

test("too few cases rule out nothing, and do not say that tokens are alike", () => {
  const { sentence, detail, most_loss } = answerTo({ none: none(3, 3), skill: skill(3) });
  expect([sentence, most_loss]).toEqual(["This trial cannot tell whether the skill helps.", null]);
  expect(detail).toContain("The cases are too few to show a difference in tokens.");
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

test.each([
  ["/greet", /^This model does as well without the skill/],
  ["$kit:greet ", /^This model does as well without the skill/],
  ["/greet Be brief.", /^"none" without the skill does as well as "skill"/],
  ["/other", /^"none" without the skill does as well as "skill"/],
])("the prefix %j is a second difference between the arms, unless it only calls the skill", (prefix, sentence) => {
  const results = madeUp({ none: none(31), skill: skill(31) });
  results.manifest.trial.arms[1].prompt_prefix = prefix;
  expect(summarize(results).answers[0].sentence).toMatch(sentence);
});

test("if no run passed, the first step is to read a failed run", () => {
  const [step] = summarize(madeUp({ none: none(8, 0, { pass: false }), skill: skill(8, 0, { pass: false }) }))
    .ladders[1].steps;
  expect(step).toMatchObject({
    advice: expect.stringMatching(/^No run passed/),
    run: expect.stringContaining(".skill."),
  });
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

  test("a run is not passed off as its own confirmation", () => {
    const reused = { from: "before", started: "2026-01-01", spent: {} };
    const [before, again] = [store({ none: none(8) }), store({ none: none(8, 0, { reused, seconds: 11 }) })];
    const copied = store({ none: none(8, 0, { reused }) });
    const listCaveats = (other) => compareInputs([before, other]).comparisons[0].caveats.join(" ");
    expect(listCaveats(copied)).toContain("8 runs are in both arms");
    expect(listCaveats(again)).not.toContain("in both arms");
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
    ["one case in ten", 29, 1],
    ["one case in ten", 30, 1],
    ["one case in ten", 31, 1],
    ["every case a little", 29, 1],
    ["cases that differ both ways", 29, 1],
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
      return isAsWell(effect);
    });
    expect(said).toBeGreaterThan(0);
    expect(said).toBeLessThanOrEqual(0.05);
  });

  test.each([
    ["one case in ten", 37, 5],
    ["one case in ten", 49, 2],
    ["every case a little", 40, 3],
    ["cases that differ both ways", 50, 3],
  ])(
    'after a sequential stop, "as well" is false in at most 1 in 20: %s, %i cases, %i rounds',
    (world, cases, rounds) => {
      const said = share([world, cases, rounds], (random) => {
        const rates = Array.from({ length: cases }, () => WORLDS[world](random));
        let hits = rates.map(() => [0, 0]);
        for (let round = 1; ; round++) {
          hits = hits.map((own, at) => own.map((count, side) => count + (random() < rates[at][side])));
          const look = { round, rounds, cases: hits.filter(([a, b]) => a + b > 0 && a + b < 2 * round).length };
          const pairs = hits.map(([a, b]) => [{ arm: { hits: a, runs: round }, over: { hits: b, runs: round } }]);
          const effect = comparePooledRates(pairs, "two-sided", { level: findLevel(look, 2) });
          if (decide(effect.p, look, 2) !== "open") return isAsWell(effect);
        }
      });
      expect(said).toBeGreaterThan(0);
      expect(said).toBeLessThanOrEqual(0.05);
    },
  );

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
