// The short report: its headline for each kind of trial, its next steps, and what it may not leave out.
import { describe, expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { renderHtml, renderMarkdown } from "../../../src/index.ts";
import { renderJunit } from "../../../src/report/junit.ts";
import { wrapLine } from "../../../src/report/table.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";
import { casesOf, madeUp } from "../../support/results.js";

const render = (arms, options, details = false) =>
  renderTerminal(summarize(madeUp(arms, options)), { details, folder: "my out" });
const headlineOf = (arms, options) => render(arms, options).split("\n\n")[0];
const alike = (count, runs) => casesOf(count, () => runs);
const [PASSED, FAILED] = [true, false].map((pass) => ({ trigger: "fired", pass }));
const HELPED = { none: alike(8, [false]), skill: alike(8, [PASSED]) };

describe("the headline", () => {
  test.each([
    [
      { skill: { a: ["fired", "fired"], b: ["clean"] } },
      "The skill loads as it should: it was read in time in 2 of 2 runs that needed it, and was not loaded in the only run that did not need it.",
    ],
    [
      { skill: { a: ["fired", "missed"] } },
      "The skill does not load as it should: it was read in time in 1 of 2 runs that needed it.",
    ],
    [
      { old: { a: ["missed"] }, new: { a: ["fired"] } },
      'The skill does not load as it should in arm "old". It does in arm "new".',
    ],
    [
      { old: alike(8, [FAILED]), new: alike(8, [PASSED]) },
      'Arm "new" is better than arm "old" (measure "pass", host "claude").',
    ],
    [{ skill: { a: [true, false] } }, "The checks passed in 1 of 2 runs."],
    [{ skill: { a: ["error", "error"] } }, "This trial has no answer yet, since 2 of 2 runs ended in an error."],
    [
      { skill: { a: [true, null] } },
      "The checks passed in 1 of 1 run.\nThe trial is incomplete, so this may change: 1 of 2 runs has not been made.",
    ],
  ])("of trial %#", (arms, expected) => {
    expect(headlineOf(arms)).toBe(expected);
  });

  test("names the host of each answer, and sums up more than two", () => {
    const tied = { none: alike(8, [true]), skill: alike(8, [PASSED]) };
    expect(headlineOf(null, { hosts: { claude: HELPED, codex: tied } })).toMatch(
      /^On claude: The skill helps.*\nOn codex: This trial cannot tell/s,
    );
    expect(headlineOf(null, { hosts: { claude: HELPED, codex: HELPED, pi: tied } })).toBe(
      "The skill helps on claude and codex.\nThis trial cannot tell whether the skill helps on pi.",
    );
  });

  test("of a skill that helps also says that it loads where it should not", () => {
    const arms = { ...HELPED, skill: { ...HELPED.skill, other: ["misfired"] } };
    expect(headlineOf(arms)).toMatch(
      /^The skill helps.*\nThe skill does not load as it should: .* was loaded in the only run that did/s,
    );
  });

  test("names the arm and the host of an answer where the trial has others", () => {
    expect(headlineOf({ ...HELPED, new: alike(8, [FAILED]) })).toContain('\nIn arm "new": This trial cannot tell');
    const broken = { none: alike(8, ["error"]), skill: alike(8, ["error"]) };
    expect(headlineOf(null, { hosts: { claude: HELPED, codex: broken } })).toMatch(/^On claude: The skill helps/);
  });

  test("does not let a gain on one host hide a loss on another", () => {
    const [good, bad] = [alike(9, [PASSED]), alike(9, [FAILED])];
    expect(headlineOf(null, { hosts: { claude: { old: bad, new: good }, codex: { old: good, new: bad } } })).toBe(
      `Arm "new" is worse than arm "old" (measure "pass", host "codex").
Arm "new" is better than arm "old" (measure "pass", host "claude").`,
    );
  });

  test.each([
    [
      { old: alike(8, [FAILED, FAILED, FAILED, PASSED]), new: alike(8, [PASSED, "fired", "fired", "fired"]) },
      /^Arm "new" seems better .* But 24 of 64 runs are unmeasured/,
    ],
    [
      { old: alike(8, [PASSED]), new: alike(8, [{ ...FAILED, blocked: ["example.com:443"] }]) },
      /^Arm "new" seems worse .* But the trial's set-up may be why 8 runs of "new" failed/,
    ],
  ])("doubts finding %#, as its ladder does", (arms, expected) => {
    expect(headlineOf(arms)).toMatch(expected);
    expect(render(arms)).toMatch(/^ {2}\? "new" is (better|worse) than "old"/m);
  });

  test("says so if the sandbox may be why the baseline failed", () => {
    const none = alike(8, [{ pass: false, blocked: ["example.com:443"] }]);
    expect(headlineOf({ ...HELPED, none })).toContain('may be why 8 runs of "none" failed');
  });

  test("counts the runs that a rate leaves out", () => {
    const unknown = { checks: [{ name: "tests", dimension: "outcome", pass: null, detail: "" }] };
    const refused = { status: "error", error: { kind: "refusal", message: "No." } };
    expect(headlineOf({ skill: { a: [true, unknown, refused] } })).toBe(
      `The checks passed in 1 of 1 run. Whether they passed is unknown in 1 more run.
Some runs are in no rate: 1 of 3 runs ended in an error.`,
    );
  });

  test("keeps the worst of many hosts", () => {
    const hosts = Object.fromEntries([..."abcdef"].map((host) => [host, { skill: { a: [host !== "f"] } }]));
    expect(headlineOf(null, { hosts })).toMatch(/^The checks passed in 0 of 1 run on f, .* as often elsewhere\.$/);
  });

  test("of a rehearsal does not quote its made-up tokens", () => {
    const costly = { ...PASSED, usage: { input: 5000, cached: 0, output: 100 } };
    const arms = { ...HELPED, skill: alike(8, [costly]) };
    expect(render(arms)).toContain("more tokens");
    expect(render(arms, { rehearsal: true })).not.toMatch(/tokens/i);
  });
});

describe("the short report", () => {
  test("has no table but the ladder, and ends on the spend and the command for the rest", () => {
    const text = render(HELPED);
    expect(text).not.toMatch(/^(Runs|Comparisons|Next steps)$/m);
    expect(text).toMatch(
      /The runs used 16K tokens \(\$0\.16\)\.\nFor every table: skilltrial report 'my out' --details\n$/,
    );
    expect(render(HELPED, {}, true)).toMatch(/^Runs$.*^Comparisons$/ms);
  });

  test("keeps a failed gate, the errors, the unknown runs and the caveats", () => {
    const gates = [{ rule: "at_least", bound: 0.9 }];
    expect(render({ skill: { a: [true, false] } }, { gates })).toMatch(/The gate failed\..*✗ failed +claude/s);
    const text = render({ ...HELPED, skill: { ...HELPED.skill, c1: ["error"], other: ["unknown"] } });
    expect(text).toContain("(provider): 500\n  skilltrial show 'my out' c1.skill.claude.1\n");
    expect(text).toContain("Whether the skill loaded is unknown in 1 run.");
    expect(text).toContain('too few measured runs in an arm: "c1".');
  });

  test("shows the table that --by asks for", () => {
    expect(renderTerminal(summarize(madeUp(HELPED), { by: "case" }), { details: false })).toContain("\nBy case\n");
  });
});

describe("a next step", () => {
  test.each([
    [{ none: alike(8, [false]), skill: alike(8, [FAILED]) }, "No run passed in either arm."],
    [{ none: alike(40, [true]), skill: alike(40, [PASSED]) }, "the skill helps little, if at all."],
  ])("agrees with answer %#", (arms, expected) => {
    expect(render(arms)).toContain(expected);
  });

  test("says what a failed check wants and names a run, but not for the baseline", () => {
    const text = render({ ...HELPED, skill: { ...HELPED.skill, c3: [FAILED] } });
    expect(text).toContain(
      `  ✗ In arm "skill" on claude, the check "tests" failed in 1 of 8 runs.
    It passes if the answer contains "done". In the case "c3" it reported: the answer lacks "done".
    skilltrial show 'my out' c3.skill.claude.1\n`,
    );
    expect(text).not.toContain('In arm "none"');
  });

  test("for a process check says what it wants, once", () => {
    const checks = [{ name: "runs2", dimension: "process", pass: false, detail: "it did not" }];
    const [{ steps }] = summarize(madeUp({ skill: { a: [{ ...FAILED, checks }] } })).ladders;
    const advice = expect.stringMatching(
      /^The check "runs2" passes if the answer contains "done", and it passed in 0 of 1/,
    );
    expect(steps).toMatchObject([{ rung: "followed", advice, run: "a.skill.claude.1" }]);
  });

  test("does not hold a run that the sandbox hindered against the skill", () => {
    const text = render({ skill: { a: [PASSED, { ...FAILED, blocked: ["example.com:443"] }] } });
    expect(text).toContain("1 run failed for what may be no fault of the skill's.");
    expect(text).not.toContain('the check "tests" failed');
  });
});

test("a rate from too few cases has no interval", () => {
  for (const count of [1, 2]) expect(render({ skill: alike(count, ["fired"]) }, {}, true)).not.toMatch(/\d–\d+%/);
  expect(render({ skill: alike(7, ["fired"]) }, {}, true)).toContain("63–100%");
});

test("a case that only one arm was given is not said to lack measured runs", () => {
  const [{ caveats }] = summarize(madeUp({ ...HELPED, skill: { ...HELPED.skill, extra: [PASSED] } })).comparisons;
  expect(caveats).toEqual(['Left out, since only one of the arms was given them: "extra".']);
});

test('under the answer "as well", a "better" gate says what is ruled out', () => {
  const arms = { none: alike(40, [true]), skill: alike(40, [PASSED]) };
  const [gate] = summarize(madeUp(arms, { gates: [{ rule: "better", over: "none" }] })).gates;
  expect(gate).toMatchObject({
    state: "inconclusive",
    detail: expect.stringMatching(/^No difference .* is ruled out\.$/),
  });
});

test("a gate's arms are quoted for people, and not in the names that programs use", () => {
  const summary = summarize(madeUp(HELPED, { gates: [{ rule: "better", over: "none" }] }));
  expect(renderTerminal(summary)).toContain('"skill": pass better than "none"');
  expect(summary.gates[0].title).toBe("skill: pass better than none");
  expect(renderJunit(summary)).toContain('name="skill: pass better than none on claude"');
});

test("the page and Markdown open with the terminal's answer, and print no interval that says nothing", async () => {
  const results = madeUp({ old: alike(2, [PASSED]), new: alike(2, [PASSED]) });
  const summary = summarize(results);
  for (const text of [await renderHtml(results, summary), renderMarkdown(summary)]) {
    expect(text).toContain("The checks passed in all 4 runs.");
    expect(text).not.toMatch(/\d–100%|−100 to \+100/);
  }
});

test("JUnit gives what each failed test reported", () => {
  const failures = [{ name: "rounds up", message: "expected 435, got 430", output: "" }];
  const checks = [{ name: "tests", dimension: "outcome", pass: false, detail: "Exit 1", failures }];
  expect(renderJunit(summarize(madeUp({ skill: { a: [{ pass: false, checks }] } })))).toMatch(
    /<failure message="[^"]*rounds up&#34; failed: expected 435, got 430"/,
  );
});

test("an agent's text keeps its bar when it is wrapped", () => {
  expect(wrapLine("  │ one two three four", 14)).toEqual(["  │ one two", "  │ three four"]);
});
