// `skilltrial verify`: checks a bundle's hashes, and rebuilds its tables from its records to see that they agree.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Summary, summarize } from "../../analysis/summary.ts";
import { allOf } from "../../checks/kind.ts";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import { BUNDLE_INDEX, type BundleIndex, isBundle, readBundle, readBundleText } from "../../results/bundle.ts";
import { MANIFEST, RECORDS } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import { errorMessage, InputError, type Problem } from "../../util/errors.ts";
import { type Fields, fields, formatJsonFile, mapValues, parseJson } from "../../util/json.ts";
import { VERSION } from "../../util/package.ts";
import { shortPath } from "../../util/paths.ts";
import { parseTable } from "../../util/table.ts";
import { joinSome } from "../../util/text.ts";
import { compareFigures, formatValue, type Mismatch } from "./figures.ts";
import { buildFingerprint } from "./fingerprint.ts";
import { applyFirstAnalysis } from "./first-analysis.ts";
import { checkSums } from "./sums.ts";
import { buildDerivedFiles, CELLS, SUMMARY } from "./tables.ts";

export interface Verification {
  folder: string;
  /** True if nothing differs. `unconfirmed` files do not count, since a later release may word a page differently. */
  verified: boolean;
  /** The version that exported it. Null if the bundle does not say. */
  written_by: string | null;
  /** What was compared. `text`: every table in full. `figures`: the JSON's and the CSV's figures. Null: nothing. */
  compared: "text" | "figures" | null;
  /** Files that this build would write differently, or not at all. Hashes can be rewritten, so these are unchecked. */
  unconfirmed: string[];
  /** True if its comparisons or gates follow by an earlier release's rules, and today's rules give others. */
  superseded: boolean;
  rehearsal: boolean | null;
  files: number;
  records: number;
  /** How many numbers were rebuilt and compared. */
  figures: number;
  /** Each `place` is a file of the bundle, with a line where there is one. */
  differences: Problem[];
}

/** Throws only if the folder is not a bundle, or is one of a later format. */
export async function verifyBundle(given: string): Promise<Verification> {
  const folder = resolve(given);
  if (!isBundle(folder)) {
    const absent = existsSync(folder) ? "is not a bundle" : "does not exist";
    const cause = existsSync(join(folder, "runs")) ? "is a results folder, not a bundle" : absent;
    const message = `${cause}. Name a folder that \`skilltrial export\` wrote.`;
    throw new InputError({ place: shortPath(folder), message });
  }
  const { index, manifest, records, faults } = readBundle(folder);
  const hashes = checkSums(folder);
  const differences = [...hashes.faults, ...faults, ...records.flatMap(findContradictions)];
  const tables =
    index &&
    manifest &&
    (await checkTables({ folder, manifest, records, setAside: index.set_aside, unrecorded: index.unrecorded }, index));
  const all = differences.concat(tables?.differences ?? []);
  const isExpected = (path: string): boolean =>
    [BUNDLE_INDEX, MANIFEST, RECORDS, ".gitattributes", ...(tables?.paths ?? [])].includes(path) ||
    (index?.raw === true && path.startsWith("raw/"));
  const unconfirmed = tables?.compared
    ? [...tables.unconfirmed, ...hashes.paths.filter((path) => !isExpected(path))]
    : [];
  return {
    folder,
    verified: all.length === 0,
    written_by: index?.skilltrial ?? null,
    compared: tables?.compared ?? null,
    unconfirmed,
    superseded: tables?.superseded ?? false,
    rehearsal: manifest?.rehearsal ?? null,
    files: hashes.paths.length,
    records: records.length,
    figures: tables?.figures ?? 0,
    differences: all,
  };
}

function findContradictions(run: RunRecord): Problem[] {
  const { status, pass, hard_pass } = run;
  const checks = run.checks.map((check) => ({ pass: check?.pass ?? null, detail: "" }));
  const expected = status === "error" || checks.length === 0 ? null : status !== "timeout" && allOf(checks).pass;
  const causes = [
    ...(pass === expected ? [] : [`pass is ${pass}, and its status and checks give ${expected}`]),
    ...(pass === true && hard_pass === false ? ["pass is true, and hard_pass is false"] : []),
  ];
  return causes.map((cause) => ({ place: RECORDS, message: `${formatRunName(run)} (${run.id}): ${cause}.` }));
}

/** The second rules did not ask which model had answered each arm. */
function applySecondAnalysis(summary: Summary, results: Results): Summary {
  const records = results.records.map((run) => ({ ...run, model: null }));
  const { comparisons, gates, gated } = summarize({ ...results, records });
  return { ...summary, comparisons, gates, gated };
}

const EARLIER_ANALYSES = new Map([
  [1, applyFirstAnalysis],
  [2, applySecondAnalysis],
]);

