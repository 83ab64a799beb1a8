import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { decodeUserFile } from "../../model/encoding.ts";
import { InputError } from "../../model/errors.ts";
import { fields, parseJson } from "../../model/json.ts";
import { folderAt, shortPath } from "../../model/paths.ts";
import { LOCK_FILE, type Registered } from "../../model/registration.ts";
import { writeWhole } from "../../model/write-whole.ts";
import { refuseNewer } from "../../results/format.ts";

export const LOCK_FORMAT = 1;

export const lockBeside = (file: string): string => join(folderAt(file), LOCK_FILE);

/** By the name of the trial file: those of one folder share its lock. */
function readLock(file: string): Map<string, Registered> {
  const path = lockBeside(file);
  if (!existsSync(path)) return new Map();
  const stored = parseJson(decodeUserFile(readFileSync(path), path));
  refuseNewer(path, fields(stored).format, LOCK_FORMAT);
  const [text, date] = [z.string(), z.iso.datetime()];
  const parts = z.record(text, text);
  const amendment = z.object({ date, reason: text, changes: z.array(text), hashes: z.record(text, parts.nullable()) });
  const entry = z.object({ date, hashes: z.record(text, parts), amendments: z.array(amendment) });
  const { data } = z.object({ format: z.literal(LOCK_FORMAT), trials: z.record(text, entry) }).safeParse(stored);
  if (data) return new Map(Object.entries(data.trials));
  const message = "is damaged. Restore it from version control, or delete it and run `skilltrial plan --register`.";
  throw new InputError({ place: shortPath(path), message });
}

export function readRegistered(file: string | null): Registered | null {
  return (file && readLock(file).get(basename(file))) || null;
}

export function saveRegistered(file: string, registered: Registered): void {
  const trials = Object.fromEntries(readLock(file).set(basename(file), registered));
  writeWhole(lockBeside(file), `${JSON.stringify({ format: LOCK_FORMAT, trials }, null, 2)}\n`);
}
