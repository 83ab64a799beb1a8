// Turns a results folder into the summary that every report format renders. This is the entry point of the analysis.

import { describeMoment } from "../checks/calls/moment.ts";
import { FORMAT, formatRunName, isRetriedError, type RunError, type RunRecord, type Spend } from "../model/record.ts";
import type { Case } from "../model/trial.ts";
import type { PlannedCell } from "../results/manifest.ts";
import type { Results } from "../results/read.ts";
import { sumSpends } from "../trace/cost.ts";
import { hasSkill, listHypotheses } from "../trial/hypotheses.ts";
import { countBy, distinct, groupBy, groupByValue, sum } from "../util/lists.ts";
import { type Answer, restateComparison } from "./answer-words.ts";
import { doubtFinding, findAnswers } from "./answers.ts";
import { type BlockedSummary, summarizeBlocked } from "./blocked.ts";
import { type Comparison, compareRuns } from "./comparisons.ts";
import { sumUserSpend } from "./conversations.ts";
import { type FlatCase, listFlatCases } from "./flat-cases.ts";
import { evaluateGates, findWorstState, type GateResult, type GateState, restateGate } from "./gates.ts";
import { type JudgeSummary, summarizeJudge } from "./judge.ts";
import { buildLadders, type Ladder } from "./ladder/index.ts";
import { summarizeUnmatched, type UnmatchedSummary } from "./mocks.ts";
import { listResultsNotes } from "./notes.ts";
import { groupByRow, indexRunsByCell } from "./pairing.ts";
import { listWaitingPairs, type Preference, summarizePreferences } from "./preferences.ts";
import { markPlanned, type Planned, type RegistrationSummary, summarizeRegistration } from "./registration.ts";
import { type CellSummary, countOutcomes, type Row, type RunCounts, summarizeCell, summarizeRow } from "./rows.ts";
import {
  isCollection,
  listSkillsWithoutCases,
  type SkillRow,
  sortWorstFirst,
  splitBySkill,
  type Theft,
  toSkillRow,
} from "./skills.ts";
import { type Split, splitBy } from "./splits.ts";
import { applyStops, type Stopping } from "./stopping.ts";
import { UnmeasuredRuns } from "./unmeasured.ts";

export interface Summary {
  format: number;
  rehearsal: boolean;
  /** The skills under test. */
  skills: string[];
  /** What a load had to precede, and in which cases. */
  moments: { moment: string; cases: string[] }[];
  /** `name` is that of the trial's entry, and `host` that of the coding agent which it runs. */
  hosts: { name: string; host: string; versions: string[]; models: string[] }[];
  /** False if any batch ran with --no-sandbox. */
  sandboxed: boolean;
  /** No run is missing, and none is an error that would be tried again. A refusal or an output cap is not. */
  complete: boolean;
  totals: RunCounts & { spent: Spend; cost_sources: string[] };
  /** One for each arm with the skill that is compared on passes with an arm without it, on each host. */
  answers: Answer[];
  /** One for each row. */
  ladders: Ladder[];
  /** One for each skill under test in each row, the worst skill first. Empty for one skill that nothing took from. */
  by_skill: SkillRow[];
  /** The most runs first. */
  thefts: Theft[];
  /** The skills of a collection that no case is about. */
  skills_without_cases: string[];
  /** A finding has a `doubt` if unmeasured runs, or failures that the set-up may have caused, could undo it. */
  comparisons: (Planned<Comparison> & { doubt?: string })[];
  /** The pairwise judge's counts and reasons. Absent if it is asked nothing. */
  pairwise?: Preference[] | undefined;
  gates: Planned<GateResult>[];
  /** Null if the trial is not registered. */
  registration: RegistrationSummary | null;
  /** The worst state among the gates, or `incomplete` if the trial is. Null if there is no gate. */
  gated: GateState | null;
  /** Where a sequential trial stopped. The runs that it left out are in no other count. Absent for other trials. */
  sequential?: Stopping | undefined;
  /** The split that `by` asked for. */
  split: Split | null;
  rows: Row[];
  cells: CellSummary[];
  /** The cases that every arm always passed or always failed, on each host, the costliest first. */
  flat_cases: FlatCase[];
  /** `run` names the first such run, `message` is its message, and `arms` counts the runs by arm. */
  errors: { host: string; kind: string; message: string; run: string; runs: number; arms: Record<string, number> }[];
  /** The addresses that the sandbox refused. Null if it refused none. */
  blocked: BlockedSummary | null;
  /** The calls that no mock answered. Absent if there were none. */
  unmatched?: UnmatchedSummary | undefined;
  /** Null if nothing is asked of a judge. */
  judge: JudgeSummary | null;
  /** What the simulated users used, which no other figure includes. Null if there was none. */
  user_spent: Spend | null;
  /** What a reader must know before trusting the numbers. */
  notes: string[];
}

