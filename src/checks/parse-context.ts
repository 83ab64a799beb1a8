// What parsing a check needs from the trial file that holds it. trial/checks.ts implements this.
import type { Fields } from "../model/json.ts";
import { type FilesInput, listOf, type TextInput } from "../model/schema-values.ts";
import { climbsOut } from "../snapshot/tree.ts";

/** The keys that lead to a value in the trial file, from which a mistake gets its line number. */
export type KeyPath = readonly PropertyKey[];

/** Each method that reads a file reports a missing or invalid one itself. */
export interface ParseContext {
  /** Records a mistake. Parsing goes on, so that the user sees all the mistakes at once. */
  report(at: KeyPath, message: string): void;
  /** Returns a text that is written in place or as `{ file: PATH }`, or null after a mistake. */
  readText(given: TextInput | undefined, at: KeyPath): string | null;
  /** Returns a JSON Schema that is written in place or named by its path, or null if there is none that is valid. */
  readSchema(given: string | Fields | undefined, at: KeyPath): Fields | null;
  /** Snapshots files that graders may read and runs may not, and returns the snapshot's hash. */
  snapshotHidden(files: FilesInput, at: KeyPath): string;
}

/** Returns one path or glob, or several, as a list, and reports any that is not inside the workspace. */
export function parsePaths(given: string | string[] | undefined, at: KeyPath, { report }: ParseContext): string[] {
  const paths = listOf(given);
  for (const path of paths.filter((one) => one.startsWith("/") || climbsOut(one)))
    report(at, `"${path}" must be relative to the workspace, and inside it.`);
  // If `restore: true` were taken for a file's name, it would silently restore nothing.
  for (const word of paths.filter((one) => /^(true|false)$/i.test(one)))
    report(at, `"${word}" is no path. Name the files, such as tests/**, or write ./${word} for a file of that name.`);
  return paths;
}
