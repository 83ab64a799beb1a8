// The cases that every arm always passes or always fails, and what a report says of them.
import { expect, test } from "vitest";
import { renderHtml, renderMarkdown, renderTerminal, summarize } from "../../../src/index.ts";
import { casesOf, madeUp, passes } from "../../support/results.js";

const [ALL, NONE] = [passes(3, 3), passes(0, 3)];
const ARMS = { none: { easy: ALL, hard: NONE, good: NONE }, skill: { easy: ALL, hard: NONE, good: ALL } };
const list = (...given) => summarize(madeUp(...given)).flat_cases.map((one) => `${one.host} ${one.case} ${one.always}`);
const render = (...given) => renderTerminal(summarize(madeUp(...given)));

test("every format names them, with their cost and the next step", async () => {
  const results = madeUp(ARMS);
  const summary = summarize(results);
  const spent = { tokens: 6000, cost_usd: expect.closeTo(0.06), partial: false };
  expect(summary.flat_cases).toEqual([
    { case: "easy", host: "claude", always: "passed", runs: 6, spent, failing: [] },
    { case: "hard", host: "claude", always: "failed", runs: 6, spent, failing: ["tests"] },
  ]);
  for (const text of [renderTerminal(summary), renderMarkdown(summary), await renderHtml(results, summary)]) {
    expect(text).toMatch(/told no arm from another.*hard.*failed.*tests.*easy.*passed/s);
    expect(text).toMatch(
      /1 of the 3 cases with checks failed in every .* 6 measured runs, and 6K tokens and \\?\$0.06/,
    );
    expect(text).toMatch(/Where all failed.*Where all passed.*into a new --out/s);
  }
  expect(render(ARMS, { rehearsal: true })).toMatch(/arm\. That took[^\n]*\n {2}In a rehearsal the scripts decide/);
});

test.each([
  ["one arm", { skill: { a: ALL } }],
  ["two runs in an arm", { none: { a: [true, true] }, skill: { a: passes(9, 9) } }],
  ["errors", { none: { a: [false, false, "error"] }, skill: { a: NONE } }],
  ["an arm that has yet to run", { none: { a: ALL }, skill: { a: ALL }, other: { a: [null, null, null] } }],
  ["one other result", { none: { a: ALL }, skill: { a: [...ALL, false] } }],
  ["no checks", { one: { a: ["fired", "fired", "fired"] }, two: { a: ["fired", "fired", "fired"] } }],
  ["a refused address", { none: { a: NONE }, skill: { a: [...NONE, { pass: false, blocked: ["example.com:443"] }] } }],
])("nothing is said of a case with %s", (_, arms) => {
  expect(list(arms)).toEqual([]);
  expect(render(arms)).not.toContain("told no arm");
});

test("each host has its own", () => {
  const codex = { none: { easy: NONE, good: ALL }, skill: { easy: ALL, good: ALL } };
  expect(list(null, { hosts: { claude: ARMS, codex } })).toEqual([
    "claude easy passed",
    "claude hard failed",
    "codex good passed",
  ]);
});

test("missing usage is not zero, and a run in error costs without being measured", () => {
  const unmetered = { pass: true, usage: null, cost_usd: null };
  const some = { none: { a: [true, true, unmetered] }, skill: { a: [...ALL, "error"] } };
  expect(render(some)).toContain("6 measured runs, and at least 6K tokens and $0.06");
  const none = { none: { a: Array(3).fill(unmetered) }, skill: { a: Array(3).fill(unmetered) } };
  expect(summarize(madeUp(none)).flat_cases[0].spent).toMatchObject({ tokens: null, cost_usd: null });
  expect(render(none)).toContain("6 measured runs, whose usage is not known.");
});

test("a reused run counts with what it used when it was made", () => {
  const spent = (tokens) => ({ tokens, cost_usd: tokens / 1e5, partial: false });
  const reused = { pass: true, spent: spent(0), reused: { from: "old", started: "2026-01-01", spent: spent(1000) } };
  const text = render({ none: { a: Array(3).fill(reused) }, skill: { a: ALL } });
  expect(text).toMatch(/A reused run counts with.*6 measured runs, and 6K tokens and \$0.06/s);
});

test("150 cases on two hosts take a few lines, which show the costliest of each kind", () => {
  const costly = { pass: true, usage: { input: 90_000, cached: 0, output: 0 } };
  const cells = casesOf(150, (index) => (index === 149 ? NONE : index === 99 ? [...ALL, costly] : ALL));
  const arms = { none: cells, skill: cells };
  const section = render(null, { hosts: { claude: arms, codex: arms } })
    .split("\n\n")
    .find((one) => one.startsWith("Cases that told"));
  expect(section.split("\n").length).toBeLessThan(25);
  expect(section).toMatch(/claude +c150 +failed.*claude +c100 +passed.*codex +c150.*And 288 more/s);
});
