// Each seed is its test's own name, and none was chosen. A rate may miss the stated one by three standard errors.
import { describe, expect, test, vi } from "vitest";
import { concludeComparisons, draftComparison } from "../../../src/analysis/comparisons.ts";
import {
  averageAmounts,
  compareAmounts,
  compareCostPerPass,
  comparePooledRates,
  compareRates,
} from "../../../src/stats/effect.ts";
import { estimateDetectable } from "../../../src/stats/power.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { allOfK } from "../../../src/stats/rate.ts";
import { EVERYWHERE } from "../../../src/trial/hypotheses.ts";

vi.setConfig({ testTimeout: 120_000 });

const DRAWS = 2000;
const draws = (count, draw) => Array.from({ length: count }, (_, index) => draw(index));
const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
const slack = (rate) => 3 * Math.sqrt((rate * (1 - rate)) / DRAWS);
const tally = (rate, runs, random) => ({ hits: draws(runs, () => random() < rate).filter(Boolean).length, runs });

/** How often `holds` does. */
function share(holds) {
  const random = makeRandom(expect.getState().currentTestName);
  return draws(DRAWS, (index) => holds(random, index)).filter(Boolean).length / DRAWS;
}

/** Most cases nearly always pass or nearly always fail. */
const difficulty = (random) => [0.03, 0.1, 0.5, 0.9, 0.97][Math.floor(random() * 5)];

describe("with no true effect, findings stay at 5%", () => {
  /** Through all that a report does: pairing, the test and Holm. `repeats` are the arms', the first's first. */
  function isFound(random, { measure = "pass", alternative = "two-sided", cases = 12, repeats, rate = difficulty }) {
    const runs = draws(cases, () => {
      const [own, size] = [rate(random), Math.exp(1.5 * normal(random))];
      return repeats.map((count) =>
        draws(count, () => {
          const pass = random() < own;
          const cost_usd = size * Math.exp(0.6 * normal(random)) * (pass ? 1 : 1.5);
          return { status: "ok", pass, observed: {}, cost_usd, usage_complete: true, batch: 1, host_version: "1" };
        }),
      );
    });
    const drafts = draws(repeats.length - 1, (index) => {
      const hypothesis = { arm: index + 1, over: 0, measure, alternative, family: "all", ...EVERYWHERE };
      const cells = runs.flatMap((_, id) =>
        [0, index + 1].map((arm) => ({ case: id, arm, host: "h", repeats: repeats[arm] })),
      );
      return draftComparison(hypothesis, null, cells, (cell) => runs[cell.case][cell.arm]);
    });
    return concludeComparisons(drafts).some(({ verdict }) => verdict !== "inconclusive");
  }

  test.each([
    ["cases of very different difficulty", { cases: 20, repeats: [5, 5] }],
    ["one side", { cases: 20, repeats: [3, 3], alternative: "greater" }],
    ["1 repeat against 5", { cases: 30, repeats: [5, 1], rate: () => 0.85, alternative: "greater" }],
    ["four arms under Holm", { repeats: [5, 5, 5, 5], rate: () => 0.5 }],
    ["one case", { cases: 1, repeats: [20, 12], rate: () => 0.5 }],
    ["pass^2", { repeats: [4, 4], measure: "pass^2", rate: () => 0.7 }],
    ["cost", { repeats: [3, 3], measure: "usd" }],
    ["cost, 1 repeat against 5", { repeats: [5, 1], measure: "usd" }],
    ["cost, 2 repeats against 5, one side", { repeats: [5, 2], measure: "usd", alternative: "less", cases: 8 }],
    [
      "cost per pass, 1 repeat against 5",
      { repeats: [5, 1], measure: "cost_per_pass", alternative: "less", rate: () => 0.85 },
    ],
    ["cost per pass", { repeats: [3, 3], measure: "cost_per_pass" }],
  ])("%s", (_, design) => {
    const found = share((random) => isFound(random, design));
    expect(found).toBeLessThanOrEqual(0.05 + slack(0.05));
    // A test that never finds anything would pass the line above.
    expect(found).toBeGreaterThan(0.002);
  });
});

