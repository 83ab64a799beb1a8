// Finds what other results folders offer for a planned run, or why they offer nothing. The folders may be a stranger's
// or in use, so they are only read, take no lock, and no link in them is followed.

import { basename, join } from "node:path";
import { EVIDENCE_FILES } from "../../attempt/evidence.ts";
import { type AttemptOutcome, hasSameNetwork, type Job } from "../../model/job.ts";
import { isRetriedError, type RunRecord } from "../../model/record.ts";
import { readBundleText } from "../../results/bundle.ts";
import { type BatchReuse, readManifest } from "../../results/manifest.ts";
import { attemptFolder, runFolder } from "../../results/read.ts";
import { tryLstat } from "../../snapshot/folder.ts";
import { pickAgentInputs } from "../../trial/cells.ts";
import type { Plan } from "../../trial/plan.ts";
import { hashJson } from "../../util/json.ts";
import { cachedFor, countBy, distinct } from "../../util/lists.ts";
import { realPath } from "../../util/paths.ts";
import { clip } from "../../util/text.ts";
import type { PlannedRun } from "../order.ts";

/** A finished attempt in another folder that was given all that the planned run would be. */
export interface Offer {
  folder: string;
  attempt: number;
  record: RunRecord;
  outcome: AttemptOutcome;
}

/** Why a run is not taken, as the end of a sentence. */
export type Reason = string;

const ABSENT: Reason = "no finished run there has the same prompt, workspace, skill, arm, host entry and repeat";
export const DAMAGED: Reason = "the evidence there is missing or damaged, or holds a link";
const UNCONFINED: Reason = "the run there was made with --no-sandbox";

/** Returns null unless the path is a plain file with no link above it. `folder` must be a real path. */
export function readPlainFile(folder: string, name: string): string | null {
  return realPath(folder) === folder ? readBundleText(folder, name) : null;
}

const found = new WeakMap<Plan["reuse"], { guarded: Set<number>[]; byRun: Map<string, (Offer | Reason)[]> }>();

/** Lists an offer or a reason for each folder that has the run. They are cached, since `plan` may ask many times. */
export function listOffers(run: PlannedRun, { reuse }: Pick<Plan, "reuse">): (Offer | Reason)[] {
  const cache = cachedFor(found, reuse, () => ({ guarded: reuse.map(listGuardedBatches), byRun: new Map() }));
  const offers =
    cache.byRun.get(run.id) ?? reuse.flatMap((folder, index) => findOffer(run, folder, cache.guarded[index]) ?? []);
  cache.byRun.set(run.id, offers);

  return offers;
}

function listGuardedBatches(folder: string): Set<number> {
  return new Set(readManifest(folder)?.batches.flatMap((batch) => (batch?.stopped === "guard" ? batch.number : [])));
}

function findOffer({ id, cell }: PlannedRun, folder: string, guarded?: Set<number>): Offer | Reason | null {
  if (!tryLstat(join(runFolder(folder, id), "record.json"))) return null;
  const read = <T>(from: string, name: string): T => JSON.parse(readPlainFile(from, name) ?? "");
  try {
    const record = read<RunRecord>(runFolder(folder, id), "record.json");
    if (record.id !== id || !Number.isSafeInteger(record.attempts)) return DAMAGED;
    // A refusal is taken like any other result, since making it again would flatter an arm that draws refusals.
    if (isRetriedError(record) && record.pending !== "grading") return "the run there ended in an error";
    if (guarded?.has(record.batch)) return "the guard stopped its batch there";
    for (let attempt = record.attempts; attempt > 0; attempt--) {
      const outcome = read<AttemptOutcome>(attemptFolder(folder, id, attempt), EVIDENCE_FILES.outcome);
      if (outcome.ending === "interrupted") continue;
      if (Number.isNaN(Date.parse(outcome.started))) return DAMAGED;
      const job = read<Job>(attemptFolder(folder, id, attempt), EVIDENCE_FILES.job);
      const offer = { folder, attempt, record: { ...record, model: record.model && `${record.model}` }, outcome };
      return findOtherCondition(job, cell.job, offer) ?? offer;
    }
    return DAMAGED;
  } catch {
    return DAMAGED;
  }
}

/** Compares what a run's id leaves out. */
function findOtherCondition(then: Job, now: Job, { record, outcome }: Offer): Reason | null {
  if (hashJson(pickAgentInputs(then)) !== hashJson(pickAgentInputs(now))) return DAMAGED;
  // As in a resume, a run from before there were network lists is kept.
  if (outcome.gateway && !hasSameNetwork(then, now)) return 'the run there had another "sandbox.network"';
  const hashPaths = ({ sandbox: { read, write, copy } }: Job): string =>
    hashJson([read, write, copy].map((paths) => paths.toSorted()));
  if (hashPaths(then) !== hashPaths(now)) return 'the run there had other paths in "sandbox"';
  // Even a run that happened to reach its end is refused, since taking only those would select runs by their outcome.
  if (then.early_stop && !now.early_stop)
    return "the run there could be stopped early, and this trial needs whole runs";
  const isCutByTime = record.status === "timeout" || outcome.seconds > now.timeout;
  return then.timeout !== now.timeout && isCutByTime ? 'this trial\'s "timeout" would have ended it otherwise' : null;
}

/** Says why an offer does not suit this sandbox, where null is none. */
export function compareSandboxes({ outcome }: Offer, sandbox: string | null): Reason | null {
  if (outcome.sandbox === sandbox) return null;
  if (outcome.sandbox === null) return UNCONFINED;
  return `the run there was confined by ${clip(`${outcome.sandbox}`, 40)}, and these runs ${sandbox ? `by ${sandbox}` : "are not"}`;
}

/** Returns the first offer that `findFault` accepts, or else the first reason. */
export function chooseOffer(
  offers: readonly (Offer | Reason)[],
  findFault: (offer: Offer) => Reason | null,
): Offer | Reason {
  const judged = offers.map((offer) => (typeof offer === "string" ? offer : (findFault(offer) ?? offer)));
  return judged.find((offer) => typeof offer !== "string") ?? judged[0] ?? ABSENT;
}

export function tallyReuse(choices: readonly (Offer | Reason)[], { reuse }: Pick<Plan, "reuse">): BatchReuse {
  const reasons = choices.filter((choice) => typeof choice === "string");
  return {
    from: reuse.map((folder) => basename(folder)),
    taken: choices.length - reasons.length,
    not_taken: Object.entries(countBy(reasons)).map(([reason, runs]) => ({ reason, runs })),
  };
}

/** A plan starts no host, so it assumes that the host's version and the answering model have not changed. */
function chooseLikelyOffer(run: PlannedRun, plan: Pick<Plan, "reuse">): Offer | Reason {
  return chooseOffer(listOffers(run, plan), ({ outcome }) => (outcome.sandbox === null ? UNCONFINED : null));
}

export function isLikelyReused(run: PlannedRun, plan: Pick<Plan, "reuse">): boolean {
  return plan.reuse.length > 0 && typeof chooseLikelyOffer(run, plan) !== "string";
}

export function forecastReuse(runs: readonly PlannedRun[], plan: Plan): BatchReuse & { versions: string[] } {
  const choices = runs.map((run) => chooseLikelyOffer(run, plan));
  const versions = runs.map(({ cell }, index) => {
    const choice = choices[index];
    return typeof choice === "object" ? `${cell.host} ${clip(`${choice.outcome.host_version}`, 40)}` : null;
  });
  return { ...tallyReuse(choices, plan), versions: distinct(versions) };
}
