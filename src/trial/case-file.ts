// Reads the cases that a trial keeps in a separate file (`cases: { from }`): YAML, JSON, JSON Lines, CSV or TSV.
import { dirname } from "node:path";
import { z } from "zod";
import { type Fields, fields, isFields } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { shortPath } from "../util/paths.ts";
import { suggestName } from "../util/suggest.ts";
import { isTable, readTable } from "../util/table.ts";
import { joinSome, parseBoolean } from "../util/text.ts";
import { readDataFile } from "./data-file.ts";
import type { Mistakes } from "./mistakes.ts";
import { type CaseInput, type CaseSource, trialCase } from "./schema/case.ts";
import type { Sources } from "./sources.ts";
import { validateInput } from "./validate.ts";
import type { Located, Report } from "./yaml.ts";

export interface CaseRows {
  cases: CaseInput[];
  /** Each case as it was written, including fields that are not keys of a case. */
  rows: Fields[];
}

const KEYS = Object.keys(trialCase.shape);

/** With a `map`, the file was written for another purpose, so its other fields are ignored. */
export function readCases(given: string | CaseSource, sources: Sources, mistakes: Mistakes): CaseRows {
  const { from, map } = typeof given === "string" ? { from: given, map: undefined } : given;
  const path = from && sources.stat(from, ["cases", "from"]) && sources.resolve(from);
  const located =
    path &&
    mistakes.attempt(() => (isTable(path) ? readCaseTable(path, map, sources) : readDataFile(path, shortPath(path))));
  if (!path || !located) return { cases: [], rows: [] };
  sources.exclude(path);
  sources.lookAlsoIn(dirname(path));

  // A file may wrap its list: `{ "questions": [...] }`.
  const lists = Object.entries(fields(located.value)).filter(([, value]) => Array.isArray(value));
  const [key, list] = lists.find(([name]) => name === "cases") ??
    (lists.length === 1 ? lists[0] : undefined) ?? [undefined, located.value];
  const rows = Array.isArray(list) ? list.map(fields) : [];
  const columns = distinct(rows.flatMap((row) => Object.keys(row)));
  const before = mistakes.count;
  for (const [ours, theirs] of Object.entries(map ?? {})) {
    const at = ["cases", "map", ours];
    if (!KEYS.includes(ours)) mistakes.report(at, `a case has no key "${ours}". ${suggestName(ours, KEYS, "keys")}`);
    else if (rows.length > 0 && !columns.includes(theirs))
      mistakes.report(at, `${from} has no field "${theirs}". ${suggestName(theirs, columns, "fields")}`);
  }
  if (mistakes.count > before) return { cases: [], rows: [] };

  const place = ([index, field, ...rest]: readonly PropertyKey[]): string =>
    located.place([key, index, map?.[String(field)] ?? field, ...rest].filter((step) => step !== undefined));
  mistakes.include(["cases"], { ...located, place });
  // Exported data often has null for a missing field, so null counts as absent.
  const ours = (row: Fields): Fields =>
    Object.fromEntries(
      (map || isTable(path) ? KEYS : Object.keys(row))
        .map((name) => [name, row[map?.[name] ?? name]])
        .filter(([, value]) => value !== undefined && value !== null),
    );
  const mapped = Array.isArray(list) ? list.map((row) => (isFields(row) ? ours(row) : row)) : list;
  const report: Report = (at, message) => mistakes.report(["cases", ...at], message);
  return { cases: validateInput(z.array(trialCase).min(1), mapped, report) ?? [], rows };
}

/** Each row is a case, and an empty cell is an absent key. Other columns are kept, since `sample` may use them. */
function readCaseTable(path: string, map: CaseSource["map"], { notes }: Sources): Located {
  const name = shortPath(path);
  const headings = Object.fromEntries(KEYS.map((key) => [key, [map?.[key] ?? key]]));
  const required = distinct(["prompt", ...Object.keys(map ?? {})]).filter((key) => KEYS.includes(key));
  const rows = readTable(path, name, { headings, required });
  const unused = distinct(rows.flatMap(({ others }) => Object.keys(others)));
  if (!map && unused.length > 0) notes.push(`${name} has columns that are not keys of a case: ${joinSome(unused)}.`);
  const parseCell = (key: string, cell: string): unknown => {
    if (cell === "") return null;
    if (key === "should_trigger" || key === "claim") return parseBoolean(cell) ?? cell;
    return key === "tags" ? cell.split(/\s*[,;|]\s*/).filter(Boolean) : cell;
  };
  return {
    value: rows.map(({ cells, others }) => ({
      ...others,
      ...Object.fromEntries(Object.entries(cells).map(([key, cell]) => [map?.[key] ?? key, parseCell(key, cell)])),
    })),
    place: ([index]) => rows[Number(index)]?.place ?? name,
    problems: [],
  };
}
