// The grader of the `judge` check. It stores each answer by the hash of its prompt, so that no question is paid for
// twice.

import type { ConditionOf } from "../../model/check.ts";
import type { Grade, Spend } from "../../model/record.ts";
import type { GradeStore } from "../../results/grades.ts";
import { sumSpends } from "../../trace/cost.ts";
import { hashJson } from "../../util/json.ts";
import { cachedFor } from "../../util/lists.ts";
import type { FinishedRun, GradingContext } from "../grading.ts";
import { askJudge, gradeUnreadable, type Judgement, type JudgeSetup, writeJudgePrompt } from "./ask.ts";
import type { JudgeImage } from "./images.ts";
import { gatherMaterial } from "./material.ts";

/** A judgement as it is stored. Several runs may share it, and its cost is counted for the one that asked. */
interface StoredJudgement extends Judgement {
  asked_by?: string;
}

/** The judgements whose cost each run has counted, since a check and an observation may ask the same question. */
const counted = new WeakMap<FinishedRun, Set<string>>();
/** The questions that the judge is answering now, so that a second run waits for the answer and does not ask again. */
const pendingByStore = new WeakMap<GradeStore, Map<string, Promise<StoredJudgement>>>();

/** Returns the judge's verdict on a run, from the store if the same prompt has been answered. */
export async function gradeJudge(
  condition: ConditionOf<"judge">,
  run: FinishedRun,
  grading: GradingContext,
): Promise<Grade> {
  const { trial, machine } = grading;
  const scripted = run.job.script ? true : undefined;
  const entry = trial.judge ?? (scripted && run.job.host);
  if (!entry) return { pass: null, detail: 'Not judged yet: the trial has no "judge".', unfinished: "skipped" };
  const material = gatherMaterial(run, condition, trial, machine.inputs);
  const unasked = gradeUnreadable(material);
  if (unasked) return unasked;
  const setup = { entry, home: trial.home, scripted, timeout: run.job.timeout };
  const shown = { prompt: writeJudgePrompt(condition.question, material), images: material.images };
  const ask = (): Promise<Judgement> => askJudge(condition.question, material, setup, grading);
  const { key, judgement, spent } = await askOrRecall(shown, run.id, setup, grading, ask);
  const keys = cachedFor(counted, run, () => new Set<string>());
  const isOwnCost = spent && !keys.has(key);
  keys.add(key);
  return isOwnCost ? { ...judgement, spent } : judgement;
}

/**
 * Returns the stored answer to a prompt, or asks and stores it. `spent` is set only if the run `asker` paid for the
 * answer.
 */
export async function askOrRecall(
  { prompt, images = [] }: { prompt: string; images: readonly JudgeImage[] | undefined },
  asker: string,
  { entry, scripted }: JudgeSetup,
  { store, confirmation }: GradingContext,
  ask: () => Promise<Judgement>,
): Promise<{ key: string; judgement: Grade; spent: Spend | undefined }> {
  const digests = images.map(({ digest }) => digest);
  const key = hashJson(["judge", prompt, entry.host, entry.model, entry.effort, scripted, ...digests]);
  const recall = async (): Promise<StoredJudgement> => {
    const earlier: StoredJudgement | null = store.get(key);
    // A server that would not take an image may have been mended since, and its refusal cost nothing.
    if (earlier && !earlier.unfinished && !earlier.refused) return earlier;
    if (!scripted && (await confirmation?.allows(entry)) === false)
      return { ...earlier, pass: null, detail: "Not judged: paying for it was declined.", unfinished: "skipped" };
    const grade = await ask();
    // An unfinished judgement is stored too, so that its cost is not forgotten.
    const spent = sumSpends([earlier?.spent, grade.spent].flatMap((one) => one ?? []));
    const stored = { ...grade, spent, asked_by: asker };
    store.put(key, stored);
    return stored;
  };
  const asked = cachedFor(pendingByStore, store, () => new Map<string, Promise<StoredJudgement>>());
  const pending = asked.get(key) ?? recall().finally(() => asked.delete(key));
  asked.set(key, pending);
  const { asked_by, spent, refused: _, ...judgement } = await pending;
  const hasPaid = asked_by === asker && spent && (spent.tokens !== null || spent.partial);
  return { key, judgement, spent: hasPaid ? spent : undefined };
}
