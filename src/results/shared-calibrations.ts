// Keeps a project's calibrations beside its trial file, where later trials find them.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { refuseNewer } from "../model/record.ts";
import { makeIgnoredFolder, writeAtomically } from "../util/atomic-write.ts";
import { fields, formatJsonFile, list, parseJson } from "../util/json.ts";
import { toFolder } from "../util/paths.ts";
import { type Calibration, keepNewest } from "./calibration.ts";
import { DEFAULT_FOLDER } from "./default-folder.ts";
import type { Manifest } from "./manifest.ts";

const CALIBRATIONS_FORMAT = 1;

const getSharedPath = (trialFile: string | null): string =>
  join(trialFile ? toFolder(trialFile) : ".", DEFAULT_FOLDER, "calibrations.json");

/** Joins a results folder's own calibrations with its project's. A damaged file counts as missing. */
export function readCalibrations(
  { rehearsal, calibrations = [] }: Pick<Manifest, "rehearsal" | "calibrations">,
  trialFile: string | null,
): Calibration[] {
  const path = getSharedPath(trialFile);
  const file = fields(!rehearsal && existsSync(path) ? parseJson(readFileSync(path, "utf8")) : null);
  refuseNewer(path, file.format, CALIBRATIONS_FORMAT);
  const stored = list(file.calibrations);
  return keepNewest([
    ...stored.filter((one): one is Calibration => Array.isArray(fields(one).controls)),
    ...calibrations,
  ]);
}

export function shareCalibrations(manifest: Manifest, trialFile: string | null): void {
  // The trial file may be missing, if the results came from another machine.
  if (manifest.rehearsal || (trialFile && !existsSync(trialFile))) return;
  const path = getSharedPath(trialFile);
  const stored = { format: CALIBRATIONS_FORMAT, calibrations: readCalibrations(manifest, trialFile) };
  makeIgnoredFolder(dirname(path));
  writeAtomically(path, formatJsonFile(stored));
}
