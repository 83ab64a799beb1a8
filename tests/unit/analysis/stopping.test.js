import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findStops, limitRepeats, warnOfIdleStopping } from "../../../src/analysis/stopping.ts";
import { summarize } from "../../../src/analysis/summary.ts";
import { listPossibleRuns } from "../../../src/batch/rounds.ts";
import { compareInputs } from "../../../src/features/compare/index.ts";
import { renderCsv } from "../../../src/report/csv.ts";
import { createRunFinder } from "../../../src/results/find-run.ts";
import { project } from "../../support/project.js";
import { casesOf, madeUp, writeResults } from "../../support/results.js";
import { runSequentially } from "../../support/sequential.js";

/** `run(case, round)` gives each run of 20 cases and 5 repeats. */
const arm = (run, { cases = 20, repeats = 5 } = {}) =>
  casesOf(cases, (id) => Array.from({ length: repeats }, (_, at) => run(id, at + 1)));
const [ALWAYS, NEVER] = [arm(() => true), arm(() => false)];
const report = (arms, options) => summarize(runSequentially(madeUp(arms, options)));
const listStops = ({ sequential }) => sequential.stops.map(({ arm, round }) => `${arm} ${round}`);

test("a clear effect stops the trial, which is then complete and says what it saved", () => {
  const summary = report({ none: NEVER, skill: ALWAYS }, { gates: [{ rule: "better", over: "none" }] });
  expect(summary).toMatchObject({
    ...{ complete: true, gated: "passed", totals: { planned: 40, missing: 0 } },
    sequential: { most_runs: 200, saved: 160 },
    comparisons: [{ verdict: "better", look: { round: 1, rounds: 5, p_nominal: 2 / 2 ** 20 } }],
    ladders: [{}, { helped: { state: "holds" } }],
  });
  expect(summary.comparisons[0].p).toBeGreaterThan(6 * (2 / 2 ** 20));
  expect(summary.notes[0]).toMatch(
    /^The trial stopped after round 1 of 5, since "skill" was shown better than "none" by the pass rate, .*saved 160 of 200 runs/,
  );
});

test("no effect is given up, unless a gate waits for it", () => {
  const summary = report({ none: ALWAYS, skill: ALWAYS });
  expect(summary.notes[0]).toContain('after round 2 of 5, since more rounds were unlikely to tell "skill" from "none"');
  const gated = report({ none: ALWAYS, skill: ALWAYS }, { gates: [{ rule: "better", over: "none" }] });
  expect(gated).toMatchObject({ gated: "inconclusive", sequential: { saved: 0 } });
});

test("a comparison keeps the figures of its own last round while one of its arms goes on", () => {
  const none = arm((_, round) => round > 1);
  const summary = report({ none, skill: ALWAYS, same: arm((id, round) => round > 1 || id < 2) });
  expect(listStops(summary)).toEqual(["skill 1", "none 4", "same 4"]);
  expect(summary.comparisons[0]).toMatchObject({ difference: 1, verdict: "better", look: { round: 1 } });
  expect(summary.comparisons[0].caveats).toEqual(["It was tested after 1 of 5 repeats."]);
  expect(summary.ladders[1].helped.state).toBe("holds");
});

test("each host stops by itself", () => {
  const hosts = { claude: { none: NEVER, skill: ALWAYS }, codex: { none: ALWAYS, skill: ALWAYS } };
  const { notes } = report(null, { hosts });
  expect(notes[0]).toMatch(/"skill" on claude stopped after round 1 of 5.*"skill" on codex stopped after round 2 of 5/);
});

describe("a gate keeps its arm running until it is decided", () => {
  test.each([
    ["at_least passes once the rest cannot undo it", ALWAYS, 0.8, "passed", ["none 1", "skill 4"]],
    ["at_least sees late failures", arm((_, round) => round < 4), 0.8, "failed", ["none 1"]],
    ["at_least fails once it is out of reach", arm((id) => id < 12), 0.95, "failed", ["none 1", "skill 1"]],
  ])("%s", (_, skill, bound, gated, stops) => {
    const summary = report({ none: NEVER, skill }, { gates: [{ rule: "at_least", bound }] });
    expect([summary.gated, listStops(summary)]).toEqual([gated, stops]);
  });

  test("no_worse_than needs the wider interval of an early look", () => {
    const stopsAt = (bound) => {
      const gates = [{ rule: "no_worse_than", over: "none", bound }];
      const summary = report({ none: ALWAYS, skill: ALWAYS }, { gates, compare: [] });
      return [summary.gated, listStops(summary)];
    };
    expect([stopsAt(0.2), stopsAt(0.15)]).toEqual([
      ["passed", ["none 1", "skill 1"]],
      ["passed", []],
    ]);
  });
});

test("unmeasured runs count against a stop", () => {
  const withUnknown = (unknown) => arm((id, round) => (round === 1 && id < unknown ? { pass: null } : true));
  const none = arm((id, round) => round === 1 && id < 8);
  expect(listStops(report({ none, skill: withUnknown(1) }))).toEqual(["none 1", "skill 1"]);
  expect(listStops(report({ none, skill: withUnknown(8) }))).toEqual(["none 2", "skill 2"]);
  expect(listStops(report({ none: ALWAYS, skill: arm((id) => id < 3 || { pass: null }) }))).toEqual([]);
  const failed = report({ none: NEVER, skill: arm((id) => id > 0 || "error") });
  expect([failed.complete, listStops(failed)]).toEqual([false, ["none 1", "skill 1"]]);
});

test("a round that is not whole decides nothing", () => {
  const stopped = runSequentially(madeUp({ none: NEVER, skill: ALWAYS }));
  const summary = summarize({ ...stopped, records: stopped.records.slice(1) });
  expect(summary).toMatchObject({ complete: false, totals: { missing: 161 }, sequential: { stops: [] } });
});

