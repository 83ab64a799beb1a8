// What a check is told about a run, and how it finds out that the evidence is incomplete.
import type { LeafCondition } from "../model/check.ts";
import type { Look, Places } from "../model/job.ts";
import type { Assessment } from "../model/record.ts";
import type { Change } from "../snapshot/change.ts";
import type { Tree } from "../snapshot/tree.ts";
import type { Exposure } from "../trace/exposure.ts";
import type { Call, Trace, Turn } from "../trace/trace.ts";
import type { Fields } from "../util/json.ts";
import type { RunPaths } from "./calls/commands.ts";

/** What is known of a final workspace, whether an agent or a case's solution made it. */
export interface WorkspaceResult {
  /** The workspace before and after. This is a function so that the files are read only if a check needs them. */
  change(): Change;
  /** What the graders answered. They run before any check is evaluated. */
  grades: ReadonlyMap<LeafCondition, Assessment>;
}

/** Everything that a check can see of one run. */
export interface CheckContext extends WorkspaceResult {
  trace: Trace;
  /** The JSON Schema that the agent's answer was asked to fit. */
  schema: Fields | null;
  /** The comparisons of the workspace that were made during the run, from which its first edit is found. */
  looks: readonly Look[];
  /** The paths at which the agent saw its workspace, home and temporary folder. */
  places: Places;
  paths: RunPaths;
  /** The files that the run's home began with, such as its skills. */
  home(): Tree;
  /** The agent finished, or its time ran out. This is false for a run that was stopped early, which might have done more. */
  isOver: boolean;
  /** The trace shows all that the agent did. This is false if part of the host's output was not understood. */
  isWhole: boolean;
  /** Whether the agent was offered a question tool that reached a user. */
  hasQuestionTool: boolean;
  seconds: number;
  usd: number | null;
  /** The name of the skill under test. */
  subject: string | null;
  /** Each time that a skill's text reached the model, or the agent tried to load one. */
  skills: readonly Exposure[];
  /** Finds which of the files that a glob names were read. */
  files(glob: string): FileWatch;
}

export interface FileWatch {
  /** Each time that the text of one of the glob's files reached the model. */
  exposures: readonly Exposure[];
  /**
   * Whether the glob matches this path, as the agent spelled it, and the file is one whose reading cannot be recognised
   * from its text.
   */
  isUnwatched(path: string): boolean;
}

export const NOT_UNDERSTOOD = "part of the host's output was not understood";
export const STOPPED_EARLY = "the run was stopped early, before this could be seen";

/**
 * Says why the trace may lack something that the agent did or would have done, or returns null if it is complete.
 * A check whose answer rests on not having seen something must be unknown for this reason.
 */
export function explainIncomplete({ isOver, isWhole }: CheckContext): string | null {
  if (!isWhole) return NOT_UNDERSTOOD;
  return isOver ? null : STOPPED_EARLY;
}

/** Lists the calls of all agents in the order of their turns. A code-mode script is left out, and its calls are listed. */
export function listCalls({ turns }: Trace): { call: Call; turn: Turn }[] {
  // A nested load is the host's delivery of a forked skill, whose own call is listed already.
  const isListed = ({ action, nested }: Call): boolean =>
    action.kind !== "script" && !(nested && action.kind === "skill");
  return turns.flatMap((turn) => turn.calls.filter(isListed).map((call) => ({ call, turn })));
}
