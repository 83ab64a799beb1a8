import { describe, expect, test } from "vitest";
import { formatP } from "../../../src/analysis/format.ts";
import { summarize } from "../../../src/analysis/summary.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";
import { casesOf, madeUp, passes } from "../../support/results.js";

const alike = (cases, runs) => casesOf(cases, () => runs);
const summaryOf = (arms, options) => summarize(madeUp(arms, options));
const on = (measure) => ({ compare: [{ arm: "skill", over: "none", measure }] });
const comparisonOf = (none, skill, options) => summaryOf({ none, skill }, options).comparisons[0];

describe("comparisons", () => {
  test("by default each arm meets the first, on each host, in one family", () => {
    const arms = { none: alike(8, [false]), skill: alike(8, [true]), other: alike(8, [false]) };
    const { comparisons } = summaryOf(null, { hosts: { claude: arms, codex: arms } });
    expect(comparisons.map(({ arm, host, p_adjusted, verdict }) => [arm, host, p_adjusted, verdict])).toEqual([
      ["skill", "claude", 4 / 128, "better"],
      ["skill", "codex", 4 / 128, "better"],
      ["other", "claude", 1, "inconclusive"],
      ["other", "codex", 1, "inconclusive"],
    ]);
  });

  test("families are adjusted apart", () => {
    const compare = ["a", "b", "b"].map((family) => ({ arm: "skill", over: "none", family }));
    const { comparisons } = summaryOf({ none: alike(6, [false]), skill: alike(6, [true]) }, { compare });
    expect(comparisons.map(({ p_adjusted }) => p_adjusted)).toEqual([1 / 32, 1 / 16, 1 / 16]);
  });

  test.each([
    [
      6,
      [false],
      [true],
      /^"skill" is better than "none" \(measure "pass", host "claude"\): \+100 points \(.*\), p = 0.031\.$/,
    ],
    [6, [true], [false], /^"skill" is worse than "none"/],
    [2, [false], [true], /cannot tell .*it would take at least 6 cases/],
    [5, [false], [true], /cannot tell .*it would take at least 6 cases/],
    [20, [true], [true], /cannot tell .*only large enough to show a difference of about \d+ points or more\.$/],
    [6, [true], ["error"], /no case was measured in both/],
  ])("%i cases of %j and %j end in a sentence", (cases, none, skill, sentence) => {
    expect(comparisonOf(alike(cases, none), alike(cases, skill)).sentence).toMatch(sentence);
  });

  test("fewer false claims are better", () => {
    const claiming = (false_claim) => alike(6, [{ pass: false, false_claim }]);
    const comparison = comparisonOf(claiming(true), claiming(false), on("false_claim"));
    expect(comparison).toMatchObject({ better: 6, worse: 0, difference: -1, verdict: "better" });
  });

  test("a check that held in an error is in no rate", () => {
    const broken = { status: "error", checks: [{ name: "tests", dimension: "outcome", pass: true, detail: "" }] };
    expect(comparisonOf(alike(2, [false, false]), alike(2, [false, broken]), on("tests")).values.arm).toBe(0);
  });

  test.each([
    [{ usage: { input: 0, cached: 0, output: 0 } }],
    [{ usage: null }],
    [{ usage_complete: false }],
    [{ stopped_early: true }],
  ])("a run with %j is in no comparison of tokens", (run) => {
    const comparison = comparisonOf(alike(3, [true]), { ...alike(3, [true]), c2: [run] }, on("tokens"));
    expect(comparison).toMatchObject({ same: 2, left_out: ["c2"], difference: 0 });
  });

  test("p is never rounded down to 0.05", () => {
    expect([0.203125, 0.05, 0.0502, 0.0009].map(formatP)).toEqual(["= 0.203", "= 0.05", "= 0.051", "< 0.001"]);
  });
});

describe("caveats", () => {
  const caveatsOf = (skill, options) => comparisonOf(alike(4, passes(1, 2)), skill, options).caveats.join(" ");

  test("a sound comparison has none", () => {
    expect(caveatsOf(alike(4, passes(2, 2)))).toBe("");
  });

  test.each([
    [[true, "error"], /lopsided: 4 of 8 in "skill", 0 of 8 in "none"\.$/],
    [passes(5, 5), /^$/],
    [[true, { pass: true, batch: 2 }], /in different batches: "skill" 1, 2; "none" 1/],
    [[true, { pass: true, host_version: "2" }], /on different host versions/],
  ])("runs of %j", (runs, caveat) => {
    expect(caveatsOf(alike(4, runs))).toMatch(caveat);
  });

  test("a case with no measured run is named, and so are runs that were stopped", () => {
    expect(caveatsOf({ ...alike(4, passes(1, 2)), c3: ["error", null] })).toMatch(/Left out.*: "c3"\./);
    expect(caveatsOf(alike(4, [true, { stopped_early: true }]), on("seconds"))).toContain("--no-early-stop");
  });
});

