// Summarizes a plan for people and scripts. It is what `plan --json` prints.

import type { Since, Uncarried } from "../model/trial.ts";
import { listJudgeConditions } from "../results/calibration.ts";
import { distinct } from "../util/lists.ts";
import { type Grant, listGrants } from "./grants.ts";
import type { Plan } from "./plan.ts";

export interface Outline {
  runs: number;
  /** Set if the trial may stop before it has made all of `runs`. */
  sequential?: true;
  rehearsal: boolean;
  hosts: { name: string; host: string; model: string | null }[];
  arms: { name: string; skills: string[] }[];
  /** `max_replies` is set for a case with a simulated user. */
  cases: {
    id: string;
    prompt: string;
    replies?: string[];
    max_replies?: number;
    should_trigger: boolean | null;
    tags: string[];
    /** With `--since`, what has changed that can affect the case. */
    why?: string;
  }[];
  cells: { case: string; arm: string; host: string; repeats: number }[];
  /** The format of an imported trial, and what was not carried over from it. Null and empty for a trial file. */
  format: string | null;
  uncarried: Uncarried[];
  /** Null if nothing is judged. If the model is null, `run` pins one. */
  judge: { host: string; model: string | null } | null;
  /** What the trial file asks for beyond a fresh home, its own files and the model. */
  grants: Grant[];
  since?: Since;
}

export function outlineOf(plan: Plan): Outline {
  const { trial, cells, runs, rehearsal } = plan;
  const arms = new Set(cells.map((cell) => cell.arm));
  const cases = new Set(cells.map((cell) => cell.case));
  const reasons = new Map(trial.since?.cases.map(({ id, why }) => [id, { why }]));
  return {
    runs,
    ...(trial.sequential && { sequential: true }),
    rehearsal,
    hosts: trial.hosts.map(({ name, host, model }) => ({ name, host, model })),
    arms: trial.arms
      .filter(({ name }) => arms.has(name))
      .map(({ name, skills }) => ({ name, skills: distinct(skills.map((skill) => skill.name)) })),
    cases: trial.cases
      .filter(({ id }) => cases.has(id))
      .map(({ id, prompt, replies, user, expectation, tags }) => ({
        id,
        prompt,
        ...(replies && { replies }),
        ...(user && { max_replies: user.max_replies }),
        should_trigger: expectation?.should_trigger ?? null,
        tags,
        ...reasons.get(id),
      })),
    cells: cells.map((cell) => ({ case: cell.case, arm: cell.arm, host: cell.host, repeats: cell.repeats })),
    judge:
      trial.judge && listJudgeConditions(trial).length > 0
        ? { host: trial.judge.host, model: trial.judge.model }
        : null,
    grants: listGrants(plan),
    ...(trial.since && { since: trial.since }),
    format: trial.imported?.format ?? null,
    uncarried: trial.imported?.uncarried ?? [],
  };
}
