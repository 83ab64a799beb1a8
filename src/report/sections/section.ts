export type Tone = "good" | "bad" | "unsure";

export type Cell = string | { text: string; tone?: Tone };

/** A titled table with some lines under it, which each format lays out in its own way. All its text is plain. */
export interface Section {
  title: string;
  headings: string[] | null;
  rows: Cell[][];
  /** The columns that hold numbers. */
  right: number[];
  /** What the table comes to. */
  lines: Cell[];
  /** How to read it. */
  legend: string[];
}

export const textOf = (cell: Cell | undefined): string => (typeof cell === "object" ? cell.text : (cell ?? ""));

/** Nothing if it has no row. A column that is empty below its heading is left out, and so are the rows past `most`. */
export function section({
  most = Number.POSITIVE_INFINITY,
  ...given
}: Partial<Section> & Pick<Section, "title" | "rows"> & { most?: number }): Section[] {
  const { title, headings = null, right = [], lines = [], legend = [] } = given;
  const rows = given.rows.slice(0, most);
  const columns = [...(rows[0] ?? []).keys()].filter((column) => rows.some((row) => textOf(row[column])));
  const kept = <T>(cells: readonly T[]): T[] => cells.filter((_, column) => columns.includes(column));
  const rest = given.rows.length - rows.length;
  if (rows.length === 0) return [];
  return [
    {
      title,
      headings: headings && kept(headings),
      rows: rows.map(kept),
      right: right.map((column) => columns.indexOf(column)),
      lines,
      legend: [...(rest > 0 ? [`And ${rest} more: see \`skilltrial report --format json\`.`] : []), ...legend],
    },
  ];
}

/** The columns from `first` on. */
export const from = (first: number, headings: readonly string[]): number[] => [...headings.keys()].slice(first);
