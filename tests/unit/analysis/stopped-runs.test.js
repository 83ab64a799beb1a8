// A run that was stopped at its edit shows that the skill was not loaded in time, and nothing about a later load.
import { expect, test } from "vitest";
import { caseFromRun, renderHtml, renderMarkdown, renderTerminal, summarize } from "../../../src/index.ts";
import { madeUp } from "../../support/results.js";

const STOPPED = { trigger: "missed", stopped_early: true, loaded: null, moment_turn: 1 };
const OTHER = { name: "other", turn: 1, share: 1, failed: false, via: "tool", subagent: false };

const results = madeUp(
  {
    none: { a: [STOPPED, STOPPED, STOPPED], b: [false] },
    skill: { a: ["fired", STOPPED, { ...STOPPED, skills: [OTHER] }], b: [true] },
  },
  {
    compare: [{ arm: "skill", over: "none", measure: "loaded" }],
    gates: [{ rule: "at_least", bound: 0.9, measure: "loaded", cases: ["a"] }],
  },
);

test.each([
  ["the terminal", () => renderTerminal(summarize(results))],
  ["Markdown", () => renderMarkdown(summarize(results))],
  ["the page", () => renderHtml(results)],
])("%s says what such runs showed", async (_, render) => {
  const text = await render();
  expect(text).toContain("2 missed runs with the skill were stopped at that point");
  expect(text).toContain("(none in time)");
  expect(text).toContain("counts only what it had loaded by then");
  expect(text).toMatch(/[ >]loaded in time *[ <|]/);
  expect(text).not.toMatch(/not loaded(?! in time)|never loaded|>unloaded</);
});

test("a gate and a comparison on loaded say that it means in time", () => {
  const { gates, comparisons } = summarize(results);
  for (const text of [gates[0].detail, comparisons[0].caveats.join()])
    expect(text).toContain("loaded means loaded in time");
});

test("--by loaded keeps them apart from a whole run with no load", () => {
  const { split } = summarize(madeUp({ skill: { a: ["fired", "missed", STOPPED] } }), { by: "loaded" });
  expect(split.groups.map(({ group, runs }) => [group, runs])).toEqual([
    ["no", 1],
    ["not before it was stopped", 1],
    ["yes", 1],
  ]);
});

test("where loaded means at any time, a stopped run with no load is unmeasured", () => {
  const runs = [{ loaded: true, stopped_early: true }, { loaded: false, stopped_early: true }, { loaded: false }];
  expect(summarize(madeUp({ skill: { a: runs } })).rows[0].loaded).toMatchObject({ hits: 1, runs: 2 });
});

test("a case that is drafted from one says that it was stopped", () => {
  expect(JSON.stringify(caseFromRun(results, "a.skill.claude.2"))).toContain("loaded no skill before it was stopped");
});
