// The design and the test of an ablation, which finds the parts of a skill that change whether its cases pass.
// docs/reference/ablation.md gives the reasons, and the simulated error rates.
import { cached, sum } from "../util/lists.ts";
import { convolve, hypergeometric, logChoose, Z } from "./distributions.ts";
import { type Random, shuffle } from "./random.ts";
import type { Interval, Tally } from "./rate.ts";
import { ALPHA, adjustByHolm } from "./sign-flip.ts";

/** One measured run. A block is the runs of one case on one host. */
export interface SubsetRun {
  /** For each part, whether the run's skill had it. */
  kept: readonly boolean[];
  pass: boolean;
  loaded: boolean;
}

export interface PartEffect {
  /** The pass rate with the part less that without it, as a mean over the cases. Null if no case measured both. */
  effect: number | null;
  /** The 95% interval, for these cases. It holds zero unless the part has a finding. */
  interval: Interval | null;
  /** Two-sided, and adjusted for the number of parts. */
  p_adjusted: number;
  verdict: "needed" | "harmful" | "not-shown";
}

/** About nine runs for each part in all, and between 8 and 24 for each block. */
export const chooseSubsets = (parts: number, blocks: number): number =>
  Math.min(24, Math.max(8, Math.ceil((9 * parts) / blocks)));

/** Whether a part that decides every case would be found. */
export const canShowAnything = (parts: number, blocks: number, subsets: number): boolean =>
  blocks * logChoose(subsets, Math.ceil(subsets / 2)) >= Math.log((2 * parts) / ALPHA);

/**
 * Draws one block's subsets. Each part is in a random half of them. The test needs the parts to be drawn independently.
 */
export function drawSubsets(parts: number, subsets: number, random: Random): boolean[][] {
  const columns = Array.from({ length: parts }, () =>
    shuffle(
      Array.from({ length: subsets }, (_, index) => index % 2 === 0),
      random,
    ),
  );
  return Array.from({ length: subsets }, (_, run) => columns.map((column) => column[run] === true));
}

/**
 * If a part changes nothing, each way to place it among a block's runs was as likely, whatever the other parts do. So
 * each part's p is exact, and Holm's adjustment holds the chance of any false finding at 5%.
 */
export function testParts(blocks: readonly (readonly SubsetRun[])[], parts: number): PartEffect[] {
  const all = Array.from({ length: parts }, (_, part) => part);
  const first = all.map((part) => testPart(blocks, part, []));
  // A clear part is held fixed while the others are tested, which takes away its noise. Whether a part is clear does
  // not depend on where any other was placed, so their tests stay exact.
  const clear = all.filter((part) => (first[part] as PartTest).p <= ALPHA / parts);
  const tests = all.map((part) => {
    const others = clear.filter((other) => other !== part);
    return others.length > 0 ? testPart(blocks, part, others) : (first[part] as PartTest);
  });
  return adjustByHolm(tests.map(({ p }) => p)).map((p_adjusted, part): PartEffect => {
    const { p, helps } = tests[part] as PartTest;
    const estimate = estimatePart(
      blocks,
      part,
      clear.filter((other) => other !== part),
    );
    if (!estimate) return { effect: null, interval: null, p_adjusted, verdict: "not-shown" };
    const { effect, low, high } = estimate;
    // A part that some cases need is kept, even if it harms others more.
    if (p_adjusted <= ALPHA && 2 * helps <= Math.max(p, ALPHA / parts))
      return { effect, interval: [low, high], p_adjusted, verdict: "needed" };
    if (p_adjusted <= ALPHA && effect < 0) return { effect, interval: [low, high], p_adjusted, verdict: "harmful" };
    return { effect, interval: [Math.min(0, low), Math.max(0, high)], p_adjusted, verdict: "not-shown" };
  });
}

interface PartTest {
  p: number;
  /** The one-sided p for "the part helps". */
  helps: number;
}

function testPart(blocks: readonly (readonly SubsetRun[])[], part: number, clear: readonly number[]): PartTest {
  const scored = blocks.map((runs) => scoreBlock(runs, part, findDecidingPart(runs, clear)));
  const [helps, harms] = [computeTail(scored, "helps"), computeTail(scored, "harms")];
  return { p: Math.min(1, 2 * Math.min(helps, harms)), helps };
}

type Split = [kept: Tally, dropped: Tally];

function splitRuns(runs: readonly SubsetRun[], part: number): Split {
  const split: Split = [
    { hits: 0, runs: 0 },
    { hits: 0, runs: 0 },
  ];
  for (const { kept, pass } of runs) {
    const side = split[kept[part] ? 0 : 1];
    side.runs++;
    if (pass) side.hits++;
  }
  return split;
}

const computeDifference = ([kept, dropped]: Split): number => kept.hits / kept.runs - dropped.hits / dropped.runs;

/** Of the clear parts, finds the one that moves this block's rate most, if that is by a half or more. */
function findDecidingPart(runs: readonly SubsetRun[], clear: readonly number[]): number | null {
  let [found, largest]: [number | null, number] = [null, 0.5];
  for (const part of clear) {
    const size = Math.abs(computeDifference(splitRuns(runs, part)));
    if (size >= largest) [found, largest] = [part, size];
  }
  return found;
}

