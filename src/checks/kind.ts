// What a kind of check consists of. Each module in kinds/ defines one with `defineKind`, and table.ts lists them.
import type { z } from "zod";
import type { Dimension, LeafCondition } from "../model/check.ts";
import type { Assessment, Grade } from "../model/record.ts";
import type { Change } from "../snapshot/change.ts";
import { climbsOut, type FileEntry } from "../snapshot/tree.ts";
import type { Fields } from "../util/json.ts";
import { keepLastBy } from "../util/lists.ts";
import { type FilesInput, type TextInput, toList } from "../util/schema-values.ts";
import type { CheckContext } from "./context.ts";
import type { FinishedRun, GradingContext, WorkspaceGradingContext } from "./grading.ts";

export type OptionValues<Options extends z.ZodRawShape> = { [Key in keyof Options]?: z.infer<Options[Key]> };

/** How a kind is written in a trial file, and how that becomes its stored condition `C`. */
interface Syntax<C, Schema extends z.ZodType, Options extends z.ZodRawShape> {
  /** The schema of the value under the kind's key. */
  schema: Schema;
  /** A sentence that says when the check passes. Editors and the manual show it. */
  description: string;
  /** The schemas of the optional keys that may stand beside the kind's key, such as `timeout` beside `command`. */
  options?: Options;
  /**
   * Turns the value into the stored condition, and reports any mistake that the schema cannot express. `at` is where
   * the value stands. A part of the value that did not fit the schema has been reported already, and is undefined.
   */
  parse(value: z.infer<Schema>, at: KeyPath, context: ParseContext, options: OptionValues<Options>): C;
}

/**
 * The four ways to decide a condition, of which a kind needs at least one. The two for a workspace also serve
 * `plan --validate`, which has no agent. Only `evaluate` is called for a run that was stopped early.
 */
interface Deciders<C> {
  /** Decides from anything in the run's evidence. */
  evaluate(condition: C, run: CheckContext): Assessment;
  /** Decides from the workspace before and after. A run is decided by `evaluate`, if the kind has both. */
  evaluateWorkspace(condition: C, change: Change): Assessment;
  /** Decides by asking someone about the run. Scoring can be repeated, so the answer belongs in `grading.store`. */
  grade(condition: C, run: FinishedRun, grading: GradingContext): Promise<Grade>;
  /** Decides by running something in the final workspace, and likewise stores the answer. */
  gradeWorkspace(
    condition: C,
    run: Pick<FinishedRun, "job" | "change">,
    grading: WorkspaceGradingContext,
  ): Promise<Grade>;
}

/** What the rest of the program needs to know about a kind. Most kinds give only `dimension`. */
interface Traits<C> {
  /** The dimension of a check that names none. */
  dimension: Dimension;
  /** What its grader starts. Both need a sandbox, and a command also needs the user's consent to the opened paths. */
  starts?: "command" | "host";
  /** The answer is the opinion of a model or a person, so `hard_pass` leaves it out. */
  isOpinion?: true;
  /** `evaluateWorkspace` also reads unchanged files, so `plan --validate` objects if it passes with no work done. */
  readsUnchangedFiles?: true;
  /** Lists the files that it reads. The documents among them are parsed beforehand, so that other runs need not wait. */
  listFiles?(condition: C, change: Change): FileEntry[];
  /** Whether nothing that the agent may still do can change the answer. Only a kind that has this allows early stop. */
  isSettled?(condition: C, run: Pick<CheckContext, "trace" | "isWhole" | "paths">): boolean;
}

type AtLeastOne<T> = Partial<T> & { [Key in keyof T]: Pick<T, Key> }[keyof T];

export type CheckKind<
  C extends LeafCondition = LeafCondition,
  Schema extends z.ZodType = z.ZodType,
  Options extends z.ZodRawShape = z.ZodRawShape,
> = Syntax<C, Schema, Options> & Traits<C> & AtLeastOne<Deciders<C>>;

