// Renders a summary for a terminal.
import type { Summary } from "../analysis/summary.ts";
import { errorLines, sectionsOf } from "./sections/index.ts";
import { heading, REHEARSAL } from "./sections/lead.ts";
import { type Cell, type Section, textOf } from "./sections/section.ts";
import { linePainter, type Paint, table } from "./table.ts";

export interface TerminalOptions {
  colour?: boolean;
}

export const STYLES = { good: "green", bad: "red", unsure: "yellow" } as const;

export function renderTerminal(summary: Summary, { colour = false }: TerminalOptions = {}): string {
  const paint = linePainter(colour);
  const { title, scope, moment } = heading(summary);
  const { lead, details } = sectionsOf(summary);
  return paragraphs([
    summary.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
    [
      `${paint(title, "bold")}${paint(`: ${scope}`)}${summary.complete ? "" : paint("  INCOMPLETE", "red")}`,
      ...(moment ? [paint(moment)] : []),
    ],
    ...[...lead, ...details].map((section) => sectionLines(section, paint)),
    errorLines(summary).map((line) => paint(line, "red")),
    summary.notes.map((note) => paint(`Note: ${note}`, "yellow")),
  ]);
}

export function paragraphs(all: readonly (readonly string[])[]): string {
  return `${all.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n")}\n`;
}

export function sectionLines({ title, headings, rows, right, lines, legend }: Section, paint: Paint): string[] {
  const painted = (cell: Cell): string =>
    paint(textOf(cell).replaceAll("\n", " "), typeof cell === "object" && cell.tone ? STYLES[cell.tone] : undefined);
  const cells = rows.map((row) => row.map(painted));
  if (headings) cells.unshift(headings.map((text) => paint(text, "dim")));
  const body = [...table(cells, right), ...legend.map((line) => paint(line, "dim")), ...lines.map(painted)];
  return [paint(title, "bold"), ...body.map((line) => `  ${line}`)];
}
