// Reads the manifest and the records of a results folder or a bundle.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type RunRecord, runId, type Spend } from "../model/record.ts";
import { sumSpends } from "../trace/cost.ts";
import { InputError } from "../util/errors.ts";
import { fields, parseJson } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import { isBundle, readBundle } from "./bundle.ts";
import { findNewestFolder } from "./default-folder.ts";
import { MANIFEST, type Manifest, readManifest } from "./manifest.ts";
import { listLoggedRuns, listUnrecorded, readSpendLog } from "./spend-log.ts";

// These paths are built without `join`, which would add a tenth to the time that reading a record takes.
export const runFolder = (folder: string, id: string): string => `${folder}/runs/${id}`;
export const recordFile = (folder: string, id: string): string => `${runFolder(folder, id)}/record.json`;
export const attemptFolder = (folder: string, id: string, attempt: number): string =>
  `${runFolder(folder, id)}/${attempt}`;

export interface Results {
  folder: string;
  manifest: Manifest;
  /** One for each planned run that has been made, in the order of the manifest's cells. */
  records: RunRecord[];
  /** How many stored runs belong to an earlier state of the trial. */
  setAside: number;
  /** By a cell's key, what was spent on its runs that have no record, since they were interrupted or lost. */
  unrecorded?: Record<string, Spend>;
}

/** Reads a results folder or a bundle. The default is the newest folder under `.skilltrial`. */
export function readResults(given?: string): Results {
  const folder = findResults(given);
  return isBundle(folder) ? readBundleResults(folder) : collectResults(folder, requireManifest(folder));
}

/** Returns the folder that `readResults` would read. */
export function findResults(given?: string): string {
  const folder = resolve(given ?? findNewestFolder());
  if (isBundle(folder) || existsSync(join(folder, MANIFEST))) return folder;
  throw createNoResultsError(folder);
}

/** Throws if the folder has no manifest. A caller that has already read it passes it as `read`. */
export function requireManifest(folder: string, read: Manifest | null = readManifest(folder)): Manifest {
  if (read) return read;
  throw createNoResultsError(folder);
}

function createNoResultsError(folder: string): InputError {
  const cause = existsSync(folder) ? `holds no ${MANIFEST}` : "does not exist";
  const message = `${cause}. Name the --out folder of a \`skilltrial run\`.`;
  return new InputError({ place: shortPath(folder), message });
}

function readBundleResults(folder: string): Results {
  const { index, manifest, records, faults } = readBundle(folder);
  if (index && manifest && faults.length === 0)
    return { folder, manifest, records, setAside: index.set_aside, unrecorded: index.unrecorded };
  const next = "this bundle is damaged. Get a fresh copy; `skilltrial verify` lists all that differs.";
  throw new InputError(
    ...faults.slice(0, 3).map(({ place, message }) => ({ place: shortPath(join(folder, place)), message })),
    { place: shortPath(folder), message: next },
  );
}

/**
 * Collects the results from each run's own record. Unlike records.jsonl, those are complete even during a batch or
 * after a kill.
 */
export function collectResults(folder: string, manifest: Manifest): Results {
  const unclaimed = new Set(existsSync(join(folder, "runs")) ? readdirSync(join(folder, "runs")) : []);
  // The logs are read before the records, so that a batch that saves a record meanwhile has nothing counted twice.
  const logs = new Map(listLoggedRuns(folder).map((id) => [id, readSpendLog(folder, id)]));
  const records: RunRecord[] = [];
  const unrecorded: Record<string, Spend> = {};
  for (const cell of manifest.cells) {
    for (let repeat = 1; repeat <= cell.repeats; repeat++) {
      const id = runId(cell.key, repeat);
      const record = unclaimed.delete(id) ? readRecord(folder, id) : null;
      if (record) records.push(record);
      const log = logs.get(id);
      const left = log ? listUnrecorded(log, record) : [];
      if (left.length === 0) continue;
      if (record) record.spent = sumSpends([record.spent, ...left]);
      else unrecorded[cell.key] = sumSpends([unrecorded[cell.key] ?? [], left].flat());
    }
  }
  const setAside = [...unclaimed].filter((id) => existsSync(recordFile(folder, id))).length;
  return { folder, manifest, records, setAside, unrecorded };
}

/** Returns null if the record is missing or damaged. The next batch derives it again from the evidence. */
export function readRecord(folder: string, id: string): RunRecord | null {
  try {
    const record = parseJson(readFileSync(recordFile(folder, id), "utf8"));
    return fields(record).id === id ? (record as RunRecord) : null;
  } catch (error) {
    if (existsSync(recordFile(folder, id))) throw error;
    return null;
  }
}
