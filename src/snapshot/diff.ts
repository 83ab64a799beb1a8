import { onDemand } from "../util/on-demand.ts";
import type { Change } from "./change.ts";
import type { Difference } from "./differ.ts";
import { type Entry, entryAt, textOf } from "./tree.ts";

const differ = onDemand<typeof import("diff")>("diff");

export interface FileDiff extends Difference {
  /** In unified form, with its header. */
  text: string;
  added: string[];
}

/** Comparing takes the square of this. Past it, a file is shown as wholly replaced. */
const MOST_EDITS = 4000;

/** The edits of a change, file by file. A file that is binary, too large or was not kept has only a header. */
export function diffOf({ start, final, edits, lost }: Change): FileDiff[] {
  return edits.map(({ path, change }) => {
    const [before, after] = [shown(entryAt(start, path)), lost.includes(path) ? null : shown(entryAt(final, path))];
    const [from, to] = [
      change === "added" ? "/dev/null" : `a/${path}`,
      change === "deleted" ? "/dev/null" : `b/${path}`,
    ];
    const lines = before === null || after === null ? ["(binary or too large to show)"] : hunksOf(before, after);
    const added = lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
    return { path, change, text: [`--- ${from}`, `+++ ${to}`, ...lines, ""].join("\n"), added };
  });
}

function shown(entry: Entry | undefined): string | null {
  if (entry?.kind === "file") return textOf(entry);
  return entry?.kind === "link" ? `${entry.target}\n` : "";
}

function hunksOf(before: string, after: string): string[] {
  const patch =
    before &&
    after &&
    differ().structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MOST_EDITS });
  return (patch ? patch.hunks : [replaced(before, after)]).flatMap(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      lines.length === 0 ? [] : [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines],
  );
}

function replaced(before: string, after: string): import("diff").StructuredPatchHunk {
  const marked = (mark: string, text: string): string[] =>
    text === ""
      ? []
      : text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => mark + line);
  const [gone, come] = [marked("-", before), marked("+", after)];
  const [oldLines, newLines] = [gone.length, come.length];
  return {
    oldStart: Math.min(1, oldLines),
    oldLines,
    newStart: Math.min(1, newLines),
    newLines,
    lines: [...gone, ...come],
  };
}
