// Parses and writes CSV. The libraries for that are loaded at their first use.
import { errorCode, errorMessage } from "./errors.ts";
import { loadOnDemand } from "./on-demand.ts";

const loadParser = loadOnDemand<typeof import("csv-parse/sync")>("csv-parse/sync");
const loadWriter = loadOnDemand<typeof import("csv-stringify/sync")>("csv-stringify/sync");

export interface CsvLine {
  number: number;
  cells: string[];
}

/** Returns the lines that are not empty, up to line `most`. If the syntax is broken, `broken` says where and why. */
export function parseCsvLines(
  source: string,
  delimiter: string,
  most?: number,
): { lines: CsvLine[]; broken: { number: number; message: string } | null } {
  const lines: CsvLine[] = [];
  let number = 1;
  try {
    loadParser().parse(source, {
      delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      to_line: most,
      on_record(record: string[], { lines: last }) {
        const cells = record.map((cell) => cell.trim());
        if (cells.some(Boolean)) lines.push({ number, cells });
        number = last + 1;
        return null;
      },
    });
    return { lines, broken: null };
  } catch (error) {
    const isOpen = errorCode(error) === "CSV_QUOTE_NOT_CLOSED";
    const message = isOpen ? 'a quote is never closed. Close it; inside quotes, write " twice.' : errorMessage(error);
    return { lines, broken: { number, message } };
  }
}

/** Cells are escaped so that a spreadsheet reads none of them as a formula. */
export function formatCsv(rows: readonly (readonly (string | number)[])[]): string {
  return loadWriter().stringify([...rows], { escape_formulas: true });
}
