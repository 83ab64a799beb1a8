// Summarizes a trial of several skills by skill: how each fared, which took another's prompts, and which have no case.
import type { RunRecord } from "../model/record.ts";
import type { Case, Trial } from "../model/trial.ts";
import type { Rate } from "../stats/rate.ts";
import { distinct, groupByValue } from "../util/lists.ts";
import { readMeasure } from "./measures.ts";
import type { RunsIn } from "./pairing.ts";
import { type CellSummary, listFirstLoaded, type Row, summarizeRow } from "./rows.ts";

/** In one arm on one host, another skill was loaded first on prompts that were meant for `skill`. */
export interface Theft {
  host: string;
  arm: string;
  skill: string;
  taken_by: string;
  runs: number;
  /** The cases in which that happened at least once. */
  cases: string[];
  /** How many of the skill's cases were measured, and in how many runs. */
  of_cases: number;
  of_runs: number;
}

/** One skill's own cases, in one arm that installs it, on one host. */
export interface SkillRow extends Pick<Row, "host" | "arm" | "trigger" | "loaded" | "clean" | "pass"> {
  skill: string;
  cases: number;
  /** The planned runs that are missing, in error or unknown. */
  unmeasured: number;
  first_failing: "listed" | "loaded" | "followed" | "helped" | null;
  advice: string | null;
}

/** A row of the summary, cut down to the cases about one skill. */
export interface SkillPart {
  skill: string;
  row: Row;
  cells: CellSummary[];
  thefts: Theft[];
}

/** Splits the cells of one arm and host by the skill that they are about, if the arm installs it. */
export function splitBySkill(
  cells: readonly [CellSummary, ...CellSummary[]],
  trial: Trial,
  cases: ReadonlyMap<string, Case>,
  runsIn: RunsIn,
): SkillPart[] {
  const skills = trial.arms.find(({ name }) => name === cells[0].arm)?.skills ?? [];
  const installed = new Set(skills.filter(({ install }) => install !== "none").map(({ name }) => name));
  return [...groupByValue(cells, (cell) => cases.get(cell.case)?.skill?.name)].flatMap(([skill, own]) => {
    if (!skill || !installed.has(skill)) return [];
    const runs = own.flatMap(runsIn);
    const row = summarizeRow(own, runs, cases, true, [], trial.routers);
    return { skill, row, cells: own, thefts: findThefts(skill, runs, trial.routers) };
  });
}

/** The other skills that a run loaded first, in place of `skill`. */
export function listTakers(run: RunRecord, skill: string, routers: readonly string[] = []): string[] {
  const first = listFirstLoaded(run, skill, routers);
  return first.includes(skill) ? [] : first;
}

function findThefts(skill: string, runs: readonly RunRecord[], routers: readonly string[] = []): Theft[] {
  const measured = runs.filter((run) => run.should_trigger !== false && readMeasure("loaded", run) !== null);
  const taken = measured.flatMap((run) => listTakers(run, skill, routers).map((name) => ({ name, run })));
  const of_cases = distinct(measured.map((run) => run.case)).length;
  return [...groupByValue(taken, ({ name }) => name)].map(([taken_by, own]) => {
    const { host, arm } = own[0].run;
    const cases = distinct(own.map(({ run }) => run.case));
    return { host, arm, skill, taken_by, runs: own.length, cases, of_cases, of_runs: measured.length };
  });
}

export function toSkillRow(
  { skill, row, cells }: SkillPart,
  ladder: Pick<SkillRow, "first_failing" | "advice"> | undefined,
): SkillRow {
  const { host, arm, trigger, loaded, clean, pass, missing, errors, verdicts } = row;
  const { first_failing = null, advice = null } = ladder ?? {};
  const unmeasured = missing + errors + verdicts.unknown;
  return { skill, host, arm, cases: cells.length, trigger, loaded, clean, pass, unmeasured, first_failing, advice };
}

/** Skills that fail a rung come first, then those with the lowest rate. A skill's rows stay together. */
export function sortWorstFirst(rows: readonly SkillRow[]): SkillRow[] {
  const findLowest = (rates: Rate[]): number => Math.min(1, ...rates.map(({ rate }) => rate ?? 1));
  const ranked = [...groupByValue(rows, ({ skill }) => skill).values()].map((own) => ({
    own,
    holds: Number(own.every(({ first_failing }) => first_failing === null)),
    loading: findLowest(own.flatMap(({ trigger, loaded, clean }) => [trigger.runs > 0 ? trigger : loaded, clean])),
    passing: findLowest(own.map(({ pass }) => pass)),
    isMeasured: Number(own.every(({ unmeasured }) => unmeasured === 0)),
  }));
  ranked.sort(
    (a, b) =>
      a.holds - b.holds ||
      a.loading - b.loading ||
      a.passing - b.passing ||
      a.isMeasured - b.isMeasured ||
      (a.own[0].skill < b.own[0].skill ? -1 : 1),
  );
  return ranked.flatMap(({ own }) => own);
}

/** Whether the trial is about many skills, and not about one among its rivals. */
export function isCollection({ arms, cases }: Trial): boolean {
  return arms.some(({ collection }) => collection) || distinct(cases.map(({ skill }) => skill?.name)).length > 1;
}

export function listSkillsWithoutCases(trial: Trial): string[] {
  if (!isCollection(trial)) return [];
  const tested = new Set(trial.cases.map(({ skill }) => skill?.name));
  return distinct(trial.arms.flatMap(({ skills }) => skills.map(({ name }) => name))).filter((one) => !tested.has(one));
}
