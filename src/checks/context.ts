import type { Graded } from "../model/check.ts";
import type { Look, Places } from "../model/job.ts";
import type { Fields } from "../model/json.ts";
import type { Assessment } from "../model/record.ts";
import type { Change } from "../snapshot/change.ts";
import type { Tree } from "../snapshot/tree.ts";
import type { Sighting } from "../trace/sightings.ts";
import type { Call, Trace, Turn } from "../trace/trace.ts";
import type { RunPaths } from "./calls/commands.ts";

/** What is known of a run's workspace. Alone, it settles `file`, `diff` and `command`. */
export interface Work {
  /** Read only when a check asks. */
  change(): Change;
  grades: ReadonlyMap<Graded, Assessment>;
}

/** All that a run did, as checks see it. */
export interface Conduct extends Work {
  trace: Trace;
  /** What the agent was asked to answer in. */
  schema: Fields | null;
  looks: readonly Look[];
  places: Places;
  paths: RunPaths;
  /** What the run's home began with, such as its skills. */
  home(): Tree;
  /** The agent ended, or its time did. False for a run that was stopped early, which might have done more. */
  isOver: boolean;
  /** The trace shows all that the agent did. */
  isWhole: boolean;
  seconds: number;
  usd: number | null;
  /** The name of the skill under test. */
  subject: string | null;
  skills: readonly Sighting[];
  /** Of the files that a `reads` glob names. */
  files(glob: string): FileWatch;
}

export const held = (detail: string): Assessment => ({ pass: true, detail });
export const failed = (detail: string): Assessment => ({ pass: false, detail });
export const unknown = (detail: string): Assessment => ({ pass: null, detail });

export const UNREAD = "part of the host's output was not understood";
export const STOPPED = "the run was stopped early, before this could be seen";

/** Why what was not seen may yet have happened, if it may. */
export function blindSpot({ isOver, isWhole }: Conduct): string | null {
  if (!isWhole) return UNREAD;
  return isOver ? null : STOPPED;
}

/** Every agent's calls, in the order of their turns. A script is only the frame of the calls that it makes. */
export function callsIn({ turns }: Trace): { call: Call; turn: Turn }[] {
  // A nested load is the host's delivery of a forked skill, whose own call is listed already.
  const isListed = ({ action, nested }: Call): boolean =>
    action.kind !== "script" && !(nested && action.kind === "skill");
  return turns.flatMap((turn) => turn.calls.filter(isListed).map((call) => ({ call, turn })));
}

/** One failure decides, whatever is unknown. */
export function allOf(assessments: readonly Assessment[]): Assessment {
  const having = (pass: boolean | null): Assessment[] => assessments.filter((assessment) => assessment.pass === pass);
  const deciding = [having(false), having(null), assessments].find(({ length }) => length > 0) ?? [];
  const [first = held("")] = deciding;
  return { pass: first.pass, detail: [...new Set(deciding.map(({ detail }) => detail))].join("; ") };
}

export function negated(assessment: Assessment): Assessment {
  return { ...assessment, pass: assessment.pass === null ? null : !assessment.pass };
}

export function anyOf(assessments: readonly Assessment[]): Assessment {
  return negated(allOf(assessments.map(negated)));
}

export interface FileWatch {
  sightings: readonly Sighting[];
  /** Whether a path, as the agent spelled it, is named by the glob, and no known text could show that it was read. */
  isUnwatched(path: string): boolean;
}
