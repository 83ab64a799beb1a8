import type { ReviewCondition } from "../../model/check.ts";
import { hashOf } from "../../model/json.ts";
import type { Grade } from "../../model/record.ts";
import type { GradeStore } from "../../results/grades.ts";
import type { Finished, Grading } from "../grading.ts";

/** A question about one attempt. If either changes, a label no longer answers it. */
export type ReviewQuestion = Pick<Finished, "id" | "attempt"> & { question: string };

const keyOf = ({ id, attempt, question }: ReviewQuestion): string => `label-${hashOf([id, attempt, question])}`;

export function labelOf(asked: ReviewQuestion, store: GradeStore): Grade | null {
  return store.get(keyOf(asked));
}

export function saveLabel(asked: ReviewQuestion, pass: boolean, note: string, store: GradeStore): void {
  store.put(keyOf(asked), { pass, detail: `Labelled ${pass ? "yes" : "no"}${note ? `: ${note}` : "."}` });
}

export function gradeReview({ question }: ReviewCondition, { id, attempt }: Finished, { store }: Grading): Grade {
  const open =
    "Nobody has answered yet. `skilltrial labels` writes the questions, and `rescore --labels` reads the answers.";
  return labelOf({ id, attempt, question }, store) ?? { pass: null, detail: open };
}
