// Renders a summary for a terminal: the answer, the ladder and the next steps, and on request every table.
import type { Summary } from "../analysis/summary.ts";
import { plural, shellQuote } from "../util/text.ts";
import { type Headline, listAllHeadlines, listHeadlines, listTellingComparisons } from "./sections/headline.ts";
import { buildSections, buildSplitSection, describeErrors } from "./sections/index.ts";
import {
  buildGatesSection,
  buildHeading,
  buildLadderSection,
  describeComparison,
  listAdvice,
  MARKS,
  qualifyAdvice,
  REHEARSAL,
  TONES,
} from "./sections/lead.ts";
import { describeTotals } from "./sections/rates.ts";
import { getCellText, type Section, type TableCell } from "./sections/section.ts";
import { buildSkillsSection } from "./sections/skills.ts";
import { formatTable, makeLinePainter, type Paint, wrapLine } from "./table.ts";

export interface TerminalOptions {
  colour?: boolean;
  /** The terminal's columns, to which a report's lines and tables are wrapped. Default: no limit. */
  width?: number;
  /** False leaves out the tables, as the command line does without `--details`. Default: true. */
  details?: boolean;
  /** The results folder, for the commands that the report offers. Without it they name none, and so mean the newest. */
  folder?: string;
}

export const STYLES = { good: "green", bad: "red", unsure: "yellow" } as const;

/** The most next steps, and the most comparisons, that a report without its tables has. */
const MOST_SHORT = 8;
const VERDICT_ORDER = ["worse", "better", "inconclusive"];

export function renderTerminal(summary: Summary, options: TerminalOptions = {}): string {
  const { colour = false, width, details = true, folder } = options;
  const paint = makeLinePainter(colour);
  const formatCommand = (name: string, last: string): string =>
    ["skilltrial", name, ...(folder === undefined ? [] : [folder]), last].map(shellQuote).join(" ");
  const offerRun = (run: string | null): string[] => (run ? [paint(formatCommand("show", run), "cyan")] : []);
  const { title, scope, moment } = buildHeading(summary);
  // The ladder's advice is printed as the next steps.
  const opening = [...buildLadderSection(summary).map((one) => ({ ...one, lines: [] })), ...buildGatesSection(summary)];
  const tables = listTables(summary, details).filter((one) => !opening.some((other) => other.title === one.title));
  const errors = describeErrors(summary).flatMap((line, index) => [
    paint(line, "red"),
    ...offerRun(summary.errors[index]?.run ?? null).map((command) => `  ${command}`),
  ]);
  return formatParagraphs(
    [
      summary.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
      paintHeadlines(details ? listAllHeadlines(summary) : listHeadlines(summary), paint),
      ...opening.map((section) => paintSection(section, paint, width)),
      paintSteps(summary, details, paint, offerRun),
      details ? [] : paintComparisons(summary, paint),
      ...tables.map((section) => paintSection(section, paint, width)),
      errors,
      summary.notes.map((note) => paint(`Note: ${note}`, "yellow")),
      [
        `${paint(title, "bold")}${paint(`: ${scope}`)}${summary.complete ? "" : paint("  INCOMPLETE", "red")}`,
        ...(details
          ? [moment && paint(moment)].filter((line) => line !== null)
          : [
              paint(describeTotals(summary).join(" ")),
              `For every table: ${paint(formatCommand("report", "--details"), "cyan")}`,
            ]),
      ],
    ],
    width,
  );
}

/** Without `details`, there are only the tables that `--by` asks for. */
function listTables(summary: Summary, details: boolean): Section[] {
  if (details) return Object.values(buildSections(summary)).flat();
  return [...(summary.split?.by === "skill" ? buildSkillsSection(summary) : []), ...buildSplitSection(summary)];
}

export function paintHeadlines(headlines: readonly Headline[], paint: Paint): string[] {
  return headlines.flatMap(({ sentence, detail, tone }) => [
    paint(sentence, tone ? STYLES[tone] : "bold"),
    ...(detail ? [`  ${paint(detail, "dim")}`] : []),
  ]);
}

function paintSteps(
  summary: Summary,
  details: boolean,
  paint: Paint,
  offerRun: (run: string | null) => string[],
): string[] {
  const all = listAdvice(summary.ladders, summary.hosts);
  const shown = details ? all : all.slice(0, MOST_SHORT);
  if (shown.length === 0) return [];
  const lines = shown.flatMap(({ who, state, advice, run }) => {
    const tone = TONES[state] ?? "unsure";
    return [
      paint(`${MARKS[tone]} ${who}`, STYLES[tone]),
      ...[paint(advice), ...offerRun(run)].map((line) => `  ${line}`),
    ];
  });
  const legend = [
    all.length > shown.length && "There are more steps, which --details shows.",
    ...qualifyAdvice(shown, summary),
  ].flatMap((line) => (line ? paint(line, "dim") : []));
  return [paint("Next steps", "bold"), ...[...lines, ...legend].map((line) => `  ${line}`)];
}

/** The comparisons that the short report cannot do without: those with a caveat, and those that no answer stands for. */
function paintComparisons(summary: Summary, paint: Paint): string[] {
  const { answers } = summary;
  const needed = listTellingComparisons(summary).filter(
    ({ arm, over, host, measure, cases, tags, caveats, planned }) => {
      const isAnswered =
        measure === "pass" &&
        !cases &&
        !tags &&
        answers.some((one) => one.host === host && [arm, over].every((name) => name === one.arm || name === one.over));
      return !isAnswered || caveats.length > 0 || planned === false;
    },
  );
  const rest = needed.length - MOST_SHORT;
  const legend = rest > 0 ? [`--details shows ${plural(rest, "more comparison")}.`] : [];
  // Where some must be left out, the findings stay.
  if (rest > 0) needed.sort((a, b) => VERDICT_ORDER.indexOf(a.verdict) - VERDICT_ORDER.indexOf(b.verdict));
  const lines = [...needed.slice(0, MOST_SHORT).map(describeComparison), ...legend];
  const section = { title: "Comparisons", headings: null, rows: [], right: [], lines, legend: [] };
  return needed.length > 0 ? paintSection(section, paint) : [];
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
