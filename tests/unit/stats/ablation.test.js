// Seeded simulations of an ablation's design and test. docs/reference/ablation.md quotes their figures, which REPORT=1 prints.
import { describe, expect, test } from "vitest";
import { chooseSubsets, drawSubsets, testParts } from "../../../src/stats/ablation.ts";
import { makeRandom } from "../../../src/stats/random.ts";

const DRAWS = 2000;

/** `chance(kept, block)` is the chance of a pass once the skill has loaded. A run with no load passes one time in five. */
function simulate(name, { chance, parts = 8, blocks = 8, loads = 1, lost = 0 }) {
  const random = makeRandom("ablation", name);
  const subsets = chooseSubsets(parts, blocks);
  const truth = computeEffects(chance, parts, blocks, subsets).map((effect) => effect * loads);
  const tally = { false: 0, all: 0, just: 0, covered: truth.map(() => 0) };
  for (let draw = 0; draw < DRAWS; draw++) {
    const runs = Array.from({ length: blocks }, (_, block) =>
      drawSubsets(parts, subsets, random)
        .filter(() => random() >= lost)
        .map((kept) => {
          const loaded = random() < loads;
          return { kept, loaded, pass: random() < (loaded ? chance(kept, block) : 0.2) };
        }),
    );
    const found = testParts(runs, parts);
    const right = truth.map((effect) => (Math.abs(effect) < 1e-9 ? "not-shown" : effect > 0 ? "needed" : "harmful"));
    tally.false += found.some(({ verdict }, part) => verdict !== "not-shown" && verdict !== right[part]);
    tally.all += found.every(({ verdict }, part) => right[part] === "not-shown" || verdict === right[part]);
    tally.just += found.every(({ verdict }, part) => verdict === right[part]);
    found.forEach(({ interval }, part) => {
      tally.covered[part] += interval[0] - 1e-9 <= truth[part] && truth[part] <= interval[1] + 1e-9;
    });
  }
  const rates = {
    false: tally.false / DRAWS,
    all: tally.all / DRAWS,
    just: tally.just / DRAWS,
    coverage: Math.min(...tally.covered) / DRAWS,
  };
  if (process.env.REPORT) console.log(name, JSON.stringify(rates));
  return rates;
}

/** Each part's true effect, over every subset of the first four parts, which are the only ones that may matter here. */
function computeEffects(chance, parts, blocks, subsets) {
  const share = Math.ceil(subsets / 2) / subsets;
  return Array.from({ length: parts }, (_, part) => {
    let total = 0;
    for (let bits = 0; bits < 16 && part < 4; bits++) {
      const kept = [0, 1, 2, 3].map((one) => Boolean((bits >> one) & 1));
      const weight = kept.reduce((all, has, one) => all * (one === part ? (has ? 1 : -1) : has ? share : 1 - share), 1);
      for (let block = 0; block < blocks; block++) total += (weight * chance(kept, block)) / blocks;
    }
    return total;
  });
}

const halves = (high, low) => (kept, block) => (kept[block % 2] ? high : low);

test("each part is in half of a case's subsets, and 8 parts on 8 cases take 72 runs", () => {
  const subsets = drawSubsets(5, 10, makeRandom("design"));
  expect([0, 1, 2, 3, 4].map((part) => subsets.filter((kept) => kept[part]).length)).toEqual([5, 5, 5, 5, 5]);
  expect(8 * chooseSubsets(8, 8)).toBe(72);
});

test("one case that a part decides gets the p of Fisher's exact test", () => {
  const runs = drawSubsets(1, 8, makeRandom("fisher")).map((kept) => ({ kept, pass: kept[0], loaded: true }));
  expect(testParts([runs], 1)).toMatchObject([{ effect: 1, p_adjusted: expect.closeTo(2 / 70, 6), verdict: "needed" }]);
});

test("a part that no case measured both ways has no effect, rather than an effect of zero", () => {
  const runs = [{ kept: [true], pass: true, loaded: true }];
  expect(testParts([runs, []], 1)).toEqual([{ effect: null, interval: null, p_adjusted: 1, verdict: "not-shown" }]);
});

test("a part that some cases need is needed, though it harms more of them", () => {
  const random = makeRandom("mixed");
  const blocks = Array.from({ length: 8 }, (_, block) =>
    drawSubsets(2, 10, random).map((kept) => ({ kept, pass: kept[0] === block < 3, loaded: true })),
  );
  expect(testParts(blocks, 2)[0]).toMatchObject({ effect: -0.25, verdict: "needed" });
});

describe("false findings stay at 5% and intervals cover", () => {
  test.each([
    ["no part matters", { chance: (_, block) => 0.15 + block / 10 }, 0.95],
    ["two parts each decide half the cases", { chance: halves(1, 0) }, 0.995],
    ["the same at 90% against 10%", { chance: halves(0.9, 0.1) }, 0.9],
    ["the same at 80% against 20%", { chance: halves(0.8, 0.2) }, 0.28],
    ["the same at 80% against 20%, with 16 cases", { chance: halves(0.8, 0.2), blocks: 16 }, 0.7],
    ["a quarter of the runs never load, and a tenth are lost", { chance: halves(1, 0), loads: 0.75, lost: 0.1 }, 0.78],
    ["one part adds 40 points to every case", { chance: (kept) => (kept[0] ? 0.7 : 0.3) }, 0.52],
    ["one part decides two cases", { chance: (kept, block) => Number(block > 1 || kept[0]) }, 0.94],
    [
      "half the cases need both of two parts",
      { chance: (kept, block) => Number(block > 3 || (kept[0] && kept[1])) },
      0.83,
    ],
    ["half the cases need either of two", { chance: (kept, block) => Number(block > 3 || kept[0] || kept[1]) }, 0.4],
    [
      "one part helps and one harms",
      { chance: (kept, block) => ((block % 2 ? !kept[1] : kept[0]) ? 0.95 : 0.05) },
      0.98,
    ],
    ["three cases", { chance: halves(0.9, 0.1), blocks: 3, parts: 4 }, 0.47],
    ["one case", { chance: halves(0.9, 0.1), blocks: 1, parts: 4 }, 0.94],
  ])("%s", (name, setting, power) => {
    const rates = simulate(name, setting);
    expect(rates.false).toBeLessThanOrEqual(0.05);
    expect(rates.coverage).toBeGreaterThanOrEqual(0.95);
    expect(rates.just).toBeGreaterThanOrEqual(power);
  });
});
