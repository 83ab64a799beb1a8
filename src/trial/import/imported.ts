import type { Uncarried } from "../../model/trial.ts";
import { clip } from "../../util/text.ts";
import type { TrialFile } from "../schema/trial.ts";
import type { Path } from "../yaml.ts";

export type { Uncarried };

/** Another tool's evals, as a trial file of ours. */
export interface Imported {
  format: string;
  /** Its paths are relative to `base`. A case that `uncarried` names has an `id`. */
  file: TrialFile;
  base: string;
  /** Where a part of `file` stands in their file. */
  place(at: Path): string;
  uncarried: Uncarried[];
  /** Their files and folders that runs must not read. */
  withheld: string[];
  /** @internal The files whose text was copied into `file`, besides the evals themselves. */
  read?: string[];
}

/** What their files may leave unsaid. Paths are relative to the working folder. */
export interface ImportOptions {
  skill?: string;
  workspace?: string;
}

/**
 * Null unless the file or folder at this absolute path is in the reader's format. One that is, and has mistakes, throws
 * an InputError. `importTrial` adds `given`, the skill around the path, and a `review` for each graded loss.
 */
export type Reader = (path: string, given: ImportOptions) => Imported | null;

/** What a person is asked in place of an assertion that is lost. */
export function reviewOf(what: string): string {
  return `This could not be checked: ${clip(what, 1000)} Does the run meet it?`;
}
