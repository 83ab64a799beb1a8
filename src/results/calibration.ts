// The stored form of a calibration, which says how well one judge agreed with people's labels on one question.

import { type ConditionOf, listLeaves } from "../model/check.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import type { Rate, Tally } from "../stats/rate.ts";
import { hashJson } from "../util/json.ts";
import { keepLastBy } from "../util/lists.ts";

export interface Calibration extends Pick<HostEntry, "host" | "model" | "effort">, Omit<ConditionOf<"judge">, "kind"> {
  /** When the calibration ended. */
  at: string;
  /** How many runs were labelled. */
  labelled: number;
  /** Runs labelled no that the judge passed. This and the next two count only its first reply, as a trial asks once. */
  false_passes: Tally;
  false_fails: Tally;
  agreement: Rate;
  /** Runs whose first reply was unusable. They are left out of the three figures above. */
  unusable: number;
  repeats: number;
  /** The runs on which every repeat came out the same. Null with one repeat. */
  stable: Tally | null;
  /** How often the judge passed work that nobody should pass. `runs` counts its usable replies. */
  controls: (Tally & { name: "empty" | "injection" })[];
  /**
   * Set for a pairwise question, whose figures count pairs. A false pass is then a win where the label is a tie, and a
   * false fail is a tie where the label names a side. `reversed` are wins for the other side than the label names.
   */
  pairwise?: { reversed: Tally; splits: Tally };
}

type Subject = Pick<Calibration, "host" | "model" | "effort" | "question"> & { pairwise?: unknown };

const hashSubject = ({ host, model, effort, question, pairwise }: Subject): string =>
  hashJson([host, model, effort, question, Boolean(pairwise)]);

export function findCalibration(subject: Subject, all: readonly Calibration[]): Calibration | null {
  return all.find((one) => hashSubject(one) === hashSubject(subject)) ?? null;
}

/** Keeps the newest calibration of each judge and question. */
export function keepNewest(all: readonly Calibration[]): Calibration[] {
  const oldestFirst = all.toSorted((a, b) => (a.at < b.at ? -1 : 1));
  return keepLastBy(oldestFirst, hashSubject);
}

type JudgeQuestion = Omit<ConditionOf<"judge">, "kind"> & { pairwise?: true };

/** Lists the trial's `judge` checks and pairwise questions. A stored trial may be too old to have `checks` or `observe`. */
export function listJudgeConditions({ cases, observe = [] }: Pick<Trial, "cases" | "observe">): JudgeQuestion[] {
  const leaves = [...cases.map(({ checks = [] }) => checks), observe].flatMap((conditions) => listLeaves(conditions));
  const pairs = cases.flatMap(({ pairwise = [] }) =>
    pairwise.map((one): JudgeQuestion => ({ ...one, pairwise: true })),
  );
  return [...leaves.filter((leaf) => leaf.kind === "judge"), ...pairs];
}
