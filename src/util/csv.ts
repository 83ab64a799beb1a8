// CSV's own syntax. Its libraries load at first use.

import { errorCode, errorMessage } from "./errors.ts";
import { onDemand } from "./on-demand.ts";

const reader = onDemand<typeof import("csv-parse/sync")>("csv-parse/sync");
const writer = onDemand<typeof import("csv-stringify/sync")>("csv-stringify/sync");

export interface Line {
  number: number;
  cells: string[];
}

/** The lines that hold something, as far as they can be read. */
export function linesOf(
  source: string,
  delimiter: string,
  most?: number,
): { lines: Line[]; broken: { number: number; message: string } | null } {
  const { parse } = reader();
  const lines: Line[] = [];
  let number = 1;
  try {
    parse(source, {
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

/** No cell is read as a formula. */
export function csvText(rows: readonly (readonly (string | number)[])[]): string {
  return writer().stringify([...rows], { escape_formulas: true });
}
