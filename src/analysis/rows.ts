// Summarizes records by cell (one case, arm and host) and by row (one arm on one host).

import { type CheckResult, type RunRecord, type Spend, VERDICTS, type Verdict } from "../model/record.ts";
import type { Case } from "../model/trial.ts";
import type { PlannedCell } from "../results/manifest.ts";
import type { Rate } from "../stats/rate.ts";
import { sumSpends } from "../trace/cost.ts";
import { countBy, groupByValue, sum } from "../util/lists.ts";
import { clip } from "../util/text.ts";
import { wasBlocked } from "./blocked.ts";
import { wasLeftWaiting } from "./conversations.ts";
import { averageOverCases, computeRate, readMeasure, tallyRuns, wasStoppedUnloaded } from "./measures.ts";
import { hasUnmatched, lackedServers } from "./mocks.ts";
import { type ByRepeat, splitByRepeat } from "./splits.ts";
import {
  type CheckSummary,
  type Claims,
  countClaims,
  type Efficiency,
  type Observed,
  summarizeChecks,
  summarizeEfficiency,
  summarizeObservations,
} from "./work.ts";

/** What happened in some runs. Errors and unknowns are counted here, and are in no rate. */
export interface RunCounts {
  planned: number;
  /** Runs that are planned and not yet made. */
  missing: number;
  errors: number;
  /** The errors in which the provider refused or filtered the reply. They are not tried again. */
  refused: number;
  /** The errors in which the reply reached the provider's cap on output. They are not tried again. */
  capped: number;
  /** The errors in which the run passed one of its own limits, such as that on requests. */
  limited: number;
  timeouts: number;
  verdicts: Record<Verdict, number>;
  /** Runs with checks whose `pass` is not known. */
  undecided: number;
  /** Runs that were taken from another results folder. Absent if none. */
  reused?: number;
}

export interface CellSummary extends RunCounts {
  case: string;
  arm: string;
  host: string;
  should_trigger: boolean | null;
  /** What `passes` counts: `pass` where the case has checks, else what it expects of the skill. */
  measure: "pass" | "trigger" | "clean" | "loaded";
  passes: number;
  /** The runs in which `measure` was measured. */
  runs: number;
  /** The reason for the first run that missed, and then a line for each of its first failed tests. */
  why: string | null;
  /** The runs that a sequential trial would have made had it not stopped. Absent for other trials. */
  most_runs?: number;
}

/** One arm on one host. Hosts are never pooled. */
export interface Row extends RunCounts {
  host: string;
  arm: string;
  /** Whether the arm installs the skill under test. If not, it is a baseline, and its misses are expected. */
  has_skill: boolean;
  /** The share of measured positive runs that fired. */
  trigger: Rate;
  /** The share that loaded the skill in time (fired or partial), or at all if the case has no `should_trigger`. */
  loaded: Rate;
  /** The share of measured negative runs that were clean. */
  clean: Rate;
  /** The share of runs in which all checks held, among those where that is known. */
  pass: Rate;
  hard_pass: Rate;
  /** pass@k and pass^k, over the cases with k measured runs. */
  pass_k: { k: number; any: Rate; all: Rate }[];
  cost_per_pass: number | null;
  /** The rate of each observation. */
  followed: Observed[];
  claims: Claims | null;
  efficiency: Efficiency;
  by_repeat: ByRepeat[];
  checks: CheckSummary[];
  confusion: Confusion[];
  /** Runs that were stopped once their verdict was settled. */
  stopped_early: number;
  /** The `missed` runs among those that were stopped. They may have been about to load the skill, late. */
  stopped_missed: number;
  /** In how many runs each skill was seen to load. */
  skills: Record<string, number>;
  /** Runs that the sandbox refused an address. */
  blocked: number;
  /** Runs with a call that no mock answered, and runs that a rehearsal left an MCP server out of. Absent if none. */
  unmatched?: number | undefined;
  servers_left_out?: number | undefined;
  /** Failed runs that ended on a question before any edit, with nobody to answer it. Absent if none. */
  left_waiting?: number | undefined;
  /** What its runs used, those that were interrupted or lost included. */
  spent: Spend;
}

const MOST_K = 10;
const MOST_TESTS = 5;
const NO_VERDICTS = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Record<Verdict, number>;

export function summarizeCell(
  { case: id, arm, host, repeats, most_repeats }: PlannedCell,
  runs: readonly RunRecord[],
  one: Case | undefined,
): CellSummary {
  const should_trigger = one?.expectation?.should_trigger ?? null;
  const expected = should_trigger === null ? "loaded" : should_trigger ? "trigger" : "clean";
  const measure = one?.checks.length ? "pass" : expected;
  const tally = tallyRuns(measure, runs);
  const missed = runs.find((run) => readMeasure(measure, run) === false);
  const check = missed?.checks.find(({ pass }) => pass === false);
  const cause = missed?.status === "timeout" ? "timed out" : check ? `${check.name}: ${check.detail}` : missed?.reason;
  const why = cause ? [clip(cause, 300), ...describeFailedTests(missed?.checks ?? [])].join("\n") : null;
  const counts = { ...countOutcomes(runs, repeats), ...(most_repeats && { most_runs: most_repeats }) };
  return { case: id, arm, host, should_trigger, measure, passes: tally.hits, runs: tally.runs, why, ...counts };
}

