import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { draftComparison } from "../../../src/analysis/comparisons.ts";
import { summarize } from "../../../src/analysis/summary.ts";
import { compareInputs } from "../../../src/features/compare/index.ts";
import { exportBundle } from "../../../src/features/export/export.ts";
import { verifyBundle } from "../../../src/features/export/verify.ts";
import { decideOutcome } from "../../../src/model/pairwise.ts";
import { renderCsv } from "../../../src/report/csv.ts";
import { renderPage } from "../../../src/report/html/page.tsx";
import { renderJunit } from "../../../src/report/junit.ts";
import { renderMarkdown } from "../../../src/report/markdown.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";
import { readTimeline } from "../../../src/report/timeline/read.ts";
import { renderTimeline } from "../../../src/report/timeline/terminal.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { EVERYWHERE } from "../../../src/trial/hypotheses.ts";
import { project } from "../../support/project.js";
import { casesOf, madeUp, writeResults } from "../../support/results.js";
import { filesUnder } from "../../support/trial.js";

const QUESTION = { name: "preferred", question: "Which is clearer?", sees: ["answer"], files: [], margin: "clear" };
const REASON = "It retells <b>the plum story</b>.";
const said = (better, margin = "clear") => ({ better, margin: better === "tie" ? null : margin, reason: REASON });
const ORDERS = {
  win: [said("A"), said("B")],
  loss: [said("B"), said("A")],
  tie: [said("tie"), said("tie")],
  polish: [said("B", "slight"), said("A")],
  biased: [said("A"), said("A")],
};
const BETTER = { measure: "preferred", pairwise: true, over: "none", rule: "better" };

/** `cases` has, for each case, a key of ORDERS for each pair. `same` is a tie that was not asked, `unusable` has no verdict, and `waiting` no result. */
function judged(cases, { question = QUESTION, more = 0, run = {}, ...options } = {}) {
  const runs = (extra) =>
    casesOf(cases.length, (index) => Array.from({ length: cases[index].length + extra }, () => run));
  const results = madeUp({ none: runs(more), skill: runs(0) }, options);
  for (const one of results.manifest.trial.cases) one.pairwise = [question];
  for (const run of results.records.filter(({ arm }) => arm === "skill")) {
    const key = cases[Number(run.case.slice(1)) - 1][run.repeat - 1];
    const { id, attempts } = results.records.find((one) => one.case === run.case && one.repeat === run.repeat);
    const orders = ORDERS[key] ?? [];
    const outcome = orders.length > 0 ? decideOutcome(...orders, question.margin) : key === "same" ? "tie" : null;
    if (key !== "waiting") run.pairs = [{ name: "preferred", against: { id, attempts }, outcome, orders, detail: "" }];
  }
  return results;
}
const times = (count, ...pairs) => Array.from({ length: count }, () => pairs);

test("each case's mean preference is tested, and decides the gate and the rung", () => {
  const summary = summarize(judged([...times(7, "win", "tie"), ["win", "loss"]], { gates: [BETTER] }));
  expect(summary.comparisons).toMatchObject([
    { measure: "preferred", better: 7, same: 1, worse: 0, difference: 7 / 16, p: 2 / 2 ** 7, verdict: "better" },
  ]);
  expect(summary).toMatchObject({ gated: "passed", pairwise: [{ wins: 8, ties: 7, losses: 1, unmeasured: 0 }] });
  expect(summary.ladders[1].helped).toMatchObject({ state: "holds", text: '+44 points over "none", by the judge' });
  expect(renderTerminal(summary)).toMatch(
    /^The judge prefers the work of arm "skill" to that of arm "none"\.\n {2}Arm "skill" won 8 pairs, tied 7 and lost 1\./,
  );
});

test("slight losses are ties, unless the question counts them", () => {
  const cases = times(12, "polish");
  expect(summarize(judged(cases))).toMatchObject({
    comparisons: [{ difference: 0, verdict: "inconclusive" }],
    pairwise: [{ ties: 12, slight_losses: 12, losses: 0 }],
  });
  expect(summarize(judged(cases, { question: { ...QUESTION, margin: "slight" } })).comparisons[0].verdict).toBe(
    "worse",
  );
});