/** Returns its argument, so that the compiler infers the types of its methods' parameters from `schema` and `parse`. */
export function defineKind<
  C extends LeafCondition,
  Schema extends z.ZodType,
  Options extends z.ZodRawShape = Record<never, never>,
>(kind: CheckKind<C, Schema, Options>): CheckKind<C, Schema, Options> {
  return kind;
}

// Makes and combines assessments. An assessment has three values: it passes, it fails, or the evidence cannot tell.

export const passed = (detail: string): Assessment => ({ pass: true, detail });
export const failed = (detail: string): Assessment => ({ pass: false, detail });
export const unknown = (detail: string): Assessment => ({ pass: null, detail });

const MOST_EXCERPTS = 20;

/** Fails if any assessment fails, even if others are unknown. The detail is that of the assessments that decide. */
export function allOf(assessments: readonly Assessment[]): Assessment {
  const having = (pass: boolean | null): Assessment[] => assessments.filter((assessment) => assessment.pass === pass);
  const deciding = [having(false), having(null), assessments].find(({ length }) => length > 0) ?? [];
  const [first = passed("")] = deciding;
  // Two rules may find something in the same line.
  const found = deciding.flatMap(({ excerpts = [] }) => excerpts);
  const excerpts = keepLastBy(found, (excerpt) => JSON.stringify(excerpt)).slice(0, MOST_EXCERPTS);
  return {
    pass: first.pass,
    detail: [...new Set(deciding.map(({ detail }) => detail))].join("; "),
    ...(excerpts.length > 0 && { excerpts }),
  };
}

/** Passes if any assessment passes, even if others are unknown. */
export function anyOf(assessments: readonly Assessment[]): Assessment {
  return negate(allOf(assessments.map(negate)));
}

/** Swaps pass and fail. An unknown stays unknown. */
export function negate(assessment: Assessment): Assessment {
  return { ...assessment, pass: assessment.pass === null ? null : !assessment.pass };
}

// What parsing a check needs from the trial file that holds it. trial/checks.ts implements this.

/** The keys that lead to a value in the trial file, from which a mistake gets its line number. */
export type KeyPath = readonly PropertyKey[];

/** Each method that reads a file reports a missing or invalid one itself. */
export interface ParseContext {
  /** Records a mistake. Parsing goes on, so that the user sees all the mistakes at once. */
  report(at: KeyPath, message: string): void;
  /** The path at which the workspace appears, if the trial chooses one. */
  workspace?: string | undefined;
  /** Returns a text that is written in place or as `{ file: PATH }`, or null after a mistake. */
  readText(given: TextInput | undefined, at: KeyPath): string | null;
  /** Returns a JSON Schema that is written in place or named by its path, or null if there is none that is valid. */
  readSchema(given: string | Fields | undefined, at: KeyPath): Fields | null;
  /** Snapshots files that graders may read and runs may not, and returns the snapshot's hash. */
  snapshotHidden(files: FilesInput, at: KeyPath): string;
}

/** Returns one path or glob, or several, as a list, and reports any that is not inside the workspace. */
export function parsePaths(
  given: string | string[] | undefined,
  at: KeyPath,
  { report, workspace }: Pick<ParseContext, "report" | "workspace">,
): string[] {
  const paths = toList(given).map((path) =>
    workspace && path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) || "**" : path,
  );
  for (const path of paths.filter((one) => one.startsWith("/") || climbsOut(one)))
    report(
      at,
      `"${path}" must be ${workspace ? `under ${workspace}/ or ` : ""}relative to the workspace, and inside it.`,
    );
  // If `restore: true` were taken for a file's name, it would silently restore nothing.
  for (const word of paths.filter((one) => /^(true|false)$/i.test(one)))
    report(at, `"${word}" is no path. Name the files, such as tests/**, or write ./${word} for a file of that name.`);
  return paths;
}