function describeFailedTests(checks: readonly CheckResult[]): string[] {
  return checks
    .filter(({ pass }) => pass === false)
    .flatMap((check) =>
      [check, ...(check.parts ?? [])].flatMap(({ failures = [] }) => failures).map((test) => ({ check, test })),
    )
    .slice(0, MOST_TESTS)
    .map(({ check, test }) => {
      const said = clip(test.message || test.output || "", 400);
      return `In the check "${check.name}", the test "${clip(test.name, 200)}" failed${said ? `: ${said}` : "."}`;
    });
}

export function summarizeRow(
  cells: readonly [CellSummary, ...CellSummary[]],
  runs: readonly RunRecord[],
  cases: ReadonlyMap<string, Case>,
  has_skill: boolean,
  unrecorded: readonly Spend[],
  routers: readonly string[] = [],
): Row {
  const [{ host, arm }] = cells;
  const loads = runs.flatMap(({ status, skills }) =>
    status === "error" ? [] : skills.filter(({ failed }) => !failed),
  );
  const repeats = cells.reduce((most, cell) => Math.max(most, cell.measure === "pass" ? cell.runs : 0), 0);
  const ks = Array.from({ length: Math.min(repeats, MOST_K) }, (_, index) => index + 1).slice(1);
  return {
    host,
    arm,
    has_skill,
    ...countOutcomes(runs, sum(cells.map((cell) => cell.planned))),
    trigger: computeRate("trigger", runs),
    loaded: computeRate("loaded", runs),
    clean: computeRate("clean", runs),
    pass: computeRate("pass", runs),
    hard_pass: computeRate("hard_pass", runs),
    pass_k: ks.map((k) => ({ k, any: computeRate(`pass@${k}`, runs), all: computeRate(`pass^${k}`, runs) })),
    cost_per_pass: averageOverCases("cost_per_pass", runs),
    followed: summarizeObservations(runs),
    claims: countClaims(runs),
    efficiency: summarizeEfficiency(runs),
    by_repeat: splitByRepeat(runs),
    checks: summarizeChecks(runs),
    confusion: buildConfusion(runs, cases, routers),
    stopped_early: runs.filter(({ status, stopped_early }) => stopped_early && status !== "error").length,
    stopped_missed: runs.filter(wasStoppedUnloaded).length,
    skills: countBy(loads.map(({ name }) => name)),
    blocked: runs.filter(wasBlocked).length,
    unmatched: runs.filter(hasUnmatched).length || undefined,
    servers_left_out: runs.filter(lackedServers).length || undefined,
    left_waiting: runs.filter(wasLeftWaiting).length || undefined,
    spent: sumSpends([...runs.map(({ spent }) => spent), ...unrecorded]),
  };
}

export function countOutcomes(records: readonly RunRecord[], planned: number): RunCounts {
  const verdicts = { ...NO_VERDICTS };
  const missing = planned - records.length;
  const counts: RunCounts = {
    planned,
    missing,
    errors: 0,
    refused: 0,
    capped: 0,
    limited: 0,
    timeouts: 0,
    undecided: 0,
    verdicts,
  };
  for (const { trigger, status, error, checks, pass, reused } of records) {
    if (reused) counts.reused = (counts.reused ?? 0) + 1;
    if (error?.kind === "refusal") counts.refused++;
    if (error?.kind === "output-cap") counts.capped++;
    if (error?.kind === "limit") counts.limited++;
    if (trigger) verdicts[trigger]++;
    if (status === "timeout") counts.timeouts++;
    if (status === "error") counts.errors++;
    else if (checks.length > 0 && pass === null) counts.undecided++;
  }
  return counts;
}

/** The runs of one arm and host that expected one skill, by what they loaded first. */
interface Confusion {
  /** Null for negative cases. */
  expected: string | null;
  runs: number;
  /** The runs by the skill that they loaded first. If several were loaded in that turn, each is counted. */
  loaded: Record<string, number>;
  /** Runs that had loaded no skill by the moment, or by the end in a negative case. */
  none: number;
}

function buildConfusion(
  records: readonly RunRecord[],
  cases: ReadonlyMap<string, Case>,
  routers: readonly string[],
): Confusion[] {
  const measured = records.filter(({ trigger }) => trigger !== null && trigger !== "unknown");
  const findExpected = (record: RunRecord): string | null =>
    (record.should_trigger && cases.get(record.case)?.skill?.name) || null;
  return [...groupByValue(measured, findExpected).values()].map((own) => {
    const firsts = own.map((run) => listFirstLoaded(run, cases.get(run.case)?.skill?.name, routers));
    return {
      expected: findExpected(own[0]),
      runs: own.length,
      loaded: countBy(firsts.flat()),
      none: firsts.filter(({ length }) => length === 0).length,
    };
  });
}

/**
 * A load after the moment is left out: whether a run shows it depends on how soon it was stopped. So is that of a
 * router, and of a skill that came with the prompt, as by a plugin's hook, unless it is the skill under test.
 */
export function listFirstLoaded(
  { skills, moment_turn }: RunRecord,
  subject: string | undefined,
  routers: readonly string[],
): string[] {
  const loads = skills.filter(
    ({ name, failed, turn }) =>
      !failed && turn <= (moment_turn ?? turn) && (name === subject || (turn > 0 && !routers.includes(name))),
  );
  const first = Math.min(...loads.map(({ turn }) => turn));
  return loads.filter(({ turn }) => turn === first).map(({ name }) => name);
}
