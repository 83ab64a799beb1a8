// Renders one run's timeline for a terminal, as `skilltrial show` prints it.
import { MARKS, REHEARSAL } from "../sections/lead.ts";
import { formatTable, makeLinePainter, type Paint, type Style } from "../table.ts";
import { formatParagraphs, STYLES, type TerminalOptions } from "../terminal.ts";
import type { Explanation, FileChange, Mark, Timeline, TimelineCall, TimelineTurn } from "./model.ts";
import {
  classifyDiffLine,
  describeUsage,
  formatReplyTitle,
  formatTurnTitle,
  listRulings,
  MARK_LABELS,
  type Ruling,
} from "./words.ts";

const DIFF_STYLES = { added: "green", removed: "red", hunk: "dim", context: undefined } as const;

export function renderTimeline(timeline: Timeline, { colour = false, width }: TerminalOptions = {}): string {
  const paint = makeLinePainter(colour);
  const { name, record, prompt, expected, marks, turns, diff, stderr, notes } = timeline;
  const on = [record.host, record.host_version, record.model && `(${record.model})`].filter(Boolean).join(" ");
  const addTitle = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint(title, "bold"), ...indent(lines)] : [];
  const rulings = listRulings(timeline);
  const observed = rulings.filter(({ kind }) => kind === "observation");
  const verdicts = rulings.filter(({ kind }) => kind !== "observation");
  return formatParagraphs(
    [
      record.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
      [
        `${paint(name, "bold")}  ${paint(`${record.id} on ${on}`, "dim")}`,
        paint(describeUsage(record).join("; ")),
        ...(expected ? [paint(expected)] : []),
      ],
      addTitle("Prompt", quote(prompt ?? "", paint)),
      marks.map((mark) => renderMark(mark, paint)),
      ...turns.flatMap((turn) => [
        renderTurn(turn, paint),
        ...turn.replies.map((reply) => addTitle(formatReplyTitle(reply), quote(reply.text, paint))),
      ]),
      timeline.user_ending ? [paint(timeline.user_ending, "dim")] : [],
      addTitle("The host's stderr", quote(breakAtReturns(stderr ?? ""), paint, "dim")),
      addTitle(
        "Diff",
        diff?.length === 0 ? ["No file changed."] : (diff ?? []).flatMap((file) => renderFile(file, paint)),
      ),
      addTitle("Observed", renderRulings(observed, paint)),
      addTitle("Verdicts", renderRulings(verdicts, paint)),
      notes.map((note) => paint(`Note: ${note}`, "yellow")),
    ],
    width,
  );
}

const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const splitLines = (text: string): string[] => (text ? text.replaceAll("\t", "    ").split("\n") : []);

/** A program such as curl redraws a line after a carriage return. Each redrawing gets a line of its own. */
const breakAtReturns = (output: string): string => output.replace(/^\r+/, "").replace(/\r+\n?\r*|\n\r+/g, "\n");

/** Puts a bar before each line, so that an agent's text cannot be mistaken for ours. */
function quote(text: string, paint: Paint, style?: Style): string[] {
  return splitLines(text).map((line) => `${paint("│", "dim")} ${paint(line, style)}`.trimEnd());
}

function renderMark({ kind, text }: Mark, paint: Paint): string {
  return `${paint(`◆ ${MARK_LABELS[kind]}:`, "cyan")} ${paint(text)}`;
}

function renderTurn(turn: TimelineTurn, paint: Paint): string[] {
  const body = [
    ...quote(turn.text, paint),
    ...turn.calls.flatMap((call) => renderCall(call, paint)),
    ...turn.marks.map((mark) => renderMark(mark, paint)),
  ];
  const lines = [paint(formatTurnTitle(turn), "bold"), ...indent(body)];
  return turn.subagent === null ? lines : indent(indent(lines));
}

function renderCall({ tool, input, nested, mocked, outcome, output }: TimelineCall, paint: Paint): string[] {
  const [first = "", ...rest] = input.split("\n");
  const ending = outcome === "ok" ? "" : ` ${paint(`(${outcome})`, outcome === "background" ? "yellow" : "red")}`;
  const lines = [
    `→ ${paint(mocked ? `mock ${tool}` : tool, "bold")} ${paint(first)}${ending}`,
    ...rest.map((line) => `  ${paint("┆", "dim")} ${paint(line)}`),
    ...indent(quote(breakAtReturns(output), paint, "dim")),
  ];
  return nested ? indent(lines) : lines;
}

function renderFile({ path, change, text }: FileChange, paint: Paint): string[] {
  const lines = splitLines(text).map((line) => paint(line, DIFF_STYLES[classifyDiffLine(line)]));
  return [`${paint(path)} ${paint(`(${change})`, "dim")}`, ...indent(lines)];
}

function renderRulings(rulings: readonly Ruling[], paint: Paint): string[] {
  const rows = rulings.map(({ name, result, tone, reason }) => {
    const [first = "", ...rest] = breakAtReturns(reason).split("\n");
    return [
      [tone ? paint(`${MARKS[tone]} ${result}`, STYLES[tone]) : `  ${result}`, paint(name), paint(first)],
      ...rest.map((line) => ["", "", paint(line)]),
    ];
  });
  // `formatTable` treats its first row as headings, so it is given a blank one.
  const lines = rows.length > 0 ? formatTable([["", "", ""], ...rows.flat()]).slice(1) : [];
  return rulings.flatMap(({ explanations }, index) => [
    ...lines.splice(0, rows[index]?.length),
    ...indent(indent(explanations.flatMap((one) => renderExplanation(one, paint)))),
  ]);
}

function renderExplanation({ kind, title, text, nested }: Explanation, paint: Paint): string[] {
  const isInline = kind !== "test" && kind !== "line" && text !== "" && !text.includes("\n");
  const lines = isInline
    ? [`${paint(`${title}:`, "bold")} ${paint(text)}`]
    : [paint(title, "bold"), ...quote(kind === "test" ? breakAtReturns(text) : text, paint)];
  return nested ? indent(lines) : lines;
}
