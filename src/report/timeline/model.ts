import type { Action, CallOutcome } from "../../model/event.ts";
import type { RunRecord } from "../../model/record.ts";
import type { Difference } from "../../snapshot/differ.ts";

/** One run, told in order. `show` and the HTML report both render this. */
export interface Timeline {
  /** `case.arm.host.N` */
  name: string;
  /** It holds the verdict, the checks and the observations, each with its reason; the error; and the usage. */
  record: RunRecord;
  prompt: string | null;
  /** What the case expects of the skill, in words. */
  expected: string | null;
  /** What came with the prompt, and what the record knows and no turn here shows. */
  marks: Mark[];
  turns: TimelineTurn[];
  /** Null unless the run ended normally. */
  answer: string | null;
  /** Null if it is not known. */
  diff: FileChange[] | null;
  /** What the host wrote there, in a run that is an error. */
  stderr: string | null;
  /** What is missing from this timeline, and why. */
  notes: string[];
}

/** Something that a verdict rests on. */
export interface Mark {
  kind: "load" | "no-load" | "page" | "edit" | "moment";
  text: string;
}

export interface TimelineTurn {
  /** Null for the main agent. Sub-agents count from 1, as they appear. */
  subagent: number | null;
  /** From 1, for each agent. */
  number: number;
  /** The host threw the reply away, so the model never got its calls' output. */
  dropped: boolean;
  text: string;
  is_answer: boolean;
  calls: TimelineCall[];
  marks: Mark[];
}

export interface TimelineCall {
  tool: string;
  kind: Action["kind"];
  /** The command, path or name; else the call's arguments. */
  input: string;
  /** Made by a script, not by the model itself. */
  nested: boolean;
  outcome: CallOutcome | "background" | "unanswered";
  output: string;
}

export interface FileChange extends Difference {
  /** Its hunks, in unified form. */
  text: string;
}
