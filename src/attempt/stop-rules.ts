import { describePaths } from "../checks/calls/commands.ts";
import { firstLookup } from "../checks/kinds/first-lookup.ts";
import type { Ending, Job, Look } from "../model/job.ts";
import { type Judgement, judgeTrigger } from "../score/trigger.ts";
import { sightingsOf } from "../trace/sightings.ts";
import { hasGaps, type Trace } from "../trace/trace.ts";
import type { WatchList } from "./watch-list.ts";

/** A host may sit out a wait this short, to save the turns that are already paid for. */
const PATIENCE_SECONDS = 30;

export function triggerOf(
  job: Job,
  trace: Trace,
  looks: readonly Look[],
  { catalog, required }: WatchList,
): Judgement | null {
  if (!job.expectation) return null;
  const subjects = (job.subject ? [job.subject] : job.skills).map(({ name }) => name);
  return judgeTrigger(job.expectation, {
    trace,
    looks,
    sightings: sightingsOf(trace, catalog),
    subjects,
    required,
    paths: describePaths(job),
  });
}

/** Whether all that the job measures can be settled before its agent ends. */
export function stopsEarly({ expectation, checks, observe }: Pick<Job, "expectation" | "checks" | "observe">): boolean {
  const asks = expectation !== null || checks.length > 0;
  return asks && observe.length === 0 && checks.every(({ kind }) => kind === "first_lookup");
}

/** Whether all that the job measures is settled. */
export function isSettled(job: Job, trace: Trace, looks: readonly Look[], watched: WatchList): boolean {
  if (!stopsEarly(job) || triggerOf(job, trace, looks, watched)?.settled === false) return false;
  const isWhole = !hasGaps({ trace, looks });
  return job.checks.every(
    (check) => check.kind === "first_lookup" && firstLookup(check, trace, isWhole, describePaths(job)).pass !== null,
  );
}

/** Whether to end a run that is still going. */
export function reasonToStop(job: Job, trace: Trace, looks: readonly Look[], watched: WatchList): Ending | null {
  // It is about to exit, and has yet to write its totals.
  if (trace.end) return null;
  if (job.early_stop && wouldBeSettled(job, trace, looks, watched)) return "settled";
  return isHopeless(job, trace) ? "fault" : null;
}

/**
 * The look that decides a turn is otherwise taken at the next call, a whole model reply later. Stopping now brings the
 * final look instead, and the hook holds any call back until then. So it is enough that the verdict would be settled
 * if that look were clean: if it is not, the edit has come, which settles the verdict too.
 */
function wouldBeSettled(job: Job, trace: Trace, looks: readonly Look[], watched: WatchList): boolean {
  const ifClean: Look = { at: Number.MAX_SAFE_INTEGER, changed: [], final: true };
  const isWitnessed = looks.length > 0 || trace.turns.every(({ calls }) => calls.length === 0);
  return isSettled(job, trace, isWitnessed ? [...looks, ifClean] : looks, watched);
}

/** Hosts retry for minutes. Their first notice often tells all. */
function isHopeless(job: Job, { pending, notices, turns, retryAfter }: Trace): boolean {
  if (!pending) return false;
  // In its own home a host answers its first 401 by renewing the login.
  if (pending.kind === "auth") return job.home === "fresh" || notices.filter(({ kind }) => kind === "auth").length > 1;
  if (pending.kind === "rate-limit" && turns.length === 0) return true;
  return pending.kind === "quota" || (retryAfter ?? 0) > PATIENCE_SECONDS;
}
