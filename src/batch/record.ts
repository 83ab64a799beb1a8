import { type Evidence, readEvidence } from "../attempt/evidence.ts";
import { type Failure, failureOf, runError, statusOf } from "../attempt/failure.ts";
import { checkRun } from "../checks/check-run.ts";
import { readClaim } from "../checks/claim.ts";
import { listCalls } from "../checks/context.ts";
import type { CheckResults } from "../checks/evaluate.ts";
import type { Job } from "../model/job.ts";
import { FORMAT, type RunRecord, type SkillUse, type Spend } from "../model/record.ts";
import { isSettled, stopsEarly, triggerOf } from "../score/early-stop.ts";
import { type Cost, costOf, type ListPrices, type Metered, totalSpend } from "../trace/cost.ts";
import { type Exposure, findExposures } from "../trace/exposure.ts";
import { buildTextIndex } from "../trace/text-index.ts";
import { answerOf, hasGaps, mainTurn, type Trace } from "../trace/trace.ts";
import { hashOf } from "../util/json.ts";
import type { Run } from "./order.ts";
import { type Scorer, scoringOf } from "./scorer.ts";

export interface Scored {
  /** Null if every attempt was interrupted. */
  record: RunRecord | null;
  /** These describe the last attempt. */
  failure: Failure | null;
  trace: Trace;
}

/** A rehearsal costs nothing, and the stand-in's tokens are made up. */
export function runCost({ cell: { job } }: Run, trace: Metered, listPrices: ListPrices | null): Cost | null {
  return job.script ? null : costOf(trace, job.host.price, listPrices);
}

/** Derives a run's record from its stored attempts alone. Null if it has none. */
export async function scoreRun(run: Run, scorer: Scorer): Promise<Scored | null> {
  const attempts = scorer.results.attempts(run.id).map((folder) => ({ folder, ...readEvidence(folder) }));
  const last = attempts.at(-1);
  if (!last) return null;
  const scored = attempts.findLast(({ outcome }) => outcome.ending !== "interrupted");
  const record = scored && (await recordOf(run, scored, scorer));
  return {
    record: record ? { ...record, spent: spendOf(run, attempts, scorer), attempts: attempts.length } : null,
    failure: failureOf(last.outcome, last.trace, last.stderr),
    trace: last.trace,
  };
}

