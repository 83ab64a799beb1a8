// Reading what `export` wrote. Every later release must go on reading format 1.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formatRunName, type RunRecord, refuseNewer, runId } from "../model/record.ts";
import { decodeText } from "../util/encoding.ts";
import { InputError, type Problem } from "../util/errors.ts";
import { count, fields, hashOf, isFields, parseJson } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import { plural, some } from "../util/text.ts";
import { MANIFEST, type Manifest, RECORDS } from "./manifest.ts";

export const BUNDLE_FORMAT = 1;
/** The version of the rules by which comparisons and gates follow from records. */
export const ANALYSIS = 2;
export const BUNDLE_KIND = "skilltrial-bundle";
export const INDEX = "bundle.json";
export const SUMS = "SHA256SUMS";

/** What a bundle says of itself. */
export interface BundleIndex {
  kind: typeof BUNDLE_KIND;
  format: number;
  /** The version that wrote its tables. */
  skilltrial: string;
  /** The fingerprint of that build. Only the same build is sure to word and lay out a table the same. */
  build?: string;
  /** The rules of analysis that its tables follow. A bundle that names none follows the first. */
  analysis?: number;
  prompts: boolean;
  raw: boolean;
  /** How many places of each kind were scrubbed. */
  scrubbed: Record<string, number>;
  left_out: string[];
  set_aside: number;
  /** A hash of the trial, and of each record by its id. With these, a loss is an error and not a smaller n. */
  trial: string;
  records: Record<string, string>;
}

export interface Bundle {
  index: BundleIndex | null;
  manifest: Manifest | null;
  /** Those that can be read. */
  records: RunRecord[];
  /** What is not as it was exported, by file name and line. */
  faults: Problem[];
}

/** Null unless it is a plain file: a link in a stranger's bundle may lead anywhere. */
export function bundleText(folder: string, path: string): string | null {
  const file = join(folder, path);
  return existsSync(file) && lstatSync(file).isFile() ? decodeText(readFileSync(file)) : null;
}

const jsonAt = (folder: string, path: string) => fields(parseJson(bundleText(folder, path) ?? ""));

/** One that has lost its index is still a bundle, and must not be read as a results folder with no run. */
export function isBundle(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return jsonAt(folder, INDEX).kind === BUNDLE_KIND || (has(RECORDS) && has("tables") && !has("runs"));
}

/** For all that needs the evidence, or writes to a results folder. */
export function refuseBundle(folder: string): void {
  if (!isBundle(folder)) return;
  throw new InputError({
    place: shortPath(folder),
    message:
      "is an exported bundle, which can be reported on and verified, but holds no evidence to work on. " +
      "Name the results folder that it came from, or a new folder for a new run.",
  });
}

export function readBundle(folder: string): Bundle {
  const faults: Problem[] = [];
  const unreadable = (place: string): null => {
    faults.push({ place, message: "is missing or damaged." });
    return null;
  };
  const index = indexOf(folder) ?? unreadable(INDEX);
  const stored = jsonAt(folder, MANIFEST);
  const manifest = Array.isArray(stored.cells) ? (stored as unknown as Manifest) : unreadable(MANIFEST);
  const lines = bundleText(folder, RECORDS) ?? unreadable(RECORDS);
  if (!index || !manifest || lines === null) return { index, manifest, records: [], faults };
  if (hashOf(manifest) !== index.trial)
    faults.push({ place: MANIFEST, message: "is not the trial that was exported." });
  return { index, manifest, records: recordsIn(lines, index, manifest, faults), faults };
}

function indexOf(folder: string): BundleIndex | null {
  const index = jsonAt(folder, INDEX);
  const format = count(index.format);
  refuseNewer(folder, format, BUNDLE_FORMAT);
  const isWhole = format !== null && isFields(index.records) && typeof index.skilltrial === "string";
  return isWhole ? (index as unknown as BundleIndex) : null;
}

function recordsIn(lines: string, index: BundleIndex, { cells }: Manifest, faults: Problem[]): RunRecord[] {
  const planned = new Map(cells.map((cell) => [JSON.stringify([cell?.case, cell?.arm, cell?.host]), cell]));
  const records = new Map<string, RunRecord>();
  const take = (line: string): string | null => {
    const parsed = fields(parseJson(line));
    if (typeof parsed.id !== "string" || !Array.isArray(parsed.checks)) return "is not a whole record.";
    const run = parsed as unknown as RunRecord;
    const [name, cell] = [
      `${formatRunName(run)} (${run.id})`,
      planned.get(JSON.stringify([run.case, run.arm, run.host])),
    ];
    if (records.has(run.id)) return `${name} is there twice.`;
    records.set(run.id, run);
    if (!cell || run.repeat > cell.repeats || run.id !== runId(cell.key, run.repeat))
      return `${name} is not a run of this trial.`;
    return index.records[run.id] === hashOf(run) ? null : `${name} is not the record that was exported.`;
  };
  for (const [at, line] of lines.split("\n").entries()) {
    const message = line.trim() && take(line);
    if (message) faults.push({ place: `${RECORDS}:${at + 1}`, message });
  }
  const exported = Object.keys(index.records);
  const lost = exported.filter((id) => !records.has(id));
  if (lost.length > 0)
    faults.push({
      place: RECORDS,
      message: `lacks ${lost.length} of ${plural(exported.length, "record")}: ${some(lost)}.`,
    });
  return [...records.values()];
}
