// Renders a summary as CSV, with a row for each cell. `skilltrial compare` can read it back.
import { formatRegistration } from "../analysis/registration.ts";
import type { Summary } from "../analysis/summary.ts";
import { VERDICTS } from "../model/record.ts";
import { formatCsv } from "../util/csv.ts";
import { escapeControls } from "../util/text.ts";

export function renderCsv({ cells, rehearsal, registration }: Summary): string {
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
    ...(cells.some(({ most_runs }) => most_runs) ? (["most_runs"] as const) : []),
  ] as const;
  const rows = cells.map((cell) => [
    ...columns.map((name) => (typeof cell[name] === "string" ? escapeControls(cell[name]) : (cell[name] ?? 0))),
    ...VERDICTS.map((verdict) => cell.verdicts[verdict]),
    String(rehearsal),
    formatRegistration(registration),
  ]);
  return formatCsv([[...columns, ...VERDICTS, "rehearsal", "registration"], ...rows]);
}
