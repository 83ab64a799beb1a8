// Reads and validates a CSV of counts, which has a row for each case, arm and host.
import { AMOUNTS } from "../../model/measure.ts";
import { InputError, type Problem } from "../../util/errors.ts";
import { LIMITS } from "../../util/limits.ts";
import { groupBy, sum } from "../../util/lists.ts";
import { readTable, type TableRow } from "../../util/table.ts";
import { clip, parseBoolean, withCommas } from "../../util/text.ts";

const HEADINGS = {
  case: ["task", "case", "task id", "case id"],
  arm: ["arm"],
  passes: ["passes", "passed"],
  runs: ["runs"],
  host: ["host"],
  // Our own CSV report has these too.
  measure: ["measure"],
  planned: ["planned"],
  most_runs: ["most runs"],
  rehearsal: ["rehearsal"],
} as const;

export interface Count {
  place: string;
  case: string;
  arm: string;
  /** Empty if the table names none. */
  host: string;
  measure: string;
  passes: number;
  runs: number;
  planned: number;
  /** The runs that a sequential trial would have made had it not stopped. It is 0 for other counts. */
  most_runs: number;
  rehearsal: boolean;
}

export function readCounts(path: string): Count[] {
  const rows = readTable(path, path, { headings: HEADINGS, required: ["case", "arm", "passes", "runs"] });
  const refuse = (message: string): InputError => new InputError({ place: path, message });
  if (rows.length === 0) throw refuse("has no row under its header. Add one for each task and arm.");
  const problems: Problem[] = [];
  const throwIfAny = (found: readonly Problem[]): void => {
    if (found.length > 0) throw new InputError(...found.slice(0, 20));
  };
  const counts = withoutTotals(rows.map((row) => parseCount(row, problems)));
  throwIfAny(problems);
  for (const find of [findBlanks, findDuplicates, findMisspellings]) throwIfAny(find(counts));
  if (sum(counts.map(({ runs }) => runs)) > LIMITS.runs)
    throw refuse(`counts more than ${withCommas(LIMITS.runs)} runs, which is the limit. Split it.`);
  if (counts.some(({ rehearsal }) => rehearsal !== counts[0]?.rehearsal))
    throw refuse("holds both rehearsals and real runs, which never mix. Remove the rows of one kind.");
  return counts;
}

function parseCount({ place, cells }: TableRow<keyof typeof HEADINGS>, problems: Problem[]): Count {
  const number = (column: "passes" | "runs" | "most_runs"): number => {
    const value = parseWholeNumber(cells[column]);
    const found = cells[column] ? `"${clip(cells[column], 40)}"` : "empty";
    const next = cells[column] ? "Write a whole number in plain digits." : "Fill it in, or remove the row.";
    if (Number.isNaN(value)) problems.push({ place, message: `${column} is ${found}. ${next}` });
    return value;
  };
  const [passes, runs] = [number("passes"), number("runs")];
  if (passes > runs)
    problems.push({ place, message: `has more passes (${passes}) than runs (${runs}). Correct one of them.` });
  const measure = parseName(cells.measure) || "pass";
  if (AMOUNTS.includes(measure))
    problems.push({ place, message: `"${measure}" is no count of passes. Compare results folders for it.` });
  const rehearsal = parseBoolean(cells.rehearsal || "false");
  if (rehearsal === null)
    problems.push({ place, message: `rehearsal is "${clip(cells.rehearsal, 40)}". Write true or false.` });
  const names = { case: parseName(cells.case), arm: parseName(cells.arm), host: parseName(cells.host) };
  const planned = Math.max(runs, parseWholeNumber(cells.planned) || 0);
  const most_runs = cells.most_runs ? Math.max(planned, number("most_runs")) : 0;
  return { place, ...names, measure, passes, runs, planned, most_runs, rehearsal: rehearsal === true };
}

/** Normalizes a name, and removes the quote that keeps a spreadsheet from reading it as a formula. */
const parseName = (cell: string): string =>
  cell
    .normalize()
    .replace(/^'(?=[-+=@])/, "")
    .replace(/\s+/g, " ");

/** Parses `3`, `3.0`, `1,200` or `1.2E+03`. All else is NaN, as are `1,000` and `1.000`, which some read as 1. */
function parseWholeNumber(cell: string): number {
  const text = cell.normalize("NFKC").replace(/^'?\+?/, "");
  if (/^\d+[.,]000$/.test(text)) return Number.NaN;
  if (/^[1-9]\d{0,2}([\s'.,]\d{3})+$/.test(text)) return Number(text.replace(/\D/g, ""));
  const value = /^\d+([.,]\d+)?(e\+?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : Number.NaN;
  return Number.isInteger(value) ? value : Number.NaN;
}

/** Drops a spreadsheet's total rows. A case that is named like a total, but whose counts are no sum, is kept. */
function withoutTotals(counts: readonly Count[]): Count[] {
  const isNamedSo = (count: Count): boolean => /^((grand |sub)?totals?|sum|all):?$/i.test(count.case);
  const cases = counts.filter((count) => !isNamedSo(count));
  const byArm = [...groupBy(cases, ({ arm }) => arm).values(), cases].filter(({ length }) => length > 1);
  const sums = new Set(
    byArm.map((own) => `${sum(own.map(({ passes }) => passes))}/${sum(own.map(({ runs }) => runs))}`),
  );
  return counts.filter((count) => !isNamedSo(count) || !sums.has(`${count.passes}/${count.runs}`));
}

function findBlanks(counts: readonly Count[]): Problem[] {
  const hasHosts = counts.some(({ host }) => host);
  return counts.flatMap((count) => {
    const blank = (["case", "arm", "host"] as const).find((key) => !count[key] && (key !== "host" || hasHosts));
    return blank ? { place: count.place, message: `names no ${blank}. Fill it in, or remove the row.` } : [];
  });
}

function findDuplicates(counts: readonly Count[]): Problem[] {
  return [...groupBy(counts, (one) => [one.case, one.arm, one.host, one.measure]).values()].flatMap(
    ([first, again]) => {
      const what = `"${clip(first.case, 40)}" in arm "${clip(first.arm, 40)}"`;
      const next = first.host
        ? "Add them up in one row."
        : 'Add them up in one row, or tell them apart by a "host" column.';
      return again ? { place: again.place, message: `counts ${what} again, after ${first.place}. ${next}` } : [];
    },
  );
}

/** Finds names that differ only in spelling and never share a cell. Read as two names, they would lose cases. */
function findMisspellings(counts: readonly Count[]): Problem[] {
  const plain = (name: string): string => name.normalize("NFKC").toLowerCase().replace(/\.$/, "");
  return (["case", "arm", "host"] as const).flatMap((key) =>
    [...groupBy(counts, (count) => plain(count[key])).values()].flatMap((own) => {
      const other = own.find((count) => count[key] !== own[0][key]);
      const cellOf = (count: Count): unknown => [count.case, count.arm, count.host].map(plain);
      if (!other || groupBy(own, cellOf).size < own.length) return [];
      const spellings = `"${clip(other[key], 40)}" is "${clip(own[0][key], 40)}" at ${own[0].place}`;
      return { place: other.place, message: `the ${key} ${spellings}. Spell them alike.` };
    }),
  );
}
