// Each seed is its test's own name, and none was chosen. A rate may miss the stated one by three standard errors.
import { describe, expect, test } from "vitest";
import { compareRuns } from "../../../src/analysis/comparisons.ts";
import { evaluateGates } from "../../../src/analysis/gates.ts";
import { indexRunsByCell } from "../../../src/analysis/pairing.ts";
import { applyStops } from "../../../src/analysis/stopping.ts";
import { UnmeasuredRuns } from "../../../src/analysis/unmeasured.ts";
import { normalQuantile } from "../../../src/stats/distributions.ts";
import { comparePooledRates } from "../../../src/stats/effect.ts";
import { assumeRates } from "../../../src/stats/power.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { estimateRate } from "../../../src/stats/rate.ts";
import { adjustForLooks, decide, findLevel } from "../../../src/stats/sequential.ts";
import { testSignFlip } from "../../../src/stats/sign-flip.ts";
import { listHypotheses } from "../../../src/trial/hypotheses.ts";
import { mapValues } from "../../../src/util/json.ts";
import { casesOf, madeUp } from "../../support/results.js";
import { runSequentially } from "../../support/sequential.js";

const DRAWS = 2000;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const slack = (rate) => 3 * Math.sqrt((rate * (1 - rate)) / DRAWS);
const ownRandom = () => makeRandom(expect.getState().currentTestName);
const average = (items, read) => items.reduce((total, item) => total + Number(read(item)), 0) / items.length;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

test.each([
  [2, 2, 0.05],
  [5, 2, 0.05],
  [5, 1, 0.01],
  [30, 1, 0.05],
])("a sum of %i normal rounds crosses the %i-sided boundaries with the chance %f", (rounds, sides, alpha) => {
  const [random, draws] = [ownRandom(), 30_000];
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const bounds = times(rounds, (at) => -normalQuantile(findLevel({ round: at + 1, rounds }, sides, alpha) / sides));
  const crossings = times(draws, () => {
    let total = 0;
    return bounds.some((bound, at) => {
      total += normal();
      return (sides === 2 ? Math.abs(total) : total) / Math.sqrt(at + 1) > bound;
    });
  });
  expect(Math.abs(average(crossings, Boolean) - alpha)).toBeLessThan(3 * Math.sqrt(alpha / draws));
});

test("p rises with the unadjusted p, is never below it, and is left alone where no early look could count", () => {
  for (const round of [1, 5]) {
    const given = times(60, (step) => 0.7 ** (59 - step));
    const adjusted = given.map((p) => adjustForLooks(p, { round, rounds: 5 }, 2));
    expect(adjusted.every((p, at) => p >= given[at] && p >= (adjusted[at - 1] ?? 0) && p <= 1)).toBe(true);
  }
  expect(findLevel({ round: 1e5, rounds: 1e5 }, 2)).toBeGreaterThan(0.04);
  expect(adjustForLooks(0.04, { round: 1, rounds: 1 }, 2)).toBe(0.04);
  // Seven cases are the fewest that can show anything in a family of three.
  expect(decide(2 / 2 ** 7, { round: 5, rounds: 5, cases: 7 }, 2, 3)).toBe("found");
  expect(decide(2 / 2 ** 7, { round: 5, rounds: 5, cases: 20 }, 2, 3)).toBe("futile");
});

/** Each gives the cases' true rates for a mean gain. */
const ASSUMPTIONS = {
  alike: (count, gain) => assumeRates({ cases: "alike", gain: "spread" }, count, gain),
  split: (count, gain) => assumeRates({ cases: "split", gain: "spread" }, count, gain),
  "split, with the gain in a few": (count, gain) => assumeRates({ cases: "split", gain: "few" }, count, gain),
  "with effects of their own": (count, gain, random) =>
    times(count, () => gain + 0.6 * (random() - 0.5)).map((own) => ({ arm: (1 + own) / 2, over: (1 - own) / 2 })),
};

/** Draws trials of five rounds. Each has its runs up to the stop, and what all five rounds would have found. */
function simulate(assumption, count, gain, random) {
  return times(DRAWS, () => {
    const rates = ASSUMPTIONS[assumption](count, gain, random);
    const [arm, over] = [rates.map(() => 0), rates.map(() => 0)];
    const testNow = () =>
      testSignFlip(
        arm.map((hits, at) => hits - over[at]),
        "two-sided",
      ).p;
    let stop = null;
    for (let round = 1; round <= 5; round++) {
      rates.forEach((rate, at) => {
        arm[at] += Number(random() < rate.arm);
        over[at] += Number(random() < rate.over);
      });
      if (stop) continue;
      const look = { round, rounds: 5, cases: arm.filter((hits, at) => (hits + over[at]) % (2 * round) > 0).length };
      const decision = decide(testNow(), look, 2);
      if (decision !== "open") stop = { look, isFound: decision === "found", arm: [...arm], over: [...over] };
    }
    return { ...stop, isFoundByAll: testNow() <= 0.05 };
  });
}

