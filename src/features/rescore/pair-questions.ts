// Lists a results folder's pairs as questions for a person. Nothing in one shows which run is which arm's.
import { indexRunsByCell } from "../../analysis/pairing.ts";
import { canBeJudged, listPlannedPairs } from "../../analysis/pairs.ts";
import { findScoredAttempt } from "../../attempt/evidence.ts";
import type { Sides } from "../../checks/judge/pair.ts";
import type { PairQuestion } from "../../model/pairwise.ts";
import type { RunRecord } from "../../model/record.ts";
import type { Results } from "../../results/read.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { hashJson } from "../../util/json.ts";
import { groupByValue } from "../../util/lists.ts";
import { loadMaterial } from "./questions.ts";

interface Side {
  record: RunRecord;
  attempt: number;
}

export interface BlindPair {
  /** It changes if the question is reworded, or if either run is made again. */
  id: string;
  question: PairQuestion;
  /** A and B. */
  sides: [Side, Side];
}

export const PAIR_ID = /^pair-[0-9a-f]{16}$/i;

export function listBlindPairs({ folder, manifest, records }: Results): BlindPair[] {
  const runsIn = indexRunsByCell(records);
  const all = listPlannedPairs(manifest).flatMap(({ question, repeat, ...cells }): BlindPair[] => {
    const [arm, over] = [cells.arm, cells.over].map((cell) => runsIn(cell).find((run) => run.repeat === repeat));
    if (!canBeJudged(arm) || !canBeJudged(over)) return [];
    const toSide = (record: RunRecord): Side => ({ record, attempt: findScoredAttempt(folder, record) });
    // A hash orders the sides, so that the same one is A whenever the sheet is written or read.
    const rank = ({ record }: Side): string => hashJson([record.id, [arm.id, over.id].sort()]);
    const sides: BlindPair["sides"] = [toSide(arm), toSide(over)];
    sides.sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
    const id = hashJson([question.name, question.question, sides.map(({ record, attempt }) => [record.id, attempt])]);
    return [{ id: `pair-${id}`, question, sides }];
  });
  return [...groupByValue(all, ({ id }) => id).values()].map(([one]) => one);
}

/** `room` is the number of characters for each side. */
export function loadSides(
  { question, sides: [a, b] }: BlindPair,
  results: Results,
  inputs: Inputs,
  room: number,
): Sides {
  const load = (side: Side): Sides[0] => loadMaterial({ ...side, view: question }, results, inputs, room);
  return [load(a), load(b)];
}
