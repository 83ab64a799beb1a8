// Renders a summary as CSV, with a row for each cell. `skilltrial compare` can read it back.
import { formatRegistration } from "../analysis/registration.ts";
import type { Summary } from "../analysis/summary.ts";
import { VERDICTS } from "../model/record.ts";
import { formatCsv } from "../util/csv.ts";
import { escapeControls } from "../util/text.ts";

export function renderCsv({ cells, rehearsal, registration, totals }: Summary): string {
  const columns = [
    "case",
    "arm",
    "host",
    "passes",
    "runs",
    "measure",
    "planned",
    "errors",
    "missing",
    "timeouts",
    "undecided",
  ] as const;
  const rows = cells.map((cell) => [
    ...columns.map((name) => (typeof cell[name] === "string" ? escapeControls(cell[name]) : cell[name])),
    ...VERDICTS.map((verdict) => cell.verdicts[verdict]),
    String(rehearsal),
    formatRegistration(registration),
    ...(totals.reused ? [cell.reused ?? 0] : []),
  ]);
  return formatCsv([
    [...columns, ...VERDICTS, "rehearsal", "registration", ...(totals.reused ? ["reused_not_interleaved"] : [])],
    ...rows,
  ]);
}
