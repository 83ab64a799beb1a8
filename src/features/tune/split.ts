// Which cases a wording may be fitted to, and which are kept back to test it.

import { seeded } from "../../stats/random.ts";
import { groupBy, sum } from "../../util/lists.ts";

export type Side = "training" | "held-out";

export interface Prompted {
  id: string;
  prompt: string;
  positive: boolean;
}

export interface Placed extends Prompted {
  side: Side;
  /** Near-duplicates share it. They fall on one side, and count as one case. */
  group: number;
}

/** A prompt that already has its side. */
export interface Settled {
  prompt: string;
  side: Side;
}

/** The share of their three-letter sequences that two prompts have in common, from which they are one. */
const ALIKE = 0.75;

/** Less its case, punctuation and spacing. */
export function wordsOf(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return ` ${words?.join(" ") ?? text} `;
}

/** For each prompt, the index of the first that a chain of near-duplicates leads to. */
export function groupsOf(prompts: readonly string[]): number[] {
  const grams = prompts
    .map(wordsOf)
    .map((words) => new Set(Array.from({ length: words.length - 2 }, (_, at) => words.slice(at, at + 3))));
  const groups = prompts.map(() => -1);
  for (const first of groups.keys()) {
    if (groups[first] !== -1) continue;
    groups[first] = first;
    const reached = grams.slice(first, first + 1);
    for (const own of reached) {
      for (const [index, other] of grams.entries()) {
        if (groups[index] !== -1 || !areAlike(own, other)) continue;
        groups[index] = first;
        reached.push(other);
      }
    }
  }
  return groups;
}

function areAlike(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  let spare = a.size - (ALIKE * (a.size + b.size)) / (1 + ALIKE);
  for (const gram of a) if (spare < 0 || (!b.has(gram) && --spare < 0)) return false;
  return true;
}

/**
 * Holds out `share` of the positives and of the negatives. Each prompt draws its own place in the queue, so order and
 * ids have no say and a new case displaces one other at most. What is `settled` never moves, unless a near-duplicate
 * ties it to a prompt that was trained on.
 */
export function split(cases: readonly Prompted[], share: number, seed: number, settled: readonly Settled[]): Placed[] {
  const groups = groupsOf([...cases, ...settled].map(({ prompt }) => prompt));
  const sides = new Map<number, Side>();
  for (const [index, { side }] of settled.entries()) {
    const group = groups[cases.length + index] ?? -1;
    if (sides.get(group) !== "training") sides.set(group, side);
  }
  const grouped = cases.map((one, index) => ({ ...one, group: groups[index] ?? index }));
  const units = [...groupBy(grouped, ({ group }) => group).values()].map((own) => ({
    group: own[0].group,
    positive: own.some(({ positive }) => positive),
    place: Math.min(...own.map(({ prompt }) => seeded("split", seed, wordsOf(prompt))())),
  }));
  for (const stratum of groupBy(units, ({ positive }) => positive).values()) {
    // Each side needs a positive. A lone negative is held out, where it guards the result.
    const most = stratum.length - Number(stratum[0].positive);
    const wanted = Math.min(most, Math.max(1, Math.round(share * stratum.length)));
    const lacking = wanted - sum(stratum.map(({ group }) => Number(sides.get(group) === "held-out")));
    const open = stratum.filter(({ group }) => !sides.has(group)).sort((a, b) => a.place - b.place);
    for (const [rank, { group }] of open.entries()) sides.set(group, rank < lacking ? "held-out" : "training");
  }
  return grouped.map((one) => ({ ...one, side: sides.get(one.group) ?? "training" }));
}

/** Near-duplicates count once. */
export function countOn(cases: readonly Placed[], side: Side, positive: boolean): number {
  return new Set(cases.filter((one) => one.side === side && one.positive === positive).map(({ group }) => group)).size;
}
