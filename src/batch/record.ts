import { type Evidence, readEvidence } from "../attempt/evidence.ts";
import type { Site } from "../attempt/site.ts";
import { isSettled, judge, runChecks } from "../attempt/stop-rules.ts";
import type { Job } from "../model/job.ts";
import { hashOf } from "../model/json.ts";
import { type CheckResult, FORMAT, type RunRecord, type SkillUse, type Spend } from "../model/record.ts";
import { VERSION } from "../model/version.ts";
import type { ResultsWriter } from "../results/writer.ts";
import { type Cost, costOf, type ListPrices } from "../score/cost.ts";
import { type Failure, failureOf, runError, statusOf } from "../score/status.ts";
import { catalogOf } from "../trace/catalog.ts";
import { type Sighting, sightingsOf } from "../trace/sightings.ts";
import { mainTurn, type Trace } from "../trace/trace.ts";
import type { Run } from "./order.ts";

/** What scoring needs besides the run. */
export interface Scorer {
  site: Site;
  results: ResultsWriter;
  listPrices: ListPrices | null;
}

export interface Scored {
  /** Null if no attempt says anything about the run as it is now asked for. */
  record: RunRecord | null;
  /** These describe the last attempt. */
  failure: Failure | null;
  trace: Trace;
}

/** Changes whenever the same evidence might give another record. */
export function scoringOf({ cell }: Run): string {
  const { subject, expectation, checks, host } = cell.job;
  return hashOf([VERSION, cell.case, cell.arm, subject, expectation, checks, host.price]);
}

/** A rehearsal costs nothing, and the stand-in's tokens are made up. */
export function runCost({ cell: { job } }: Run, trace: Trace, listPrices: ListPrices | null): Cost | null {
  return job.script ? null : costOf(trace, job.host.price, listPrices);
}

/** Derives a run's record from its stored attempts alone. Null if it has none. */
export function scoreRun(run: Run, scorer: Scorer): Scored | null {
  const attempts = scorer.results.attempts(run.id).map((folder) => ({ folder, ...readEvidence(folder) }));
  const last = attempts.at(-1);
  if (!last) return null;
  const scored = attempts.findLast(({ outcome }) => outcome.ending !== "interrupted");
  const record = scored && recordOf(run, scored, scorer);
  return {
    record: record ? { ...record, spent: spendOf(run, attempts, scorer), attempts: attempts.length } : null,
    failure: failureOf(last.outcome, last.trace, last.stderr),
    trace: last.trace,
  };
}

function recordOf(
  run: Run,
  evidence: Evidence & { folder: string },
  { site, results, listPrices }: Scorer,
): Omit<RunRecord, "spent" | "attempts"> | null {
  const { job } = run.cell;
  const { outcome, trace, looks } = evidence;
  const watched = site.watchList(job);
  const judgement = judge(job, trace, looks, watched);
  const wasStopped = outcome.ending === "settled" && (!trace.end || trace.end.fault !== null);
  // It was stopped for another question than the one now asked, before this one was answered.
  const settled = isSettled(job, trace, looks, watched);
  const questionOf = ({ expectation, checks, subject }: Job): string => hashOf([expectation, checks, subject]);
  if (wasStopped && !settled && questionOf(evidence.job) !== questionOf(job)) return null;

  // Whether a fault or our stop came first after the verdict was settled is a race, and must not decide anything.
  const isMoot = evidence.job.early_stop && settled && outcome.ending !== "harness";
  const found = failureOf(outcome, trace, evidence.stderr);
  const failure = isMoot && trace.turns.length > 0 && !answered(trace) ? null : found;
  const stoppedEarly = wasStopped || (found !== null && failure === null);
  const sightings = sightingsOf(trace, watched.catalog);
  const others = sightingsOf(trace, catalogOf(evidence.otherSkills, [])).filter(
    ({ name, via }) => via === "read" && !watched.catalog.documents.some((known) => known.name === name),
  );
  const cost = runCost(run, trace, listPrices);
  const status = statusOf(outcome, trace, failure);
  const checks = runChecks(job, trace, looks).map(({ settled: _, ...check }) =>
    failure ? { ...check, pass: null } : check,
  );
  return {
    format: FORMAT,
    id: run.id,
    case: run.cell.case,
    arm: run.cell.arm,
    host: run.cell.host,
    repeat: run.repeat,
    batch: results.labelOf(evidence.folder).batch,
    rehearsal: job.script !== null,
    status,
    error: failure && runError(failure),
    should_trigger: job.expectation?.should_trigger ?? null,
    trigger: failure ? null : (judgement?.verdict ?? null),
    reason: failure ? null : (judgement?.reason ?? null),
    moment_turn: failure ? null : (judgement?.momentTurn ?? null),
    skills: [...sightings, ...others]
      .filter(({ kind, state }) => kind === "skill" && state !== "doubtful")
      .map((one) => useOf(one, trace)),
    pages: sightings.filter(({ kind, state }) => kind === "page" && state === "reached").map(({ name }) => name),
    pass: passOf(checks),
    checks,
    observed: {},
    turns: mainTurn(trace, trace.turns.at(-1) ?? null),
    usage: trace.tokens && { input: trace.tokens.input, cached: trace.tokens.cached, output: trace.tokens.output },
    cost_usd: cost?.usd ?? null,
    cost_source: cost?.source ?? null,
    seconds: outcome.seconds,
    stopped_early: stoppedEarly,
    model: trace.model || null,
    host_version: outcome.host_version,
    sandbox: outcome.sandbox,
    unknown_lines: trace.unknownLines,
    scoring: scoringOf(run),
  };
}

function passOf(checks: readonly CheckResult[]): boolean | null {
  if (checks.some(({ pass }) => pass === false)) return false;
  return checks.length > 0 && checks.every(({ pass }) => pass) ? true : null;
}

/** A run that reached its answer was not stopped, so a crash after that is still a crash. */
const answered = ({ end }: Trace): boolean => end !== null && end.fault === null;

function useOf({ name, turn, share, state, via, subagent }: Sighting, trace: Trace): SkillUse {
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
