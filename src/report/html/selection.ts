// Chooses which cases and runs the HTML report holds, so that a trial of any size gives a page that opens at once.
import { readMeasure } from "../../analysis/measures.ts";
import { groupByRow, indexRunsByCell } from "../../analysis/pairing.ts";
import type { CellSummary } from "../../analysis/rows.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { RunRecord } from "../../model/record.ts";
import type { Results } from "../../results/read.ts";
import { distinct, groupByValue } from "../../util/lists.ts";
import { makeOutcomeReader } from "./outcomes.ts";

const USUAL = { timelines: 500, cases: 500, cells: 3000, listed: 6000, bytes: 12_000_000 };
/** Nobody reads through a large trial, and each timeline costs as much as reading a hundred records. */
const LARGE = { runs: 2000, timelines: 50, cases: 100, cells: 600, listed: 1000, bytes: 3_000_000 };

/** A run's result on its cell's measure. `unloaded` means that no load was expected, or the arm has no skill. */
export type GridOutcome = "passed" | "failed" | "error" | "unknown" | "unloaded";

export interface GridRun {
  record: RunRecord;
  outcome: GridOutcome;
  /** The values by which the outcome filter finds it. */
  outcomes: string[];
  /** How much a reader needs to see the run. 0 is the most. */
  rank: number;
  /** How its cell's panel shows it. Null if the panel leaves it out. */
  shown: "timeline" | "line" | null;
}

export interface GridCell extends CellSummary {
  /** The HTML id of the cell's panel. */
  id: string;
  has_skill: boolean;
  made: GridRun[];
  outcomes: string[];
}

export interface Selection {
  cells: GridCell[];
  cases: { shown: number; all: number };
  timelines: number;
  /** The bytes that all timelines share. */
  bytes: number;
}

export function selectRuns(results: Results, summary: Summary, withTimelines: boolean): Selection {
  const { records } = results;
  const bounds = records.length > LARGE.runs ? LARGE : USUAL;
  const most = withTimelines ? bounds.timelines : 0;
  const runsIn = indexRunsByCell(records);
  const equipped = new Set(summary.rows.filter((row) => row.has_skill).map(({ arm }) => arm));
  const readOutcomes = makeOutcomeReader(results);
  const listGridRuns = (cell: CellSummary): GridRun[] => {
    const hasSkill = equipped.has(cell.arm);
    return runsIn(cell).map((record) => buildGridRun(record, cell, hasSkill, readOutcomes(record, hasSkill)));
  };
  const cases = [...groupByValue(summary.cells, (cell) => cell.case).values()];
  // In a trial with few runs, every case that has a run is kept, however many cells are still to be made.
  const begun = records.length <= bounds.timelines ? distinct(records.map((run) => run.case)).length : 0;
  const room = Math.max(1, begun, Math.min(bounds.cases, Math.floor(bounds.cells / summary.rows.length)));
  const kept = new Set(
    cases
      .map((own) => rankCase(own[0].case, own.map(listGridRuns)))
      .sort((a, b) => a.rank - b.rank || b.runs - a.runs)
      .slice(0, room)
      .map(({ id }) => id),
  );
  const cells = summary.cells
    .filter((cell) => kept.has(cell.case))
    .map((cell, index) => {
      const made = listGridRuns(cell);
      const outcomes = distinct([...made.flatMap((run) => run.outcomes), cell.missing > 0 ? "missing" : null]);
      return { ...cell, id: `cell-${index + 1}`, has_skill: equipped.has(cell.arm), made, outcomes };
    });
  const queue = sortByUrgency(cells).slice(0, bounds.listed);
  for (const [index, run] of queue.entries()) run.shown = index < most ? "timeline" : "line";
  const timelines = Math.min(queue.length, most);
  return { cells, cases: { shown: kept.size, all: cases.length }, timelines, bytes: bounds.bytes };
}

const RANKS = { failure: 0, failureWithoutSkill: 1, doubt: 2, rest: 3, noRun: 4 };

/**
 * Failures come first, then doubts, then the rest. Within those, each cell's first run comes before any cell's second,
 * and arms and hosts take turns, each with the cell that has most such runs.
 */
function sortByUrgency(cells: readonly GridCell[]): GridRun[] {
  const placed = groupByRow(cells).flatMap((row) =>
    row
      .flatMap(({ made }) => [...groupByValue(made, ({ rank }) => rank).values()])
      .sort((a, b) => a[0].rank - b[0].rank || b.length - a.length)
      .flatMap((own, turn) => own.map((run, place) => ({ run, place, turn }))),
  );
  const kindOf = ({ rank }: GridRun): number => Math.max(rank, RANKS.failureWithoutSkill);
  return placed
    .sort((a, b) => kindOf(a.run) - kindOf(b.run) || a.place - b.place || a.run.rank - b.run.rank || a.turn - b.turn)
    .map(({ run }) => run);
}

/** The most urgent rank among a case's runs, and how many of them have it. */
function rankCase(id: string, cells: readonly GridRun[][]): { id: string; rank: number; runs: number } {
  const ranks = cells.flat().map((run) => run.rank);
  const rank = ranks.reduce((least, one) => Math.min(least, one), RANKS.noRun);
  return { id, rank, runs: ranks.filter((one) => one === rank).length };
}

function buildGridRun(record: RunRecord, { measure }: CellSummary, hasSkill: boolean, seen: string[]): GridRun {
  const value = readMeasure(measure, record);
  const isExcused = measure === "loaded" || (measure === "trigger" && !hasSkill);
  const missed = isExcused ? "unloaded" : "failed";
  const outcome = record.status === "error" ? "error" : value === null ? "unknown" : value ? "passed" : missed;
  const isAmiss = outcome === "unknown" || (hasSkill && (seen.includes("wrong") || record.trigger === "unknown"));
  const failure = hasSkill ? RANKS.failure : RANKS.failureWithoutSkill;
  const rank = outcome === "failed" || outcome === "error" ? failure : isAmiss ? RANKS.doubt : RANKS.rest;
  return { record, outcome, outcomes: distinct([outcome, ...seen]), rank, shown: null };
}
