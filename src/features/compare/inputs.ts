// Reads a results folder or a CSV of counts into the one shape that `compare` works on.
import { statSync } from "node:fs";
import { findBaseMeasure, type MeasuredRun, makeRun } from "../../analysis/measures.ts";
import { indexRunsByCell, type PairedCell } from "../../analysis/pairing.ts";
import { applyStops } from "../../analysis/stopping.ts";
import { MEASURES } from "../../model/measure.ts";
import type { Case } from "../../model/trial.ts";
import { type Results, readResults } from "../../results/read.ts";
import { canMeasure } from "../../trial/hypotheses.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { type Count, readCounts } from "./counts.ts";

export interface CompareInput {
  /** The path as the user typed it. */
  path: string;
  rehearsal: boolean;
  /** Null for a CSV. */
  results: Results | null;
  cases: ReadonlyMap<string, Case | null>;
  arms: string[];
  /** Each entry's name, and its host. The name is empty in a CSV that has none. */
  hosts: { name: string; host: string }[];
  measures: string[];
  /** Lists the named host entries that an arm ran on. */
  listHosts(arm: string): string[];
  /** Lists the cells of an arm that have this measure. */
  listCells(arm: string, measure: string): (PairedCell & { runs: readonly MeasuredRun[] })[];
}

export function readInput(path: string): CompareInput {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats)
    throw new InputError({ place: path, message: "does not exist. Name a results folder or a CSV of counts." });
  if (!stats.isDirectory() && /\.jsonl?$/.test(path))
    throw new InputError({ place: path, message: "is no CSV of counts. For results, name their folder." });
  return stats.isDirectory() ? fromResults(path, applyStops(readResults(path))) : fromCounts(path, readCounts(path));
}

function fromResults(path: string, results: Results): CompareInput {
  const { trial, cells, rehearsal } = results.manifest;
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  const runsIn = indexRunsByCell(results.records);
  const names = [...trial.observe, ...trial.cases.flatMap(({ checks }) => checks)].map(({ name }) => name);
  return {
    ...{ path, rehearsal, results, cases },
    arms: trial.arms.map(({ name }) => name).filter((name) => cells.some(({ arm }) => arm === name)),
    hosts: trial.hosts.filter(({ name }) => cells.some(({ host }) => host === name)),
    measures: distinct([...MEASURES, ...names]).filter((name) =>
      trial.cases.some((one) => canMeasure(name, one, trial)),
    ),
    listHosts: (arm) => listHostsOf(arm, cells),
    listCells: (arm, measure) =>
      cells.flatMap((cell) => {
        const one = cases.get(cell.case);
        return cell.arm === arm && one && canMeasure(measure, one, trial) ? { ...cell, runs: runsIn(cell) } : [];
      }),
  };
}

function fromCounts(path: string, counts: readonly Count[]): CompareInput {
  const all = (key: "case" | "arm" | "host" | "measure"): string[] => distinct(counts.map((count) => count[key]));
  return {
    ...{ path, rehearsal: counts.some(({ rehearsal }) => rehearsal), results: null },
    cases: new Map(all("case").map((id) => [id, null])),
    arms: all("arm"),
    hosts: all("host").map((name) => ({ name, host: name })),
    measures: all("measure"),
    listHosts: (arm) => listHostsOf(arm, counts),
    listCells: (arm, measure) =>
      counts
        .filter((count) => count.arm === arm && count.measure === findBaseMeasure(measure))
        .map((count) => ({
          case: count.case,
          arm,
          host: count.host,
          repeats: count.planned,
          most_repeats: count.most_runs,
          runs: expandRuns(count),
        })),
  };
}

function listHostsOf(arm: string, cells: readonly PairedCell[] | readonly Count[]): string[] {
  return distinct(cells.map((cell) => (cell.arm === arm && cell.host) || null));
}

function expandRuns({ measure, passes, runs }: Count): MeasuredRun[] {
  return new Array<MeasuredRun>(runs).fill(makeRun(measure, false)).fill(makeRun(measure, true), 0, passes);
}
