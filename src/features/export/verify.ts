import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { summarize } from "../../analysis/summary.ts";
import { allOf } from "../../checks/kind.ts";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import { type BundleIndex, bundleText, INDEX, isBundle, readBundle } from "../../results/bundle.ts";
import { MANIFEST, RECORDS } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import { errorMessage, InputError, type Problem } from "../../util/errors.ts";
import { type Fields, fields, jsonText, mapValues, parseJson } from "../../util/json.ts";
import { VERSION } from "../../util/package.ts";
import { shortPath } from "../../util/paths.ts";
import { parseTable } from "../../util/table.ts";
import { some } from "../../util/text.ts";
import { compareFigures, type Mismatch, shown } from "./figures.ts";
import { applyFirstAnalysis } from "./first-analysis.ts";
import { buildFingerprint, checkSums } from "./sums.ts";
import { CELLS, derivedFiles, SUMMARY } from "./tables.ts";

export interface Verification {
  folder: string;
  /** Nothing differs. A later release may word a page anew, so what is unconfirmed does not count. */
  verified: boolean;
  /** The version that exported it. Null if the bundle no longer says. */
  written_by: string | null;
  /** `text`: every table in full, as this build wrote it. `figures`: the JSON's and the CSV's. Null: none. */
  compared: "text" | "figures" | null;
  /** Files that this build would write differently, or not at all. A hash can be rewritten, so nothing vouches for their words. */
  unconfirmed: string[];
  /** Its comparisons or gates follow from its records by the rules of an earlier release, and today's rules give others. */
  superseded: boolean;
  rehearsal: boolean | null;
  files: number;
  records: number;
  /** How many numbers were rebuilt and compared. */
  figures: number;
  /** Each `place` is a file of the bundle, with a line where there is one. */
  differences: Problem[];
}

/** Throws only for what is no bundle, or one of a later format. */
export async function verifyBundle(given: string): Promise<Verification> {
  const folder = resolve(given);
  if (!isBundle(folder)) {
    const cause = existsSync(join(folder, "runs"))
      ? "is a results folder, not a bundle"
      : existsSync(folder)
        ? "is not a bundle"
        : "does not exist";
    throw new InputError({
      place: shortPath(folder),
      message: `${cause}. Name a folder that \`skilltrial export\` wrote.`,
    });
  }
  const { index, manifest, records, faults } = readBundle(folder);
  const hashes = checkSums(folder);
  const differences = [...hashes.faults, ...faults, ...records.flatMap(contradictionsIn)];
  const tables =
    index && manifest && (await checkTables({ folder, manifest, records, setAside: index.set_aside }, index));
  const all = differences.concat(tables?.differences ?? []);
  const unconfirmed = tables?.compared
    ? [...tables.unconfirmed, ...hashes.paths.filter((path) => !isOurs(path, index, tables.paths))]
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

function isOurs(path: string, index: BundleIndex | null, derived: readonly string[]): boolean {
  return (
    [INDEX, MANIFEST, RECORDS, ".gitattributes", ...derived].includes(path) ||
    (index?.raw === true && path.startsWith("raw/"))
  );
}

function contradictionsIn(run: RunRecord): Problem[] {
  const { status, pass, hard_pass } = run;
  const checks = run.checks.map((check) => ({ pass: check?.pass ?? null, detail: "" }));
  const due = status === "error" || checks.length === 0 ? null : status !== "timeout" && allOf(checks).pass;
  const causes = [
    ...(pass === due ? [] : [`pass is ${pass}, and its status and checks give ${due}`]),
    ...(pass === true && hard_pass === false ? ["pass is true, and hard_pass is false"] : []),
  ];
  return causes.map((cause) => ({ place: RECORDS, message: `${formatRunName(run)} (${run.id}): ${cause}.` }));
}

async function checkTables(
  results: Results,
  index: BundleIndex,
): Promise<
  Pick<Verification, "compared" | "unconfirmed" | "superseded" | "figures" | "differences"> & { paths: string[] }
> {
  let rebuilt: Record<string, string>;
  // The figures that each table must hold. They differ from today's only under earlier rules of analysis.
  let due: Record<string, string>;
  const exact = index.skilltrial === VERSION && index.build === buildFingerprint();
  try {
    const summary = summarize(results);
    rebuilt = await derivedFiles(results, summary, index);
    const isFirst = index.analysis === undefined && !exact;
    due = isFirst ? { ...rebuilt, [SUMMARY]: jsonText(applyFirstAnalysis(summary, results)) } : rebuilt;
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
    const held = bundleText(results.folder, place);
    if (!read && !exact) {
      if (held === null || differingLine(place, held, text).length > 0) unconfirmed.push(place);
      return [];
    }
    if (held === null) return [{ place, message: "is missing, so it cannot be compared." }];
    if (!read) return differingLine(place, held, text);
    const table = read(held);
    if (!table) return [{ place, message: "is damaged, or lacks a part that every release writes." }];
    const compared = compareFigures(table, read(due[place] ?? text), exact);
    figures += compared.figures;
    const found = compared.mismatches.map((one) => ({ place, message: describe(one, results.records) }));
    if (found.length > 0) return found;
    if (due[place] !== text) superseded ||= compareFigures(table, read(text), false).mismatches.length > 0;
    // The JSON's numbers are the only ones that are not rounded, and their last digits may differ.
    const worded = place === SUMMARY ? [] : differingLine(place, held, text);
    if (exact) return worded;
    if (worded.length > 0 || compareFigures(table, read(text), true).mismatches.length > 0) unconfirmed.push(place);
    return [];
  });
  const compared = exact ? "text" : "figures";
  return { compared, paths: Object.keys(rebuilt), unconfirmed, superseded, figures, differences };
}

/** The tables that every release can take figures from. Null for one that is not whole. */
const READERS: Record<string, (source: string) => unknown> = {
  [SUMMARY](source) {
    const summary = fields(parseJson(source));
    return ["totals", "rows", "cells", "comparisons", "gates"].every((key) => key in summary) ? summary : null;
  },
  [CELLS]: cellsIn,
};

function cellsIn(source: string): Fields | null {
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
  const own =
    about.case === undefined
      ? []
      : records.filter((run) => (["case", "arm", "host"] as const).every((key) => run[key] === String(about[key])));
  const runs = own.length > 0 ? ` See ${some(own.map(formatRunName), 3)}.` : "";
  return `${figure} is ${shown(held)}, and the records give ${shown(rebuilt)}.${runs}`;
}

function differingLine(file: string, held: string, rebuilt: string): Problem[] {
  const [a = [], b = []] = [held, rebuilt].map((text) => text.split(/\r?\n/));
  const at = (a.length > b.length ? a : b).findIndex((_, line) => a[line] !== b[line]);
  if (at < 0) return [];
  // A line of a page may be very long.
  const column = [...(a[at] ?? "")].findIndex((char, index) => char !== b[at]?.[index]);
  const from = (line?: string): string => shown(line?.slice(Math.max(0, column - 40)));
  return [{ place: `${file}:${at + 1}`, message: `has ${from(a[at])}, and the records give ${from(b[at])}.` }];
}
