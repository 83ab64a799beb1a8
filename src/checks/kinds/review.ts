// The `review` check leaves one yes-or-no question about the run to a person, whose answer is stored as a label.
import { z } from "zod";
import type { Grade } from "../../model/record.ts";
import type { GradeStore } from "../../results/grades.ts";
import { hashJson, isFields } from "../../util/json.ts";
import { text, words } from "../../util/schema-values.ts";
import type { FinishedRun } from "../grading.ts";
import { defineKind } from "../kind.ts";

export interface ReviewCondition {
  kind: "review";
  question: string;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    review: ReviewCondition;
  }
}

const UNANSWERED =
  "Nobody has answered yet. `skilltrial labels` writes the questions, and `rescore --labels` reads the answers.";

export const review = defineKind({
  schema: z.union([words, z.strictObject({ question: text })]),
  description: "A person answers this question with yes.",
  dimension: "outcome",
  parse(value, at, context): ReviewCondition {
    return { kind: "review", question: context.readText(isFields(value) ? value.question : value, at) ?? "" };
  },
  async grade({ question }, { id, attempt }, { store }) {
    return readLabel({ id, attempt, question }, store) ?? { pass: null, detail: UNANSWERED };
  },
  isOpinion: true,
});

/** A question about one attempt. A label does not carry over to another attempt, or to a reworded question. */
export type ReviewQuestion = Pick<FinishedRun, "id" | "attempt"> & { question: string };

const makeLabelKey = ({ id, attempt, question }: ReviewQuestion): string =>
  `label-${hashJson([id, attempt, question])}`;

export function readLabel(asked: ReviewQuestion, store: GradeStore): Grade | null {
  return store.get(makeLabelKey(asked));
}

export function saveLabel(asked: ReviewQuestion, pass: boolean, note: string, store: GradeStore): void {
  store.put(makeLabelKey(asked), { pass, detail: `Labelled ${pass ? "yes" : "no"}${note ? `: ${note}` : "."}` });
}
