import fc from "fast-check";
import { expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";
import { makeRandom, shuffle } from "../../../src/stats/random.ts";
import { madeUp, passes } from "../../support/results.js";

test.each(["a", "task-", "é", "9"])(
  "ten cases of 0/1 against 3/5 differ by 60 points, when named %s0 and on",
  (name) => {
    const cases = (runs) => Object.fromEntries(Array.from({ length: 10 }, (_, index) => [name + index, runs]));
    const summary = summarize(madeUp({ none: cases(passes(0, 1)), skill: cases(passes(3, 5)) }));
    expect(summary.comparisons).toMatchObject([
      { values: { arm: 0.6, over: 0 }, difference: 0.6, p: expect.closeTo(2 * 0.625 ** 10, 12), verdict: "better" },
    ]);
    expect(renderTerminal(summary)).toMatch(/60% vs 0% +\+60 points/);
  },
);

const MEASURES = ["pass", "pass^2", "trigger", "tokens", "usd", "cost_per_pass"];

const measuredRun = fc.record({
  pass: fc.boolean(),
  trigger: fc.constantFrom("fired", "missed", "fired", "late", "unknown"),
  cost_usd: fc.integer({ min: 1, max: 999 }).map((cents) => cents / 100),
  usage: fc.record({ input: fc.integer({ min: 100, max: 9000 }), cached: fc.constant(0), output: fc.constant(7) }),
});
const cell = fc
  .tuple(
    measuredRun,
    fc.array(fc.oneof({ arbitrary: measuredRun, weight: 15 }, fc.constant("error")), { maxLength: 4 }),
  )
  .map(([first, rest]) => [first, ...rest]);
/** By case, then host, then arm. */
const grids = fc.array(fc.tuple(fc.tuple(cell, cell), fc.tuple(cell, cell)), { minLength: 1, maxLength: 7 });

/** Every figure and finding of a grid's summary. `seed` decides the names, the trial's seed and the order of everything. */
function figuresOf(grid, pool, seed) {
  const random = makeRandom("names", seed);
  const newName = () => random().toString(36).slice(2);
  const [ids, hostNames, [over, arm]] = [grid.map(newName), [newName(), newName()], [newName(), newName()]];
  const inAnyOrder = (names, valueAt) =>
    Object.fromEntries(shuffle([...names.entries()], random).map(([index, name]) => [name, valueAt(index)]));
  const hosts = inAnyOrder(hostNames, (host) =>
    inAnyOrder([over, arm], (side) => inAnyOrder(ids, (id) => shuffle(grid[id][host][side], random))),
  );
  const compare = shuffle(MEASURES, random).map((measure) => ({ arm, over, measure, pool }));
  const gates = MEASURES.flatMap((measure) => [
    { arm, measure, pool, rule: "at_least", bound: 0.5 },
    { arm, over, measure, pool, rule: "no_worse_than", bound: 0.3 },
    { arm, over, measure, pool, rule: "better" },
  ]);
  const results = madeUp(null, { hosts, compare, gates, trial: { seed } });
  const summary = summarize({ ...results, records: shuffle(results.records, random) });
  const labelled = (items, figuresIn) =>
    Object.fromEntries(
      items.map((one) => [
        [hostNames.indexOf(one.host), one.arm === arm, one.measure, one.rule].join(),
        figuresIn(one),
      ]),
    );
  return {
    comparisons: labelled(
      summary.comparisons,
      ({ arm, over, host, sentence, caveats, left_out, ...figures }) => figures,
    ),
    gates: labelled(summary.gates, ({ state, value }) => [state, value]),
    rows: labelled(summary.rows, (row) => [
      row.pass,
      row.trigger,
      row.pass_k,
      row.cost_per_pass,
      row.efficiency,
      row.spent,
    ]),
    ladders: labelled(summary.ladders, ({ loaded }) => [loaded.state, loaded.text]),
    spent: summary.totals.spent,
  };
}

test("no digit depends on a name, on the seed, or on the order of cases, hosts, arms, tests or runs", () => {
  const property = fc.property(grids, fc.boolean(), (grid, pool) => {
    expect(figuresOf(grid, pool, 2)).toEqual(figuresOf(grid, pool, 1));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
}, 120_000);
