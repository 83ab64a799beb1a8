// Checks once they are resolved. They are stored in trial.json, and so are spelled like the trial file.
import type { Fields } from "./json.ts";

/** The action that a load must precede. The default is the first edit, or the final answer if there is none. */
export type Moment = "default" | "edit" | "answer" | { command: string } | { tool: string };

export const DIMENSIONS = ["outcome", "process", "style", "efficiency"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** All of these must hold of a text. */
export interface TextRules {
  contains: string[];
  excludes: string[];
  matches: string[];
  /** How often each of `matches` must match. Without it, at least once. */
  times?: number;
  schema: Fields | null;
  /** Which JSON must fit `schema`: the whole text, or any object in it. Without it, the JSON that the text ends on. */
  json?: "whole" | "any";
}

export interface CommandCondition {
  kind: "command";
  command: string;
  /** The snapshot that is laid over the final workspace first. */
  hidden: string | null;
  /** Globs. What they match is put back as it was before the run. */
  restore: string[];
  /** Globs for the test runner's settings that the task is to change. Absent where there are none. */
  may_change?: string[];
  /** Globs for the JUnit XML that the command writes. */
  junit: string[];
  /** Tests that must have run and passed. */
  tests: string[];
  min_tests: number | null;
  timeout: number;
}

export const SIGHTS = ["answer", "diff", "trace"] as const;

export interface JudgeCondition {
  kind: "judge";
  question: string;
  sees: (typeof SIGHTS)[number][];
  /** Globs in the final workspace, whose files it sees too. */
  files: string[];
}

export interface ReviewCondition {
  kind: "review";
  question: string;
}

/** The agent did each of `targets`, or with `never` none of them. An empty name is the skill under test. */
export interface DeedCondition {
  kind: "loads" | "reads" | "runs" | "calls";
  never: boolean;
  targets: string[];
  before: Moment | null;
  succeeds: boolean;
}

/** The first lookup that really ran is one of `is`: an MCP tool or server, a command, or a tool of the host's. */
export interface FirstLookupCondition {
  kind: "first_lookup";
  is: string[];
  ignore: string[];
}

/** Calls of any of `tools`, whatever came of them, whose input as JSON meets `input`. No `tools` means every tool. */
export interface CallPattern {
  tools: string[];
  input: TextRules;
}

export interface TriesCondition extends CallPattern {
  kind: "tries";
  min: number;
  max: number | null;
}

/** `loose` lets other calls come between the steps, `exact` does not, and `first` orders each step's first call. */
export const ORDERS = ["loose", "first", "exact"] as const;

export interface OrderCondition {
  kind: "order";
  steps: CallPattern[];
  mode: (typeof ORDERS)[number];
}

export const CAPPED = ["calls", "tokens", "seconds", "usd"] as const;

/** What the evidence alone cannot settle: something must run, or someone must be asked. */
export type Graded = CommandCondition | JudgeCondition | ReviewCondition;

export type Condition =
  | Graded
  | DeedCondition
  | FirstLookupCondition
  | TriesCondition
  | OrderCondition
  | { kind: "answer"; rules: TextRules }
  | { kind: "file"; path: string; exists: boolean; rules: TextRules }
  /** `added` holds of the added lines alone. With no `paths`, the diff is the whole one. */
  | { kind: "diff"; paths: string[]; rules: TextRules; added: TextRules | null }
  /** `rules` hold of the new files' paths, one a line. */
  | { kind: "created"; paths: string[]; rules: TextRules }
  | { kind: "changes_only"; paths: string[] }
  | { kind: "at_most"; caps: Partial<Record<(typeof CAPPED)[number], number>> }
  | { kind: "all" | "any" | "not"; of: Condition[] }
  /** The parts that hold have at least the share `threshold` of the `weights`. */
  | { kind: "weighted"; of: Condition[]; weights: number[]; threshold: number }
  /** In an observation: another one, a check, `pass` or `hard_pass`. */
  | { kind: "named"; name: string };

export type Check = Condition & { name: string; dimension: Dimension };

/** The conditions that combine no others. */
export function leavesOf(conditions: readonly Condition[]): Condition[] {
  const leaves: Condition[] = [];
  for (const condition of conditions) {
    if ("of" in condition) leaves.push(...leavesOf(condition.of));
    else leaves.push(condition);
  }
  return leaves;
}

export function isGraded(condition: Condition): condition is Graded {
  return condition.kind === "command" || isOpinion(condition);
}

/** `hard_pass` leaves these out. */
export function isOpinion({ kind }: Condition): boolean {
  return kind === "judge" || kind === "review";
}