describe.each(Object.keys(ASSUMPTIONS))("with 5 repeats of cases that are %s", (assumption) => {
  test.each([
    [20, 0, 0.7],
    [20, 0.2, 1],
    [20, 0.25, 1],
    [20, 0.45, 0.4],
    [8, 0, 0.7],
    [8, 0.35, 1],
  ])("%i cases and a gain of %f keep their power, in at most %f of the runs", (count, gain, most) => {
    const trials = simulate(assumption, count, gain, ownRandom());
    const [found, fixed] = [average(trials, (one) => one.isFound), average(trials, (one) => one.isFoundByAll)];
    const runs = average(trials, ({ look }) => look.round / 5);
    console.info(assumption, count, gain, `found ${percent(found)}, fixed ${percent(fixed)}, runs ${percent(runs)}`);
    expect(runs).toBeLessThanOrEqual(most + slack(most) / 2);
    expect(fixed - found).toBeLessThan(0.1 + slack(0.1));
    if (gain === 0) expect(found).toBeLessThan(0.05 + slack(0.05));
  });
});

test.each([
  [20, 0],
  [20, 0.25],
  [20, 0.45],
  [8, 0.45],
])("after a stop, the intervals of %i cases hold a gain of %f and the arm's rate", (count, gain) => {
  const holds = ([low, high], truth) => low <= truth && truth <= high;
  const trials = simulate("with effects of their own", count, gain, ownRandom()).map(({ look, arm, over }) => {
    const tally = (hits) => ({ hits, runs: look.round });
    const cases = arm.map((hits, at) => [{ arm: tally(hits), over: tally(over[at]) }]);
    const { interval, excludes_zero } = comparePooledRates(cases, "two-sided", { level: findLevel(look, 2) });
    const hasDifference = gain === 0 ? !excludes_zero : holds(interval, gain);
    return { hasDifference, hasRate: holds(estimateRate(arm.map(tally)).interval, (1 + gain) / 2) };
  });
  const [difference, rate] = [average(trials, (one) => one.hasDifference), average(trials, (one) => one.hasRate)];
  console.info(count, gain, `coverage of the difference ${percent(difference)}, of the rate ${percent(rate)}`);
  expect(difference).toBeGreaterThan(0.95 - slack(0.95));
  expect(rate).toBeGreaterThan(0.93 - slack(0.93));
});

describe("through all that a batch and a report do", () => {
  /** `arms` gives each arm's repeats, and `run(random, arm, rate)` one run of a case with that rate. */
  function shareOf(holds, { arms, cases, run, ...options }) {
    const random = ownRandom();
    const drawArms = (rates) =>
      mapValues(arms, (repeats, arm) => casesOf(cases, (id) => times(repeats, () => run(random, arm, rates[id]))));
    const share = average(times(DRAWS, Number), () => {
      const rates = times(cases, () => 0.3 + 0.4 * random());
      const { manifest, records } = applyStops(runSequentially(madeUp(drawArms(rates), options)));
      const runsIn = indexRunsByCell(records);
      const tests = compareRuns(listHypotheses(manifest), manifest, runsIn);
      return holds(tests, evaluateGates(manifest, tests, runsIn, new UnmeasuredRuns(manifest, runsIn, tests)));
    });
    console.info(expect.getState().currentTestName, percent(share));
    return share;
  }

  test("false findings stay at 5% with three arms, uneven repeats and errors", () => {
    const share = shareOf((tests) => tests.some(({ verdict }) => verdict !== "inconclusive"), {
      ...{ arms: { none: 3, skill: 3, other: 2 }, cases: 12 },
      run: (random, _, rate) => (random() < 0.02 ? "error" : random() < rate),
    });
    expect(share).toBeLessThan(0.05 + slack(0.05));
    expect(share).toBeGreaterThan(0);
  });

  /** Tokens and cost vary widely by case and by run, and are `ratio` times as high in the arm "skill". */
  const spend = (ratio) => (random, arm, rate) => {
    const size = (arm === "skill" ? ratio : 1) * Math.exp(5 * rate + 0.5 * normalQuantile(random() || 0.5));
    return { pass: random() < rate, usage: { input: Math.round(1000 * size), cached: 0, output: 0 }, cost_usd: size };
  };

  test.each([
    ["tokens", 1],
    ["tokens", 1.5],
  ])("the interval for %s holds a ratio of %f, and a false finding is rare", (measure, ratio) => {
    const misses = ({ interval, verdict }) =>
      (ratio === 1 && verdict !== "inconclusive") || interval?.[0] > ratio - 1 || interval?.[1] < ratio - 1;
    const share = shareOf(([test]) => misses(test), {
      ...{ arms: { none: 3, skill: 3 }, cases: 10, run: spend(ratio) },
      compare: [{ arm: "skill", over: "none", measure }],
    });
    expect(share).toBeLessThan(0.05 + slack(0.05));
    expect(share).toBeGreaterThan(0);
  });

  test("an arm that is worse by just the margin seldom passes no_worse_than", () => {
    const share = shareOf((_, [gate]) => gate.state === "passed", {
      ...{ arms: { none: 3, skill: 3 }, cases: 12, compare: [] },
      gates: [{ rule: "no_worse_than", over: "none", bound: 0.2 }],
      run: (random, arm, rate) => random() < rate - (arm === "skill" ? 0.2 : 0),
    });
    expect(share).toBeLessThan(0.025 + slack(0.025));
  });
});