type TableCheck = Pick<Verification, "compared" | "unconfirmed" | "superseded" | "figures" | "differences">;

async function checkTables(results: Results, index: BundleIndex): Promise<TableCheck & { paths: string[] }> {
  let rebuilt: Record<string, string>;
  // `expected` holds the figures that each table must have. They differ from `rebuilt` only under earlier rules of
  // analysis.
  let expected: Record<string, string>;
  const exact = index.skilltrial === VERSION && index.build === buildFingerprint();
  try {
    const summary = summarize(results);
    rebuilt = await buildDerivedFiles(results, summary, index);
    const applyEarlier = exact ? undefined : EARLIER_ANALYSES.get(index.analysis ?? 1);
    expected = applyEarlier ? { ...rebuilt, [SUMMARY]: formatJsonFile(applyEarlier(summary, results)) } : rebuilt;
  } catch (error) {
    const message = `no table can be built from this and ${MANIFEST} (${errorMessage(error)}).`;
    const differences = [{ place: RECORDS, message }];
    return { compared: null, paths: [], unconfirmed: [], superseded: false, figures: 0, differences };
  }
  const unconfirmed: string[] = [];
  let superseded = false;
  let figures = 0;
  const differences = Object.entries(rebuilt).flatMap(([place, text]): Problem[] => {
    const read = READERS[place];
    const held = readBundleText(results.folder, place);
    if (!read && !exact) {
      if (held === null || findDifferingLine(place, held, text).length > 0) unconfirmed.push(place);
      return [];
    }
    if (held === null) return [{ place, message: "is missing, so it cannot be compared." }];
    if (!read) return findDifferingLine(place, held, text);
    const table = read(held);
    if (!table) return [{ place, message: "is damaged, or lacks a part that every release writes." }];
    const compared = compareFigures(table, read(expected[place] ?? text), exact);
    figures += compared.figures;
    const found = compared.mismatches.map((one) => ({ place, message: describe(one, results.records) }));
    if (found.length > 0) return found;
    if (expected[place] !== text) superseded ||= compareFigures(table, read(text), false).mismatches.length > 0;
    // The JSON's numbers are the only ones that are not rounded, and their last digits may differ.
    const worded = place === SUMMARY ? [] : findDifferingLine(place, held, text);
    if (exact) return worded;
    if (worded.length > 0 || compareFigures(table, read(text), true).mismatches.length > 0) unconfirmed.push(place);
    return [];
  });
  const compared = exact ? "text" : "figures";
  return { compared, paths: Object.keys(rebuilt), unconfirmed, superseded, figures, differences };
}

/** Parsers for the tables whose figures every release can compare. Each returns null for an incomplete table. */
const READERS: Record<string, (source: string) => unknown> = {
  [SUMMARY](source) {
    const summary = fields(parseJson(source));
    return ["totals", "rows", "cells", "comparisons", "gates"].every((key) => key in summary) ? summary : null;
  },
  [CELLS]: parseCells,
};

function parseCells(source: string): Fields | null {
  const names = (source.split("\n", 1)[0] ?? "").split(",");
  if (!["case", "arm", "host", "passes", "runs"].every((name) => names.includes(name))) return null;
  try {
    const rows = parseTable(source, CELLS, {
      headings: Object.fromEntries(names.map((name) => [name, [name]])),
      required: ["case"],
    });
    const valueIn = (cell: string): unknown => (/^(\d+|true|false)$/.test(cell) ? (parseJson(cell) ?? cell) : cell);
    return { cells: rows.map(({ cells }) => mapValues(cells, valueIn)) };
  } catch {
    return null;
  }
}

function describe({ figure, held, rebuilt, about }: Mismatch, records: readonly RunRecord[]): string {
  const isInCell = (run: RunRecord): boolean =>
    (["case", "arm", "host"] as const).every((key) => run[key] === String(about[key]));
  const own = about.case === undefined ? [] : records.filter(isInCell);
  const runs = own.length > 0 ? ` See ${joinSome(own.map(formatRunName), 3)}.` : "";
  return `${figure} is ${formatValue(held)}, and the records give ${formatValue(rebuilt)}.${runs}`;
}

function findDifferingLine(file: string, held: string, rebuilt: string): Problem[] {
  const [a = [], b = []] = [held, rebuilt].map((text) => text.split(/\r?\n/));
  const at = (a.length > b.length ? a : b).findIndex((_, line) => a[line] !== b[line]);
  if (at < 0) return [];
  // A line of a page may be very long, so it is quoted from just before the difference.
  const column = [...(a[at] ?? "")].findIndex((char, index) => char !== b[at]?.[index]);
  const from = (line?: string): string => formatValue(line?.slice(Math.max(0, column - 40)));
  return [{ place: `${file}:${at + 1}`, message: `has ${from(a[at])}, and the records give ${from(b[at])}.` }];
}
