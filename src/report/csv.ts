// Renders a summary as CSV, with a row for each cell. `skilltrial compare` can read it back.
import { countPairs, type Preference } from "../analysis/preferences.ts";
import { formatRegistration } from "../analysis/registration.ts";
import type { CellSummary } from "../analysis/rows.ts";
import type { Summary } from "../analysis/summary.ts";
import { VERDICTS } from "../model/record.ts";
import { formatCsv } from "../util/csv.ts";
import { groupBy } from "../util/lists.ts";
import { escapeControls } from "../util/text.ts";
import { describePair } from "./sections/preferences.ts";

export function renderCsv({ cells, rehearsal, registration, totals, pairwise = [] }: Summary): string {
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
  const questions = [...groupBy(pairwise, ({ measure, over }) => [measure, over]).values()];
  const rows = cells.map((cell) => [
    ...columns.map((name) => (typeof cell[name] === "string" ? escapeControls(cell[name]) : (cell[name] ?? 0))),
    ...VERDICTS.map((verdict) => cell.verdicts[verdict]),
    String(rehearsal),
    formatRegistration(registration),
    ...(totals.reused ? [cell.reused ?? 0] : []),
    ...questions.flatMap((own) => listPairCells(cell, own)),
  ]);
  const judged = questions.flatMap(([{ measure, over }]) =>
    PAIR_COLUMNS.map((name) => `${measure} over ${over}: ${name}`),
  );
  const reused = totals.reused ? ["reused_not_interleaved"] : [];
  return formatCsv([[...columns, ...VERDICTS, "rehearsal", "registration", ...reused, ...judged], ...rows]);
}

const PAIR_COLUMNS = ["wins", "ties", "losses", "unmeasured", "question", "reasons"] as const;

/** Fills the columns of one pairwise question and `over` arm. They are empty for a cell that has no such pair. */
function listPairCells(cell: CellSummary, preferences: readonly Preference[]): (string | number)[] {
  const own = preferences.find(({ arm, host }) => arm === cell.arm && host === cell.host);
  const pairs = own?.pairs.filter((pair) => pair.case === cell.case) ?? [];
  if (!own || pairs.length === 0) return PAIR_COLUMNS.map(() => "");
  const reasons = pairs.map((pair) => describePair(pair).join(": ")).join(" | ");
  const values = { ...countPairs(pairs), question: escapeControls(own.question), reasons: escapeControls(reasons) };
  return PAIR_COLUMNS.map((name) => values[name]);
}
