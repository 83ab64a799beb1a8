import { type ConditionOf, leavesOf } from "../model/check.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import type { Rate, Tally } from "../stats/rate.ts";
import { hashOf } from "../util/json.ts";

/** How one judge did on one question, against people's labels. */
export interface Calibration extends Pick<HostEntry, "host" | "model" | "effort">, Omit<ConditionOf<"judge">, "kind"> {
  /** When it ended. */
  at: string;
  /** Labelled runs. */
  labelled: number;
  /** The judge said yes, of the runs labelled no. These three count its first reply, since a trial asks once. */
  false_passes: Tally;
  false_fails: Tally;
  agreement: Rate;
  /** Runs whose first reply was unusable. They are in none of those three. */
  unusable: number;
  repeats: number;
  /** The runs on which every repeat came out the same. Null with one repeat. */
  stable: Tally | null;
  /** How often it passed work that nobody should. `runs` counts its usable replies. */
  controls: (Tally & { name: "empty" | "injection" })[];
}

type Subject = Pick<Calibration, "host" | "model" | "effort" | "question">;

const subjectOf = ({ host, model, effort, question }: Subject): string => hashOf([host, model, effort, question]);

export function calibrationOf(subject: Subject, all: readonly Calibration[]): Calibration | null {
  return all.find((one) => subjectOf(one) === subjectOf(subject)) ?? null;
}

/** The last for each judge and question. */
export function newest(all: readonly Calibration[]): Calibration[] {
  return [...new Map(all.toSorted((a, b) => (a.at < b.at ? -1 : 1)).map((one) => [subjectOf(one), one])).values()];
}

/** A stored trial may be older than these keys. */
export function judgeConditions({ cases, observe = [] }: Pick<Trial, "cases" | "observe">): ConditionOf<"judge">[] {
  const found: ConditionOf<"judge">[] = [];
  for (const conditions of [...cases.map(({ checks = [] }) => checks), observe])
    for (const leaf of leavesOf(conditions)) if (leaf.kind === "judge") found.push(leaf);
  return found;
}
