// Gates, the ladder and JUnit, where some runs measured nothing.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { renderJunit } from "../../../src/report/junit.ts";
import { casesOf, madeUp, passes } from "../../support/results.js";

const alike = (cases, runs) => casesOf(cases, () => runs);
const times = (count, run) => Array(count).fill(run);
const gateOn = (arms, gate, options) => summarize(madeUp(arms, { gates: [gate], ...options })).gates[0];
const ladderOf = (arms, options) => summarize(madeUp(arms, options)).ladders.find(({ arm }) => arm === "skill");

const TIMED_OUT = { status: "timeout", trigger: "unknown" };
const UNDECIDED = { checks: [{ name: "tests", dimension: "outcome", pass: null, detail: "not graded" }] };
const costing = (cost_usd, more) => ({ pass: true, cost_usd, ...more });

describe("a gate on a value", () => {
  test("does not pass on one run of four, and says why and what to do", () => {
    const gate = { rule: "at_least", bound: 0.9, measure: "trigger" };
    const summary = summarize(madeUp({ skill: { a: ["fired", ...times(3, TIMED_OUT)] } }, { gates: [gate] }));
    expect(summary.gated).toBe("inconclusive");
    expect(summary.gates[0].detail).toMatch(
      /3 of 4 runs are unmeasured \(3 timed out\).* would be 25%\. Raise "timeout"/,
    );
    expect(summary.ladders[0].loaded).toMatchObject({ state: "unclear", text: "1/1, 3 unmeasured" });
    expect(renderJunit(summary)).toMatch(
      /<failure message="inconclusive: .*<skipped message="trigger 1\/1, 3 unknown"/s,
    );
  });

  test.each([
    ["at_least", 0.5, "passed"],
    ["at_least", 0.6, "inconclusive"],
    ["at_least", 0.75, "inconclusive"],
    ["at_least", 0.76, "failed"],
    ["at_most", 0.75, "passed"],
    ["at_most", 0.7, "inconclusive"],
    ["at_most", 0.5, "inconclusive"],
    ["at_most", 0.49, "failed"],
  ])("two passes, a failure and an unknown, %s %d: %s", (rule, bound, state) => {
    expect(gateOn({ skill: { a: [true, true, false, UNDECIDED] } }, { rule, bound }).state).toBe(state);
  });

  test("counts a case that no run measured, and one with too few for pass^k", () => {
    const gate = { rule: "at_least", bound: 0.9 };
    expect(gateOn({ skill: { a: [true], b: [UNDECIDED] } }, gate).state).toBe("inconclusive");
    const skill = { a: [true, true], b: [true, UNDECIDED] };
    expect(["pass^2", "pass@2"].map((measure) => gateOn({ skill }, { ...gate, measure }).state)).toEqual([
      "inconclusive",
      "passed",
    ]);
  });

  test("does not count a case that cannot have the measure", () => {
    const cases = { b: { checks: [{ name: "tests", dimension: "outcome", kind: "review", question: "Good?" }] } };
    const skill = { a: [true], b: [{ pass: true, hard_pass: null }], c: ["fired"] };
    expect(gateOn({ skill }, { rule: "at_least", bound: 1, measure: "hard_pass" }, { cases }).state).toBe("passed");
  });

  test.each([
    ["usd", "at_most", 5, costing(null), "inconclusive"],
    ["usd", "at_most", 0.6, costing(null), "inconclusive"],
    ["usd", "at_most", 0.4, costing(null), "failed"],
    ["usd", "at_most", 0.6, costing(0.5, { stopped_early: true }), "failed"],
    ["usd", "at_least", 0.5, costing(null), "passed"],
    ["usd", "at_least", 0.6, costing(null), "inconclusive"],
    ["tokens", "at_most", 1e9, costing(1, { usage_complete: false }), "inconclusive"],
    ["seconds", "at_most", 1e9, costing(1, { stopped_early: true }), "inconclusive"],
    ["cost_per_pass", "at_most", 2, { ...UNDECIDED, cost_usd: 1 }, "passed"],
    ["cost_per_pass", "at_most", 1.5, { ...UNDECIDED, cost_usd: 1 }, "inconclusive"],
  ])("%s %s %d, with one run of $1 and %j: %s", (measure, rule, bound, run, state) => {
    expect(gateOn({ skill: { a: [costing(1), run] } }, { measure, rule, bound }).state).toBe(state);
  });

  test.each([["error"], [null]])("stays incomplete with a run that is %j, and counts it against the gate", (run) => {
    expect(gateOn({ skill: { a: [true, run] } }, { rule: "at_least", bound: 0.9 })).toMatchObject({
      state: "incomplete",
      detail: expect.stringContaining("would be 50%"),
    });
  });
});

