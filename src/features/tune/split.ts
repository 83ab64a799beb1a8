// Splits the cases into those that a wording is fitted to (training) and those that test it (held out).
import { makeRandom } from "../../stats/random.ts";
import { groupBy, sum } from "../../util/lists.ts";

export type SplitSide = "training" | "held-out";

interface PromptCase {
  id: string;
  prompt: string;
  positive: boolean;
}

export interface SplitCase extends PromptCase {
  side: SplitSide;
  /** Near-duplicates share a group. They fall on the same side, and count as one case. */
  group: number;
}

/** A prompt whose side is already fixed. */
export interface FixedPrompt {
  prompt: string;
  side: SplitSide;
}

/** Two prompts are near-duplicates if they share at least this fraction of their three-letter sequences. */
const SIMILARITY_THRESHOLD = 0.75;

/** Reduces a text to its lower-case words, with one space around each. */
export function normalizeWords(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return ` ${words?.join(" ") ?? text} `;
}

/** Returns, for each prompt, the index of the first prompt that a chain of near-duplicates links it to. */
export function groupNearDuplicates(prompts: readonly string[]): number[] {
  const grams = prompts
    .map(normalizeWords)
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
  let spare = a.size - (SIMILARITY_THRESHOLD * (a.size + b.size)) / (1 + SIMILARITY_THRESHOLD);
  for (const gram of a) if (spare < 0 || (!b.has(gram) && --spare < 0)) return false;
  return true;
}

/**
 * Holds out `share` of the positives and of the negatives. Each prompt's rank is seeded by its own text, so order and
 * ids do not matter and a new case displaces at most one other. A `settled` prompt keeps its side, unless a
 * near-duplicate ties it to a prompt that was trained on.
 */
export function splitCases(
  cases: readonly PromptCase[],
  share: number,
  seed: number,
  settled: readonly FixedPrompt[],
): SplitCase[] {
  const groups = groupNearDuplicates([...cases, ...settled].map(({ prompt }) => prompt));
  const sides = new Map<number, SplitSide>();
  for (const [index, { side }] of settled.entries()) {
    const group = groups[cases.length + index] ?? -1;
    if (sides.get(group) !== "training") sides.set(group, side);
  }
  const grouped = cases.map((one, index) => ({ ...one, group: groups[index] ?? index }));
  const units = [...groupBy(grouped, ({ group }) => group).values()].map((own) => ({
    group: own[0].group,
    positive: own.some(({ positive }) => positive),
    place: Math.min(...own.map(({ prompt }) => makeRandom("split", seed, normalizeWords(prompt))())),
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

/** Counts the positive or the negative cases on one side. Near-duplicates count once. */
export function countOnSide(cases: readonly SplitCase[], side: SplitSide, positive: boolean): number {
  return new Set(cases.filter((one) => one.side === side && one.positive === positive).map(({ group }) => group)).size;
}
