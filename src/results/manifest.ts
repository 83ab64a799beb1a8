// The manifest of a results folder, trial.json. It holds the trial that was run, and lists its batches.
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

export interface Manifest {
  format: number;
  /** The version of skilltrial that last wrote it. */
  skilltrial: string;
  rehearsal: boolean;
  /** The trial file, relative to the results folder. Null if there was none. */
  file: string | null;
  /** What was given by flags in place of that file. Paths are relative to the results folder. */
  given?: { skill?: string; workspace?: string; judge?: string };
  trial: Trial;
  /** The cells that any batch has asked for. A run in none of them is set aside: it is kept, but is in no report. */
  cells: PlannedCell[];
  /** The parts of the trial that no batch has asked for, as after `--case` or `--sample`. */
  unasked?: Unasked[];
  listings: ArmListing[];
  batches: BatchEntry[];
  /** The judge's calibrations, from this folder and from the project's other results. */
  calibrations?: Calibration[];
  /** The trial's registration, with all that this folder has known of it. Null if the trial is not registered. */
  registration?: Registration | null;
}

export interface PlannedCell {
  case: string;
  arm: string;
  host: string;
  key: string;
  repeats: number;
  /** The repeats that a sequential test may take. Its analysis sets this and lowers `repeats`; only `tune` stores it. */
  most_repeats?: number;
}

export interface Unasked {
  arm: string;
  host: string;
  cases: string[];
}

/** What preflight saw a host show its model in one arm. */
export interface ArmListing {
  host: string;
  arm: string;
  /** The arm's own skills that were shown by name alone. */
  name_only: string[];
  /** The skills that the arm did not bring: the host's, the workspace's, the user's. */
  others: string[];
  /** With `home: own`, the user's settings that every run could read. */
  own_settings: string[];
  /** The arm's skills that the host did not list. Absent if there are none. */
  unlisted?: string[];
  /** What is wrong with single skills, though the others can be tried. Absent if nothing is. */
  notes?: string[];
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
  /** The kind of stop that ended the batch with runs left, if any. */
  stopped: string | null;
  /** How many agents were started on a worker and never sent their evidence. It is absent if there were none. */
  lost_attempts?: number;
  /** The most repeats that any cell had, if the batch was sequential. */
  rounds?: number;
  /** Absent without `--reuse`. */
  reuse?: BatchReuse;
}

export interface BatchReuse {
  /** The names of the folders that were searched. */
  from: string[];
  taken: number;
  /** Why the other runs that the batch lacked were not taken. */
  not_taken: { reason: string; runs: number }[];
}

export function readManifest(folder: string): Manifest | null {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return null;
  const manifest = fields(parseJson(readFileSync(path, "utf8")));
  const format = count(manifest.format);
  refuseNewer(path, format, FORMAT);
  const hasLists = [manifest.cells, manifest.batches, manifest.listings].every(Array.isArray);
  if (format !== null && manifest.trial && hasLists) return manifest as unknown as Manifest;
  const message = "is damaged, or was not written by skilltrial. Use another folder.";
  throw new InputError({ place: shortPath(path), message });
}
