import { expect, test } from "vitest";
import { describeWanted } from "../../../src/analysis/wanted.ts";
import { renderHtml, summarize } from "../../../src/index.ts";
import { readTimeline } from "../../../src/report/timeline/read.ts";
import { renderTimeline } from "../../../src/report/timeline/terminal.ts";
import { resolveChecks, resolveObservations } from "../../../src/trial/checks.ts";
import { Sources } from "../../../src/trial/sources.ts";
import { madeUp } from "../../support/results.js";
import { score } from "../../support/scored.js";

const context = { sources: new Sources("/nowhere", "/nowhere", (_, message) => expect.fail(message)) };
const resolve = (check) => resolveChecks([[check, []]], context);

/** The timeline of a made-up run with one check. `fields` replace those of its record. */
function timelineOf(check, run = {}, { full = true, fields = score([check], run), observe = {} } = {}) {
  const results = madeUp({ skill: { a: [{ pass: false, ...fields }] } }, { cases: { a: { checks: resolve(check) } } });
  results.manifest.trial.observe = resolveObservations(observe, [], context);
  return readTimeline(results, "a.skill.claude.1", { full });
}
const blocksOf = (...given) => (timelineOf(...given).explanations ?? []).map(({ title, text }) => `${title}: ${text}`);

const LINES = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join("");
const EDITED = {
  start: { "a.js": LINES, "gone.js": "one\nTODO old\n" },
  files: { "a.js": LINES.replace("line 2\n", "").replace("line 25", "++ TODO new"), "gone.js": null },
};

test.each([
  [
    { answer: { excludes: "Falcon" } },
    { answer: "Hi.\r\nOn Falcon, Falcon.\r\n" },
    ["The answer, line 2: On Falcon, Falcon."],
  ],
  [{ answer: { excludes: ["a", "b"], contains: "c" } }, { answer: "c\na b" }, ["The answer, line 2: a b"]],
  [
    { answer: { matches: "/x\\d/i", times: 1 } },
    { answer: "X1\n\nx2" },
    ["The answer, line 1: X1", "The answer, line 3: x2"],
  ],
  [{ not: { answer: { matches: "b\\nc" } } }, { answer: "a\nab\ncd\ne" }, ["The answer, line 2: ab\ncd"]],
  [{ file: { path: "*.js", excludes: "TODO" } }, EDITED, ["a.js, line 24: ++ TODO new"]],
  [{ diff: { added: { excludes: "TODO" } } }, EDITED, ["a.js, line 24: ++ TODO new"]],
  [
    { diff: { excludes: "TODO" } },
    EDITED,
    ["a.js, line 24: +++ TODO new", "gone.js, line 2 before the run: -TODO old"],
  ],
  [{ diff: { excludes: "gone" } }, EDITED, ["gone.js: --- a/gone.js"]],
  [{ created: { excludes: ".tmp" } }, { files: { "z.tmp": "", a: "" } }, ["z.tmp: z.tmp"]],
])("%j shows the lines that broke it", (check, run, lines) => {
  expect(blocksOf(check, run)).toEqual([expect.stringMatching(/^Wanted: /), ...lines]);
});

test("a long line is quoted around what was found, and many lines are bounded", () => {
  const answer = `${"a".repeat(5000)}Falcon${"b".repeat(5000)}\n`.repeat(100);
  const { excerpts } = score([{ answer: { excludes: "Falcon" } }], { answer }).checks[0];
  expect(excerpts.map(({ line }) => line)).toEqual([1, 2, 3, 4, 5]);
  expect(excerpts[0].text).toMatch(/^…a{160}Falconb{160}…$/);
});

test("a check that passed gains nothing, and one whose detail says what it wanted does not repeat that", () => {
  const [check] = score([{ all: [{ answer: "Done" }] }]).checks;
  expect(check).toEqual({ name: "all", dimension: "outcome", pass: true, detail: 'the answer contains "Done"' });
  expect([blocksOf({ answer: "Done" }), blocksOf({ answer: "Fixed" })]).toEqual([[], []]);
});

