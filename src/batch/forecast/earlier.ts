// Earlier real runs that are like the planned ones.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Job } from "../../model/job.ts";
import { type RunRecord, runId } from "../../model/record.ts";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { type Manifest, readManifest } from "../../results/manifest.ts";
import { readRecord } from "../../results/read.ts";
import type { Cell } from "../../trial/cells.ts";
import { jobOf } from "../../trial/job.ts";
import type { Plan } from "../../trial/plan.ts";
import { errorCode, InputError } from "../../util/errors.ts";
import { distinct, groupBy } from "../../util/lists.ts";

const MOST_FOLDERS = 30;
/** Over all folders. A mean needs no more, and `plan` stays quick. */
const MOST_RECORDS = 2000;

export interface Earlier {
  folder: string;
  /** Of this case, arm and host, with the same prompt, checks and model. */
  same(cell: Cell): readonly RunRecord[];
  /** Those, or else the arm's on that host, or else the host's. Runs that may stop early are not like whole ones. */
  like(cell: Cell): readonly RunRecord[];
}

type Made = Pick<Cell, "case" | "arm" | "job"> & { record: RunRecord };

/** The newest results that speak for all of `cells`, or else for the most. `--out` comes first: `own`, if it is read. */
export function earlierResults(plan: Plan, cells: readonly Cell[], own?: Manifest | null): Earlier | null {
  const prompts = new Set(plan.trial.cases.map(({ prompt }) => prompt));
  const kinds = [...groupBy(cells, ({ job }) => [modelOf(job), job.early_stop]).values()];
  let [best, covered, room]: [Earlier | null, number, number] = [null, 0, MOST_RECORDS * 2];
  for (const folder of foldersOf(plan)) {
    const manifest = (folder === plan.out && own) || unlessUnreadable(() => readManifest(folder));
    if (!manifest || manifest.rehearsal || !existsSync(join(folder, "runs"))) continue;
    if (!manifest.trial.cases.some(({ prompt }) => prompts.has(prompt))) continue;
    const made = runsIn(folder, manifest);
    const earlier = indexed(folder, made);
    const covers = kinds.filter(([cell]) => earlier.like(cell).length > 0).flat().length;
    if (covers > covered) [best, covered] = [earlier, covers];
    room -= made.length;
    if (covered === cells.length || room <= 0) break;
  }
  return best;
}

function foldersOf({ out, folder }: Plan): string[] {
  const stores = distinct([resolve(DEFAULT_FOLDER), folder && join(folder, DEFAULT_FOLDER)]);
  const found = stores.flatMap((store) =>
    (unlessUnreadable(() => readdirSync(store)) ?? []).map((name) => ({ name, path: join(store, name) })),
  );
  const newest = found.sort((a, b) => (a.name < b.name ? 1 : -1)).slice(0, MOST_FOLDERS);
  return distinct([out, ...newest.map(({ path }) => path)]);
}

/** A damaged folder of old results must not stop a new trial. */
function unlessUnreadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError || errorCode(error)) return null;
    throw error;
  }
}

function runsIn(folder: string, { trial, cells, batches }: Manifest): Made[] {
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  const stride = Math.ceil(cells.length / MOST_RECORDS);
  const each = Math.ceil(MOST_RECORDS / cells.length);
  return cells.flatMap((cell, index) => {
    const one = index % stride === 0 && cases.get(cell.case);
    const arm = trial.arms.find(({ name }) => name === cell.arm);
    const host = trial.hosts.find(({ name }) => name === cell.host);
    if (!one || !arm || !host) return [];
    const job = jobOf(trial, one, arm, host);
    return Array.from({ length: Math.min(each, cell.repeats) }).flatMap((_, repeat) => {
      const record = unlessUnreadable(() => readRecord(folder, runId(cell.key, repeat + 1)));
      if (!record || record.status === "error") return [];
      const early_stop = record.stopped_early || (job.early_stop && batches[record.batch - 1]?.early_stop !== false);
      return [{ case: cell.case, arm: cell.arm, job: { ...job, early_stop }, record }];
    });
  });
}

const modelOf = ({ host }: Job): string => `${host.host} ${host.model} ${host.effort}`;

function indexed(folder: string, made: readonly Made[]): Earlier {
  const by = (keyOf: (one: Omit<Made, "record">) => unknown): Earlier["same"] => {
    const groups = new Map([...groupBy(made, keyOf)].map(([key, own]) => [key, own.map(({ record }) => record)]));
    return (cell) => groups.get(JSON.stringify(keyOf(cell))) ?? [];
  };
  const levels = [
    by(({ job, arm }) => [modelOf(job), job.early_stop, arm, job.prompt]),
    by(({ job, arm }) => [modelOf(job), job.early_stop, arm]),
    by(({ job }) => [modelOf(job), job.early_stop]),
  ];
  return {
    folder,
    same: by(({ job, ...cell }) => [modelOf(job), cell.case, cell.arm, job.prompt, job.expectation, job.checks]),
    like: (cell) => levels.reduce<readonly RunRecord[]>((found, level) => (found.length > 0 ? found : level(cell)), []),
  };
}
