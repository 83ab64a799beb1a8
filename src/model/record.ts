// A record is the scored summary of one run. Reports and statistics are computed from records.

import { InputError } from "../util/errors.ts";
import { count, hashJson } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import type { Dimension } from "./check.ts";
import type { UnmatchedCall } from "./mocks.ts";
import type { OrderVerdict, PairOutcome } from "./pairwise.ts";

/** The format version of everything in a results folder. */
export const FORMAT = 1;

/** The answers to whether the skill under test was loaded in time. docs/reference/verdicts.md defines each. */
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
  kind: "auth" | "rate-limit" | "provider" | "refusal" | "output-cap" | "limit" | "host" | "harness";
  message: string;
}

/**
 * Whether the provider refused the run's reply or cut it at its cap on output. Such a run is not made again, since
 * trying until the model complies would flatter a skill that draws such replies.
 */
export const isFinalError = (error: RunError | null): boolean =>
  error?.kind === "refusal" || error?.kind === "output-cap";

/** Whether a run is an error that the next batch tries again. */
export const isRetriedError = ({ status, error }: Pick<RunRecord, "status" | "error">): boolean =>
  status === "error" && !isFinalError(error);

/** A skill that the agent loaded, or tried to load. */
export interface SkillUse {
  name: string;
  /** The main agent's turn, from 1, in which it was loaded or first tried; 0 if it came with the prompt. */
  turn: number;
  /** The share of the body that the model saw. Null if the host loaded it and the evidence lacks the text. */
  share: number | null;
  /** Whether the skill was called or opened but did not load. */
  failed: boolean;
  via: "tool" | "injection" | "read";
  subagent: boolean;
}

/** A run's token counts. `input` includes `cached`. */
export interface Usage {
  input: number;
  cached: number;
  output: number;
}

/** Where a cost comes from: the host's report or its rates, the host entry's `price`, or the public price list. */
export type CostSource = "host" | "host-rates" | "price" | "list";

/** The tokens and money that attempts used, as far as they were reported. */
export interface Spend {
  tokens: number | null;
  cost_usd: number | null;
  /** Whether some usage or cost went unreported, so that the true figures may be higher. */
  partial: boolean;
}

/**
 * Why the user said no more. `no-reply-left` means that the case's `replies` were used up. The others apply to the
 * simulated user: `failed` means that its model gave no usable answer, and `stopped` that the batch ended.
 */
export type ConversationEnding = "no-reply-left" | "max-replies" | "done" | "cannot-tell" | "failed" | "stopped";

/** Whether a condition held, and why. */
export interface Assessment {
  /** Null if the evidence cannot tell. */
  pass: boolean | null;
  detail: string;
  /** For `first_lookup`: the first lookup that ran, and the first that was tried, which a hook may have refused. */
  first?: string | null;
  tried?: string | null;
  /** For a command with `junit`: the tests in its reports. */
  tests?: { name: string; status: "passed" | "failed" | "skipped" }[];
  /** For a judge: the evidence that it gave. */
  quote?: string;
  /** For a judge: it said no, but its quote is not in the run. The check fails, even inside a `not`. */
  unfounded?: true;
  /** For a command with `junit`: what its reports say of the first tests that failed. */
  failures?: TestFailure[];
  /**
   * For a failed check whose command exited: the output, if `detail` has only some of it. A long one lacks its middle.
   */
  output?: string;
  /** For text rules: the first lines in which they found something. A record has them only where that failed a check. */
  excerpts?: Excerpt[];
}

export interface TestFailure {
  /** The test's name, as `tests` has it. */
  name: string;
  /** The message and the body of its `<failure>` or `<error>`. Either may be empty, and a long one lacks its middle. */
  message: string;
  output: string;
}

export interface Excerpt {
  /** Null for the agent's answer. */
  path: string | null;
  /** The line's number, from 1. Null where it has none, as in a document or a diff's header. */
  line: number | null;
  /** The run removed the line, so its number is the one that it had before. */
  removed?: true;
  /** The line, or of a long one the part around what was found. */
  text: string;
}

/** The result of one of the conditions that a check combines, before any `not` is applied to it. */
export type CheckPart = Pick<Assessment, "pass" | "detail" | "quote" | "failures" | "output" | "excerpts">;

/** An assessment that a grader made: a command, the judge or a person. */
export interface Grade extends Assessment {
  /** `broke`: the grader failed, so the run is an error. `skipped`: the batch ended first. Both are tried again. */
  unfinished?: "broke" | "skipped";
  /** For a command: the entries of `sandbox.network` that would allow what it was refused. */
  blocked?: string[];
  /** For a command: its calls that no mock answered. */
  unmatched?: UnmatchedCall[];
  /** What the judge used. */
  spent?: Spend;
}

export interface CheckResult extends Assessment {
  name: string;
  dimension: Dimension;
  /** For an `all`, `any`, `not` or `weighted` that did not pass or that asks a question: its parts, as written. */
  parts?: CheckPart[];
}

/** The pairwise judgement of a run against another. It is kept in the record of the comparison's `arm`. */
export interface PairResult {
  name: string;
  /** The other run, and how many attempts it had. Once it is made again, this result is out of date. */
  against: Pick<RunRecord, "id" | "attempts">;
  /** Null if the pair is unmeasured. */
  outcome: PairOutcome | null;
  /**
   * The judge's verdict in each order. This run is A in the first, and B in the second. The list is empty unless the
   * judge gave both verdicts.
   */
  orders: OrderVerdict[];
  /** Why there are no verdicts, or what the judge was not shown. */
  detail: string;
  /** The judge failed or the batch ended, so the next batch asks again. */
  unfinished?: true;
  /** What the judge used. It is not included in the record's `judge_spent`. */
  spent?: Spend;
}

