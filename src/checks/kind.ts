// What a kind of check consists of. Each module in kinds/ defines one with `defineKind`, and table.ts lists them.
import type { z } from "zod";
import type { Dimension, LeafCondition } from "../model/check.ts";
import type { Assessment, Grade } from "../model/record.ts";
import type { Change } from "../snapshot/change.ts";
import type { CheckContext } from "./context.ts";
import type { FinishedRun, GradingContext, WorkspaceGradingContext } from "./grading.ts";
import type { KeyPath, ParseContext } from "./parse-context.ts";

export type OptionValues<Options extends z.ZodRawShape> = { [Key in keyof Options]?: z.infer<Options[Key]> };

/** How a kind is written in a trial file, and how that becomes its stored condition `C`. */
interface Syntax<C, Schema extends z.ZodType, Options extends z.ZodRawShape> {
  /** The schema of the value under the kind's key. */
  schema: Schema;
  /** The help that an editor shows for the key. */
  description?: string;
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
 * `plan --validate`, which has no agent. They and `grade` are not called for a run that was stopped early.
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
