// Decides when a run can be stopped early, because nothing that its agent might still do would change its score.
import type { AttemptOptions } from "../attempt/attempt.ts";
import { describePaths } from "../checks/calls/commands.ts";
import { getKind, isLeaf } from "../checks/table.ts";
import type { Job, Look } from "../model/job.ts";
import { findExposures } from "../trace/exposure.ts";
import { hasGaps, type Trace } from "../trace/trace.ts";
import type { TextIndexes, TrackedTexts } from "./tracked-texts.ts";
import { decideTrigger, type TriggerResult } from "./trigger.ts";

/** Decides the trigger verdict of a job's run. Returns null if its case has no expectation. */
export function decideJobTrigger(
  job: Job,
  trace: Trace,
  looks: readonly Look[],
  { textIndex, required }: TrackedTexts,
): TriggerResult | null {
  if (!job.expectation) return null;
  const subjects = (job.subject ? [job.subject] : job.skills).map(({ name }) => name);
  return decideTrigger(job.expectation, {
    trace,
    looks,
    exposures: findExposures(trace, textIndex),
    subjects,
    required,
    paths: describePaths(job),
  });
}

/** Whether all that the job measures can be settled before its agent ends. */
export function canStopEarly({
  expectation,
  checks,
  observe,
  pairwise,
}: Pick<Job, "expectation" | "checks" | "observe" | "pairwise">): boolean {
  if (pairwise) return false;
  const asks = expectation !== null || checks.length > 0;
  return asks && observe.length === 0 && checks.every((check) => isLeaf(check) && getKind(check).isSettled);
}

/** Whether all that the job measures is settled. */
export function isSettled(job: Job, trace: Trace, looks: readonly Look[], tracked: TrackedTexts): boolean {
  if (!canStopEarly(job) || decideJobTrigger(job, trace, looks, tracked)?.settled === false) return false;
  const run = { trace, isWhole: !hasGaps({ trace, looks }), paths: describePaths(job) };
  return job.checks.every((check) => isLeaf(check) && getKind(check).isSettled?.(check, run));
}

/** Builds the callback by which an attempt asks whether it may end early. Undefined if the job must run to its end. */
export function buildEarlyStop(job: Job, indexes: TextIndexes): AttemptOptions["isSettled"] {
  if (!job.early_stop) return undefined;
  const tracked = indexes.getTrackedTexts(job);
  return (trace, looks) => wouldBeSettled(job, trace, looks, tracked);
}

/**
 * Whether the run would be settled if a look taken now found no edit. This saves waiting a whole reply for the next
 * look. It is safe, because stopping takes the final look at once, and no call can run before that. If that look finds
 * an edit, the verdict is settled too.
 */
function wouldBeSettled(job: Job, trace: Trace, looks: readonly Look[], tracked: TrackedTexts): boolean {
  const ifClean: Look = { at: Number.MAX_SAFE_INTEGER, changed: [], final: true };
  const isHookWorking = looks.length > 0 || trace.turns.every(({ calls }) => calls.length === 0);
  return isSettled(job, trace, isHookWorking ? [...looks, ifClean] : looks, tracked);
}
