// The types of a timeline, which tells one run in order. `show` and the HTML report both render it.
import type { Action, CallOutcome } from "../../model/event.ts";
import type { PairResult, RunRecord } from "../../model/record.ts";
import type { Difference } from "../../snapshot/differ.ts";

export interface Timeline {
  /** `case.arm.host.N` */
  name: string;
  /** The record holds the verdict, checks and observations with their reasons, and the error and the usage. */
  record: RunRecord;
  prompt: string | null;
  /** What the case expects of the skill, in words. */
  expected: string | null;
  /** The marks that belong to no turn: those that came with the prompt, and those that only the record knows of. */
  marks: Mark[];
  turns: TimelineTurn[];
  /** Why the user said no more, in words. Null if the run had no user, or was ended before that. */
  user_ending: string | null;
  /** Null unless the run ended normally. */
  answer: string | null;
  /** Null if it is not known. */
  diff: FileChange[] | null;
  /** What the host wrote to stderr. Null unless the run is an error. */
  stderr: string | null;
  /** What is missing from this timeline, and why. */
  notes: string[];
  /** The other skills that loaded first, on a prompt that was meant for the skill under test. Absent if none did. */
  taken_by?: string[];
  /** Absent if the run is in no pair of the pairwise judge's. */
  pairs?: TimelinePair[];
  /** What explains the checks and observations besides their `detail`, in reading order. Absent if nothing does. */
  explanations?: Explanation[];
}

/** A titled block of text that belongs under a check's result. The title and the text may both hold an agent's words. */
export interface Explanation {
  /** The name of the check or observation. */
  check: string;
  /**
   * - `question`: what the judge or a person was asked. The text is prose.
   * - `wanted`: what a check that did not pass asks for. The text is prose.
   * - `test`: a failed test, with its message and output, or a failed command's output. White space matters in the text.
   * - `line`: a line that broke a rule, with its place as the title. White space matters in the text.
   * - `part`: one part of an `all`, `any`, `not` or `weighted`, with its result as the title and its detail as the text.
   */
  kind: "question" | "wanted" | "test" | "line" | "part";
  /** One line, such as "Question", "Failed test: slug > joins words" or "src/app.js, line 12". */
  title: string;
  /** It may have many lines, or be empty. */
  text: string;
  /** True if it explains the `part` before it. */
  nested?: true;
}

/** The outcome is this run's, and this run was A in the first of the orders. */
export interface TimelinePair extends Pick<PairResult, "name" | "outcome" | "orders" | "detail"> {
  /** The other run, as `case.arm.host.N`. */
  against: string;
}

/** Something that a verdict rests on, or a connection that the sandbox blocked. */
export interface Mark {
  kind: "load" | "no-load" | "page" | "edit" | "moment" | "blocked";
  text: string;
}

export interface TimelineTurn {
  /** Null for the main agent. Sub-agents count from 1, as they appear. */
  subagent: number | null;
  /** Each agent's turns count from 1. */
  number: number;
  /** True if the host threw the model's response away, so that the model never got its calls' output. */
  dropped: boolean;
  text: string;
  is_answer: boolean;
  calls: TimelineCall[];
  marks: Mark[];
  /** What the user said to this turn. */
  replies: TimelineReply[];
}

export interface TimelineReply {
  text: string;
  via: "message" | "question-tool";
  /** False for one of the case's `replies`. */
  simulated: boolean;
}

export interface TimelineCall {
  tool: string;
  kind: Action["kind"];
  /** The call's command, path or skill name, or else all its arguments. */
  input: string;
  /** True if a script made the call, and not the model itself. */
  nested: boolean;
  /** True if the call went to a mocked MCP tool. A mocked command or request is a nested call of the tool `mock`. */
  mocked?: true;
  outcome: CallOutcome | "background" | "unanswered";
  output: string;
}

export interface FileChange extends Difference {
  /** The file's hunks, in unified diff form. */
  text: string;
}
