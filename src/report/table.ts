// Colours text and lays out tables for a terminal.
import { stripVTControlCharacters, styleText } from "node:util";
import { sum } from "../util/lists.ts";
import { loadOnDemand } from "../util/on-demand.ts";
import { escapeControls } from "../util/text.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Makes text safe for a terminal, and styles it if the terminal takes colour. */
export type Paint = (text: string, style?: Style) => string;

export function makePainter(colour: boolean): Paint {
  return (text, style) =>
    colour && style ? styleText(style, escapeControls(text), { validateStream: false }) : escapeControls(text);
}

/** A painter that turns newlines into spaces, for text that must not begin a line of its own. */
export function makeLinePainter(colour: boolean): Paint {
  const paint = makePainter(colour);
  return (text, style) => paint(text.replaceAll("\n", " "), style);
}

const stringWidth = loadOnDemand<typeof import("string-width")>("string-width", { isNeededByBatches: true });
export const measureWidth = (painted: string): number => stringWidth().default(painted);

const wrapAnsi = loadOnDemand<typeof import("wrap-ansi")>("wrap-ansi");

const wrap = (painted: string, width: number): string[] =>
  measureWidth(painted) <= width ? [painted] : wrapAnsi().default(painted, width, { hard: true }).split("\n");

/** The bar, painted or not, that `show` puts before each line of an agent's text. */
const BAR = /^(?:\p{Cc}\[\d+m)?[│┆](?:\p{Cc}\[\d+m)? /u;

/**
 * Breaks a painted line so that it fits `width`. What is carried over is indented a little more than the line, or gets
 * the same bar. A line that is a command of ours stays whole, so that it can be copied.
 */
export function wrapLine(line: string, width: number): string[] {
  if (line.length <= width / 2 || measureWidth(line) <= width) return [line];
  const text = line.trimStart();
  if (/^(For every table: )?skilltrial (show|report) /.test(stripVTControlCharacters(text))) return [line];
  const indent = " ".repeat(line.length - text.length);
  const [bar = ""] = BAR.exec(text) ?? [];
  return wrap(text.slice(bar.length), Math.max(1, width - indent.length - 2)).map(
    (part, index) => indent + (bar || (index > 0 ? "  " : "")) + part,
  );
}

/** A column is narrowed no further than to its longest word, within these bounds. */
const NARROWEST = { least: 10, most: 36 };
const GAP = "  ";

interface Column {
  index: number;
  /** The width of its widest cell. */
  size: number;
  narrowest: number;
}

/**
 * Lays out painted cells in columns, two spaces apart. A column that is empty below its heading is left out. To fit
 * `width`, the widest cells are wrapped. If that is not enough, the last columns go below, beside those that name a row.
 */
export function formatTable(
  rows: readonly (readonly string[])[],
  rightAligned: readonly number[] = [],
  width = Number.POSITIVE_INFINITY,
): string[] {
  const body = rows.slice(1);
  const findWidest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, measureWidth(text)), 0);
  const columns = [...(rows[0] ?? []).keys()]
    .filter((index) => body.length === 0 || body.some((row) => row[index]))
    .map((index): Column => {
      const cells = rows.map((row) => row[index] ?? "");
      const size = findWidest(cells);
      const word = Number.isFinite(width) ? findWidest(cells.flatMap((cell) => cell.split(" "))) : size;
      const half = Math.floor((width - GAP.length) / 2);
      return { index, size, narrowest: Math.min(size, half, NARROWEST.most, Math.max(word, NARROWEST.least)) };
    });
  const narrow = ({ size, narrowest }: Column, cap: number): number => Math.max(narrowest, Math.min(size, cap));
  const fits = (block: Column[], cap: number): boolean =>
    sum(block.map((column) => narrow(column, cap) + GAP.length)) - GAP.length <= width;
  const blocks = [columns.slice(0, 1)];
  for (const column of columns.slice(1)) {
    const last = blocks.at(-1) ?? [];
    if (fits([...last, column], 0)) last.push(column);
    else {
      const keys = columns.slice(0, Math.min(countKeyColumns(rows, columns), columns.indexOf(column)));
      while (!fits([...keys, column], 0) && keys.length > 1) keys.shift();
      blocks.push([...keys, column]);
    }
  }
  return blocks.flatMap((block, number) => {
    let cap = Math.min(width, Math.max(0, ...block.map(({ size }) => size)));
    while (cap > 0 && !fits(block, cap)) cap--;
    const sized = block.map((column) => ({ ...column, size: narrow(column, cap) }));
    return [...(number > 0 ? [""] : []), ...rows.flatMap((row) => formatRow(row, sized, rightAligned))];
  });
}

/** How many of the first columns it takes to tell the rows apart. */
function countKeyColumns(rows: readonly (readonly string[])[], columns: readonly Column[]): number {
  const isKey = ({ index }: Column): boolean =>
    new Set(rows.map((row) => row.slice(0, index + 1).join("\n"))).size === rows.length;
  return Math.max(1, columns.findIndex(isKey) + 1);
}

function formatRow(row: readonly string[], columns: readonly Column[], rightAligned: readonly number[]): string[] {
  const cells = columns.map(({ index, size }) => wrap(row[index] ?? "", size));
  return Array.from({ length: Math.max(1, ...cells.map(({ length }) => length)) }, (_, line) =>
    columns
      .map(({ index, size }, position) => {
        const cell = cells[position]?.[line] ?? "";
        const padding = " ".repeat(Math.max(0, size - measureWidth(cell)));
        return rightAligned.includes(index) ? padding + cell : cell + padding;
      })
      .join(GAP)
      .trimEnd(),
  );
}
