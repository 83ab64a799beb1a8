// What an importer returns, and the parts of it that several importers build alike.
import type { Uncarried } from "../../model/trial.ts";
import type { Problem } from "../../util/errors.ts";
import { clip } from "../../util/text.ts";
import type { TrialFile } from "../schema/trial.ts";
import type { Path } from "../yaml.ts";

export type { Uncarried };

/** Another tool's evals, converted to a trial file. */
export interface Imported {
  format: string;
  /** Its paths are relative to `base`. A case that `uncarried` names has an `id`. */
  file: TrialFile;
  base: string;
  /** Returns the place in the original files that a part of `file` came from. */
  place(at: Path): string;
  uncarried: Uncarried[];
  /** The original files and folders, which runs must not read. */
  withheld: string[];
  /** @internal The files whose text was copied into `file`, besides the evals themselves. */
  read?: string[];
  /** @internal For a collection: the same without the files that have these mistakes. Null if no file has one. */
  omit?(problems: readonly Problem[]): Imported | null;
}

/** What another tool's files may not specify. Paths are relative to the working folder. */
export interface ImportOptions {
  skill?: string;
  workspace?: string;
}

/**
 * Reads the file or folder at an absolute path, or returns null if it is not in this format. Throws an InputError for
 * mistakes. `importTrial` then adds `given`, the skill around the path, and a `review` for each graded loss.
 */
export type FormatReader = (path: string, given: ImportOptions) => Imported | null;

/** Builds a loss that applies to every case, and that no grade depends on. */
export function buildGeneralLoss(place: string, what: string): Uncarried {
  return { place, case: null, what, graded: false };
}

/** Words the question that a person is asked in place of an assertion that could not be converted. */
export function buildReviewQuestion(what: string): string {
  return `This could not be checked: ${clip(what, 1000)} Does the run meet it?`;
}

/** A setup needs its fixtures at hand and an empty working folder, so this first moves them to `$evals`. */
export const MOVE_FIXTURES_ASIDE = 'evals=$(mktemp -d) && find . -mindepth 1 -maxdepth 1 -exec mv {} "$evals" \\;';