test("a trial that is cut short is tested at the round that it reached, and its missing runs still count", () => {
  const whole = runSequentially(madeUp({ none: NEVER, skill: arm((id) => id < 7) }));
  const { comparisons, ladders } = summarize({ ...whole, records: whole.records.filter(({ repeat }) => repeat === 1) });
  expect(comparisons[0]).toMatchObject({ verdict: "inconclusive", detectable: null, look: { round: 1, rounds: 5 } });
  expect(comparisons[0].look.p_nominal).toBeLessThan(0.02);
  expect(comparisons[0].sentence).toContain("it needs more repeats");
  expect(ladders[1].advice).toContain("160 not run");
});

test("an error that cannot change a gate does not hold up the stop, and must still be made again", () => {
  const gates = [{ rule: "better", over: "none" }];
  const withErrors = (errors) => report({ none: NEVER, skill: arm((id) => id >= errors || "error") }, { gates });
  expect([withErrors(1).gated, listStops(withErrors(1))]).toEqual(["incomplete", ["none 1", "skill 1"]]);
  expect(listStops(withErrors(12))).toEqual([]);
});

describe("after a stop", () => {
  const stopped = runSequentially(madeUp({ none: arm((id) => id < 8), skill: arm((id) => id < 18) }));
  const fixed = madeUp({ none: arm((id, round) => id < 8 && round > 1, { repeats: 8 }) });
  const store = () => {
    const { dir } = project({ "a.csv": renderCsv(summarize(stopped)), "b.csv": renderCsv(summarize(fixed)) });
    writeResults(join(dir, "a"), stopped);
    writeResults(join(dir, "b"), fixed);
    return (names, options) =>
      compareInputs(
        names.map((name) => join(dir, name)),
        options,
      ).comparisons[0];
  };

  test.each(["a", "a.csv"])("compare gives the report's figures from %s", (name) => {
    const [{ p, interval, look }] = summarize(stopped).comparisons;
    expect(store()([name])).toMatchObject({ p, interval, look });
    expect(p).toBeGreaterThan(6 * look.p_nominal);
  });

  test.each(["b", "b.csv"])("compare uses all the runs of the fixed trial %s", (name) => {
    const found = store()(["a", name], { tests: [{ arm: "a/skill", over: `${name}/none` }] });
    expect(found).toMatchObject({ values: { over: expect.closeTo(0.35) }, look: { round: 1, rounds: 5 } });
    expect(found.caveats.join()).not.toContain("lopsided");
  });

  test("compare allows for the looks of tune's test, whose cells say how many repeats it could have taken", () => {
    const positives = { cases: 12, repeats: 2 };
    const heldOut = madeUp({ original: arm(() => "missed", positives), a: arm(() => "fired", positives) });
    for (const cell of heldOut.manifest.cells) cell.most_repeats = 8;
    const [{ p, look }] = compareInputs([writeResults(project({}).dir, heldOut)]).comparisons;
    expect(look).toMatchObject({ round: 2, rounds: 8, p_nominal: 2 / 2 ** 12 });
    expect(p).toBeGreaterThan(9 * look.p_nominal);
  });

  test("a run that was left out is not said to be still to come", () => {
    expect(createRunFinder(stopped)("c1.skill.claude.3")).toContain("makes no runs after it stops");
  });
});

test("a batch that makes a run again is quoted for all that it may then need", () => {
  const { manifest, records } = runSequentially(madeUp({ none: NEVER, skill: ALWAYS }));
  const [stops, [cell]] = [findStops(manifest, records), manifest.cells];
  const missing = (...repeats) => repeats.map((repeat) => ({ cell, repeat }));
  expect(limitRepeats(stops)(cell)).toBe(1);
  expect(listPossibleRuns(missing(2, 3), stops)).toEqual([]);
  expect(listPossibleRuns(missing(1, 2, 3), stops)).toHaveLength(3);
});

describe("in a folder whose design has changed", () => {
  const whole = madeUp({ none: NEVER, skill: arm((id) => id < 8) });
  const change = (trial, rounds) => ({
    ...whole,
    manifest: {
      ...whole.manifest,
      trial: { ...whole.manifest.trial, ...trial },
      batches: [{ ...whole.manifest.batches[0], rounds }],
    },
  });

  test("runs that were made are never left out", () => {
    const { totals, comparisons } = summarize(change({ sequential: true }));
    expect([totals.planned, comparisons[0].look.round]).toEqual([200, 5]);
  });

  test("turning the rule off does not take back the looks", () => {
    const { comparisons, notes } = summarize(change({}, 5));
    expect([comparisons[0].look.rounds, notes[0]]).toEqual([5, expect.stringContaining("since been turned off")]);
    expect(summarize(whole).comparisons[0]).not.toHaveProperty("look");
  });

  test("raised repeats are named", () => {
    expect(summarize(change({ sequential: true }, 3)).notes[1]).toContain("raised from 3 to 5");
  });
});

test.each([
  [{ repeats: 1 }, {}, 'Raise "repeats"'],
  [{ cases: 1 }, {}, "one case"],
  [{}, { compare: [{ arm: "skill", over: "none", measure: "pass^2" }] }, "pass^k"],
  [{}, { compare: [] }, "no comparison or gate"],
])("a trial of %j with %j cannot stop, is warned, and is tested as a fixed one", (size, options, warning) => {
  const whole = madeUp({ none: arm(() => false, size), skill: arm(() => true, size) }, options);
  const results = runSequentially(whole);
  expect(warnOfIdleStopping(results.manifest)).toEqual([expect.stringContaining(warning)]);
  expect(summarize(results).comparisons).toEqual(summarize(whole).comparisons);
});
