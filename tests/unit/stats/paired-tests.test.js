// Reference values are SciPy 1.17's, unless a test says otherwise.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  averageAmounts,
  compareAmounts,
  compareCostPerPass,
  comparePooledRates,
  compareRates,
  testFisher,
} from "../../../src/stats/effect.ts";
import { allOfK, anyOfK } from "../../../src/stats/rate.ts";
import { adjustByHolm, testSignFlip } from "../../../src/stats/sign-flip.ts";

const SIDES = ["two-sided", "greater", "less"];
const close = (values, digits = 4) => values.map((value) => expect.closeTo(value, digits));
const times = (count, value) => Array(count).fill(value);
const pair = (arm, over, runs) => ({ arm: { hits: arm, runs }, over: { hits: over, runs } });

describe("the sign-flip test", () => {
  test("agrees with trying every assignment of signs", () => {
    const differences = fc.array(fc.integer({ min: -7, max: 7 }), { maxLength: 11 });
    const property = fc.property(differences, fc.constantFrom(1, 3, 1000), (given, scale) => {
      const totals = given.reduce((all, one) => all.flatMap((total) => [total + one, total - one]), [0]);
      const seen = given.reduce((total, one) => total + one, 0);
      const share = (isAsExtreme) => totals.filter(isAsExtreme).length / totals.length;
      const pAt = (at) => [
        share((total) => Math.abs(total) >= Math.abs(at)),
        share((total) => total >= at),
        share((total) => total <= at),
      ];
      const tests = SIDES.map((side) =>
        testSignFlip(
          given.map((one) => one * scale),
          side,
        ),
      );
      expect(tests.map(({ p }) => p)).toEqual(pAt(seen));
      const [twoSided, oneSided] = pAt(Math.max(...totals));
      expect(tests.map(({ p_floor }) => p_floor)).toEqual([twoSided, oneSided, oneSided]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("is exact with 1,000 cases", () => {
    const signs = [...times(540, 1), ...times(460, -1)];
    expect(testSignFlip(signs, "two-sided").p).toBeCloseTo(0.012444146277171799, 13);
    // Three binomial distributions, convolved.
    const sizes = [
      [1, 210, 190],
      [2, 190, 160],
      [3, 135, 115],
    ];
    const mixed = sizes.flatMap(([size, up, down]) => [...times(up, size), ...times(down, -size)]);
    expect(testSignFlip(mixed, "greater").p).toBeCloseTo(0.014452438493497765, 13);
  });

  test("never gives a p of zero", () => {
    expect(testSignFlip(times(2000, 1), "greater").p).toBeGreaterThan(0);
  });

  test("finds nothing under six cases, or five on one side", () => {
    const isFound = (cases, side) => testSignFlip(times(cases, 3), side).p <= 0.05;
    expect([5, 6].map((cases) => isFound(cases, "two-sided"))).toEqual([false, true]);
    expect([4, 5].map((cases) => isFound(cases, "greater"))).toEqual([false, true]);
  });

  test("sees ties between cases with different repeats", () => {
    // In sixths: +2, +2, +3, −3 and −4. They sum to zero, as 6 of the 32 assignments do.
    const pairs = [pair(1, 0, 3), pair(2, 0, 6), pair(1, 0, 2), pair(0, 3, 6), pair(0, 2, 3)];
    expect(compareRates(pairs, "greater").p).toBe(testSignFlip([2, 2, 3, -3, -4], "greater").p);
  });
});

test.each([
  [10, 10, 0, 10, [1.082508822446903e-5, 5.412544112234515e-6, 1]],
  [3, 4, 1, 4, [0.48571428571428565, 0.24285714285714283, 0.9857142857142858]],
  [8, 10, 1, 6, [0.034965034965034975, 0.024475524475524483, 0.9991258741258742]],
  [1, 10, 11, 14, [0.0027594561852200836, 0.9999663480953022, 0.0013797280926100418]],
  [7, 12, 0, 5, [0.04411764705882353, 0.04072398190045249, 1]],
  [60, 100, 45, 110, [0.0085018220232521, 0.00425091101162605, 0.9981944713687639]],
  [0, 5, 0, 5, [1, 1, 1]],
])("Fisher's test of %i/%i against %i/%i", (a, ofA, b, ofB, expected) => {
  const ps = SIDES.map((side) => testFisher({ hits: a, runs: ofA }, { hits: b, runs: ofB }, side).p);
  expect(ps).toEqual(close(expected, 9));
});

describe("uneven repeats", () => {
  const uneven = (hits, runs, overHits, overRuns) => ({
    arm: { hits, runs },
    over: { hits: overHits, runs: overRuns },
  });

  test("a lone failure among six runs falls in the arm of five runs five times in six", () => {
    const pairs = times(12, uneven(1, 1, 4, 5));
    expect(compareRates(pairs, "greater")).toMatchObject({ p: expect.closeTo((5 / 6) ** 12, 12), higher: 12 });
  });

  test("the test agrees with trying every way in which the cases could fall", () => {
    const one = fc.tuple(fc.integer({ min: -7, max: 7 }), fc.constantFrom(0.5, 0.25, 0.125));
    const property = fc.property(fc.array(one, { maxLength: 9 }), (cases) => {
      const changes = cases.reduce(
        (all, [size, flip]) =>
          all.flatMap(([change, chance]) => [
            [change, chance * (1 - flip)],
            [change - 2 * size, chance * flip],
          ]),
        [[0, 1]],
      );
      const tail = (sign) => changes.reduce((total, [change, chance]) => total + (sign * change >= 0 ? chance : 0), 0);
      const [sizes, flips] = [0, 1].map((column) => cases.map((row) => row[column]));
      expect(["greater", "less"].map((side) => testSignFlip(sizes, side, flips).p)).toEqual(
        close([tail(1), tail(-1)], 12),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("a case's ratio is the average over every subset of the larger arm's runs", () => {
    const subsetsOf = ([first, ...rest], size) =>
      size === 0
        ? [[]]
        : first === undefined
          ? []
          : [...subsetsOf(rest, size - 1).map((subset) => [first, ...subset]), ...subsetsOf(rest, size)];
    const average = (values) => values.reduce((total, value) => total + value) / values.length;
    const amounts = fc.array(fc.integer({ min: 1, max: 1_000_000 }), { minLength: 1, maxLength: 7 });
    const property = fc.property(amounts, amounts, (arm, over) => {
      const size = Math.min(arm.length, over.length);
      const logOf = (runs) => average(subsetsOf(runs, size).map((subset) => Math.log(average(subset))));
      const { difference, values } = compareAmounts([averageAmounts([{ arm, over }])], "two-sided");
      expect([Math.log1p(difference), values.arm]).toEqual(close([logOf(arm) - logOf(over), average(arm)], 7));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test.each([1, 8])("a host is not taken for an effect, with %i cases", (cases) => {
    // Both arms always pass on one host and never on the other. Added up, they would be 9/10 against 1/10.
    const hosts = [uneven(9, 9, 1, 1), uneven(0, 1, 0, 9)];
    expect(comparePooledRates(times(cases, hosts), "two-sided")).toMatchObject({ difference: 0, p: 1 });
  });
});

test("Holm's adjustment keeps the order given, the running maximum and the cap", () => {
  // By hand: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 × 1 raised to 0.06.
  expect(adjustByHolm([0.01, 0.04, 0.03, 0.005])).toEqual(close([0.03, 0.06, 0.06, 0.02], 12));
  expect([adjustByHolm([0.6, 0.7]), adjustByHolm([0.2]), adjustByHolm([])]).toEqual([[1, 1], [0.2], []]);
});

test.each([
  [3, 10, 5, [0.9166666666666666, 0]],
  [7, 10, 3, [0.9916666666666667, 0.2916666666666667]],
  [20, 200, 10, [0.660225623763214, 8.229297783610824e-12]],
])("%i of %i: pass@%i and its pass^k are hypergeometric", (hits, runs, k, expected) => {
  expect([anyOfK, allOfK].map((chance) => chance({ hits, runs }, k))).toEqual(close(expected, 13));
});

describe("intervals", () => {
  test("of one case are Newcombe's", () => {
    // Method 10 of Newcombe (1998), Statistics in Medicine 17, 873.
    const of = (arm, over) => compareRates([{ arm, over }], "two-sided");
    expect(of({ hits: 56, runs: 70 }, { hits: 48, runs: 80 }).interval).toEqual(close([0.0524, 0.3339], 3));
    expect(of({ hits: 10, runs: 10 }, { hits: 0, runs: 10 })).toMatchObject({
      test: "fisher",
      interval: close([0.6075, 1], 3),
    });
  });

  test("of paired single runs are Bonett and Price's", () => {
    const [up, down, cases] = [20, 5, 60];
    const pairs = [...times(up, pair(1, 0, 1)), ...times(down, pair(0, 1, 1)), ...times(35, pair(1, 1, 1))];
    const [a, b] = [up, down].map((count) => (count + 1) / (cases + 2));
    const half = 1.959964 * Math.sqrt((a + b - (a - b) ** 2) / (cases + 2));
    expect(compareRates(pairs, "two-sided").interval).toEqual(close([a - b - half, a - b + half], 6));
  });

  test("of amounts are Student's, on the log ratios", () => {
    const over = [100, 300, 110, 280, 150, 170];
    const pairs = [120, 340, 95, 410, 230, 180].map((arm, index) => ({ arm, over: over[index] }));
    const { difference, interval, p } = compareAmounts(pairs, "two-sided");
    expect([difference, ...interval, p]).toEqual(close([0.18665909, -0.05068081, 0.48333649, 0.125], 6));
  });

  test("of cost per pass are the jackknife's, and there is none with no pass", () => {
    const rows = [
      [2, 1, 1, 0.5],
      [3, 0.5, 2, 0.5],
      [1.5, 1, 1, 1],
      [4, 0.75, 2, 0.25],
      [2.5, 0.5, 2, 0.25],
    ];
    const pairs = rows.map(([a, b, c, d]) => ({ arm: { cost: a, passes: b }, over: { cost: c, passes: d } }));
    const { difference, interval } = compareCostPerPass(pairs, "two-sided");
    expect([difference, ...interval]).toEqual(close([0.08333333, -0.39632805, 0.94412065], 6));
    const never = pairs.map(({ arm, over }) => ({ arm, over: { ...over, passes: 0 } }));
    expect(compareCostPerPass(never, "two-sided")).toMatchObject({ difference: null, interval: null });
  });

  test("hold the difference, agree with the test about zero, and mirror when the arms are swapped", () => {
    const one = fc.integer({ min: 1, max: 6 }).chain((runs) => fc.tuple(fc.nat(runs), fc.nat(runs), fc.constant(runs)));
    const property = fc.property(fc.array(one, { minLength: 1, maxLength: 14, size: "max" }), (rows) => {
      const { interval, difference, p, excludes_zero } = compareRates(
        rows.map((row) => pair(...row)),
        "two-sided",
      );
      const [low, high] = interval;
      expect(-1 - 1e-9 <= low && low <= difference && difference <= high && high <= 1 + 1e-9).toBe(true);
      expect([excludes_zero, excludes_zero ? low * high >= 0 : low <= 0 && high >= 0]).toEqual([p <= 0.05, true]);
      const swapped = compareRates(
        rows.map(([arm, over, runs]) => pair(over, arm, runs)),
        "two-sided",
      );
      expect([swapped.p, ...swapped.interval]).toEqual(close([p, -high, -low], 9));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
