import type { Check } from "./trial.ts";

/** The version of all that a results folder holds. */
export const FORMAT = 1;

export const VERDICTS = [
  "fired",
  "partial",
  "late",
  "missed",
  "loaded-no-moment",
  "missed-no-moment",
  "clean",
  "misfired",
  "unknown",
] as const;

export type Verdict = (typeof VERDICTS)[number];

export type Status = "ok" | "timeout" | "error";

export interface RunError {
  kind: "auth" | "rate-limit" | "provider" | "host" | "harness";
  message: string;
}

export interface SkillUse {
  name: string;
  /** The main agent's turn, from 1, in which it was loaded or first tried; 0 if it came with the prompt. */
  turn: number;
  /** How much of the body the model saw; null if the host loaded it and the evidence lacks the text. */
  share: number | null;
  /** It was called or opened, but was not loaded. */
  failed: boolean;
  via: "tool" | "injection" | "read";
  subagent: boolean;
}

/** `input` includes `cached`. */
export interface Usage {
  input: number;
  cached: number;
  output: number;
}

export type CostSource = "host" | "price" | "list";

/** What attempts used, as far as it was reported. */
export interface Spend {
  tokens: number | null;
  cost_usd: number | null;
  /** Some usage or cost was not reported, so the true figures may be higher. */
  partial: boolean;
}

export interface CheckResult {
  name: string;
  dimension: Check["dimension"];
  pass: boolean | null;
  detail: string;
  /** For `first_lookup`: the first that ran, and the first that the model tried, which a hook may have refused. */
  first?: string | null;
  tried?: string | null;
}

/** A run's scored summary. What is unknown or does not apply is null. */
export interface RunRecord {
  format: number;
  id: string;
  case: string;
  arm: string;
  host: string;
  /** From 1. */
  repeat: number;
  /** The batch, from 1, that made the scored attempt. */
  batch: number;
  rehearsal: boolean;
  status: Status;
  error: RunError | null;
  should_trigger: boolean | null;
  trigger: Verdict | null;
  /** Why the verdict is what it is. */
  reason: string | null;
  /** The main agent's turn in which the moment fell. */
  moment_turn: number | null;
  skills: SkillUse[];
  /** The pages of the skill under test that were read, relative to it. */
  pages: string[];
  pass: boolean | null;
  checks: CheckResult[];
  observed: Record<string, boolean | null>;
  turns: number;
  usage: Usage | null;
  cost_usd: number | null;
  cost_source: CostSource | null;
  seconds: number;
  stopped_early: boolean;
  /** Every attempt together, the failed ones too. */
  spent: Spend;
  attempts: number;
  model: string | null;
  host_version: string;
  /** Null if the run was not confined. */
  sandbox: string | null;
  /** Lines of the host's output that we did not understand. They stay in the evidence. */
  unknown_lines: number;
  /** A hash of what the evidence was scored against. Resume scores the run again when it differs. */
  scoring: string;
}
