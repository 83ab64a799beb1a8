// Counts the pairwise judge's wins, ties and losses for a report, and collects its reasons.

import type { PairOutcome } from "../model/pairwise.ts";
import type { PairResult, RunRecord } from "../model/record.ts";
import type { Design } from "../trial/hypotheses.ts";
import { groupBy } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import type { RunsIn } from "./pairing.ts";
import { canBeJudged, findPairResult, listPlannedPairs, type PlannedPair } from "./pairs.ts";

export interface JudgedPair extends Pick<PairResult, "outcome" | "orders" | "detail"> {
  case: string;
  repeat: number;
  /** Both runs are ready, and the next batch or `rescore` would ask the judge about them. */
  waiting: boolean;
  /** One of the two runs has not been made. */
  missing: boolean;
}

/** One pairwise question, for one arm over another on one host. The counts are of pairs. */
export interface Preference extends PairCounts {
  measure: string;
  question: string;
  /** The parts of a run, and the paths, that the judge is shown. */
  sees: string[];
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
    const asked = { measure: question.name, question: question.question, sees: [...question.sees, ...question.files] };
    return { ...asked, arm: arm.arm, over: over.arm, host: arm.host, ...countPairs(pairs), pairs };
  });
}

/**
 * Says why these pairs' ties do not show that the arms are within `margin` of each other, or returns null. A judge that
 * always says A makes every pair a tie, however much the runs differ.
 */
export function doubtTies(pairs: readonly JudgedPair[], margin = 0): string | null {
  const asked = pairs.filter(({ orders }) => orders.length > 0);
  const biased = asked.filter(({ orders: [one, other] }) => one?.better === other?.better && one?.better !== "tie");
  if (biased.length <= Math.max(asked.length / 2, margin * pairs.length)) return null;
  const cause = `The judge chose the same position in both orders in ${biased.length} of ${plural(asked.length, "pair")}`;
  return `${cause}, so its ties do not show that the arms are alike. Try a sharper question or another judge.`;
}

export function listWaitingPairs(preferences: readonly Preference[] = []): JudgedPair[] {
  return preferences.flatMap(({ pairs }) => pairs.filter(({ waiting }) => waiting));
}

export function readPair(pair: PlannedPair, runsIn: RunsIn): JudgedPair {
  const { question, repeat } = pair;
  const [arm, over] = [pair.arm, pair.over].map((cell) => runsIn(cell).find((run) => run.repeat === repeat));
  const unjudged = { case: pair.arm.case, repeat, outcome: null, orders: [], waiting: false, missing: !arm || !over };
  if (!canBeJudged(arm)) return { ...unjudged, detail: explainUnfit(pair.arm.arm, arm) };
  if (!canBeJudged(over)) return { ...unjudged, detail: explainUnfit(pair.over.arm, over) };
  const result = findPairResult(question.name, { arm, over });
  if (!result) return { ...unjudged, detail: "Not judged yet.", waiting: true };
  const { outcome, orders, detail, unfinished = false } = result;
  const timeouts = [arm, over].flatMap((run) => (run.status === "timeout" ? `The run of "${run.arm}" timed out.` : []));
  return { ...unjudged, outcome, orders, detail: [detail, ...timeouts].join(" ").trim(), waiting: unfinished };
}

function explainUnfit(arm: string, run: RunRecord | undefined): string {
  const cause = !run
    ? "has not been made"
    : run.status === "error"
      ? "is an error"
      : "was ended before its agent was done";
  return `The run of "${arm}" ${cause}.`;
}