/** Where a reused attempt came from: the results folder's own name, without its path, and when the attempt began. */
export interface Reused {
  from: string;
  started: string;
}

/** A run's scored summary. What is unknown or does not apply is null. */
export interface RunRecord {
  format: number;
  id: string;
  case: string;
  arm: string;
  host: string;
  /** Which repeat of its cell the run is, from 1. */
  repeat: number;
  /** The batch, from 1, that made the scored attempt. */
  batch: number;
  rehearsal: boolean;
  status: Status;
  error: RunError | null;
  should_trigger: boolean | null;
  trigger: Verdict | null;
  /** Why the run got its `trigger` verdict. */
  reason: string | null;
  /** The main agent's turn in which the moment fell. */
  moment_turn: number | null;
  skills: SkillUse[];
  /** The pages of the skill under test that were read, as paths relative to the skill. */
  pages: string[];
  /** Whether the skill under test reached the model at any time. */
  loaded: boolean | null;
  pass: boolean | null;
  /** Like `pass`, but ignoring the `judge` and `review` checks. */
  hard_pass: boolean | null;
  checks: CheckResult[];
  observed: Record<string, boolean | null>;
  /** The reason for each value in `observed`. */
  observed_details: Record<string, string>;
  /** What the agent said of its own work, where the case asks. */
  claim: "success" | "failure" | null;
  /** Whether the agent claimed success in a run that failed. */
  false_claim: boolean | null;
  turns: number;
  /** How many replies the user gave. Absent if the run was no conversation. */
  replies?: number;
  /** Why the user said no more. Absent if there was no user, or if the run was ended before that. */
  conversation_end?: ConversationEnding;
  /** The agent's last question, if nobody answered it, and whether the agent had changed any file by the end. */
  unanswered?: { question: string; after_edit: boolean };
  /** The number of tool calls, those of sub-agents included. */
  calls: number | null;
  usage: Usage | null;
  /** Whether `usage` and `cost_usd` cover a whole run. If not, they are left out of means. */
  usage_complete: boolean;
  cost_usd: number | null;
  cost_source: CostSource | null;
  seconds: number;
  stopped_early: boolean;
  /** What all of the run's attempts used, the failed and the lost ones included. */
  spent: Spend;
  /** What the judge used to grade this record. It is not included in `spent`. */
  judge_spent: Spend | null;
  /** How the pairwise judge rated this run against those of other arms. Absent if it has not. */
  pairs?: PairResult[];
  /** What the simulated user's model used, in all attempts. It is not included in `spent`. */
  user_spent?: Spend;
  attempts: number;
  /** How many more attempts used something and left no evidence, after a kill or with a worker. Absent if none. */
  lost_attempts?: number;
  /** How many of the earlier attempts ended at the provider's cap on output. Absent if none. */
  capped_attempts?: number;
  /** What resume must still do: grade the evidence again, or repeat the run because it was stopped too soon. */
  pending: "grading" | "run" | null;
  model: string | null;
  /** The worker that made the scored attempt. Null without a queue. */
  worker: string | null;
  /** Set if `--reuse` took the scored attempt from another results folder. What it used there is not in `spent`. */
  reused?: Reused & { spent: Spend };
  host_version: string;
  /** The sandbox's name, or null if the run was not confined. */
  sandbox: string | null;
  /** Whether the run was scored from the model's traffic, or from the host's own account. Absent means the latter. */
  evidence?: "wire" | "transcript";
  /** The addresses that the run or its checks were refused, as entries of `sandbox.network`. Absent if it was open. */
  blocked?: string[];
  /** The calls of the run or its checks that no mock answered. Absent if it had no mocks. */
  unmatched?: UnmatchedCall[];
  /** The arm's MCP servers that a rehearsal left out, since they are not on this machine. Absent if none. */
  servers_left_out?: string[];
  /** How many lines of the host's output we did not understand. They stay in the evidence. */
  unknown_lines: number;
  /** A hash of what the evidence was scored against. Resume scores the run again when it differs. */
  scoring: string;
}

/** Lists what the judge used on a record's checks and on its pairs. */
export function listJudgeSpends({ judge_spent, pairs = [] }: RunRecord): Spend[] {
  return [judge_spent, ...pairs.map(({ spent }) => spent)].flatMap((spend) => spend ?? []);
}

/** A run's id. `key` is its cell's key, which is a hash of everything that the agent is given. */
export function runId(key: string, repeat: number): string {
  return hashJson([key, repeat]);
}

/** Formats the name by which users refer to a run: `case.arm.host.N`. */
export function formatRunName(run: { case: string; arm: string; host: string; repeat: number }): string {
  return [run.case, run.arm, run.host, run.repeat].join(".");
}

/** Throws if a later release wrote the file, so that its content is neither misread nor overwritten. */
export function refuseNewer(path: string, format: unknown, known: number): void {
  if ((count(format) ?? 0) <= known) return;
  const message = `is in format ${format}, and this skilltrial reads up to ${known}. Upgrade skilltrial.`;
  throw new InputError({ place: shortPath(path), message });
}
