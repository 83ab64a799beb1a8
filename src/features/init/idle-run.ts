// Applies checks to a made-up run in which the agent does nothing, and only says a word.
import { describePaths } from "../../checks/calls/commands.ts";
import type { CheckContext } from "../../checks/context.ts";
import { applyChecks } from "../../checks/evaluate.ts";
import type { Check } from "../../model/check.ts";
import { type HostEvent, MAIN } from "../../model/event.ts";
import { compareTrees } from "../../snapshot/change.ts";
import { buildTree, type Tree } from "../../snapshot/tree.ts";
import { TraceBuilder } from "../../trace/builder.ts";

const EVENTS: HostEvent[] = [
  { type: "reply", agent: MAIN, id: "1", at: 0 },
  { type: "text", agent: MAIN, text: "Sure." },
  { type: "end", fault: null },
];

/** Returns the run's `pass`. `start` is its workspace. */
export function scoreIdleRun(checks: readonly Check[], start: Tree): boolean | null {
  const builder = new TraceBuilder(() => EVENTS);
  builder.push("{}");
  const places = { workspace: "/workspace", home: "/home", tmp: "/tmp" };
  const run: CheckContext = {
    ...{ trace: builder.trace(), places, schema: null, looks: [], subject: null, skills: [], grades: new Map() },
    ...{ isOver: true, isWhole: true, hasQuestionTool: false, seconds: 0, usd: null },
    paths: describePaths({ subject: null, skills: [] }, places.workspace),
    change: () => compareTrees(start, start),
    home: () => buildTree([]),
    files: () => ({ exposures: [], isUnwatched: () => false }),
  };
  return applyChecks(checks, [], run, false).pass;
}
