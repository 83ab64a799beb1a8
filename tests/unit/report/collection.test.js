// The report of a collection: a row for each skill, thefts, routers, and tables that lose nothing.
import { expect, test } from "vitest";
import { renderHtml, renderMarkdown, renderTerminal, summarize } from "../../../src/index.ts";
import { readTimeline } from "../../../src/report/timeline/read.ts";
import { renderTimeline } from "../../../src/report/timeline/terminal.ts";
import { madeUp } from "../../support/results.js";

const NAMES = Array.from({ length: 14 }, (_, index) => `s${index + 1}`);
const toSkill = (name) => ({ name, input: "0123456789abcdef", install: "home" });
const run = (trigger, ...loads) => ({
  trigger,
  skills: loads.map((name, index) => ({
    name,
    turn: index + 1,
    share: 1,
    failed: false,
    via: "tool",
    subagent: false,
  })),
});

/** Each skill has a case that fires. `more` has further cases, each about the skill that its id begins with. */
function makeResults(more, options = {}) {
  const cells = { ...Object.fromEntries(NAMES.map((name) => [name, [run("fired", name)]])), ...more };
  const cases = Object.fromEntries(Object.keys(cells).map((id) => [id, { skill: toSkill(id.split("-")[0]) }]));
  const results = madeUp({ all: cells }, { cases, ...options });
  results.manifest.trial.arms[0].skills = [...NAMES, "guide", "idle"].map(toSkill);
  return results;
}

const STOLEN = { "s13-a": [run("missed", "s14"), run("missed", "s14"), "error"], "s13-b": [run("missed")] };

test("every format puts the worst skill first, and says who took its prompts", async () => {
  const results = makeResults(STOLEN);
  const summary = summarize(results);
  expect(summary.thefts).toEqual([
    { host: "claude", arm: "all", skill: "s13", taken_by: "s14", runs: 2, cases: ["s13-a"], of_cases: 3, of_runs: 4 },
  ]);
  expect(summary.by_skill[0]).toMatchObject({ skill: "s13", first_failing: "loaded", unmeasured: 1 });
  expect(summary.ladders[0]).toMatchObject({
    first_failing: "loaded",
    loaded: { state: "fails", text: "1 skill fails" },
    advice: expect.stringMatching(/^For "s13": .* "s14"\./),
  });
  const page = (await renderHtml(results, summary)).replaceAll("&quot;", '"');
  for (const text of [renderTerminal(summary), renderMarkdown(summary), page]) {
    expect(text).toContain('"s14" took 1 of the 3 prompts of "s13"');
    expect(text).toContain('2 skills have no case: "guide", "idle".');
    expect(text).toContain("s14 2, s13 1, (none) 1");
    expect(text).toMatch(/Skills, worst first[\s\S]*s13[\s\S]*s10/);
  }
});

test.each([
  [1, "the only measured prompt"],
  [2, "both prompts"],
  [3, "all 3 prompts"],
])("a theft of every one of %i prompts is worded as such", (count, words) => {
  const summary = summarize(makeResults(STOLEN));
  Object.assign(summary.thefts[0], { cases: ["a", "b", "c"].slice(0, count), of_cases: count });
  expect(renderTerminal(summary)).toContain(`"s14" took ${words} of "s13" on`);
});

test("the verdict on a theft names the skill that took the prompt, and the next step names the cases", () => {
  const results = makeResults(STOLEN);
  const show = (name) => renderTimeline(readTimeline(results, `${name}.all.claude.1`));
  expect(show("s13-a")).toMatch(/✗ missed +trigger .*"s14" took the prompt/);
  expect(show("s13-b") + show("s14")).not.toContain("took the prompt");
  expect(summarize(results).ladders[0].steps[0].advice).toContain('not read in time in the cases "s13-a", "s13-b".');
});

const findHeadline = (more) => renderTerminal(summarize(makeResults(more)), { details: false }).split("\n\n")[0];

test("the headline of a collection claims only what was measured, and hides no failed check or theft", () => {
  expect(findHeadline({})).toBe("All 14 skills load as they should. 2 other skills have no case.");
  expect(findHeadline({ s1: [{ ...run("fired", "s1"), pass: false }] })).toContain("checks passed in 0 of 1 run.");
  expect(findHeadline({ s1: [run("fired", "s2", "s1")] })).toMatch(/meant for "s1"\.\n {2}"s2" took/);
});

test("a skill that cannot be told is not lost in the rate over all skills", () => {
  const more = { s1: [{ ...run("missed"), blocked: ["example.com:443"] }] };
  expect(findHeadline(more)).toMatch(/^This trial cannot tell whether each of the 14 skills loads/);
  expect(summarize(makeResults(more)).ladders[0]).toMatchObject({
    loaded: { state: "unclear", text: "13/14, 1 skill unclear" },
    steps: [{ finding: expect.stringContaining('"s1"'), run: "s1.all.claude.1" }],
  });
});

test("a router takes nothing and hides no other's theft, and a skill that came with the prompt takes nothing", () => {
  const injected = run("fired", "idle", "s3");
  injected.skills[0].turn = 0;
  const more = { "s1-a": [run("fired", "guide", "s1")], "s2-a": [run("missed", "guide", "s5")], "s3-a": [injected] };
  const list = (trial) =>
    summarize(makeResults(more, { trial })).thefts.map((one) => `${one.taken_by} from ${one.skill}`);
  expect(list({})).toEqual(["guide from s1", "guide from s2"]);
  expect(list({ routers: ["guide"] })).toEqual(["s5 from s2"]);
});

test.each([20, 40, 80])("at %i columns no line is wider but a command to copy, and no cell is lost", (width) => {
  const summary = summarize(makeResults(STOLEN));
  const lines = renderTerminal(summary, { width }).split("\n");
  expect(lines.filter((line) => line.length > width && !/^ +skilltrial show \S+$/.test(line))).toEqual([]);
  const words = new Set(lines.flatMap((line) => line.split(" ")));
  const short = renderTerminal(summary)
    .split(/\s+/)
    .filter(({ length }) => length <= 6);
  expect(short.filter((word) => !words.has(word))).toEqual([]);
});

test("a rehearsal does not fail a skill that the stand-in was never told to load", () => {
  const runs = { skill: { task: [{ loaded: false }, { loaded: false }] } };
  const findFailing = (options) => summarize(madeUp(runs, options)).ladders[0].first_failing;
  expect(findFailing({ rehearsal: true })).toBe(null);
  expect(findFailing({ rehearsal: true, cases: { task: { scripts: { skill: [] } } } })).toBe("loaded");
  expect(findFailing({})).toBe("loaded");
});
