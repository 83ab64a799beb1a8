import { MARKS, REHEARSAL } from "../sections/lead.ts";
import { linePainter, type Paint, type Style, table } from "../table.ts";
import { paragraphs, STYLES, type TerminalOptions } from "../terminal.ts";
import type { FileChange, Mark, Timeline, TimelineCall, TimelineTurn } from "./model.ts";
import { diffLineKind, MARK_LABELS, type Ruling, rulingsOn, turnTitle, usageOf } from "./words.ts";

const DIFF_STYLES = { added: "green", removed: "red", hunk: "dim", context: undefined } as const;

export function renderTimeline(timeline: Timeline, { colour = false }: TerminalOptions = {}): string {
  const paint = linePainter(colour);
  const { name, record, prompt, expected, marks, turns, diff, stderr, notes } = timeline;
  const on = [record.host, record.host_version, record.model && `(${record.model})`].filter(Boolean).join(" ");
  const titled = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint(title, "bold"), ...indented(lines)] : [];
  const rulings = rulingsOn(record);
  const observed = rulings.filter(({ kind }) => kind === "observation");
  const verdicts = rulings.filter(({ kind }) => kind !== "observation");
  return paragraphs([
    record.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
    [
      `${paint(name, "bold")}  ${paint(`${record.id} on ${on}`, "dim")}`,
      paint(usageOf(record).join("; ")),
      ...(expected ? [paint(expected)] : []),
    ],
    titled("Prompt", quoted(prompt ?? "", paint)),
    marks.map((mark) => markLine(mark, paint)),
    ...turns.map((turn) => turnLines(turn, paint)),
    titled("The host's stderr", quoted(stderr ?? "", paint, "dim")),
    titled("Diff", diff?.length === 0 ? ["No file changed."] : (diff ?? []).flatMap((file) => fileLines(file, paint))),
    titled("Observed", rulingLines(observed, paint)),
    titled("Verdicts", rulingLines(verdicts, paint)),
    notes.map((note) => paint(`Note: ${note}`, "yellow")),
  ]);
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const linesOf = (text: string): string[] => (text ? text.replaceAll("\t", "    ").split("\n") : []);

/** Behind a bar, so that no text of an agent's can pass for a line of ours. */
function quoted(text: string, paint: Paint, style?: Style): string[] {
  return linesOf(text).map((line) => `${paint("│", "dim")} ${paint(line, style)}`.trimEnd());
}

function markLine({ kind, text }: Mark, paint: Paint): string {
  return `${paint(`◆ ${MARK_LABELS[kind]}:`, "cyan")} ${paint(text)}`;
}

function turnLines(turn: TimelineTurn, paint: Paint): string[] {
  const body = [
    ...quoted(turn.text, paint),
    ...turn.calls.flatMap((call) => callLines(call, paint)),
    ...turn.marks.map((mark) => markLine(mark, paint)),
  ];
  const lines = [paint(turnTitle(turn), "bold"), ...indented(body)];
  return turn.subagent === null ? lines : indented(indented(lines));
}

function callLines({ tool, input, nested, outcome, output }: TimelineCall, paint: Paint): string[] {
  const [first = "", ...rest] = input.split("\n");
  const ending = outcome === "ok" ? "" : ` ${paint(`(${outcome})`, outcome === "background" ? "yellow" : "red")}`;
  const lines = [
    `→ ${paint(tool, "bold")} ${paint(first)}${ending}`,
    ...rest.map((line) => `  ${paint("┆", "dim")} ${paint(line)}`),
    ...indented(quoted(output, paint, "dim")),
  ];
  return nested ? indented(lines) : lines;
}

function fileLines({ path, change, text }: FileChange, paint: Paint): string[] {
  const lines = linesOf(text).map((line) => paint(line, DIFF_STYLES[diffLineKind(line)]));
  return [`${paint(path)} ${paint(`(${change})`, "dim")}`, ...indented(lines)];
}

function rulingLines(rulings: readonly Ruling[], paint: Paint): string[] {
  const rows = rulings.flatMap(({ name, result, tone, reason }) => {
    const [first = "", ...rest] = reason.split("\n");
    return [
      [tone ? paint(`${MARKS[tone]} ${result}`, STYLES[tone]) : `  ${result}`, paint(name), paint(first)],
      ...rest.map((line) => ["", "", paint(line)]),
    ];
  });
  // `table` takes its first row for headings.
  return rows.length > 0 ? table([["", "", ""], ...rows]).slice(1) : [];
}