describe("a gate on a comparison", () => {
  const better = { rule: "better", over: "none" };
  const margin = { rule: "no_worse_than", over: "none", bound: 0.1 };

  test.each([
    [[false, false], [true, UNDECIDED], "passed"],
    [[false, UNDECIDED], [true, UNDECIDED], "inconclusive"],
    [[true, UNDECIDED], [false, false], "failed"],
    [[true, UNDECIDED], [false, UNDECIDED], "inconclusive"],
  ])("twelve cases of %j against %j: %s", (none, skill, state) => {
    const arms = { none: alike(12, none), skill: alike(12, skill) };
    expect([better, margin].map((gate) => gateOn(arms, gate).state)).toEqual([state, state]);
  });

  test("counts the cases that were left out of it", () => {
    const arms = {
      none: casesOf(12, (index) => [index >= 6]),
      skill: casesOf(12, (index) => [index < 6 || UNDECIDED]),
    };
    expect(gateOn(arms, better)).toMatchObject({ state: "inconclusive", detail: expect.stringContaining("0 points") });
  });

  test.each([[better], [margin]])("an unmeasured amount has no upper bound, for %j", (gate) => {
    const stateWith = (none, skill) =>
      gateOn(
        {
          none: { ...alike(12, times(3, costing(1))), ...none },
          skill: { ...alike(12, times(3, costing(0.1))), ...skill },
        },
        { ...gate, measure: "usd" },
      ).state;
    expect(stateWith({}, { c1: [costing(0.1), costing(0.1), costing(null)] })).toBe("inconclusive");
    expect(stateWith({ c1: [costing(1), costing(1), costing(null)] }, {})).toBe("passed");
    expect(stateWith({ c1: times(3, costing(null)) }, {})).toBe("inconclusive");
  });

  test("allows for the unmeasured runs of the other tests in its family", () => {
    const none = alike(12, [false, false, true]);
    const doubtful = { none, skill: casesOf(12, (index) => passes(index < 6 ? 3 : 1, 3)) };
    expect(gateOn({ ...doubtful, other: alike(12, [true, true, UNDECIDED]) }, better).state).toBe("passed");
    expect(gateOn({ ...doubtful, other: alike(12, [true, UNDECIDED, UNDECIDED]) }, better)).toMatchObject({
      state: "inconclusive",
      detail: expect.stringContaining("other tests of its family"),
    });
  });
});

test("a gate that is decided is decided the same way however its unknown runs turn out", () => {
  const run = (chance) => fc.integer({ min: 0, max: 99 }).map((luck) => (luck < 8 ? null : luck < chance));
  const arm = (chance) => fc.array(fc.tuple(run(chance), run(chance), run(chance)), { minLength: 9, maxLength: 9 });
  const trials = fc
    .constantFrom([20, 95], [95, 20], [50, 80])
    .chain(([none, skill]) => fc.tuple(arm(none), arm(skill)));
  const gates = [
    { rule: "at_least", bound: 0.6 },
    { rule: "better", over: "none" },
    { rule: "no_worse_than", over: "none", bound: 0.1 },
  ];
  const decided = new Set();
  const property = fc.property(fc.noBias(trials), fc.infiniteStream(fc.boolean()), ([none, skill], luck) => {
    const statesWith = (unknown) => {
      const cells = (cases) => casesOf(9, (index) => cases[index].map((one) => one ?? unknown()));
      return summarize(madeUp({ none: cells(none), skill: cells(skill) }, { gates })).gates.map(({ state }) => state);
    };
    const [now, later] = [statesWith(() => UNDECIDED), statesWith(() => luck.next().value)];
    for (const [index, state] of now.entries()) {
      if (state === "inconclusive") continue;
      decided.add(`${index} ${state}`);
      expect(later[index]).toBe(state);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect(decided.size).toBe(6);
}, 60_000);

describe("the ladder", () => {
  test.each([
    [{ a: [...times(4, "fired"), "unknown"] }, "holds"],
    [{ a: ["fired", "error"] }, "unclear"],
    [{ a: ["fired", null] }, "unclear"],
    [{ a: ["missed", ...times(4, "unknown")] }, "unclear"],
    [{ a: ["missed", "unknown"] }, "fails"],
    [{ a: ["unknown"], b: ["clean"] }, "unclear"],
    [{ a: ["fired"], b: ["clean", { trigger: "unknown", should_trigger: false }] }, "unclear"],
  ])("for %j, loaded %s", (skill, state) => {
    expect(ladderOf({ skill }).loaded.state).toBe(state);
  });

  test("a process check that was unknown is not followed", () => {
    const run = (...results) => ({
      checks: results.map((pass, index) => ({ name: `step${index}`, dimension: "process", pass, detail: "" })),
    });
    expect(ladderOf({ skill: { a: [run(true), run(true)] } }).followed.state).toBe("holds");
    expect(ladderOf({ skill: { a: [run(true), run(null)] } }).followed.text).toBe('"step0" 1/1, 1 unmeasured');
    expect(ladderOf({ skill: { a: [run(true, null)] } }).followed.state).toBe("unclear");
  });

  test("a gain that the unmeasured runs could undo has not helped", () => {
    const { helped } = ladderOf({ none: alike(8, [false, "error"]), skill: alike(8, [true, UNDECIDED]) });
    expect(helped).toMatchObject({ state: "unclear", advice: expect.stringContaining("16 of 32 runs are unmeasured") });
  });

  test("a baseline passes nearly everything only if its own counts say so", () => {
    const adviceOn = (none, skill, options) => ladderOf({ none, skill }, options).helped.advice;
    const twoOfFive = casesOf(5, (index) => [index < 2]);
    const withErrors = casesOf(5, (index) => [index < 2 || "error"]);
    expect(adviceOn(twoOfFive, withErrors)).toMatch(
      /^In the comparison with "none", 3 of 10 runs are unmeasured \(3 in error/,
    );
    expect(adviceOn(withErrors, alike(5, [true]))).not.toContain("nearly everything");
    expect(adviceOn(alike(5, [true]), withErrors)).toContain('"none" already passes nearly everything (5 of 5 runs)');
    const compare = [{ arm: "skill", over: "none", cases: ["c1", "c2"] }];
    expect(adviceOn(twoOfFive, twoOfFive, { compare })).toContain("everything in the cases compared (2 of 2 runs)");
  });
});
