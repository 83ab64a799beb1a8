// Finds earlier real runs that resemble the planned ones, from which cost, time and baseline rates are forecast.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Job } from "../../model/job.ts";
import { type RunRecord, runId } from "../../model/record.ts";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { type Manifest, readManifest } from "../../results/manifest.ts";
import { readRecord } from "../../results/read.ts";
import type { Cell } from "../../trial/cells.ts";
import { buildCellJob } from "../../trial/job.ts";
import { unlessUnreadable } from "../../trial/mistakes.ts";
import type { Plan } from "../../trial/plan.ts";
import { distinct, groupBy } from "../../util/lists.ts";

const MOST_FOLDERS = 30;
/** About this many records are read from a folder, and the search ends at twice as many. A mean needs no more. */
const MOST_RECORDS = 2000;

export interface EarlierRuns {
  folder: string;
  /** Returns the runs of this case and arm that had the same host, model, prompt and checks. */
  same(cell: Cell): readonly RunRecord[];
  /**
   * Returns the closest runs on the cell's host and model: those of its arm and prompt, or else of its arm, or else
   * any. Runs that may stop early are never mixed with whole ones.
   */
  like(cell: Cell): readonly RunRecord[];
}

type EarlierRun = Pick<Cell, "case" | "arm" | "job"> & { record: RunRecord };

/**
 * Finds the newest results that cover all of `cells`, or else the most. `--out` is tried first, then `--reuse`.
 * `own` is the manifest of `--out`, if the caller has read it already.
 */
export function findEarlierRuns(plan: Plan, cells: readonly Cell[], own?: Manifest | null): EarlierRuns | null {
  const prompts = new Set(plan.trial.cases.map(({ prompt }) => prompt));
  const kinds = [...groupBy(cells, ({ job }) => [getModelKey(job), job.early_stop]).values()];
  let [best, covered, recordsLeft]: [EarlierRuns | null, number, number] = [null, 0, MOST_RECORDS * 2];
  for (const folder of listFolders(plan)) {
    // A damaged folder of old results must not stop a new trial.
    const manifest = (folder === plan.out && own) || unlessUnreadable(() => readManifest(folder));
    if (!manifest || manifest.rehearsal || !existsSync(join(folder, "runs"))) continue;
    if (!manifest.trial.cases.some(({ prompt }) => prompts.has(prompt))) continue;
    const runs = sampleRuns(folder, manifest);
    const earlier = indexRuns(folder, runs);
    const covers = kinds.filter(([cell]) => earlier.like(cell).length > 0).flat().length;
    if (covers > covered) [best, covered] = [earlier, covers];
    recordsLeft -= runs.length;
    if (covered === cells.length || recordsLeft <= 0) break;
  }
  return best;
}

function listFolders({ out, reuse, folder }: Plan): string[] {
  const stores = distinct([resolve(DEFAULT_FOLDER), folder && join(folder, DEFAULT_FOLDER)]);
  const found = stores.flatMap((store) =>
    (unlessUnreadable(() => readdirSync(store)) ?? []).map((name) => ({ name, path: join(store, name) })),
  );
  const newest = found.sort((a, b) => (a.name < b.name ? 1 : -1)).slice(0, MOST_FOLDERS);
  return distinct([out, ...reuse, ...newest.map(({ path }) => path)]);
}

function sampleRuns(folder: string, { trial, cells, batches }: Manifest): EarlierRun[] {
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  const stride = Math.ceil(cells.length / MOST_RECORDS);
  const each = Math.ceil(MOST_RECORDS / cells.length);
  return cells.flatMap((cell, index) => {
    const one = index % stride === 0 && cases.get(cell.case);
    const arm = trial.arms.find(({ name }) => name === cell.arm);
    const host = trial.hosts.find(({ name }) => name === cell.host);
    if (!one || !arm || !host) return [];
    const job = buildCellJob(trial, one, arm, host);
    return Array.from({ length: Math.min(each, cell.repeats) }).flatMap((_, repeat) => {
      const record = unlessUnreadable(() => readRecord(folder, runId(cell.key, repeat + 1)));
      if (!record || record.status === "error") return [];
      const early_stop = record.stopped_early || (job.early_stop && batches[record.batch - 1]?.early_stop !== false);
      return [{ case: cell.case, arm: cell.arm, job: { ...job, early_stop }, record }];
    });
  });
}

const getModelKey = ({ host }: Job): string => `${host.host} ${host.model} ${host.effort}`;

function indexRuns(folder: string, runs: readonly EarlierRun[]): EarlierRuns {
  const indexBy = (getKey: (one: Omit<EarlierRun, "record">) => unknown): EarlierRuns["same"] => {
    const groups = new Map([...groupBy(runs, getKey)].map(([key, own]) => [key, own.map(({ record }) => record)]));
    return (cell) => groups.get(JSON.stringify(getKey(cell))) ?? [];
  };
  const levels = [
    indexBy(({ job, arm }) => [getModelKey(job), job.early_stop, arm, job.prompt]),
    indexBy(({ job, arm }) => [getModelKey(job), job.early_stop, arm]),
    indexBy(({ job }) => [getModelKey(job), job.early_stop]),
  ];
  return {
    folder,
    same: indexBy(({ job, ...cell }) => [
      getModelKey(job),
      cell.case,
      cell.arm,
      job.prompt,
      job.expectation,
      job.checks,
    ]),
    like: (cell) => levels.reduce<readonly RunRecord[]>((found, level) => (found.length > 0 ? found : level(cell)), []),
  };
}