test("a pair with no verdict is no tie, and a gate passes only if it would with that pair lost", () => {
  const summary = summarize(judged([...times(6, "win"), ["unusable"]], { gates: [BETTER] }));
  expect(summary).toMatchObject({ complete: true, pairwise: [{ wins: 6, ties: 0, unmeasured: 1 }] });
  expect(summary.comparisons).toMatchObject([{ difference: 1, verdict: "better", left_out: ["c7"] }]);
  expect(summary.gates).toMatchObject([
    { state: "inconclusive", detail: expect.stringContaining("2 in a pair that was not judged") },
  ]);
  expect(summarize(judged([...times(12, "win"), ["unusable"]], { gates: [BETTER] })).gated).toBe("passed");
});

test("a pair that waits, or whose other run was made again, leaves the trial incomplete", () => {
  expect(summarize(judged([...times(12, "win"), ["waiting"]], { gates: [BETTER] })).gated).toBe("incomplete");
  const results = judged(times(2, "win"));
  results.records[0].attempts++;
  expect(summarize(results)).toMatchObject({ complete: false, pairwise: [{ wins: 1, unmeasured: 1 }] });
});

test("repeats that only one arm has are in no pair, and are not unmeasured", () => {
  const summary = summarize(judged(times(6, "win"), { more: 2, gates: [BETTER] }));
  expect(summary).toMatchObject({ gated: "passed", comparisons: [{ difference: 1, caveats: [] }] });
});

test("where there are checks, they decide the rung, and a case that always passes them is not called useless", () => {
  const results = judged(times(6, "win", "win", "win"), { run: true });
  const { ladders, comparisons, flat_cases = [] } = summarize(results);
  expect(comparisons).toMatchObject([{ measure: "pass" }, { measure: "preferred", p_adjusted: 4 / 2 ** 6 }]);
  expect([ladders[1].helped.text, flat_cases]).toEqual(["cannot tell (0 points)", []]);
});

test("an answer that rests on the checks says so, and does not hide what the judge prefers", () => {
  const answerTo = (key) =>
    summarize(judged(times(31, key), { run: { pass: true, loaded: true } })).answers[0].sentence;
  const AS_WELL = "This model does as well without the skill on the checks.";
  expect(answerTo("tie")).toBe(AS_WELL);
  expect(answerTo("win")).toBe(`${AS_WELL} The pairwise judge prefers the work of "skill".`);
  expect(answerTo("loss")).toBe(`${AS_WELL} The pairwise judge prefers the work of "none".`);
});

test("a judge that always says A cannot pass a gate with its ties", () => {
  const gates = [{ ...BETTER, rule: "no_worse_than", bound: 0.2 }];
  const biased = summarize(judged(times(40, "biased"), { gates }));
  const cause = "The judge chose the same position in both orders in 40 of 40 pairs";
  expect(biased.gates).toMatchObject([{ state: "inconclusive", detail: expect.stringContaining(cause) }]);
  expect(renderMarkdown(biased)).toContain(cause);
  expect(biased.ladders[1].advice).toMatch(/^The judge chose the same position.*another judge\.$/);
  expect(summarize(judged(times(40, "biased", "tie"), { gates })).gated).toBe("passed");
  // One such pair cannot matter, even if the judge was asked about no other.
  expect(summarize(judged([...times(40, "same"), ["biased"]], { gates })).gated).toBe("passed");
});

test("a report says what the judge sees, how many pairs looked the same, and which run timed out", () => {
  const results = judged([["same", "win"]], { question: { ...QUESTION, sees: [], files: ["note.md"] } });
  results.records[1].status = "timeout";
  const text = renderTerminal(summarize(results));
  expect(text).toMatch(/\(sees: note\.md\)\s+In 1 of 2 pairs the two runs look the same/);
  expect(text).toContain('The run of "none" timed out.');
});

