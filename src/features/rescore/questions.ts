// Lists the questions that a results folder's runs put to the judge or to a person, and the material shown with each.

import { findScoredAttempt } from "../../attempt/evidence.ts";
import { gatherMaterial, type JudgeView, type Material } from "../../checks/judge/material.ts";
import { readStoredRun } from "../../checks/judge/stored-run.ts";
import { listLeaves } from "../../model/check.ts";
import type { RunRecord } from "../../model/record.ts";
import type { Results } from "../../results/read.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { groupBy } from "../../util/lists.ts";

/** One question about one run, however many checks ask it. */
export interface RunQuestion {
  id: string;
  attempt: number;
  question: string;
  record: RunRecord;
  /** The checks and observations that ask it. */
  names: string[];
  /** Whether one of them leaves it to a person. */
  isReview: boolean;
  view: JudgeView;
}

const REVIEW_VIEW: JudgeView = { sees: ["answer", "diff"], files: [] };

/** A run that is an error is skipped, since it has no work to grade, unless it was a grader that broke. */
export function listQuestions({ folder, manifest: { trial }, records }: Results): RunQuestion[] {
  const checks = new Map(trial.cases.map(({ id, checks: own }) => [id, [...own, ...(trial.observe ?? [])]]));
  return records.flatMap((record) => {
    const asked = (checks.get(record.case) ?? []).flatMap((check) =>
      listLeaves([check]).flatMap((leaf) => ("question" in leaf ? [{ name: check.name, leaf }] : [])),
    );
    if (asked.length === 0 || (record.status === "error" && record.pending !== "grading")) return [];
    const attempt = findScoredAttempt(folder, record);
    return [...groupBy(asked, ({ leaf }) => leaf.question).values()].map((own): RunQuestion => {
      const leaves = own.map(({ leaf }) => leaf);
      const { sees, files } = leaves.find((leaf) => leaf.kind === "judge") ?? REVIEW_VIEW;
      return {
        id: record.id,
        attempt,
        question: own[0].leaf.question,
        record,
        names: own.map(({ name }) => name),
        isReview: leaves.some(({ kind }) => kind === "review"),
        view: { sees, files },
      };
    });
  });
}

/** Gathers what the judge is shown for this question. */
export function loadMaterial(
  one: Pick<RunQuestion, "record" | "attempt" | "view">,
  { folder, manifest }: Results,
  inputs: Inputs,
  room?: number,
): Material {
  const run = readStoredRun(folder, one.record, one.attempt, inputs);
  return gatherMaterial(run, one.view, manifest.trial, inputs, room);
}
