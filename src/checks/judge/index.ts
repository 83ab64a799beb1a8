import type { ConditionOf } from "../../model/check.ts";
import { hashOf } from "../../model/json.ts";
import type { Grade } from "../../model/record.ts";
import type { GradeStore } from "../../results/grades.ts";
import { totalSpend } from "../../trace/cost.ts";
import type { FinishedRun, GradingContext } from "../grading.ts";
import { gradeUnreadable, judgement } from "./judgement.ts";
import { materialOf } from "./material.ts";
import { judgePrompt } from "./prompt.ts";

/** A judgement as it is stored. Of the runs that share it, the one that asked bears its cost. */
interface Stored extends Grade {
  asked_by?: string;
}

/** A check and an observation may ask the same. */
const counted = new WeakMap<FinishedRun, Set<string>>();
const underWay = new WeakMap<GradeStore, Map<string, Promise<Stored>>>();

/** The judge's verdict on a run. It is asked only what it has not been asked before. */
export async function gradeJudge(
  condition: ConditionOf<"judge">,
  run: FinishedRun,
  grading: GradingContext,
): Promise<Grade> {
  const { trial, site, store } = grading;
  const scripted = run.job.script ? true : undefined;
  const entry = trial.judge ?? (scripted && run.job.host);
  if (!entry) return { pass: null, detail: 'Not judged yet: the trial has no "judge".', unfinished: "skipped" };
  const material = materialOf(run, condition, trial, site.inputs);
  const unasked = gradeUnreadable(material);
  if (unasked) return unasked;
  const key = hashOf([
    "judge",
    judgePrompt(condition.question, material),
    entry.host,
    entry.model,
    entry.effort,
    scripted,
  ]);

  const ask = async (): Promise<Stored> => {
    const earlier: Stored | null = store.get(key);
    if (earlier && !earlier.unfinished) return earlier;
    if (!scripted && (await grading.permit?.allows(entry)) === false)
      return { ...earlier, pass: null, detail: "Not judged: paying for it was declined.", unfinished: "skipped" };
    const bench = { entry, home: trial.home, scripted, timeout: run.job.timeout };
    const grade = await judgement(condition.question, material, bench, grading);
    // One that is unfinished is kept for what it has cost.
    const spent = totalSpend([earlier?.spent, grade.spent].flatMap((one) => one ?? []));
    const stored = { ...grade, spent, asked_by: run.id };
    store.put(key, stored);
    return stored;
  };
  const asked = underWay.get(store) ?? new Map<string, Promise<Stored>>();
  const pending = asked.get(key) ?? ask().finally(() => asked.delete(key));
  underWay.set(store, asked.set(key, pending));
  const { asked_by, spent, ...grade } = await pending;
  const keys = counted.get(run) ?? new Set<string>();
  const bears = asked_by === run.id && !keys.has(key) && spent && (spent.tokens !== null || spent.partial);
  counted.set(run, keys.add(key));
  return bears ? { ...grade, spent } : grade;
}
