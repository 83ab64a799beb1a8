// Reads a CSV or TSV file as a spreadsheet saves it. The delimiter and the header are found by the headings that the
// caller expects, since a title may stand above the header.
import { readFileSync, statSync } from "node:fs";
import { type CsvLine, parseCsvLines } from "./csv.ts";
import { decodeUserFile } from "./encoding.ts";
import { InputError, type Problem } from "./errors.ts";
import { formatMegabytes, LIMITS } from "./limits.ts";
import { clip, joinSome } from "./text.ts";

/** The columns that are wanted, each with the headings that it may have. If several are there, the first counts. */
export interface Columns<Key extends string> {
  headings: Readonly<Record<Key, readonly string[]>>;
  required: readonly NoInfer<Key>[];
}

export interface TableRow<Key extends string> {
  /** `labels.csv:12`, where the row begins. */
  place: string;
  /** Each cell is trimmed, and is empty if the table lacks its column. */
  cells: Record<Key, string>;
  /** The row's cells in the columns that were not asked for, by heading. */
  others: Record<string, string>;
}

type Header = { delimiter: string; header: CsvLine };

const DELIMITERS = [",", ";", "\t", "|"];
const FENCE = /^(`{3,}|~{3,})[\w-]*$/;
/** The header must be within this many lines of the start. */
const HEADER_WITHIN = 50;

export const isTable = (path: string): boolean => /\.(csv|tsv)$/i.test(path);

/** Whether the file has the required columns. Only its start is parsed. */
export function hasHeader<Key extends string>(path: string, columns: Columns<Key>): boolean {
  try {
    findHeader(readTableText(path, path), path, columns);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** Reads the rows under the header, without the empty ones. `name` is what messages call the file. */
export function readTable<Key extends string>(path: string, name: string, columns: Columns<Key>): TableRow<Key>[] {
  return parseTable(readTableText(path, name), name, columns);
}

function readTableText(path: string, name: string): string {
  const refuse = (message: string): InputError => new InputError({ place: name, message });
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw refuse(`${stats ? "is not a file" : "does not exist"}. Check the path.`);
  if (stats.size > LIMITS.tableBytes)
    throw refuse(`is larger than ${formatMegabytes(LIMITS.tableBytes)}, which is the limit. Split it.`);
  return decodeUserFile(readFileSync(path), name);
}

export function parseTable<Key extends string>(source: string, name: string, columns: Columns<Key>): TableRow<Key>[] {
  const { delimiter, header } = findHeader(source, name, columns);
  const positions = findPositions(header.cells, columns);
  const plain = header.cells.map(normalizeHeading);
  const twice = Object.values<number>(positions).find((at) => at >= 0 && plain.lastIndexOf(plain[at] ?? "") !== at);
  if (twice !== undefined) throw createDuplicateError(name, header, header.cells[twice]);
  const rows = readRows(header, source, name, delimiter);
  const unasked = [...header.cells.entries()].filter(
    ([at, heading]) => heading && !Object.values(positions).includes(at),
  );
  return rows.map(({ number, cells }) => ({
    place: `${name}:${number}`,
    cells: readCells(positions, cells),
    others: Object.fromEntries(unasked.flatMap(([at, heading]) => (cells[at] ? [[heading, cells[at]]] : []))),
  }));
}

/**
 * Reads a table that may have any columns. The header is the line with the most of the `likely` headings, which are
 * then spelled as in that list, or else the first line.
 */
export function readOpenTable(
  path: string,
  name: string,
  likely: readonly string[],
): Omit<TableRow<string>, "others">[] {
  const source = readTableText(path, name);
  const findSpelling = (cell: string): string | undefined =>
    likely.find((one) => one === cell) ??
    likely.find(
      (one) => normalizeHeading(one) === normalizeHeading(cell) && one.startsWith("_") === cell.startsWith("_"),
    );
  const countKnown = ({ cells }: CsvLine): number => cells.filter(findSpelling).length;
  const [best] = listPossibleHeaders(source).sort(
    (a, b) => countKnown(b.header) - countKnown(a.header) || a.header.number - b.header.number,
  );
  if (!best) throw new InputError({ place: name, message: "is empty. It needs a header, and a row for each test." });
  const headings = best.header.cells.map((cell) => findSpelling(cell) ?? cell);
  return readRows(best.header, source, name, best.delimiter).map(({ number, cells }) => {
    const entries = headings.map((heading, at) => [heading, cells[at] ?? ""] as const).filter(([heading]) => heading);
    const twice = entries.find(([heading], at) => entries.findIndex(([other]) => other === heading) !== at);
    if (twice) throw createDuplicateError(name, best.header, twice[0]);
    return { place: `${name}:${number}`, cells: Object.fromEntries(entries) };
  });
}

function createDuplicateError(name: string, header: CsvLine, heading = ""): InputError {
  const message = `two columns are called "${heading}". Rename or remove one.`;
  return new InputError({ place: `${name}:${header.number}`, message });
}

function readRows(header: CsvLine, source: string, name: string, delimiter: string): CsvLine[] {
  const { lines, broken } = parseCsvLines(source, delimiter);
  const rows = lines.filter(({ number }) => number > header.number);
  const problems = rows.flatMap(({ number, cells }): Problem[] => {
    const message = findRowMistake(cells, header.cells, delimiter);
    return message ? [{ place: `${name}:${number}`, message }] : [];
  });
  if (broken) problems.push({ place: `${name}:${broken.number}`, message: broken.message });
  if (problems.length > 0) throw new InputError(...problems.slice(0, 20));
  return rows;
}

/**
 * Says why a line is not a row of data, or returns null. Any text is a valid prompt, so these mistakes would otherwise
 * become cases.
 */
function findRowMistake(cells: readonly string[], headings: readonly string[], delimiter: string): string | null {
  if (FENCE.test(cells.join(""))) return "is a Markdown code fence. Keep only the table in this file.";
  if (cells.join() === headings.join()) return "repeats the header. Remove this line.";
  if (!cells.slice(headings.length).some(Boolean)) return null;
  return `has more cells than the header has columns. Put double quotes around a value that holds ${JSON.stringify(delimiter)}.`;
}

/** Lists each line that may be the header, under each delimiter, or under the one that Excel's `sep=` line declares. */
function listPossibleHeaders(source: string): Header[] {
  const declared = /^"?sep=(.)"?\n/i.exec(source)?.[1];
  return (declared ? [declared] : DELIMITERS).flatMap((delimiter) =>
    parseCsvLines(source, delimiter, HEADER_WITHIN).lines.map((header) => ({ delimiter, header })),
  );
}

/** The delimiter is the one under which some line names every required column. */
function findHeader<Key extends string>(source: string, name: string, columns: Columns<Key>): Header {
  const candidates = listPossibleHeaders(source).map(({ delimiter, header }) => {
    const positions = findPositions(header.cells, columns);
    return { delimiter, header, missing: columns.required.filter((key) => positions[key] < 0) };
  });
  const [best] = candidates.sort((a, b) => a.missing.length - b.missing.length || a.header.number - b.header.number);
  if (best?.missing.length === 0) return best;
  const wanted = (best?.missing ?? columns.required).map((key) => {
    const [usual, ...others] = columns.headings[key];
    return `"${usual}"${others.length > 0 ? ` (or ${joinSome(others, 4)})` : ""}`;
  });
  const found = best ? `the header is "${clip(best.header.cells.join(best.delimiter), 100)}"` : "is empty";
  const message = `${found}. It needs a column ${wanted.join(", and a column ")}.`;
  throw new InputError({ place: best ? `${name}:${best.header.number}` : name, message });
}

/** Picks the wanted cells from a row that came as a map, from YAML or JSON. Its keys are matched as headings are. */
export function pickCells<Key extends string>(row: Record<string, string>, columns: Columns<Key>): Record<Key, string> {
  return readCells(findPositions(Object.keys(row), columns), Object.values(row));
}

/** Whether a row that came as a map has a key for this column. */
export function hasColumn<Key extends string>(keys: readonly string[], columns: Columns<Key>, key: Key): boolean {
  return findPositions(keys, columns)[key] >= 0;
}

/** `Run ID`, `run_id` and `runId` are one heading, and a hint in brackets is no part of it. */
export function normalizeHeading(heading: string): string {
  return heading
    .slice(0, 200)
    .toLowerCase()
    .replace(/(?<=\S)\s*[([].*[)\]]$/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function findPositions<Key extends string>(given: readonly string[], { headings }: Columns<Key>): Record<Key, number> {
  const plain = given.map(normalizeHeading);
  const positions = Object.entries<readonly string[]>(headings).map(([key, names]) => [
    key,
    names.map((one) => plain.indexOf(normalizeHeading(one))).find((at) => at >= 0) ?? -1,
  ]);
  return Object.fromEntries(positions);
}

function readCells<Key extends string>(positions: Record<Key, number>, cells: readonly string[]): Record<Key, string> {
  const entries = Object.entries<number>(positions).map(([key, at]) => [key, cells[at]?.trim() ?? ""]);
  return Object.fromEntries(entries);
}