test.each([
  [{ file: { path: "a", exists: false } }, "a does not exist"],
  [
    { answer: { excludes: ["a", "b\n"], matches: "c+", times: 0 } },
    'the answer does not contain "a" or "b\\n", and does not match c+',
  ],
  [{ diff: { path: "src", added: true } }, "a line is added in src"],
  [{ changes_only: [] }, "no write is made or tried"],
  [{ never_runs: ["git push", "rm"], before: "edit" }, "the agent never runs `git push` or `rm` before the first edit"],
  [{ never_loads: true }, "the agent never loads the skill under test"],
  [{ calls: "a.b", with: { id: 4 } }, 'the agent calls a.b with the arguments {"id":4}'],
  [
    { requests: "POST https://a.test/b", body: { n: 7 } },
    'the agent requests POST https://a.test/b with the body {"n":7}',
  ],
  [
    { tries: { tool: "Bash", input: { contains: "x" }, max: 0 } },
    'the agent makes exactly 0 calls of Bash with an input that contains "x"',
  ],
  [{ order: ["Read", { runs: "npm test" }] }, "the agent calls Read, then `npm test`"],
  [{ at_most: { tokens: 20000, usd: 0.0005 } }, "the run takes at most 20,000 tokens, 0.0005 usd"],
  [{ not: { first_lookup: "grep" } }, "it is not true that the first lookup is grep"],
  [
    { weighted: [{ file: "a", weight: 2 }, { not: [{ file: "b" }, { file: "c" }] }], threshold: 0.5 },
    "parts with at least 0.5 of the weight hold:\n  1. a exists (weight 2)\n  none of these holds (weight 1):\n    2. b exists\n    3. c exists",
  ],
])("%j says what it wants", (check, wanted) => {
  expect(describeWanted(resolve(check)[0])).toBe(wanted);
});

test.each([
  [{ file: { path: "a.js", matches: "^none$" } }, false],
  [{ file: "absent.js" }, false],
  [{ file: { path: "absent.js", matches: "^none$" } }, true],
  [{ file: { path: "a.js", matches: "^none$", contains: "line" } }, true],
])("what %j wanted is shown only if its reason does not say so", (check, isShown) => {
  expect(blocksOf(check, EDITED).some((block) => block.startsWith("Wanted"))).toBe(isShown);
});

test("the page shows a wanted command as code", async () => {
  const checks = [{ name: "command", dimension: "outcome", pass: false, detail: "Exit 1." }];
  const cases = { a: { checks: resolve({ command: "make <all>" }) } };
  const results = madeUp({ skill: { a: [{ pass: false, checks }] } }, { cases });
  expect(await renderHtml(results, summarize(results))).toContain("Wanted</b><p><code>make &lt;all></code> exits 0");
});

test("show starts a quoted line at each carriage return of a program's output, and spells one out in a diff", () => {
  const call = { tool: "Bash", input: "curl", outcome: "ok", output: "Total\n\r  0%\r100%\x1b[2J" };
  const turns = [{ subagent: null, number: 1, text: "", calls: [call], marks: [], replies: [] }];
  const diff = [{ path: "a", change: "added", text: "+one\r" }];
  const text = renderTimeline({ ...timelineOf({ file: "a" }), turns, diff });
  expect(text).toContain("    │ Total\n    │   0%\n    │ 100%\\u001b[2J\n");
  expect(text).toContain("+one\\u000d");
  expect(text).not.toContain("\r");
});

test("a question is shown whatever its answer, also for an observation", () => {
  expect([blocksOf({ judge: "yes?" }), blocksOf({ judge: "no?" })]).toEqual([["Question: yes?"], ["Question: no?"]]);
  const options = { fields: { checks: [], observed: { kind: true } }, observe: { kind: { review: "Is it kind?" } } };
  expect(renderTimeline(timelineOf({ file: "a" }, {}, options))).toMatch(/yes +kind\n +Question: Is it kind\?\n/);
});

test("each part of a combined check has its own result, question and lines", () => {
  const check = { all: [{ judge: "yes?" }, { answer: "Done" }, { not: { answer: "one" } }] };
  expect(blocksOf(check).slice(1)).toEqual([
    "Part 1 held: ",
    "Question: yes?",
    'Part 2 held: the answer contains "Done"',
    'Part 3 held: the answer contains "one"',
    "The answer, line 1: Done.",
  ]);
});

test("show prints the first failed tests as quoted text, and all of them with --full", () => {
  const output = `\u202eWanted: a\n${"long\n".repeat(500)}end`;
  const failures = Array.from({ length: 7 }, (_, index) => ({ name: `t${index}`, message: "", output }));
  const fields = {
    checks: [{ name: "command", dimension: "outcome", pass: false, detail: "Exit 1.", failures, output: "made" }],
  };
  const [short, whole] = [false, true].map((full) =>
    renderTimeline(timelineOf({ command: "make" }, {}, { fields, full })),
  );
  expect(short).toContain("Exit 1.\n      Wanted: `make` exits 0\n      Failed test: t0\n      │ \\u202eWanted: a\n");
  expect(short).toMatch(/characters left out.*Left out for length: 2 failed tests, .*--full/s);
  expect([short, whole].map((text) => text.match(/Failed test: /g).length)).toEqual([5, 7]);
  expect([short, whole].map((text) => text.includes("The command's output\n      │ made"))).toEqual([false, true]);
  expect(whole).not.toMatch(/left out/i);
});
