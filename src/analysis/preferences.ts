// Counts the pairwise judge's wins, ties and losses for a report, and collects its reasons.

import type { PairOutcome } from "../model/pairwise.ts";
import type { PairResult, RunRecord } from "../model/record.ts";
import type { Design } from "../trial/hypotheses.ts";
import { groupBy } from "../util/lists.ts";
import type { RunsIn } from "./pairing.ts";
import { canBeJudged, findPairResult, listPlannedPairs, type PlannedPair } from "./pairs.ts";

export interface JudgedPair extends Pick<PairResult, "outcome" | "orders" | "detail"> {
  case: string;
  repeat: number;
  /** Both runs are ready, and the next batch or `rescore` would ask the judge about them. */
  waiting: boolean;
}

/** One pairwise question, for one arm over another on one host. The counts are of pairs. */
export interface Preference extends PairCounts {
  measure: string;
  question: string;
  arm: string;
  over: string;
  host: string;
  pairs: JudgedPair[];
}

export interface PairCounts {
  wins: number;
  /** It includes `slight_wins`, `slight_losses` and `splits`. */
  ties: number;
  losses: number;
  slight_wins: number;
  slight_losses: number;
  /** The pairs whose verdict changed with the order, which is position bias or chance. */
  splits: number;
  unmeasured: number;
}

export function countPairs(pairs: readonly JudgedPair[]): PairCounts {
  const count = (...wanted: (PairOutcome | null)[]): number =>
    pairs.filter(({ outcome }) => wanted.includes(outcome)).length;
  return {
    wins: count("win"),
    ties: count("tie", "slight-win", "slight-loss", "split"),
    losses: count("loss"),
    slight_wins: count("slight-win"),
    slight_losses: count("slight-loss"),
    splits: count("split"),
    unmeasured: count(null),
  };
}

/** Returns nothing for a trial that has no pair. */
export function summarizePreferences(design: Design, runsIn: RunsIn): Preference[] | undefined {
  const groups = groupBy(listPlannedPairs(design), ({ question, arm, over }) => [
    question.name,
    arm.arm,
    over.arm,
    arm.host,
  ]);
  if (groups.size === 0) return undefined;
  return [...groups.values()].map((own) => {
    const [{ question, arm, over }] = own;
    const pairs = own.map((pair) => readPair(pair, runsIn));
    const subject = { measure: question.name, question: question.question, arm: arm.arm, over: over.arm };
    return { ...subject, host: arm.host, ...countPairs(pairs), pairs };
  });
}

export function listWaitingPairs(preferences: readonly Preference[] = []): JudgedPair[] {
  return preferences.flatMap(({ pairs }) => pairs.filter(({ waiting }) => waiting));
}

function readPair(pair: PlannedPair, runsIn: RunsIn): JudgedPair {
  const { question, repeat } = pair;
  const [arm, over] = [pair.arm, pair.over].map((cell) => runsIn(cell).find((run) => run.repeat === repeat));
  const unjudged = { case: pair.arm.case, repeat, outcome: null, orders: [], waiting: false };
  if (!canBeJudged(arm)) return { ...unjudged, detail: explainUnfit(pair.arm.arm, arm) };
  if (!canBeJudged(over)) return { ...unjudged, detail: explainUnfit(pair.over.arm, over) };
  const result = findPairResult(question.name, { arm, over });
  if (!result) return { ...unjudged, detail: "Not judged yet.", waiting: true };
  const { outcome, orders, detail, unfinished = false } = result;
  return { ...unjudged, outcome, orders, detail, waiting: unfinished };
}

function explainUnfit(arm: string, run: RunRecord | undefined): string {
  const cause = !run
    ? "has not been made"
    : run.status === "error"
      ? "is an error"
      : "was ended before its agent was done";
  return `The run of "${arm}" ${cause}.`;
}
