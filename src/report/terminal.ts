// Renders a summary for a terminal.
import type { Summary } from "../analysis/summary.ts";
import { listAnswerLines } from "./sections/answers.ts";
import { buildSections, describeErrors } from "./sections/index.ts";
import { buildHeading, REHEARSAL } from "./sections/lead.ts";
import { getCellText, type Section, type TableCell } from "./sections/section.ts";
import { formatTable, makeLinePainter, type Paint, wrapLine } from "./table.ts";

export interface TerminalOptions {
  colour?: boolean;
  /** The terminal's columns, to which a report's lines and tables are wrapped. Default: no limit. */
  width?: number;
}

export const STYLES = { good: "green", bad: "red", unsure: "yellow" } as const;

export function renderTerminal(summary: Summary, { colour = false, width }: TerminalOptions = {}): string {
  const paint = makeLinePainter(colour);
  const { title, scope, moment } = buildHeading(summary);
  const { lead, details } = buildSections(summary);
  return formatParagraphs(
    [
      summary.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
      [
        `${paint(title, "bold")}${paint(`: ${scope}`)}${summary.complete ? "" : paint("  INCOMPLETE", "red")}`,
        ...(moment ? [paint(moment)] : []),
      ],
      paintAnswers(summary, paint),
      ...[...lead, ...details].map((section) => paintSection(section, paint, width)),
      describeErrors(summary).map((line) => paint(line, "red")),
      summary.notes.map((note) => paint(`Note: ${note}`, "yellow")),
    ],
    width,
  );
}

export function paintAnswers({ answers }: Pick<Summary, "answers">, paint: Paint): string[] {
  return listAnswerLines(answers).flatMap(({ sentence, detail, tone }) => [
    paint(sentence, tone ? STYLES[tone] : "bold"),
    `  ${paint(detail, "dim")}`,
  ]);
}

export function formatParagraphs(all: readonly (readonly string[])[], width?: number): string {
  const fit = (lines: readonly string[]): readonly string[] =>
    width ? lines.flatMap((line) => line.split("\n")).flatMap((line) => wrapLine(line, width)) : lines;
  return `${all.flatMap((lines) => (lines.length > 0 ? [fit(lines).join("\n")] : [])).join("\n\n")}\n`;
}

export function paintSection(
  { title, headings, rows, right, lines, legend }: Section,
  paint: Paint,
  width?: number,
): string[] {
  const painted = (cell: TableCell): string =>
    paint(
      getCellText(cell).replaceAll("\n", " "),
      typeof cell === "object" && cell.tone ? STYLES[cell.tone] : undefined,
    );
  const cells = rows.map((row) => row.map(painted));
  if (headings) cells.unshift(headings.map((text) => paint(text, "dim")));
  const body = [
    ...formatTable(cells, right, width && width - 2),
    ...legend.map((line) => paint(line, "dim")),
    ...lines.map(painted),
  ];
  return [paint(title, "bold"), ...body.map((line) => line && `  ${line}`)];
}
