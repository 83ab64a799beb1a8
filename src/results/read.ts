import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type RunRecord, runId } from "../model/record.ts";
import { InputError } from "../util/errors.ts";
import { fields, parseJson } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import { isBundle, readBundle } from "./bundle.ts";
import { newestFolder } from "./default-folder.ts";
import { MANIFEST, type Manifest, readManifest } from "./manifest.ts";

// Not with `join`, which would take a tenth as long as reading the record.
export const runFolder = (folder: string, id: string): string => `${folder}/runs/${id}`;
export const recordFile = (folder: string, id: string): string => `${runFolder(folder, id)}/record.json`;
export const attemptFolder = (folder: string, id: string, attempt: number): string =>
  `${runFolder(folder, id)}/${attempt}`;

export interface Results {
  folder: string;
  manifest: Manifest;
  /** One for each planned run that has been made, in the order of the manifest's cells. */
  records: RunRecord[];
  /** Runs of an earlier state of the trial. */
  setAside: number;
}

/** A results folder or a bundle. With no folder, the newest under `.skilltrial`. */
export function readResults(given?: string): Results {
  const folder = findResults(given);
  return isBundle(folder) ? bundled(folder) : resultsOf(folder, manifestOf(folder));
}

/** As `readResults`, but it reads none of them. */
export function findResults(given?: string): string {
  const folder = resolve(given ?? newestFolder());
  if (isBundle(folder) || existsSync(join(folder, MANIFEST))) return folder;
  throw noResultsIn(folder);
}

/** `read` is what has been read of it already. */
export function manifestOf(folder: string, read: Manifest | null = readManifest(folder)): Manifest {
  if (read) return read;
  throw noResultsIn(folder);
}

function noResultsIn(folder: string): InputError {
  const cause = existsSync(folder) ? `holds no ${MANIFEST}` : "does not exist";
  return new InputError({
    place: shortPath(folder),
    message: `${cause}. Name the --out folder of a \`skilltrial run\`.`,
  });
}

function bundled(folder: string): Results {
  const { index, manifest, records, faults } = readBundle(folder);
  if (index && manifest && faults.length === 0) return { folder, manifest, records, setAside: index.set_aside };
  const next = "this bundle is damaged. Get a fresh copy; `skilltrial verify` lists all that differs.";
  throw new InputError(
    ...faults.slice(0, 3).map(({ place, message }) => ({ place: shortPath(join(folder, place)), message })),
    { place: shortPath(folder), message: next },
  );
}

/** From each run's own record, so that it is whole even while a batch runs or after one was killed. */
export function resultsOf(folder: string, manifest: Manifest): Results {
  const unclaimed = new Set(existsSync(join(folder, "runs")) ? readdirSync(join(folder, "runs")) : []);
  const records: RunRecord[] = [];
  for (const cell of manifest.cells) {
    for (let repeat = 1; repeat <= cell.repeats; repeat++) {
      const id = runId(cell.key, repeat);
      const record = unclaimed.delete(id) && readRecord(folder, id);
      if (record) records.push(record);
    }
  }
  const setAside = [...unclaimed].filter((id) => existsSync(recordFile(folder, id))).length;
  return { folder, manifest, records, setAside };
}

/** Null if it is missing or damaged: resume derives it again from the evidence. */
export function readRecord(folder: string, id: string): RunRecord | null {
  try {
    const record = parseJson(readFileSync(recordFile(folder, id), "utf8"));
    return fields(record).id === id ? (record as RunRecord) : null;
  } catch (error) {
    if (existsSync(recordFile(folder, id))) throw error;
    return null;
  }
}