test("the runs that are not made do not push the judge's reasons out of the report", () => {
  const results = judged(times(40, "win"));
  const summary = summarize({ ...results, records: results.records.filter((run) => run.case === "c40") });
  expect(summary.pairwise).toMatchObject([{ wins: 1, unmeasured: 39 }]);
  expect(renderTerminal(summary)).toMatch(/reason\n +c40 +1 +win +It retells/);
});

test("show gives a run's pairs from that run's side", () => {
  const results = judged([["win", "waiting"]]);
  const show = (run) => renderTimeline(readTimeline(results, run));
  expect(show("c1.skill.claude.1")).toMatch(
    /win +preferred +against c1\.none\.claude\.1\n +With this run as A, the judge said A by a clear margin: It retells/,
  );
  expect(show("c1.none.claude.1")).toMatch(/loss +preferred +against c1\.skill\.claude\.1\n.* as A, the judge said B/);
  expect(show("c1.none.claude.2")).toMatch(/unmeasured +preferred .*\n +Not judged yet\./);
});

test("one case shows nothing, however many pairs it wins", () => {
  expect(summarize(judged([Array(10).fill("win")])).comparisons).toMatchObject([
    { test: "sign-flip", p: 1, interval: null },
  ]);
});

test("a sequential trial stops on its judged pairs, and not while some are waiting", () => {
  const stopAfterOne = (cases) => {
    const results = judged(cases, { trial: { sequential: true }, gates: [BETTER] });
    for (const cell of results.manifest.cells) Object.assign(cell, { repeats: 3 });
    return summarize(results);
  };
  expect(stopAfterOne(times(16, "win"))).toMatchObject({
    ...{ complete: true, gated: "passed", sequential: { saved: 64 } },
    pairwise: [{ wins: 16, unmeasured: 0 }],
  });
  expect(stopAfterOne(times(16, "waiting")).sequential.saved).toBe(0);
});

test("every format has the question, the counts and the reasons, as text", () => {
  const results = judged([["win", "biased", "loss"]]);
  const summary = summarize(results);
  const pages = [renderMarkdown(summary), renderJunit(summary), renderPage(results, summary, null)];
  for (const text of [...pages, renderTerminal(summary), renderCsv(summary)])
    expect(text).toMatch(/Which is clearer\?[\s\S]*the plum story/);
  for (const text of pages) expect(text).not.toContain("<b>the plum");
  expect(renderTerminal(summary)).toMatch(/"skill" over "none" +preferred +1 +1 +1 +1\n/);
  expect(renderTerminal(summary)).toContain(
    "changed with the order in 1 of 3 pairs. The judge favoured the work shown first in 1",
  );
});

test("compare repeats a folder's own pairwise test, and reads its CSV", () => {
  const p = project();
  const results = judged(times(6, "win"));
  const folder = writeResults(join(p.dir, "out"), results);
  expect(compareInputs([folder]).comparisons).toMatchObject([{ measure: "preferred", verdict: "better" }]);
  expect(() => compareInputs([folder], { measure: "preferred" })).toThrow("was judged in pairs");
  p.write({ "cells.csv": renderCsv(summarize(results)) });
  expect(compareInputs([join(p.dir, "cells.csv")]).comparisons).toMatchObject([{ measure: "loaded" }]);
});

test.each([
  [false, ["answer"], false],
  [true, ["answer"], true],
  [true, ["answer", "diff"], false],
])("a bundle verifies, and with raw %s and sees %s, holding the reasons is %s", async (raw, sees, holds) => {
  const p = project();
  const folder = writeResults(join(p.dir, "out"), judged(times(6, "win"), { question: { ...QUESTION, sees } }));
  const out = join(p.dir, "bundle");
  await exportBundle(folder, { out, raw, env: {}, scrub: ["clear", "win"] });
  expect(filesUnder(out).some((path) => readFileSync(path, "utf8").includes("plum story"))).toBe(holds);
  expect(await verifyBundle(out)).toMatchObject({ verified: true });
  expect(JSON.parse(p.read("bundle/tables/summary.json")).pairwise).toMatchObject([{ wins: 6 }]);
});

