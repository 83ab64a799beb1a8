// A check is an assertion about a run. This is the form stored in trial.json, so keys are spelled as in the trial file.

/** The action that a skill's load must precede. `default` is the first edit, or the final answer if there is none. */
export type Moment = "default" | "edit" | "answer" | { command: string } | { tool: string };

/** The headings under which reports group checks. */
export const DIMENSIONS = ["outcome", "process", "style", "efficiency"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/**
 * Maps each kind of check to its stored type. This folder cannot import checks/, so each kind adds itself with `declare
 * module`. It must do so in the module that exports its stored type, or the published declarations lack it.
 */
// biome-ignore lint/suspicious/noEmptyInterface: Other modules add the members.
export interface ConditionsByKind {}

/** The stored type of one kind, for code that cannot import the kind's module. */
export type ConditionOf<Kind extends keyof ConditionsByKind> = ConditionsByKind[Kind];

/** A condition of one of the kinds in checks/table.ts. */
export type LeafCondition = ConditionsByKind[keyof ConditionsByKind];

/** An observation's reference to another observation, to a check, or to `pass` or `hard_pass`. */
export interface NamedCondition {
  kind: "named";
  name: string;
}

/** A condition that passes if its passing parts hold at least the share `threshold` of the total weight. */
export interface WeightedCondition {
  kind: "weighted";
  of: Condition[];
  weights: number[];
  threshold: number;
}

/** What a check asks of a run: one leaf, or a tree of them. */
export type Condition =
  LeafCondition | NamedCondition | WeightedCondition | { kind: "all" | "any" | "not"; of: Condition[] };

export type Check = Condition & { name: string; dimension: Dimension };

/** Lists the conditions, at any depth, that combine no others. */
export function listLeaves(conditions: readonly Condition[]): (LeafCondition | NamedCondition)[] {
  return conditions.flatMap((condition) => ("of" in condition ? listLeaves(condition.of) : condition));
}
