import { InputError } from "../util/errors.ts";
import { count, hashOf } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import type { Dimension } from "./check.ts";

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

/** Whether a condition held, and why. */
export interface Assessment {
  /** Null where that is not known. */
  pass: boolean | null;
  detail: string;
  /** For `first_lookup`: the first that ran, and the first that the model tried, which a hook may have refused. */
  first?: string | null;
  tried?: string | null;
  /** For a command with `junit`. */
  tests?: { name: string; status: "passed" | "failed" | "skipped" }[];
  /** For a judge: the evidence that it gave. */
  quote?: string;
  /** For a judge: it said no with a quote that is not there. That fails a check, and passes none under `not`. */
  unfounded?: true;
}

/** What a command, the judge or a person answered. */
export interface Grade extends Assessment {
  /** `broke`: the grader itself failed, so the run is an error. `skipped`: the batch ended first. Both are tried again. */
  unfinished?: "broke" | "skipped";
  /** What the judge used. */
  spent?: Spend;
}

export interface CheckResult extends Assessment {
  name: string;
  dimension: Dimension;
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
  /** Whether the skill under test reached the model at any time. */
  loaded: boolean | null;
  pass: boolean | null;
  /** As `pass`, less `judge` and `review`. */
  hard_pass: boolean | null;
  checks: CheckResult[];
  observed: Record<string, boolean | null>;
  /** Why each observation is what it is. */
  observed_details: Record<string, string>;
  /** What the agent said of its own work, where the case asks. */
  claim: "success" | "failure" | null;
  /** It claimed success, and the run failed. */
  false_claim: boolean | null;
  turns: number;
  /** Tool calls, its sub-agents' too. */
  calls: number | null;
  usage: Usage | null;
  /** Whether `usage` and `cost_usd` cover a whole run. If not, they are in no mean. */
  usage_complete: boolean;
  cost_usd: number | null;
  cost_source: CostSource | null;
  seconds: number;
  stopped_early: boolean;
  /** Every attempt together, the failed ones too. */
  spent: Spend;
  /** What the judgements in this record used. It is no part of `spent`. */
  judge_spent: Spend | null;
  attempts: number;
  /** What resume must still do: grade the evidence again, or make the run again since it was stopped too soon. */
  pending: "grading" | "run" | null;
  model: string | null;
  /** The worker that made the scored attempt. Null without a queue. */
  worker: string | null;
  host_version: string;
  /** Null if the run was not confined. */
  sandbox: string | null;
  /** Lines of the host's output that we did not understand. They stay in the evidence. */
  unknown_lines: number;
  /** A hash of what the evidence was scored against. Resume scores the run again when it differs. */
  scoring: string;
}

/** `key` is a cell's: a hash of all that its agent is given. */
export function runId(key: string, repeat: number): string {
  return hashOf([key, repeat]);
}

/** What people call a run: `case.arm.host.N`. */
export function formatRunName(run: { case: string; arm: string; host: string; repeat: number }): string {
  return [run.case, run.arm, run.host, run.repeat].join(".");
}

/** What a later release stored is neither guessed at nor written over. */
export function refuseNewer(path: string, format: unknown, known: number): void {
  if ((count(format) ?? 0) <= known) return;
  const message = `is in format ${format}, and this skilltrial reads up to ${known}. Upgrade skilltrial.`;
  throw new InputError({ place: shortPath(path), message });
}