describe("with uneven repeats and no true effect, findings stay at 5% on each side", () => {
  const pick = (values, random) => values[Math.floor(random() * values.length)];
  const shared = (rate) => () => [rate, rate];
  /** Each arm draws its own rate, so every case has an effect and their mean is zero. */
  const ownEffects = (rates) => (random) => [pick(rates, random), pick(rates, random)];
  const RATES = {
    "rates of 3%": shared(0.03),
    "rates of 85%": shared(0.85),
    "rates of 92%": shared(0.92),
    "cases of very different difficulty": (random) => Array(2).fill(difficulty(random)),
    "cases with effects of their own, mostly easy": ownEffects([1, 0.95, 0.9, 0.55]),
    "cases with large effects of their own": ownEffects([0.03, 0.1, 0.5, 0.9, 0.97]),
  };
  const REPEATS = {
    "1 against 5": () => [1, 5],
    "3 against 5": () => [3, 5],
    "1 against 20": () => [1, 20],
    "mixed repeats": (random) => [0.3, 0.8].map((kept) => 1 + tally(kept, 4, random).hits),
  };

  /** The shares of draws with a finding, for a rise, for a fall and for either. */
  function expectFewFindings(compare) {
    const random = makeRandom(expect.getState().currentTestName);
    const all = draws(DRAWS, () => ["greater", "less", "two-sided"].map(compare(random)));
    for (const side of [0, 1, 2])
      expect(all.filter((effects) => effects[side].p <= 0.05).length / DRAWS).toBeLessThanOrEqual(0.05 + slack(0.05));
  }

  test.each(Object.keys(REPEATS).flatMap((repeats) => Object.keys(RATES).map((rates) => [repeats, rates])))(
    "%s, %s",
    (repeats, rates) =>
      expectFewFindings((random) => {
        const pairs = draws(15, () => {
          const [[arm, over], runs] = [RATES[rates](random), REPEATS[repeats](random)];
          return { arm: tally(arm, runs[0], random), over: tally(over, runs[1], random) };
        });
        return (side) => compareRates(pairs, side);
      }),
  );

  test.each([1, 8])("%i cases pooled over an easy host and a hard one, with opposite repeats", (cases) =>
    expectFewFindings((random) => {
      const host = (rate, arm, over) => ({ arm: tally(rate, arm, random), over: tally(rate, over, random) });
      const hosts = draws(cases, () => [host(0.9, 10, 2), host(0.2, 2, 10)]);
      return (side) => comparePooledRates(hosts, side);
    }),
  );

  test("pass^2, 2 repeats against 8", () =>
    expectFewFindings((random) => {
      const pairs = draws(8, () => ({ arm: tally(0.9, 2, random), over: tally(0.9, 8, random) }));
      return (side) => compareRates(pairs, side, (own) => allOfK(own, 2));
    }));
});

test("the extra runs of the larger arm add power", () => {
  const powerWith = (runs) =>
    share((random) => {
      const pairs = draws(15, () => 0.7 * random()).map((over) => ({
        arm: tally(over + 0.3, runs, random),
        over: tally(over, 2, random),
      }));
      return compareRates(pairs, "two-sided").p <= 0.05;
    });
  expect(powerWith(5)).toBeGreaterThan(powerWith(2) + slack(0.5));
});

