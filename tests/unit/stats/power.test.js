import { expect, test } from "vitest";
import { concludeComparisons, draftComparison } from "../../../src/analysis/comparisons.ts";
import { assumeRates, findSmallestGains, findSmallestShift } from "../../../src/stats/power.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { countFewestCases } from "../../../src/stats/simulate-power.ts";

const DRAWS = 2000;
/** Three standard errors of these draws and of the 1,000 behind a prediction. */
const NOISE = 3 * Math.sqrt(0.8 * 0.2 * (1 / DRAWS + 1 / 1000));
const RUN = { status: "ok", batch: 1, host_version: "1", stopped_early: false };

const layoutOf = ({ cases, repeats, sides = 2, family = 1, approximate = false }) => ({
  runs: Array.from({ length: cases }, (_, index) => [repeats].flat()[index % [repeats].flat().length]).map((each) => ({
    arm: each,
    over: each,
  })),
  ...{ sides, level: 0.05 / family, approximate },
});

/** How often the report's verdict is `wanted`, where the rest of the family shows nothing. */
function seen(design, measure, wanted, readingOf) {
  const { sides = 2, family = 1 } = design;
  const hypothesis = {
    arm: "arm",
    over: "over",
    measure,
    family: "f",
    alternative: sides === 2 ? "two-sided" : "greater",
  };
  const cells = layoutOf(design).runs.flatMap((pair, index) =>
    ["arm", "over"].map((arm) => ({ case: `${index}`, arm, host: "h", repeats: pair[arm] })),
  );
  const others = Array.from({ length: family - 1 }, () => draftComparison(hypothesis, null, [], () => []));
  let found = 0;
  for (let draw = 0; draw < DRAWS; draw++) {
    const made = { arm: [], over: [] };
    for (const cell of cells)
      made[cell.arm].push(Array.from({ length: cell.repeats }, () => ({ ...RUN, [measure]: readingOf(cell) })));
    const [{ verdict }] = concludeComparisons([
      draftComparison(hypothesis, "h", cells, (cell) => made[cell.arm][cell.case]),
      ...others,
    ]);
    if (verdict === wanted) found++;
  }
  return found / DRAWS;
}

function powerSeen(design, assumption, effect) {
  const [random, rates] = [makeRandom("seen"), assumeRates(assumption, design.cases, effect)];
  return seen(design, "pass", "better", (cell) => random() < rates[cell.case][cell.arm]);
}

test.each([
  [{ cases: 10, repeats: 5 }, "alike", "spread"],
  [{ cases: 10, repeats: 5 }, "split", "few"],
  [{ cases: 6, repeats: 3, sides: 1 }, "alike", "few"],
  [{ cases: 20, repeats: 3, family: 4 }, "split", "spread"],
  [{ cases: 15, repeats: [2, 3, 5] }, [0.1, 0.4, 0.6], "spread"],
  [{ cases: 30, repeats: 1 }, "alike", "spread"],
  [{ cases: 1, repeats: 10 }, "alike", "spread"],
  [{ cases: 41, repeats: 3, approximate: true }, "alike", "spread"],
  [{ cases: 41, repeats: 3, approximate: true }, "split", "few"],
  [{ cases: 1, repeats: 70, approximate: true }, "alike", "spread"],
])("the power that is predicted is the power that is seen: %j, cases %j, gain %s", (design, cases, gain) => {
  const [effect] = findSmallestGains(layoutOf(design), [{ cases, gain }]);
  expect(powerSeen(design, { cases, gain }, effect)).toBeGreaterThan(0.8 - NOISE);
  // It is the smallest: a point less falls short. An approximation may be a point or two on the safe side.
  expect(powerSeen(design, { cases, gain }, effect - (design.approximate ? 0.03 : 0.01))).toBeLessThan(0.8 + NOISE);
});

test.each([6, 14])("so it is for an amount, with %i cases", (cases) => {
  const [design, random] = [{ cases, repeats: 1 }, makeRandom("amounts")];
  const shift = findSmallestShift(layoutOf(design));
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const power = seen(design, "seconds", "worse", ({ arm }) => (arm === "arm" ? Math.exp(0.1 * (normal() + shift)) : 1));
  expect(Math.abs(power - 0.8)).toBeLessThan(NOISE);
});

test("too few cases show nothing, however many repeats they have", () => {
  expect([countFewestCases(0.05, 2), countFewestCases(0.05, 1), countFewestCases(0.05 / 4, 2)]).toEqual([6, 5, 8]);
  for (const approximate of [false, true])
    expect(
      findSmallestGains(layoutOf({ cases: 5, repeats: 50, approximate }), [{ cases: "alike", gain: "spread" }]),
    ).toEqual([null]);
});
