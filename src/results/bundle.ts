// Reads a bundle, which is the folder that `export` writes. Every later release must go on reading format 1.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formatRunName, type RunRecord, refuseNewer, runId, type Spend } from "../model/record.ts";
import { decodeText } from "../util/encoding.ts";
import { InputError, type Problem } from "../util/errors.ts";
import { count, fields, hashJson, isFields, parseJson } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import { joinSome, plural } from "../util/text.ts";
import { MANIFEST, type Manifest, RECORDS } from "./manifest.ts";

export const BUNDLE_FORMAT = 1;
/** The version of the rules by which comparisons and gates follow from records. */
export const ANALYSIS_VERSION = 3;
export const BUNDLE_KIND = "skilltrial-bundle";
export const BUNDLE_INDEX = "bundle.json";
export const BUNDLE_SUMS = "SHA256SUMS";

/** The contents of bundle.json. */
export interface BundleIndex {
  kind: typeof BUNDLE_KIND;
  format: number;
  /** The version that wrote its tables. */
  skilltrial: string;
  /** The fingerprint of that build. Only the same build is sure to word and lay out a table the same. */
  build?: string;
  /** The version of the rules of analysis that its tables follow. If it is absent, the version is 1. */
  analysis?: number;
  prompts: boolean;
  raw: boolean;
  /** How many places of each kind were scrubbed. */
  scrubbed: Record<string, number>;
  left_out: string[];
  set_aside: number;
  /** By a cell's key, what was spent on its runs that have no record. */
  unrecorded?: Record<string, Spend>;
  /**
   * The hashes of the manifest and of each record, by id. With them, a lost record is an error, not a smaller sample.
   */
  trial: string;
  records: Record<string, string>;
}

interface Bundle {
  index: BundleIndex | null;
  manifest: Manifest | null;
  records: RunRecord[];
  /** Each difference from what was exported, by file name and line. */
  faults: Problem[];
}

/** Returns null unless the path is a plain file, since a link in a stranger's bundle may lead anywhere. */
export function readBundleText(folder: string, path: string): string | null {
  const file = join(folder, path);
  return existsSync(file) && lstatSync(file).isFile() ? decodeText(readFileSync(file)) : null;
}

const readJson = (folder: string, path: string) => fields(parseJson(readBundleText(folder, path) ?? ""));

/** A bundle that has lost its index still counts, or it would be read as a results folder with no runs. */
export function isBundle(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return readJson(folder, BUNDLE_INDEX).kind === BUNDLE_KIND || (has(RECORDS) && has("tables") && !has("runs"));
}

/** Guards the commands that need evidence or write to a results folder. */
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
  const noteUnreadable = (place: string): null => {
    faults.push({ place, message: "is missing or damaged." });
    return null;
  };
  const index = readIndex(folder) ?? noteUnreadable(BUNDLE_INDEX);
  const stored = readJson(folder, MANIFEST);
  const manifest = Array.isArray(stored.cells) ? (stored as unknown as Manifest) : noteUnreadable(MANIFEST);
  const lines = readBundleText(folder, RECORDS) ?? noteUnreadable(RECORDS);
  if (!index || !manifest || lines === null) return { index, manifest, records: [], faults };
  if (hashJson(manifest) !== index.trial)
    faults.push({ place: MANIFEST, message: "is not the trial that was exported." });
  return { index, manifest, records: parseRecords(lines, index, manifest, faults), faults };
}

function readIndex(folder: string): BundleIndex | null {
  const index = readJson(folder, BUNDLE_INDEX);
  const format = count(index.format);
  refuseNewer(folder, format, BUNDLE_FORMAT);
  const isWhole = format !== null && isFields(index.records) && typeof index.skilltrial === "string";
  return isWhole ? (index as unknown as BundleIndex) : null;
}

function parseRecords(lines: string, index: BundleIndex, { cells }: Manifest, faults: Problem[]): RunRecord[] {
  const planned = new Map(cells.map((cell) => [JSON.stringify([cell?.case, cell?.arm, cell?.host]), cell]));
  const records = new Map<string, RunRecord>();
  /** Adds a line's record, and returns what is wrong with it, if anything. */
  const addRecord = (line: string): string | null => {
    const parsed = fields(parseJson(line));
    if (typeof parsed.id !== "string" || !Array.isArray(parsed.checks)) return "is not a whole record.";
    const run = parsed as unknown as RunRecord;
    const name = `${formatRunName(run)} (${run.id})`;
    const cell = planned.get(JSON.stringify([run.case, run.arm, run.host]));
    if (records.has(run.id)) return `${name} is there twice.`;
    records.set(run.id, run);
    if (!cell || run.repeat > cell.repeats || run.id !== runId(cell.key, run.repeat))
      return `${name} is not a run of this trial.`;
    return index.records[run.id] === hashJson(run) ? null : `${name} is not the record that was exported.`;
  };
  for (const [at, line] of lines.split("\n").entries()) {
    const message = line.trim() && addRecord(line);
    if (message) faults.push({ place: `${RECORDS}:${at + 1}`, message });
  }
  const exported = Object.keys(index.records);
  const lost = exported.filter((id) => !records.has(id));
  if (lost.length > 0)
    faults.push({
      place: RECORDS,
      message: `lacks ${lost.length} of ${plural(exported.length, "record")}: ${joinSome(lost)}.`,
    });
  return [...records.values()];
}