// Each seed is its test's own name, and none was chosen. A rate may miss the stated one by three standard errors.
describe("in 2,000 simulated trials", () => {
  const DRAWS = 2000;
  const SLACK = 3 * Math.sqrt((0.05 * 0.95) / DRAWS);
  const TEST = { ...EVERYWHERE, ...BETTER, arm: "skill", alternative: "two-sided", family: "default" };
  const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

  /** The judge sees the gap in quality with noise of its own, and `bias` in favour of the work that comes first. */
  function drawOutcome(random, gap, { bias = 0, noise = 0.5 }) {
    const seen = gap + normal(random);
    const verdict = (lead) => {
      const felt = lead + bias + noise * normal(random);
      return said(Math.abs(felt) < 0.2 ? "tie" : felt > 0 ? "A" : "B", Math.abs(felt) < 0.6 ? "slight" : "clear");
    };
    return decideOutcome(verdict(seen), verdict(-seen), "clear");
  }

  const drawGap = (random, { effect = 0, spread = 0 }) => effect + spread * normal(random);

  function drawTest(random, setting) {
    const { cases, repeats, failures = 0 } = setting;
    const base = { status: "ok", attempts: 1, observed: {}, checks: [], batch: 1, host_version: "1" };
    const none = Array.from({ length: repeats }, (_, repeat) => ({ ...base, id: repeat, repeat: repeat + 1 }));
    const skill = Array.from({ length: cases }, () => {
      const gap = drawGap(random, setting);
      return none.map((run) => {
        const outcome = random() < failures ? null : drawOutcome(random, gap, setting);
        return { ...run, pairs: [{ name: "preferred", against: run, outcome }] };
      });
    });
    const runsIn = (cell) => (cell.arm === "none" ? none : skill[cell.case]);
    const testWith = (more) => {
      const cells = skill.flatMap((_, id) => ["none", "skill"].map((arm) => ({ case: id, arm, host: "h", ...more })));
      return draftComparison(TEST, "h", cells, runsIn);
    };
    if (!setting.sequential) return testWith({ repeats });
    return none.map(({ repeat }) => testWith({ repeats: repeat, most_repeats: repeats })).sort((a, b) => a.p - b.p)[0];
  }

  function share(setting, holds) {
    const random = makeRandom(expect.getState().currentTestName);
    return Array.from({ length: DRAWS }, () => holds(drawTest(random, setting))).filter(Boolean).length / DRAWS;
  }

  test.each([
    { cases: 20, repeats: 3, bias: 1, noise: 1 },
    { cases: 30, repeats: 1, bias: 0.5, noise: 2 },
    { cases: 12, repeats: 3, bias: -1, spread: 1.5, failures: 0.2 },
    { cases: 14, repeats: 3, bias: 0.3, spread: 1, sequential: true },
  ])("a biased and noisy judge finds a difference between equal arms in 5% at most: %j", (setting) => {
    const rate = share(setting, ({ p }) => p !== null && p <= 0.05);
    expect(rate).toBeLessThanOrEqual(0.05 + SLACK);
  });

  test.each([
    { cases: 3, repeats: 3, effect: 1, spread: 1 },
    { cases: 8, repeats: 1, effect: 2.5 },
    { cases: 10, repeats: 3, effect: 0.5, spread: 2, bias: 0.5 },
    { cases: 25, repeats: 2, effect: 0.7, spread: 0.5, bias: 1 },
  ])("the interval holds the true mean preference in 95%: %j", (setting) => {
    const random = makeRandom("truth", JSON.stringify(setting));
    let total = 0;
    for (let draw = 0; draw < 100_000; draw++)
      total += { win: 1, loss: -1 }[drawOutcome(random, drawGap(random, setting), setting)] ?? 0;
    const truth = total / 100_000;
    const rate = share(setting, ({ interval: [low, high] }) => low <= truth && truth <= high);
    expect(rate).toBeGreaterThanOrEqual(0.95 - SLACK);
  });
});
