import { describe, expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { casesOf, madeUp, passes } from "../../support/results.js";

const alike = (cases, runs) => casesOf(cases, () => runs);
const judged = (arms, gate, options) => summarize(madeUp(arms, { gates: [gate], ...options }));
const stateOf = (...args) =>
  judged(...args)
    .gates.map(({ state }) => state)
    .join();
const [ALL, NONE] = [passes(3, 3), passes(0, 3)];
const costing = (cost_usd, pass = true) => [{ pass, cost_usd }];

describe("at_least and at_most judge the observed value", () => {
  test.each([
    ["at_least", 0.8, "passed"],
    ["at_least", 0.81, "failed"],
    ["at_most", 0.8, "passed"],
    ["at_most", 0.79, "failed"],
  ])("4 of 5, %s %d: %s", (rule, bound, state) => {
    expect(stateOf({ skill: alike(7, passes(4, 5)) }, { rule, bound })).toBe(state);
  });

  test.each([
    ["trigger", 0.25],
    ["loaded", 0.5],
    ["clean", 0.5],
    ["pass@2", 1],
    ["pass^2", 1 / 3],
    ["tests", 2 / 3],
    ["tokens", 1000],
    ["seconds", 10],
    ["cost_per_pass", 0.015],
  ])("%s is %d", (measure, value) => {
    const skill = { a: ["fired", "partial", "late", "missed", "unknown"], b: ["clean", "misfired"], c: passes(2, 3) };
    const [gate] = judged({ skill }, { rule: "at_most", bound: 0, measure }).gates;
    expect(gate).toMatchObject({ state: "failed", value: expect.closeTo(value, 9) });
  });

  test("unknowns are in no rate, and are told", () => {
    const gate = { rule: "at_least", bound: 0.5, measure: "trigger" };
    const [{ state, detail }] = judged({ skill: { a: ["fired", "unknown"] } }, gate).gates;
    expect([state, detail]).toEqual(["passed", "it is 100%, in the 1 of 2 runs that measured it"]);
    expect(stateOf({ skill: { a: ["unknown"] } }, gate)).toBe("inconclusive");
  });

  test("with no pass, the cost of one is above any bound", () => {
    expect(stateOf({ skill: { a: NONE } }, { rule: "at_most", bound: 5, measure: "cost_per_pass" })).toBe("failed");
  });
});

describe("no_worse_than judges the interval", () => {
  const gate = { rule: "no_worse_than", bound: 0.1, over: "none" };

  test("a margin of 0.1 needs 26 tied cases", () => {
    const tied = (cases) => stateOf({ none: alike(cases, ALL), skill: alike(cases, ALL) }, gate);
    expect([1, 25, 26].map(tied)).toEqual(["inconclusive", "inconclusive", "passed"]);
  });

  test("a clear drop fails, and a clear gain passes even a margin of 0", () => {
    expect(stateOf({ none: alike(8, ALL), skill: alike(8, NONE) }, gate)).toBe("failed");
    expect(stateOf({ none: alike(6, passes(2, 3)), skill: alike(6, ALL) }, { ...gate, bound: 0 })).toBe("passed");
  });

  test.each([
    [0.5, "passed"],
    [1.05, "passed"],
    [1.1, "inconclusive"],
    [1.3, "failed"],
  ])("less is better in an amount: %d times the cost is %s", (factor, state) => {
    const skill = casesOf(8, (index) => costing(factor * (index % 2 ? 1.01 : 0.99)));
    expect(stateOf({ none: alike(8, costing(1)), skill }, { ...gate, measure: "usd" })).toBe(state);
  });
});

describe("better judges the adjusted test", () => {
  const gate = { rule: "better", over: "none" };
  const gain = (cases) => ({ none: alike(cases, NONE), skill: alike(cases, ALL) });

  test("each state", () => {
    expect(
      [gain(6), gain(5), { none: alike(6, ALL), skill: alike(6, NONE) }].map((arms) => stateOf(arms, gate)),
    ).toEqual(["passed", "inconclusive", "failed"]);
  });

  test("it takes the side and the family of the comparison that it rests on", () => {
    const test = (alternative) => ({ compare: [{ arm: "skill", over: "none", alternative }] });
    expect(stateOf(gain(5), gate, test("greater"))).toBe("passed");
    expect(stateOf({ none: alike(6, ALL), skill: alike(6, NONE) }, gate, test("greater"))).toBe("failed");
    expect(stateOf(gain(6), gate, test("less"))).toBe("passed");
    const [{ state, detail }] = judged({ ...gain(6), other: alike(6, NONE) }, gate).gates;
    expect([state, detail]).toEqual(["inconclusive", expect.stringContaining("but it is one of 2 tests")]);
  });

  test("one case of 10/10 against 0/10 passes, for this prompt only", () => {
    const { gates, comparisons } = judged({ none: { a: passes(0, 10) }, skill: { a: passes(10, 10) } }, gate);
    expect(comparisons).toMatchObject([{ test: "fisher", p: expect.closeTo(2 / 184_756, 12) }]);
    expect(gates).toMatchObject([{ state: "passed", detail: expect.stringContaining("this prompt only") }]);
  });

  test("an arm that never passes never has the better cost per pass", () => {
    const skill = casesOf(20, (index) => costing(1.01, index < 8));
    const arms = { none: alike(20, costing(1, false)), skill };
    expect(stateOf(arms, { ...gate, measure: "cost_per_pass" })).toBe("passed");
    expect(stateOf(arms, { ...gate, measure: "cost_per_pass", arm: "none", over: "skill" })).toBe("failed");
  });
});

describe("scope", () => {
  const gate = { rule: "at_least", bound: 0.5 };
  const hosts = { claude: { skill: { a: ALL, b: ALL } }, codex: { skill: { a: passes(1, 3), b: NONE } } };

  test.each([
    [{}, "passed,failed"],
    [{ hosts: ["claude"] }, "passed"],
    [{ pool: true }, "passed"],
    [{ pool: true, bound: 0.6 }, "failed"],
    [{ pool: true, bound: 0.6, cases: ["a"] }, "passed"],
    [{ pool: true, bound: 0.6, tags: ["easy"] }, "passed"],
    [{ hosts: ["claude", "gemini"] }, "passed,incomplete"],
    [{ arm: "absent" }, "incomplete"],
  ])("%j: %s", (scope, states) => {
    expect(stateOf(null, { ...gate, ...scope }, { hosts, cases: { a: { tags: ["easy"] } } })).toBe(states);
  });

  test.each([["error"], [null], [{ pass: true, pending: "grading" }]])("a run that is %j lets no gate pass", (run) => {
    expect(judged({ skill: { a: [true, run] } }, gate)).toMatchObject({ gates: [{ state: "incomplete" }] });
    expect(judged({ skill: { a: ALL, b: [true, run] } }, { ...gate, cases: ["a"] }).gated).toBe("incomplete");
  });
});

test("one miss among thousands of runs is not shown as 100%", () => {
  const { gates } = judged({ skill: alike(1, passes(2499, 2500)) }, { rule: "at_least", bound: 1 });
  expect(gates).toMatchObject([{ state: "failed", detail: "it is 99.96%" }]);
});