async function recordOf(
  run: Run,
  evidence: Evidence & { folder: string },
  scorer: Scorer,
): Promise<Omit<RunRecord, "spent" | "attempts">> {
  const { indexes, results, listPrices } = scorer;
  const { job } = run.cell;
  const { outcome, trace, looks } = evidence;
  const watched = indexes.watchList(job);
  const wasStopped = outcome.ending === "settled" && (!trace.end || trace.end.fault !== null);
  const settled = isSettled(job, trace, looks, watched);
  // Whether a fault or our stop came first after the verdict was settled is a race, and must not decide anything.
  const isMoot = evidence.job.early_stop && settled && outcome.ending !== "harness";
  const found = failureOf(outcome, trace, evidence.stderr);
  const fault = isMoot && trace.turns.length > 0 && !answered(trace) ? null : found;
  const stoppedEarly = wasStopped || (found !== null && fault === null);
  const exposures = findExposures(trace, watched.textIndex);
  const others = findExposures(trace, buildTextIndex(evidence.otherSkills, [])).filter(
    ({ name, via }) => via === "read" && !watched.textIndex.documents.some((known) => known.name === name),
  );
  const skills = [...exposures, ...others].filter(({ kind }) => kind === "skill");
  const cost = runCost(run, trace, listPrices);
  // What early stop would have settled cannot depend on the time running out after it.
  const timedOut = statusOf(outcome, trace, fault) === "timeout" && !stopsEarly(job);
  const known = {
    timedOut,
    stoppedEarly,
    usd: cost?.usd ?? null,
    skills,
    files: (glob: string) => indexes.fileWatcher(glob, job)(trace, outcome.places),
  };
  const { checked, grades } = fault ? { checked: null, grades: [] } : await checkRun(run, evidence, known, scorer);

  const broken = grades.find(({ unfinished }) => unfinished === "broke");
  const failure: Failure | null = broken ? { kind: "harness", message: `A grader broke: ${broken.detail}` } : fault;
  const judgement = failure ? null : triggerOf(job, trace, looks, watched);
  const verdicts = (!failure && checked) || unchecked(job, checked);
  const claim = job.claim && !failure ? readClaim(answerOf(trace)) : null;
  // It was stopped for another question than the one now asked, before this one was answered.
  const questionOf = ({ expectation, checks, observe, subject }: Job): string =>
    hashOf([expectation, checks, observe, subject]);
  const wasTooSoon = wasStopped && !settled && questionOf(evidence.job) !== questionOf(job);
  const isWhole = !hasGaps(evidence);
  const subject = skills.find(({ name, state }) => name === job.subject?.name && state !== "tried");
  const isAbsenceSure = isWhole && !stoppedEarly && !trace.hasUnseen && !subject;
  const { batch, worker = null } = results.provenanceOf(evidence.folder);
  return {
    format: FORMAT,
    id: run.id,
    case: run.cell.case,
    arm: run.cell.arm,
    host: run.cell.host,
    repeat: run.repeat,
    batch,
    rehearsal: job.script !== null,
    status: statusOf(outcome, trace, failure),
    error: failure && runError(failure),
    should_trigger: job.expectation?.should_trigger ?? null,
    trigger: judgement?.verdict ?? null,
    reason: judgement?.reason ?? null,
    moment_turn: judgement?.momentTurn ?? null,
    skills: skills.filter(({ state }) => state !== "doubtful").map((one) => useOf(one, trace)),
    pages: exposures.filter(({ kind, state }) => kind === "page" && state === "reached").map(({ name }) => name),
    loaded: failure || !job.subject ? null : subject?.state === "reached" || (isAbsenceSure ? false : null),
    ...verdicts,
    claim,
    false_claim: claim === null || verdicts.pass === null ? null : claim === "success" && !verdicts.pass,
    turns: mainTurn(trace, trace.turns.at(-1) ?? null),
    calls: isWhole ? listCalls(trace).length : null,
    usage: trace.tokens && { input: trace.tokens.input, cached: trace.tokens.cached, output: trace.tokens.output },
    usage_complete: trace.tokensComplete && !stoppedEarly,
    cost_usd: cost?.usd ?? null,
    cost_source: cost?.source ?? null,
    seconds: outcome.seconds,
    stopped_early: stoppedEarly,
    judge_spent: grades.some(({ spent }) => spent) ? totalSpend(grades.flatMap(({ spent }) => spent ?? [])) : null,
    pending: wasTooSoon ? "run" : grades.some(({ unfinished }) => unfinished) ? "grading" : null,
    model: trace.model || null,
    worker,
    host_version: outcome.host_version,
    sandbox: outcome.sandbox,
    unknown_lines: trace.unknownLines,
    scoring: scoringOf(run.cell, scorer.trial),
  };
}

/** An error has no verdict. Where a grader broke, what each check found still helps to mend it. */
function unchecked({ checks, observe }: Job, checked: CheckResults | null): CheckResults {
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

/** A run that reached its answer was not stopped, so a crash after that is still a crash. */
const answered = ({ end }: Trace): boolean => end !== null && end.fault === null;

function useOf({ name, turn, share, state, via, subagent }: Exposure, trace: Trace): SkillUse {
  const rounded = share === null ? null : Math.round(share * 1000) / 1000;
  return { name, turn: mainTurn(trace, turn), share: rounded, failed: state === "tried", via, subagent };
}

function spendOf(run: Run, attempts: readonly Evidence[], { listPrices }: Scorer): Spend {
  const spend: Spend = { tokens: null, cost_usd: null, partial: false };
  // A request that was refused outright used nothing.
  for (const { trace } of attempts.filter(({ trace }) => trace.tokens || trace.turns.length > 0)) {
    const cost = runCost(run, trace, listPrices);
    if (trace.tokens) spend.tokens = (spend.tokens ?? 0) + trace.tokens.input + trace.tokens.output;
    if (cost) spend.cost_usd = (spend.cost_usd ?? 0) + cost.usd;
    spend.partial ||= !trace.tokensComplete;
  }
  return spend;
}
