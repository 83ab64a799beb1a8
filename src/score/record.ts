// Turns the evidence of a run into its record, in two steps. `inspectAttempt` finds what the evidence shows, the caller
// applies the checks, which may run a command or ask the judge, and `buildRecord` joins the two.

import { adviseOnBaseUrl } from "../attempt/base-url.ts";
import type { Evidence } from "../attempt/evidence.ts";
import { decideStatus, type Failure, findFailure, toRunError } from "../attempt/failure.ts";
import { readClaim } from "../checks/claim.ts";
import { type CheckContext, listCalls } from "../checks/context.ts";
import type { CheckResults } from "../checks/evaluate.ts";
import { getHost } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { FORMAT, type Grade, type RunRecord, type SkillUse, type Spend } from "../model/record.ts";
import type { HostRates } from "../model/trial.ts";
import { findUnansweredQuestion } from "../trace/conversation.ts";
import { type Cost, computeCost, type ListPrices, type Metered, sumSpends } from "../trace/cost.ts";
import { findFirstEdit } from "../trace/edits.ts";
import { type Exposure, findExposures } from "../trace/exposure.ts";
import { buildTextIndex } from "../trace/text-index.ts";
import { findFinalAnswer, findMainTurnNumber, hasGaps, type Trace } from "../trace/trace.ts";
import { hashJson } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { canStopEarly, decideJobTrigger, isSettled } from "./early-stop.ts";
import type { TextIndexes } from "./tracked-texts.ts";
import { listUnmatched } from "./unmatched.ts";

/** What an attempt's evidence shows before any check is applied. */
interface Inspection extends Pick<CheckContext, "usd" | "files"> {
  /** The failure that makes the run an error. No check is applied to such a run. */
  fault: Failure | null;
  timedOut: boolean;
  /** The run was ended once it was settled, or because the simulated user could not answer. */
  stoppedEarly: boolean;
  /** The attempt was stopped early for checks that have since changed, and it does not settle the new ones. */
  stoppedTooSoon: boolean;
  trigger: ReturnType<typeof decideJobTrigger>;
  skills: Exposure[];
  pages: string[];
  cost: Cost | null;
}

/** An attempt's evidence, with the rates that its host had when it was made. */
type RatedEvidence = Evidence & { rates?: HostRates | null };

/** `job` is the job as the trial now defines it. After a `rescore`, it may differ from `evidence.job`, which ran. */
export function inspectAttempt(
  job: Job,
  evidence: RatedEvidence,
  indexes: TextIndexes,
  prices: ListPrices | null,
): Inspection {
  const { outcome, trace, looks } = evidence;
  const tracked = indexes.getTrackedTexts(job);
  const settled = isSettled(job, trace, looks, tracked);
  const reachedAnswer = trace.end !== null && trace.end.fault === null;
  const wasStopped = outcome.ending === "settled" && !reachedAnswer;
  const wasUserStuck = trace.conversation?.ending === "cannot-tell";
  // Once the verdict is settled, a fault may arrive before our stop does. That race must not decide the status, so the
  // fault is ignored. A run that reached its answer was not being stopped, so a crash after that still counts.
  const wasDueToStop = evidence.job.early_stop && settled && outcome.ending !== "harness" && !reachedAnswer;
  const failure = findFailure(outcome, trace, evidence.stderr);
  const isFailureIgnored = failure !== null && wasDueToStop && trace.turns.length > 0;
  const fault = isFailureIgnored ? null : failure;

  const exposures = findExposures(trace, tracked.textIndex);
  const otherSkills = findExposures(trace, buildTextIndex(evidence.otherSkills, [])).filter(
    ({ name, via }) => via === "read" && !tracked.textIndex.documents.some((known) => known.name === name),
  );
  const cost = getRunCost(job, trace, prices, evidence.rates);
  return {
    fault,
    // A timeout does not fail a job that could have been stopped early. Otherwise --no-early-stop would change its
    // result.
    timedOut: decideStatus(outcome, trace, fault) === "timeout" && !canStopEarly(job),
    stoppedEarly: wasStopped || isFailureIgnored || wasUserStuck,
    stoppedTooSoon: wasStopped && !settled && hashMeasured(evidence.job) !== hashMeasured(job),
    trigger: fault ? null : decideJobTrigger(job, trace, looks, tracked),
    skills: [...exposures, ...otherSkills].filter(({ kind }) => kind === "skill"),
    pages: exposures.filter(({ kind, state }) => kind === "page" && state === "reached").map(({ name }) => name),
    files: (glob) => indexes.getFileWatcher(glob, job)(trace, outcome.places),
    cost,
    usd: cost?.usd ?? null,
  };
}

const hashMeasured = ({ expectation, checks, observe, subject, pairwise }: Job): string =>
  hashJson([expectation, checks, observe, subject, pairwise]);