describe("intervals cover the true effect", () => {
  const covers = ({ interval: [low, high], excludes_zero }, truth) =>
    low <= truth && truth <= high && !(excludes_zero && truth === 0);
  const expectCoverage = (stated, holds) => expect(share(holds)).toBeGreaterThanOrEqual(stated - slack(stated));

  /** Each is a true difference, and a way to draw one case's rates in the two arms. */
  const RATES = {
    "no effect": [0, (random) => Array(2).fill(difficulty(random))],
    "20 points in every case": [0.2, (random) => ((over) => [over + 0.2, over])(0.8 * random())],
    "one case in ten breaks": [-0.1, (random) => [Number(random() >= 0.1), 1]],
    "three in ten are mended": [0.3, (random) => [Number(random() < 0.3), 0]],
    "a fifth of failures mended": [0.1, (random) => ((over) => [over + (1 - over) / 5, over])(difficulty(random))],
  };
  const sizes =
    (...counts) =>
    (name) =>
      counts.map((cases) => [name, cases]);

  test.each(Object.keys(RATES).flatMap(sizes(3, 10, 30)))("%s, %i cases", (name, cases) => {
    const [truth, ratesOf] = RATES[name];
    expectCoverage(0.95, (random) => {
      const pairs = draws(cases, () => ratesOf(random).map((rate) => tally(rate, 3, random)));
      return covers(
        compareRates(
          pairs.map(([arm, over]) => ({ arm, over })),
          "two-sided",
        ),
        truth,
      );
    });
  });

  test.each(Object.keys(RATES).flatMap(sizes(10, 30)))("%s, %i cases, 1 repeat against 5", (name, cases) => {
    const [truth, ratesOf] = RATES[name];
    expectCoverage(0.95, (random) => {
      const pairs = draws(cases, () => ratesOf(random)).map(([arm, over]) => ({
        arm: tally(arm, 1, random),
        over: tally(over, 5, random),
      }));
      return covers(compareRates(pairs, "two-sided"), truth);
    });
  });

  test.each([
    ["vary by 60%", (random) => Math.exp(0.6 * normal(random))],
    ["now and then cost ten times as much", (random) => Math.exp(0.1 * normal(random)) * (random() < 0.12 ? 10 : 1)],
  ])("of higher amounts, 1 repeat against 5, where runs %s", (_, amountOf) => {
    expectCoverage(0.94, (random) => {
      const runs = (count, factor) => draws(count, () => factor * amountOf(random));
      const pairs = draws(10, () => averageAmounts([{ arm: runs(1, 1.3), over: runs(5, 1) }]));
      return covers(compareAmounts(pairs, "two-sided"), 0.3);
    });
  });

  test.each([3, 10])("of amounts that are 30% higher, %i cases", (cases) => {
    expectCoverage(0.94, (random) => {
      const pairs = draws(cases, () => {
        const size = Math.exp(1.5 * normal(random));
        return { arm: 1.3 * size * Math.exp(0.4 * normal(random)), over: size * Math.exp(0.4 * normal(random)) };
      });
      return covers(compareAmounts(pairs, "two-sided"), 0.3);
    });
  });

  test.each([5, 10])("of a cost per pass that is 50% higher, %i cases", (cases) => {
    expectCoverage(0.94, (random) => {
      const pairs = draws(cases, () => {
        const [rate, size] = [difficulty(random), Math.exp(0.5 * normal(random))];
        const side = (factor) => ({
          cost: factor * size * Math.exp(0.2 * normal(random)),
          passes: tally(rate, 3, random).hits / 3,
        });
        return { arm: side(1.5), over: side(1) };
      });
      const effect = compareCostPerPass(pairs, "two-sided");
      return effect.interval === null || covers(effect, 0.5);
    });
  });
});

test("a true drop of 10 points seldom passes a margin of 0.1", () => {
  const passed = share((random) => {
    const pairs = draws(30, () => ({ arm: tally(Number(random() >= 0.1), 3, random), over: { hits: 3, runs: 3 } }));
    return compareRates(pairs, "two-sided").interval[0] > -0.1;
  });
  expect(passed).toBeLessThanOrEqual(0.05 + slack(0.05));
});

test.each([
  [10, 5],
  [20, 3],
  [20, 1],
  [50, 3],
])("what %i cases of %i repeats are said to be able to show, they mostly do", (cases, runs) => {
  const effectAt = (gain, random) => {
    const pairs = draws(cases, () => {
      const over = (1 - gain) * difficulty(random);
      return { arm: tally(over + gain, runs, random), over: tally(over, runs, random) };
    });
    return compareRates(pairs, "two-sided");
  };
  const powerAt = (part) =>
    share((random) => effectAt(part * estimateDetectable(effectAt(0, random), cases, 0.025), random).p <= 0.05);
  // It is called "about", and rests on the noise that was seen with no effect. Half of it must fall short of 80%.
  expect(powerAt(1)).toBeGreaterThan(0.65);
  expect(powerAt(0.5)).toBeLessThan(0.8);
});
