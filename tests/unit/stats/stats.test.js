import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estimateDetectable } from "../../../src/stats/power.ts";
import { makeRandom, shuffle } from "../../../src/stats/random.ts";
import { estimateRate } from "../../../src/stats/rate.ts";

const tallies = (runs, ...hits) => hits.map((count) => ({ hits: count, runs }));
const close = (interval) => interval.map((end) => expect.closeTo(end, 4));
const draws = (count, draw) => Array.from({ length: count }, draw);

describe("one case has Wilson's interval", () => {
  // The score method's worked examples in Newcombe (1998), Statistics in Medicine 17.
  test.each([
    [81, 263, [0.2553, 0.3662]],
    [15, 148, [0.0624, 0.1605]],
    [0, 20, [0, 0.1611]],
    [1, 29, [0.0061, 0.1718]],
  ])("%i of %i", (hits, runs, interval) => {
    expect(estimateRate([{ hits, runs }]).interval).toEqual(close(interval));
  });

  test("whose ends are the rates at which the score test just rejects", () => {
    for (const runs of [2, 3, 10, 1000]) {
      for (let hits = 1; hits < runs; hits++) {
        for (const end of estimateRate([{ hits, runs }]).interval) {
          expect(Math.abs(hits - runs * end) / Math.sqrt(runs * end * (1 - end))).toBeCloseTo(1.959964, 5);
        }
      }
    }
  });
});

describe("several cases", () => {
  // Worked by hand with the two made-up cases, and t from a table: 2.570582 (5), 2.200985 (11), 2.042272 (30).
  test.each([
    ["four that never fire", tallies(3, 0, 0, 0, 0), 0, [0, 1 / 6 + 2.570582 / 6]],
    ["ten that always do", tallies(5, ...Array(10).fill(5)), 1, [11 / 12 - 2.200985 / 12, 1]],
    [
      "29 at a half",
      tallies(2, ...Array(29).fill(1)),
      0.5,
      [-1, 1].map((side) => 0.5 + (side * 2.042272) / 1860 ** 0.5),
    ],
  ])("%s", (_, given, rate, interval) => {
    expect(estimateRate(given)).toMatchObject({ rate, interval: close(interval) });
  });

  test("weigh alike, however many runs each has", () => {
    const rate = estimateRate([...tallies(99, 99), ...tallies(1, 0)]);
    expect(rate).toMatchObject({ hits: 99, runs: 100, cases: 2, rate: 0.5 });
  });

  test("more repeats of the same prompts do not narrow the interval", () => {
    expect(estimateRate(tallies(500, 500, 0, 500)).interval).toEqual(estimateRate(tallies(1, 1, 0, 1)).interval);
  });
});

test("nothing measured is null, and a case with no measured run is left out", () => {
  expect(estimateRate([])).toEqual({ hits: 0, runs: 0, cases: 0, rate: null, interval: null });
  expect(estimateRate(tallies(0, 0, 0))).toEqual(estimateRate([]));
  expect(estimateRate([...tallies(0, 0), ...tallies(5, 3)])).toEqual(estimateRate(tallies(5, 3)));
});

test("an interval lies in 0 to 1, holds the rate, has width, and is mirrored by counting misses", () => {
  const tally = fc
    .integer({ min: 1, max: 1000 })
    .chain((runs) => fc.record({ hits: fc.nat(runs), runs: fc.constant(runs) }));
  const property = fc.property(fc.array(tally, { minLength: 1, maxLength: 60 }), (given) => {
    const { rate, interval } = estimateRate(given);
    const [low, high] = interval;
    expect(0 <= low && low <= rate && rate <= high && high <= 1 && low < high).toBe(true);
    const misses = estimateRate(given.map(({ hits, runs }) => ({ hits: runs - hits, runs })));
    expect(misses.interval).toEqual(close([1 - high, 1 - low]));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

describe("coverage of the true rate over all prompts", () => {
  const DRAWS = 2000;
  /** Each is a mean, and a way to draw one case's own rate. */
  const POPULATIONS = {
    "alike at 50%": [0.5, () => 0.5],
    "alike at 95%": [0.95, () => 0.95],
    "spread evenly": [0.5, (random) => random()],
    "mostly low": [0.2, (random) => random() ** 4],
    "all or nothing at 50%": [0.5, (random) => Number(random() < 0.5)],
    "all or nothing at 70%": [0.7, (random) => Number(random() < 0.7)],
    "all or nothing at 90%": [0.9, (random) => Number(random() < 0.9)],
    "all or nothing at 2%": [0.02, (random) => Number(random() < 0.02)],
  };
  const settings = Object.keys(POPULATIONS).flatMap((name) => [3, 5, 10, 20, 50].map((cases) => [name, cases]));

  test.each(settings)("%s, %i cases", (name, cases) => {
    const [truth, drawRate] = POPULATIONS[name];
    // The method's stated worst coverage.
    const stated = cases < 10 ? 0.93 : 0.947;
    for (const runs of [1, 5]) {
      const random = makeRandom(name, cases, runs);
      const drawCase = () => {
        const rate = drawRate(random);
        return { hits: draws(runs, () => random() < rate).filter(Boolean).length, runs };
      };
      const intervals = draws(DRAWS, () => estimateRate(draws(cases, drawCase)).interval);
      const coverage = intervals.filter(([low, high]) => low <= truth && truth <= high).length / DRAWS;
      expect(coverage).toBeGreaterThanOrEqual(stated - 3 * Math.sqrt((stated * (1 - stated)) / DRAWS));
    }
  });
});

describe("seeded draws", () => {
  /** Pearson's statistic against equal counts. */
  function chiSquare(values, kinds) {
    const counts = new Map();
    for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
    expect(counts.size).toBe(kinds);
    const expected = values.length / kinds;
    return [...counts.values()].reduce((total, count) => total + (count - expected) ** 2 / expected, 0);
  }

  test("depend on the labels, and on nothing else", () => {
    const first = (...labels) => String(draws(4, makeRandom(...labels)));
    expect(first(1, "order")).toBe(first(1, "order"));
    const others = [[1, "order"], [2, "order"], ["1", "order"], ["1order"], ["order", 1], [1], []];
    expect(new Set(others.map((labels) => first(...labels))).size).toBe(others.length);
  });

  // The bounds are chi-square's 99.9th percentiles, for 99 and 23 degrees of freedom.
  test("are uniform in pairs, within a stream and across neighbouring seeds", () => {
    const random = makeRandom("pairs");
    const cell = (a, b) => `${Math.floor(a * 10)} ${Math.floor(b * 10)}`;
    const within = draws(20_000, () => cell(random(), random()));
    const across = draws(20_000, (_, seed) => cell(makeRandom(2 * seed)(), makeRandom(2 * seed + 1)()));
    expect(chiSquare(within, 100)).toBeLessThan(148.2);
    expect(chiSquare(across, 100)).toBeLessThan(148.2);
  });

  test("give every order of a list alike, and leave the list alone", () => {
    const items = Object.freeze(["a", "b", "c", "d"]);
    const orders = draws(12_000, (_, seed) => shuffle(items, makeRandom(seed)).join(""));
    expect(chiSquare(orders, 24)).toBeLessThan(49.7);
  });
});

test("a ratio that no effect could show has no detectable size", () => {
  const noise = { standard_error: 0.1, grain: 0, scale: "ratio", test: "sign-flip" };
  expect(estimateDetectable(noise, 12, 0.00025)).toBeNull();
  expect(estimateDetectable(noise, 12, 0.025)).toBeGreaterThan(0.3);
});