/** Builds the record of one attempt. The caller adds the two fields that cover all of the run's attempts. */
export function buildRecord(
  run: Pick<RunRecord, "id" | "case" | "arm" | "host" | "repeat" | "batch" | "worker" | "scoring"> & { job: Job },
  evidence: Evidence,
  { fault, stoppedEarly, stoppedTooSoon, trigger, skills, pages, cost }: Inspection,
  { checked, grades }: { checked: CheckResults | null; grades: readonly Grade[] },
): Omit<RunRecord, "spent" | "attempts"> {
  const { job } = run;
  const { outcome, trace } = evidence;
  const broken = grades.find(({ unfinished }) => unfinished === "broke");
  const failure: Failure | null = broken ? { kind: "harness", message: `A grader broke: ${broken.detail}` } : fault;
  const triggerResult = failure ? null : trigger;
  const verdicts = (!failure && checked) || withholdVerdicts(job, checked);
  const claim = job.claim && !failure ? readClaim(findFinalAnswer(trace)) : null;
  const isWhole = !hasGaps(evidence);
  const question = failure ? null : findUnansweredQuestion(trace);
  const subject = skills.find(({ name, state }) => name === job.subject?.name && state !== "tried");
  // Seeing no load proves that there was none only if the agent ran to its end and all that it did was seen.
  const wasNeverLoaded = !subject && isWhole && !stoppedEarly && !trace.hasUnseen;
  return {
    format: FORMAT,
    id: run.id,
    case: run.case,
    arm: run.arm,
    host: run.host,
    repeat: run.repeat,
    batch: run.batch,
    rehearsal: job.script !== null,
    status: decideStatus(outcome, trace, failure),
    error: failure && toRunError(failure, adviseOnBaseUrl(failure, job.host.base_url, getHost(job.host.host))),
    should_trigger: job.expectation?.should_trigger ?? null,
    trigger: triggerResult?.verdict ?? null,
    reason: triggerResult?.reason ?? null,
    moment_turn: triggerResult?.momentTurn ?? null,
    skills: skills.filter(({ state }) => state !== "doubtful").map((one) => toSkillUse(one, trace)),
    pages,
    loaded: failure || !job.subject ? null : subject?.state === "reached" || (wasNeverLoaded ? false : null),
    ...verdicts,
    claim,
    false_claim: claim === null || verdicts.pass === null ? null : claim === "success" && !verdicts.pass,
    turns: findMainTurnNumber(trace, trace.turns.at(-1) ?? null),
    replies: trace.conversation?.replies.length,
    conversation_end: trace.conversation?.ending ?? undefined,
    unanswered: question ? { question, after_edit: findFirstEdit(trace, evidence.looks) !== null } : undefined,
    calls: isWhole ? listCalls(trace).length : null,
    usage: trace.tokens && { input: trace.tokens.input, cached: trace.tokens.cached, output: trace.tokens.output },
    usage_complete: trace.tokensComplete && trace.end !== null && !stoppedEarly,
    cost_usd: cost?.usd ?? null,
    cost_source: cost?.source ?? null,
    seconds: outcome.seconds,
    stopped_early: stoppedEarly && trace.conversation?.ending !== "cannot-tell",
    judge_spent: grades.some(({ spent }) => spent) ? sumSpends(grades.flatMap(({ spent }) => spent ?? [])) : null,
    pending: stoppedTooSoon ? "run" : grades.some(({ unfinished }) => unfinished) ? "grading" : null,
    model: trace.model || null,
    worker: run.worker,
    host_version: outcome.host_version,
    sandbox: outcome.sandbox,
    evidence: trace.evidence ?? (outcome.gateway ? "transcript" : undefined),
    blocked: outcome.blocked && distinct([...outcome.blocked, ...grades.flatMap(({ blocked }) => blocked ?? [])]),
    unmatched: listUnmatched(job, trace, grades),
    servers_left_out: outcome.servers_left_out,
    unknown_lines: trace.unknownLines,
    scoring: run.scoring,
  };
}

/** A run that is an error has no verdicts. If a grader broke, each check's detail is kept, to help with mending it. */
function withholdVerdicts({ checks, observe }: Job, checked: CheckResults | null): CheckResults {
  const results =
    checked?.checks ?? checks.map(({ name, dimension }) => ({ name, dimension, detail: "the run is an error" }));
  return {
    pass: null,
    hard_pass: null,
    checks: results.map((result) => ({ ...result, pass: null })),
    observed: Object.fromEntries(observe.map(({ name }) => [name, null])),
    observed_details: checked?.observed_details ?? {},
  };
}

function toSkillUse({ name, turn, share, state, via, subagent }: Exposure, trace: Trace): SkillUse {
  const rounded = share === null ? null : Math.round(share * 1000) / 1000;
  return { name, turn: findMainTurnNumber(trace, turn), share: rounded, failed: state === "tried", via, subagent };
}

/** Returns null for a scripted job, since a rehearsal costs nothing and the stand-in's tokens are made up. */
export function getRunCost(job: Job, trace: Metered, prices: ListPrices | null, rates?: HostRates | null): Cost | null {
  return job.script ? null : computeCost(trace, job.host.price, prices, rates);
}

export function sumAttemptSpend(job: Job, attempts: readonly RatedEvidence[], prices: ListPrices | null): Spend {
  const spend: Spend = { tokens: null, cost_usd: null, partial: false };
  // A request that was refused outright used nothing.
  for (const { trace, rates } of attempts.filter(({ trace }) => trace.tokens || trace.turns.length > 0)) {
    const cost = getRunCost(job, trace, prices, rates);
    if (trace.tokens) spend.tokens = (spend.tokens ?? 0) + trace.tokens.input + trace.tokens.output;
    if (cost) spend.cost_usd = (spend.cost_usd ?? 0) + cost.usd;
    spend.partial ||= !trace.tokensComplete;
  }
  return spend;
}
