// Explains why text rules and the judge cannot read a file: it is not text, is too large, or is not in the evidence.

import { findDocumentFormat } from "../../documents/document.ts";
import type { Change } from "../../snapshot/change.ts";
import { type FileEntry, findTreeEntry } from "../../snapshot/tree.ts";
import { findBinaryKind } from "../../util/encoding.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";

export const USE_A_COMMAND = 'Use a "command" check that opens such a file with a program, or leave it out of "path"';

export function describeLostFile(path: string, { withheld }: Change): string {
  if (withheld?.includes(path)) return `${path} holds a secret, so the evidence did not keep it`;
  return `${path} could not be read, or was too large to keep in the evidence`;
}

/** Says why a file cannot be read as text, in a clause that names it. Null if it can be read. */
export function explainUnreadable(file: FileEntry, mostBytes: number = LIMITS.documentBytes): string | null {
  if (file.size > mostBytes) return `${file.path} is too large to read as text (over ${formatMegabytes(mostBytes)})`;
  const kind = findBinaryKind(file.read());
  return kind && `${file.path} is a binary file${kind === "other" ? "" : ` (${kind})`}`;
}

/**
 * Whether a stored detail says that a document, or an image for the judge, could not be read because it is binary. A
 * release that could not read such files wrote it, so the run should be scored again. A `diff` check cannot read them
 * in any release, so its detail does not count.
 */
export function reportsReadableFileAsUnreadable(detail: string): boolean {
  const names = [...detail.matchAll(/(\.\w+) is (?:a binary file|too large to read as text)/g)].map(
    ([, end = ""]) => end,
  );
  const isImage = (name: string): boolean => /png|jpe?g|gif|webp/i.test(name) && detail.includes("judge was not asked");
  return !detail.startsWith("the diff lacks") && names.some((name) => findDocumentFormat(name) || isImage(name));
}

/** Says why the diff shows no lines of an edited file. Null if it shows them. */
export function explainMissingDiff(path: string, change: Change): string | null {
  if (change.lost.includes(path)) return describeLostFile(path, change);
  return (
    listFileVersions(path, change)
      .map((file) => explainUnreadable(file))
      .find(Boolean) ?? null
  );
}

/** Lists the file at `path` as it was after the run and before it, leaving out a version that does not exist. */
export function listFileVersions(path: string, { start, final }: Change): FileEntry[] {
  return [final, start].flatMap((tree) => {
    const entry = findTreeEntry(tree, path);
    return entry?.kind === "file" ? [entry] : [];
  });
}
