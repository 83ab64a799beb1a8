// Reads a labels file (CSV, YAML or JSON), which holds people's answers to the questions about some runs.

import { existsSync } from "node:fs";
import { parseSide } from "../../checks/judge/pair.ts";
import type { OrderVerdict } from "../../model/pairwise.ts";
import type { RunRecord } from "../../model/record.ts";
import { createRunFinder } from "../../results/find-run.ts";
import type { Results } from "../../results/read.ts";
import { readDataFile } from "../../trial/data-file.ts";
import { Numeral } from "../../trial/yaml-values.ts";
import { InputError, type Problem } from "../../util/errors.ts";
import { type Fields, fields, isFields, mapValues } from "../../util/json.ts";
import { distinct, groupByValue } from "../../util/lists.ts";
import { suggestName } from "../../util/suggest.ts";
import { type Columns, hasColumn, pickCells, readTable, type TableRow } from "../../util/table.ts";
import { clip, joinSome, parseBoolean } from "../../util/text.ts";
import { type BlindPair, listBlindPairs, PAIR_ID } from "./pair-questions.ts";
import { listQuestions, type RunQuestion } from "./questions.ts";

export interface Label {
  about: RunQuestion;
  pass: boolean;
  note: string;
}

export interface PairLabel {
  about: BlindPair;
  better: OrderVerdict["better"];
}

type Key = "run" | "attempt" | "check" | "question" | "verdict" | "note";

const COLUMNS: Columns<Key> = {
  headings: {
    run: ["run", "run id", "id", "run name"],
    attempt: ["attempt"],
    check: ["check", "check name", "name"],
    question: ["question"],
    // Earlier headings win, since beside `verdict` a `pass` column may be the judge's, and `answer` the agent's.
    verdict: ["verdict", "label", "pass", "passed", "answer"],
    note: ["note", "notes", "comment", "comments", "reason"],
  },
  required: ["run", "verdict"],
};

const MOST_PROBLEMS = 20;

/** Reads the labels on single runs. A label on a pair serves only `calibrate`. */
export function readLabels(path: string, results: Results): Label[] {
  return readAllLabels(path, results).filter((label) => "pass" in label);
}

/** Skips rows that have no verdict yet. Any mistake refuses the whole file. */
export function readAllLabels(path: string, results: Results): (Label | PairLabel)[] {
  if (!existsSync(path))
    throw new InputError({ place: path, message: "does not exist. `skilltrial labels` writes one." });
  const all = /\.(ya?ml|json|jsonl|ndjson)$/i.test(path) ? readDataRows(path) : readTable(path, path, COLUMNS);
  const rows = all.filter(({ cells }) => cells.verdict !== "");
  if (rows.length === 0)
    throw new InputError({ place: path, message: 'holds no "verdict". Fill in yes or no, or for a pair A, B or tie.' });
  const byRun = groupByValue(listQuestions(results), ({ id }) => id);
  const find = createRunFinder(results);
  const pairs = new Map(listBlindPairs(results).map((pair) => [pair.id, pair]));

  const parseLabel = ({ cells }: Omit<TableRow<Key>, "others">): Label | PairLabel | string => {
    if (PAIR_ID.test(cells.run)) return parsePairLabel(cells, pairs);
    if (cells.run === "") return "this row names no run. Give its id, or case.arm.host.N.";
    const record = find(cells.run);
    if (typeof record === "string") return record;
    const about = findQuestion(cells, byRun.get(record.id) ?? [], record);
    if (typeof about === "string") return about;
    if (cells.attempt && Number(cells.attempt) !== about.attempt)
      return `this is about attempt ${cells.attempt} of the run, which now rests on attempt ${about.attempt}. Remove the row; \`skilltrial labels\` asks anew.`;
    const pass = parseBoolean(cells.verdict);
    if (pass === null) return `"${clip(cells.verdict, 40)}" is not a verdict. Write yes or no, or leave it empty.`;
    return { about, pass, note: cells.note };
  };
  const problems: Problem[] = [];
  const labels = new Map<RunQuestion | BlindPair, (Label | PairLabel) & { place: string }>();
  for (const row of rows) {
    const { place } = row;
    const label = parseLabel(row);
    const first = typeof label === "string" ? undefined : labels.get(label.about);
    if (typeof label === "string") problems.push({ place, message: label });
    else if (!first) labels.set(label.about, { ...label, place });
    else if (getVerdict(first) !== getVerdict(label))
      problems.push({
        place,
        message: `${first.place} gives the opposite verdict on this run and question. Keep one.`,
      });
    if (problems.length === MOST_PROBLEMS) break;
  }
  if (problems.length > 0) throw new InputError(...problems);
  return [...labels.values()];
}