export function summarize(stored: Results, { by }: { by?: string } = {}): Summary {
  const results = applyStops(stored);
  const { manifest, records, unrecorded = {} } = results;
  const { trial } = manifest;
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  const runsIn = indexRunsByCell(records);
  const cells = manifest.cells.map((cell) => summarizeCell(cell, runsIn(cell), cases.get(cell.case)));
  const planned = distinct(cells.map((cell) => cases.get(cell.case)));
  const skills = distinct(planned.map((one) => one.skill?.name));
  const unrecordedCells = manifest.cells.filter(({ key }) => Object.hasOwn(unrecorded, key));
  const listUnrecorded = (own: readonly PlannedCell[]): Spend[] => own.flatMap(({ key }) => unrecorded[key] ?? []);
  const rows = groupByRow(cells).map((own) => {
    const isEquipped = trial.arms.some((arm) => arm.name === own[0].arm && hasSkill(arm, planned));
    const left = unrecordedCells.filter(({ host, arm }) => host === own[0].host && arm === own[0].arm);
    return summarizeRow(own, own.flatMap(runsIn), cases, isEquipped, listUnrecorded(left), trial.routers);
  });
  const comparisons = compareRuns(listHypotheses(manifest), manifest, runsIn);
  const unmeasured = new UnmeasuredRuns(manifest, runsIn, comparisons);
  const answered = findAnswers({ design: manifest, runsIn, comparisons });
  const answers = [...answered.values()];
  const gates = evaluateGates(manifest, comparisons, runsIn, unmeasured);
  const totals = countOutcomes(records, sum(cells.map((cell) => cell.planned)));
  const pairwise = summarizePreferences(manifest, runsIn);
  const complete =
    totals.missing + listWaitingPairs(pairwise).length === 0 &&
    records.every((run) => !isRetriedError(run) && run.pending !== "grading");
  const judge = summarizeJudge(results);
  const hasMany = by === "skill" || isCollection(trial);
  const hasRivals = records.some((run) => run.skills.some(({ name }) => name !== cases.get(run.case)?.skill?.name));
  const parts = hasMany || hasRivals ? groupByRow(cells).flatMap((own) => splitBySkill(own, trial, cases, runsIn)) : [];
  const thefts = parts.flatMap((part) => part.thefts).sort((a, b) => b.runs - a.runs);
  const { ladders, bySkill } = buildLadders(rows, parts, comparisons, {
    manifest,
    runsIn,
    answers,
    pairwise,
    unmeasured,
  });
  const restated = comparisons.map((test) => {
    const doubt = doubtFinding(test, unmeasured);
    return { ...restateComparison(test, answered.get(test)), ...(doubt && { doubt }) };
  });
  const skillRows = hasMany || thefts.length > 0 ? parts.map((part) => toSkillRow(part, bySkill.get(part))) : [];
  return {
    format: FORMAT,
    rehearsal: manifest.rehearsal,
    skills,
    moments: listMoments(planned),
    hosts: distinct(cells.map(({ host }) => host)).map((name) => {
      const own = records.filter(({ host }) => host === name);
      const versions = distinct(own.map((run) => run.host_version));
      const host = trial.hosts.find((entry) => entry.name === name)?.host ?? name;
      return { name, host, versions, models: distinct(own.flatMap((run) => run.model?.split(", "))) };
    }),
    sandboxed: manifest.batches.every(({ sandbox }) => sandbox !== null),
    complete,
    totals: {
      ...totals,
      spent: sumSpends([...records.map(({ spent }) => spent), ...listUnrecorded(unrecordedCells)]),
      cost_sources: distinct(records.map((run) => run.cost_source)),
    },
    answers,
    ladders,
    by_skill: sortWorstFirst(skillRows),
    thefts,
    skills_without_cases: listSkillsWithoutCases(trial),
    comparisons: markPlanned(restated, manifest.registration),
    ...(pairwise && { pairwise }),
    gates: markPlanned(
      gates.map((gate) => restateGate(gate, comparisons, restated)),
      manifest.registration,
    ),
    registration: summarizeRegistration(manifest.registration),
    gated: gates.length > 0 && !complete ? "incomplete" : findWorstState(gates),
    sequential: results.stopping,
    split: by === undefined ? null : splitBy(by, results),
    rows,
    cells,
    flat_cases: listFlatCases(results, runsIn),
    errors: groupErrors(records),
    blocked: summarizeBlocked(records, trial),
    unmatched: summarizeUnmatched(records),
    judge,
    user_spent: sumUserSpend(records),
    notes: listResultsNotes(results, judge),
  };
}

function listMoments(cases: readonly Case[]): Summary["moments"] {
  const positives = cases.filter(({ expectation }) => expectation?.should_trigger);
  const groups = groupByValue(positives, ({ expectation }) => describeMoment(expectation?.before ?? "default"));
  return [...groups].map(([moment, own]) => ({ moment, cases: own.map(({ id }) => id) }));
}

function groupErrors(records: readonly RunRecord[]): Summary["errors"] {
  const failed = records.filter((run): run is RunRecord & { error: RunError } => Boolean(run.error));
  const groups = groupBy(failed, ({ host, error }) => [host, error.kind]);
  return [...groups.values()].map((own) => ({
    host: own[0].host,
    ...own[0].error,
    run: formatRunName(own[0]),
    runs: own.length,
    arms: countBy(own.map(({ arm }) => arm)),
  }));
}
