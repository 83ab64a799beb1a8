// Shows the edits of a run as unified diffs, file by file.
import { loadOnDemand } from "../util/on-demand.ts";
import type { Change } from "./change.ts";
import type { Difference } from "./differ.ts";
import { decodeEntry, findTreeEntry, type TreeEntry } from "./tree.ts";

const loadDiff = loadOnDemand<typeof import("diff")>("diff");

export interface FileDiff extends Difference {
  /** The file's diff, with its header. */
  text: string;
  added: string[];
}

/** Stands for the content of a file that is not text, in a diff and in what the judge is shown. */
export const NOT_SHOWN = "(binary or too large to show)";

/** The time to compare grows with the square of the edits. Past this many, a file is shown as wholly replaced. */
const MOST_EDITS = 4000;

/** A file that is binary, too large or was not kept gets a header and no hunks. */
export function diffChange({ start, final, edits, lost }: Change): FileDiff[] {
  return edits.map(({ path, change }) => {
    const before = readContent(findTreeEntry(start, path));
    const after = lost.includes(path) ? null : readContent(findTreeEntry(final, path));
    const from = change === "added" ? "/dev/null" : `a/${path}`;
    const to = change === "deleted" ? "/dev/null" : `b/${path}`;
    const lines = before === null || after === null ? [NOT_SHOWN] : formatHunks(before, after);
    const added = lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
    return { path, change, text: [`--- ${from}`, `+++ ${to}`, ...lines, ""].join("\n"), added };
  });
}

function readContent(entry: TreeEntry | undefined): string | null {
  if (entry?.kind === "file") return decodeEntry(entry);
  return entry?.kind === "link" ? `${entry.target}\n` : "";
}

function formatHunks(before: string, after: string): string[] {
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const patch = before && after && loadDiff().structuredPatch("", "", before, after, "", "", options);
  if (!patch) return formatReplacement(before, after);
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}

function formatReplacement(before: string, after: string): string[] {
  const split = (text: string): string[] => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));
  const formatRange = ({ length }: string[]): string => `${Math.min(1, length)},${length}`;
  const removed = split(before).map((line) => `-${line}`);
  const added = split(after).map((line) => `+${line}`);
  return before || after ? [`@@ -${formatRange(removed)} +${formatRange(added)} @@`, ...removed, ...added] : [];
}