const getVerdict = (label: Label | PairLabel): boolean | string => ("pass" in label ? label.pass : label.better);

function parsePairLabel(
  { run, verdict }: Record<Key, string>,
  pairs: ReadonlyMap<string, BlindPair>,
): PairLabel | string {
  const [about, better] = [pairs.get(run.toLowerCase()), parseSide(verdict)];
  if (!about)
    return `these results have no pair "${run}". Its question or one of its runs may have changed. Remove the row; \`skilltrial labels\` asks anew.`;
  return better
    ? { about, better }
    : `"${clip(verdict, 40)}" is not a verdict on a pair. Write A, B or tie, or leave it empty.`;
}

/** Normalizes a question, since spreadsheets put a `'` before text that begins like a formula, and curl its quotes. */
const normalize = (words: string): string => words.toLowerCase().replace(/[\s'‘’"“”]+|[?.]\s*$/g, "");

function findQuestion(
  cells: Record<Key, string>,
  own: readonly RunQuestion[],
  record: RunRecord,
): RunQuestion | string {
  if (own.length === 0) {
    const cause = record.status === "error" ? "is an error, and has no work to label" : "has no review or judge check";
    return `run "${cells.run}" ${cause}. Remove the row.`;
  }
  let matching = own;
  for (const given of [cells.check, cells.question].filter(Boolean)) {
    const valid = matching.flatMap(({ names, question }) => [...names, question]);
    matching = matching.filter(({ names, question }) =>
      [...names, question].some((one) => normalize(one) === normalize(given)),
    );
    if (matching.length === 0)
      return `run "${cells.run}" has no question "${clip(given, 80)}". ${suggestName(given, distinct(valid), "questions")}`;
  }
  const [only, ...others] = matching;
  if (only && others.length === 0) return only;
  const questions = joinSome(matching.map(({ question }) => `"${clip(question, 60)}"`));
  return `run "${cells.run}" has several questions: ${questions}. Say which in a "${cells.check ? "question" : "check"}" column.`;
}

/** Accepts a list of rows, alone or under a key; or a map from a run to its verdict, or to its verdicts by check. */
function readDataRows(path: string): Omit<TableRow<Key>, "others">[] {
  const { value, place, problems } = readDataFile(path, path);
  if (problems.length > 0) throw new InputError(...problems);
  const toRow = (row: Fields, ...at: PropertyKey[]): Omit<TableRow<Key>, "others"> => {
    const missing = COLUMNS.required.find((key) => !hasColumn(Object.keys(row), COLUMNS, key));
    const message = `has no "${missing}". A label is { run, check, verdict }.`;
    if (missing) throw new InputError({ place: place(at), message });
    return { place: place(at), cells: pickCells(mapValues(row, formatCell), COLUMNS) };
  };
  if (Array.isArray(value)) return value.map((row, index) => toRow(fields(row), index));
  const entries = Object.entries(fields(value));
  const [key, rows] = entries.find(([, one]) => Array.isArray(one)) ?? [];
  if (key && Array.isArray(rows)) return rows.map((row, index) => toRow(fields(row), key, index));
  if (hasColumn(Object.keys(fields(value)), COLUMNS, "run")) return [toRow(fields(value))];
  return entries.flatMap(([run, given]) => {
    if (!isFields(given) || given instanceof Numeral) return [toRow({ run, verdict: given }, run)];
    if (hasColumn(Object.keys(given), COLUMNS, "verdict")) return [toRow({ ...given, run }, run)];
    return Object.entries(given).map(([check, verdict]) => toRow({ run, check, verdict }, run, check));
  });
}

function formatCell(value: unknown): string {
  if (value instanceof Numeral) return value.written;
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}