/** For each number of passes that the runs with the part could have had: its chance, and its score on each side. */
interface Scores {
  least: number;
  chances: number[];
  helps: number[];
  harms: number[];
}

/**
 * A part usually decides a few cases and leaves the rest alone. So a block's score is a log likelihood ratio, of a part
 * that multiplies the odds of a pass by each of these in that share of the cases. They affect power, and never
 * validity.
 */
const ALTERNATIVES = [
  { odds: 1, share: 0.5 },
  { odds: 4, share: 0.25 },
  { odds: 60, share: 0.25 },
];
/** Scores are rounded to whole steps of this size, so that the distribution of their sum can be computed exactly. */
const STEP = 0.2;

const knownScores = new Map<string, Scores>();

/**
 * Runs are compared only with those that agree on the `fixed` part, and on the load, which comes before any part is
 * seen.
 */
function scoreBlock(runs: readonly SubsetRun[], part: number, fixed: number | null): { scores: Scores; seen: number } {
  const strata = [0, 1, 2, 3].map(() => ({ hits: 0, runs: 0, drawn: 0 }));
  let seen = 0;
  for (const { kept, loaded, pass } of runs) {
    const stratum = strata[(loaded ? 1 : 0) + (fixed !== null && kept[fixed] ? 2 : 0)] as (typeof strata)[number];
    stratum.runs++;
    if (pass) stratum.hits++;
    if (kept[part]) stratum.drawn++;
    if (pass && kept[part]) seen++;
  }
  const key = strata.reduce((text, one) => text + String.fromCharCode(one.hits, one.runs, one.drawn), "");
  const scores = cached(knownScores, key, (): Scores => {
    const { least, chances } = convolve(strata.map((stratum) => hypergeometric(stratum, stratum.drawn)));
    return { least, chances, helps: scoreCounts(chances), harms: scoreCounts(chances.toReversed()).reverse() };
  });
  return { scores, seen: seen - scores.least };
}

/** The scores rise with the count, from zero. */
function scoreCounts(chances: readonly number[]): number[] {
  const ratios = ALTERNATIVES.map(({ odds, share }) => {
    const weights = chances.map((_, count) => odds ** (count - chances.length));
    const total = sum(weights.map((weight, count) => weight * (chances[count] as number)));
    return weights.map((weight) => (share * weight) / total);
  });
  const logs = chances.map((_, count) => Math.log(sum(ratios.map((own) => own[count] as number))));
  return logs.map((log) => Math.round((log - (logs[0] as number)) / STEP));
}

/** The chance that the blocks' scores sum to at least what was seen. */
function computeTail(blocks: readonly { scores: Scores; seen: number }[], side: "helps" | "harms"): number {
  const observed = sum(blocks.map(({ scores, seen }) => scores[side][seen] as number));
  if (observed === 0) return 1;
  // `below[total]` is the chance that the blocks so far sum to `total`, which is still short of the observed sum.
  const below = new Array<number>(observed).fill(0).fill(1, 0, 1);
  let reached = 0;
  for (const { scores } of blocks) {
    const [chances, steps] = [scores.chances, scores[side]];
    for (let total = observed - 1; total >= 0; total--) {
      const before = below[total] as number;
      below[total] = 0;
      for (let count = 0; before > 0 && count < steps.length; count++) {
        const next = total + (steps[count] as number);
        const chance = before * (chances[count] as number);
        if (next >= observed) reached += chance;
        else below[next] = (below[next] as number) + chance;
      }
    }
  }
  return reached;
}

const hasBothSides = (split: Split): boolean => split.every(({ runs }) => runs > 0);

/**
 * As in the test, a block's deciding part is held fixed, or its effect would be credited to parts that fell with it.
 */
function estimatePart(
  blocks: readonly (readonly SubsetRun[])[],
  part: number,
  clear: readonly number[],
): { effect: number; low: number; high: number } | null {
  const measured = blocks.flatMap((runs) => {
    const [whole, fixed] = [splitRuns(runs, part), findDecidingPart(runs, clear)];
    if (!hasBothSides(whole)) return [];
    const halves =
      fixed === null
        ? []
        : [true, false].map((has) =>
            splitRuns(
              runs.filter(({ kept }) => kept[fixed] === has),
              part,
            ),
          );
    const splits = halves.length > 0 && halves.every(hasBothSides) ? halves : [whole];
    return [splits.map((split) => ({ split, share: (split[0].runs + split[1].runs) / runs.length }))];
  });
  if (measured.length === 0) return null;
  // Each side gets a made-up pass and failure, or half of each, so that runs which all agree still give a width.
  const madeUp = measured.length > 2 ? 0.5 : 1;
  let [total, variance] = [0, 0];
  for (const { split, share } of measured.flat()) {
    total += share * computeDifference(split);
    for (const { hits, runs } of split) {
      const rate = (hits + madeUp) / (runs + 2 * madeUp);
      variance += (share ** 2 * rate * (1 - rate)) / Math.max(1, runs - 1);
    }
  }
  const [effect, half] = [Number((total / measured.length).toFixed(12)), (Z * Math.sqrt(variance)) / measured.length];
  return { effect, low: Math.max(-1, effect - half), high: Math.min(1, effect + half) };
}
