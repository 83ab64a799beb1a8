import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FORMAT, refuseNewer } from "../model/record.ts";
import type { Registration } from "../model/registration.ts";
import type { Trial } from "../model/trial.ts";
import { InputError } from "../util/errors.ts";
import { count, fields, parseJson } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import type { Calibration } from "./calibration.ts";

export const MANIFEST = "trial.json";
export const RECORDS = "records.jsonl";
export const REPORT = "report.html";

/** What a results folder is the results of. */
export interface Manifest {
  format: number;
  /** The version of skilltrial that last wrote it. */
  skilltrial: string;
  rehearsal: boolean;
  /** The trial file, relative to the results folder. Null if there was none. */
  file: string | null;
  /** What flags said in place of that file. Paths are relative to the results folder. */
  given?: { skill?: string; workspace?: string; judge?: string };
  trial: Trial;
  /** What has been asked for, by all batches together. A run in no cell is set aside: kept, but in no report. */
  cells: PlannedCell[];
  /** What the trial has and no batch has asked for, as after `--case` or a sample. */
  unasked?: Unasked[];
  listings: Listing[];
  batches: BatchEntry[];
  /** What is known of the judge, from this folder and from the project's others. */
  calibrations?: Calibration[];
  /** With all that this folder has known of it. Null if the trial is not registered. */
  registration?: Registration | null;
}

export interface PlannedCell {
  case: string;
  arm: string;
  host: string;
  key: string;
  repeats: number;
}

export interface Unasked {
  arm: string;
  host: string;
  cases: string[];
}

/** What preflight saw a host show its model in one arm. */
export interface Listing {
  host: string;
  arm: string;
  /** The arm's own skills that were shown by name alone. */
  name_only: string[];
  /** The skills that the arm did not bring: the host's, the workspace's, the user's. */
  others: string[];
  /** With `home: own`, the user's settings that every run could read. */
  own_settings: string[];
}

export interface BatchEntry {
  number: number;
  started: string;
  /** Null while it runs, and after a crash. */
  ended: string | null;
  /** Null for --no-sandbox. */
  sandbox: string | null;
  early_stop: boolean;
  /** By host entry. */
  host_versions: Record<string, string>;
  /** Why it ended with runs left. */
  stopped: string | null;
  /** Agents that were started on a worker, and whose evidence never came. Absent with none. */
  lost_attempts?: number;
}

/** Null if the folder has none. */
export function readManifest(folder: string): Manifest | null {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return null;
  const manifest = fields(parseJson(readFileSync(path, "utf8")));
  const format = count(manifest.format);
  const refuse = (message: string): InputError => new InputError({ place: shortPath(path), message });
  refuseNewer(path, format, FORMAT);
  if (
    format === null ||
    !manifest.trial ||
    ![manifest.cells, manifest.batches, manifest.listings].every(Array.isArray)
  ) {
    throw refuse("is damaged, or was not written by skilltrial. Use another folder.");
  }
  return manifest as unknown as Manifest;
}
