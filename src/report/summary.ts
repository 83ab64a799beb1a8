import { countBy, distinct, groupBy, sum } from "../model/lists.ts";
import { FORMAT, type RunRecord, type Spend, VERDICTS, type Verdict } from "../model/record.ts";
import type { Results } from "../results/read.ts";
import { totalSpend } from "../score/cost.ts";
import { describeMoment } from "../score/moment.ts";
import type { Rate } from "../stats/rate.ts";
import { type Confusion, confusionOf } from "./breakdowns.ts";
import { type JudgeSummary, judgeOf } from "./judge.ts";
import { type ByRepeat, byRepeat, rateOf } from "./measures.ts";
import { notesOn } from "./notes.ts";
import {
  type CheckSummary,
  type Claims,
  checksOf,
  claimsOf,
  type Efficiency,
  efficiencyOf,
  type Observed,
  observationsOf,
} from "./work.ts";

/** What happened in some runs. Errors and unknowns are counted here, and are in no rate. */
export interface Counts {
  planned: number;
  /** Planned, and not made yet. */
  missing: number;
  errors: number;
  timeouts: number;
  verdicts: Record<Verdict, number>;
  /** Runs with checks whose `pass` is not known. */
  undecided: number;
}

export interface CellSummary extends Counts {
  case: string;
  arm: string;
  host: string;
  should_trigger: boolean | null;
}

/** One arm on one host. Hosts are never pooled. */
export interface Row extends Counts {
  host: string;
  arm: string;
  /** Whether the arm installs the skill under test. If not, it is a baseline, and its misses are expected. */
  has_skill: boolean;
  /** Fired, of measured positive runs. */
  trigger: Rate;
  /** Fired or partial, of the same; and of runs with no `should_trigger`, those that loaded it at any time. */
  loaded: Rate;
  /** Clean, of measured negative runs. */
  clean: Rate;
  /** All checks held, of the runs where that is known. */
  pass: Rate;
  hard_pass: Rate;
  /** Each observation. */
  followed: Observed[];
  claims: Claims | null;
  efficiency: Efficiency;
  by_repeat: ByRepeat[];
  checks: CheckSummary[];
  confusion: Confusion[];
  /** In how many runs each skill was loaded. */
  skills: Record<string, number>;
  spent: Spend;
}

/** The one model that every report format renders. */
export interface Summary {
  format: number;
  rehearsal: boolean;
  /** The skills under test. */
  skills: string[];
  /** What a load had to precede, and in which cases. */
  moments: { moment: string; cases: string[] }[];
  hosts: { name: string; versions: string[]; models: string[] }[];
  /** False if any batch ran with --no-sandbox. */
  sandboxed: boolean;
  /** No run is missing, and none is an error. */
  complete: boolean;
  totals: Counts & { spent: Spend; cost_sources: string[] };
  rows: Row[];
  cells: CellSummary[];
  errors: { host: string; kind: string; message: string; runs: number }[];
  /** Null if nothing is asked of a judge. */
  judge: JudgeSummary | null;
  /** What a reader must know before trusting the numbers. */
  notes: string[];
}

export function summarize(results: Results): Summary {
  const { manifest, records } = results;
  const { trial } = manifest;
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  const byCell = groupBy(records, (record) => [record.case, record.arm, record.host]);
  const cells = manifest.cells.map(({ case: id, arm, host, repeats }) => ({
    case: id,
    arm,
    host,
    should_trigger: cases.get(id)?.expectation?.should_trigger ?? null,
    ...countsOf(byCell.get(JSON.stringify([id, arm, host])) ?? [], repeats),
  }));
  const planned = [...new Set(cells.map((cell) => cell.case))].flatMap((id) => cases.get(id) ?? []);
  const skills = distinct(planned.map((one) => one.skill?.name));
  const byRow = groupBy(records, ({ host, arm }) => [host, arm]);
  const rows = [...groupBy(cells, ({ host, arm }) => [host, arm])].map(([key, own]): Row => {
    const [{ host, arm }] = own;
    const runs = byRow.get(key) ?? [];
    const installed =
      trial.arms.find(({ name }) => name === arm)?.skills.filter(({ install }) => install !== "none") ?? [];
    const loads = runs.flatMap((run) => (run.status === "error" ? [] : run.skills.filter(({ failed }) => !failed)));
    return {
      host,
      arm,
      has_skill: installed.some(({ name }) => skills.length === 0 || skills.includes(name)),
      ...countsOf(runs, sum(own.map((cell) => cell.planned))),
      trigger: rateOf("trigger", runs),
      loaded: rateOf("loaded", runs),
      clean: rateOf("clean", runs),
      pass: rateOf("pass", runs),
      hard_pass: rateOf("hard_pass", runs),
      followed: observationsOf(runs),
      claims: claimsOf(runs),
      efficiency: efficiencyOf(runs),
      by_repeat: byRepeat(runs),
      checks: checksOf(runs),
      confusion: confusionOf(runs, cases),
      skills: countBy(loads.map(({ name }) => name)),
      spent: spendOf(runs),
    };
  });
  const totals = countsOf(records, sum(cells.map((cell) => cell.planned)));
  const positives = planned.flatMap(({ id, expectation }) =>
    expectation?.should_trigger ? [{ id, moment: describeMoment(expectation.before) }] : [],
  );
  const failed = records.flatMap(({ host, error }) => (error ? [{ host, ...error }] : []));
  return {
    format: FORMAT,
    rehearsal: manifest.rehearsal,
    skills,
    moments: [...groupBy(positives, ({ moment }) => moment).values()].map((own) => ({
      moment: own[0].moment,
      cases: own.map(({ id }) => id),
    })),
    hosts: distinct(cells.map(({ host }) => host)).map((name) => {
      const own = records.filter(({ host }) => host === name);
      return {
        name,
        versions: distinct(own.map((run) => run.host_version)),
        models: distinct(own.map((run) => run.model)),
      };
    }),
    sandboxed: manifest.batches.every(({ sandbox }) => sandbox !== null),
    complete: totals.missing + totals.errors === 0 && records.every(({ pending }) => pending !== "grading"),
    totals: { ...totals, spent: spendOf(records), cost_sources: distinct(records.map((run) => run.cost_source)) },
    rows,
    cells,
    errors: [...groupBy(failed, ({ host, kind }) => [host, kind]).values()].map((own) => ({
      ...own[0],
      runs: own.length,
    })),
    judge: judgeOf(results),
    notes: notesOn(results),
  };
}

function countsOf(records: readonly RunRecord[], planned: number): Counts {
  const verdicts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Record<Verdict, number>;
  for (const { trigger } of records) if (trigger) verdicts[trigger]++;
  const having = (wanted: RunRecord["status"]): number => records.filter(({ status }) => status === wanted).length;
  return {
    planned,
    missing: planned - records.length,
    errors: having("error"),
    timeouts: having("timeout"),
    undecided: records.filter(({ status, checks, pass }) => status !== "error" && checks.length > 0 && pass === null)
      .length,
    verdicts,
  };
}

function spendOf(records: readonly RunRecord[]): Spend {
  return totalSpend(records.map(({ spent }) => spent));
}
