import { type Condition, type Graded, isGraded, leavesOf } from "../model/check.ts";
import type { Grade } from "../model/record.ts";
import { gradeCommand } from "./command/index.ts";
import type { Finished, Grading } from "./grading.ts";
import { gradeJudge } from "./judge/index.ts";
import { gradeReview } from "./kinds/review.ts";

/** Grades each part of these conditions that the evidence alone cannot settle, one after another. */
export async function gradeAll(
  conditions: readonly Condition[],
  run: Finished,
  grading: Grading,
): Promise<Map<Graded, Grade>> {
  const grades = new Map<Graded, Grade>();
  for (const condition of leavesOf(conditions).filter(isGraded))
    grades.set(condition, await grade(condition, run, grading));
  return grades;
}

async function grade(condition: Graded, run: Finished, grading: Grading): Promise<Grade> {
  if (condition.kind === "command") return gradeCommand(condition, run, grading);
  return condition.kind === "judge" ? gradeJudge(condition, run, grading) : gradeReview(condition, run, grading);
}