describe("the ladder", () => {
  const run = (trigger, pass, tested) => [{ trigger, pass, observed: { tested } }];
  const none = alike(6, [{ pass: false }]);
  const ladderOf = (arms, options) => summaryOf(arms, options).ladders.find(({ arm }) => arm === "skill");

  test.each([
    [run("missed", false, false), "loaded", /description/],
    [run("late", true, true), "loaded", /after the work has begun/],
    [run("partial", true, true), "loaded", /its page is not read/],
    [run("misfired", true, true), "loaded", /Narrow/],
    [run("fired", true, false), null, /Nothing says whether "tested" is wanted/],
    [run("fired", false, true), null, /No run passed in either arm/],
  ])("%j first fails at %s", (runs, rung, advice) => {
    expect(ladderOf({ none, skill: alike(6, runs) })).toMatchObject({
      first_failing: rung,
      advice: expect.stringMatching(advice),
    });
  });

  test("is the skill's to climb, whichever arm comes first", () => {
    const skill = alike(6, [{ trigger: "fired", pass: true }]);
    for (const arms of [
      { none, skill },
      { skill, none },
    ]) {
      const helped = { state: "holds", text: '+100 points over "none"' };
      expect(ladderOf(arms)).toMatchObject({ first_failing: null, advice: null, helped });
      expect(summaryOf(arms).ladders.map(({ first_failing }) => first_failing)).toEqual([null, null]);
    }
    expect(ladderOf({ skill: alike(6, run("fired", false, true)), none: alike(6, [true]) }).first_failing).toBe(
      "helped",
    );
  });

  test.each([
    [null, "unclear", "unclear"],
    ["at_least", "holds", "fails"],
    ["at_most", "fails", "holds"],
  ])("an observation with the gate %s is %s where it held, and %s where it did not", (rule, ...states) => {
    const gates = rule ? [{ rule, measure: "tested", bound: 0.5 }] : [];
    const stateIf = (held) => ladderOf({ skill: alike(3, run("fired", true, held)) }, { gates }).followed.state;
    expect([true, false].map(stateIf)).toEqual(states);
  });

  test("advice gives the counts that it rests on, and takes the commonest cause", () => {
    const skill = { a: ["fired", "missed", "missed", "loaded-no-moment", "missed-no-moment", "missed-no-moment"] };
    expect(ladderOf({ skill }).advice).toMatch(/^In 3 of 6 runs the agent never took the step/);
  });

  test("a rung that fails in several ways advises on each", () => {
    const skill = { a: ["partial", "partial", "late"], b: ["misfired", "clean"] };
    expect(ladderOf({ skill }).advice).toMatch(
      /^In 2 of 3 runs it loads.*after the work has begun.*also loads where it/,
    );
  });

  test("a rung that follows the mean of the cases gives that beside the fraction", () => {
    const skill = { a: Array(9).fill("fired"), b: ["missed"] };
    expect(ladderOf({ skill }).loaded).toMatchObject({ state: "fails", text: "9/10 (50% by case)" });
  });

  test.each([
    [["kit:greet"], "name only", /make the name narrower/],
    [["another"], "yes", /Narrow the description/],
  ])("where the host lists %j by name alone, the skill is listed: %s", (name_only, text, advice) => {
    const manifest = { listings: [{ host: "claude", arm: "skill", name_only, others: [], own_settings: [] }] };
    const ladder = ladderOf({ skill: { a: ["misfired"] } }, { manifest });
    expect(ladder).toMatchObject({ listed: { text }, advice: expect.stringMatching(advice) });
  });

  test("what happens too often is not said to fall short", () => {
    const gates = [{ rule: "at_most", measure: "tested", bound: 0.5 }];
    expect(ladderOf({ skill: alike(3, run("fired", true, true)) }, { gates }).advice).toMatch(
      /^The observation "tested" holds if the answer contains "done". It held in 3 of 3 runs, which is more than a gate allows/,
    );
  });

  test("a gate moves the bar, on its own hosts", () => {
    const skill = alike(3, ["fired", "missed"]);
    const gate = (hosts) => ({ gates: [{ rule: "at_least", measure: "trigger", bound: 0.5, hosts }] });
    const states = [{}, gate(null), gate(["codex"])].map((options) => ladderOf({ skill }, options).loaded.state);
    expect(states).toEqual(["fails", "holds", "fails"]);
  });
});

test("rows are said to mix a host's versions only if one does", () => {
  const newer = { pass: true, host_version: "2" };
  const noteOn = (skill) => summaryOf({ none: { a: [true] }, skill: { a: skill } }).notes.join();
  expect(noteOn([true, newer])).toContain("its rows mix them");
  expect(noteOn([newer])).toContain("its arms ran on different ones");
});

describe("--by", () => {
  const run = (pass, tested) => ({ pass, observed: { tested } });
  const results = madeUp(
    { skill: { a: [run(true, true), run(false, false)], b: [run(true, true), run(true, null), "error"], c: [false] } },
    { cases: { a: { tags: ["x", "y"] }, b: { tags: ["y"] } } },
  );
  const groupsBy = (by) =>
    summarize(results, { by }).split.groups.map(({ group, pass }) => `${group} ${pass.hits}/${pass.runs}`);

  test("a tag, a case or an observation splits the runs", () => {
    expect(groupsBy("tag")).toEqual(["(no tag) 0/1", "x 1/2", "y 3/4"]);
    expect(groupsBy("case")).toEqual(["a 1/2", "b 2/2", "c 0/1"]);
    expect(groupsBy("tested")).toEqual(["no 0/1", "unknown 1/2", "yes 2/2"]);
    expect(() => groupsBy("tags")).toThrow(/no "tags" to split by. Use one of: repeat, case, tag/);
  });

  test("only what the agent chose is called association", () => {
    const says = (by) => renderTerminal(summarize(results, { by })).includes("association, not cause");
    expect(["tag", "tested"].map(says)).toEqual([false, true]);
  });
});
