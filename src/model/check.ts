// The stored form of a check. It is written to trial.json, and so is spelled like the trial file.

/** The action that a load must precede. The default is the first edit, or the final answer if there is none. */
export type Moment = "default" | "edit" | "answer" | { command: string } | { tool: string };

export const DIMENSIONS = ["outcome", "process", "style", "efficiency"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/**
 * The stored type of each kind of check, by its name. Each kind adds its own with `declare module`, so that a trial and
 * a job can hold checks although this folder cannot import checks/. That must stand in the module which exports the
 * stored type, or the published declarations will lack it.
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

/** It passes if the parts that pass have at least the share `threshold` of the `weights`. */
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
export function leavesOf(conditions: readonly Condition[]): (LeafCondition | NamedCondition)[] {
  return conditions.flatMap((condition) => ("of" in condition ? leavesOf(condition.of) : condition));
}
