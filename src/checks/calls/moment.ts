// Finds the moment in a trace: the action, such as the first edit, that a load or another action must precede.
import type { Moment } from "../../model/check.ts";
import type { Look } from "../../model/job.ts";
import { findFirstEdit } from "../../trace/edits.ts";
import { type Call, findAnswerTurn, precedes, type Trace, type Turn } from "../../trace/trace.ts";
import { isCommand, NO_SKILL_PATHS, placeCalls, type RunPaths } from "./commands.ts";
import { isTool } from "./tool-names.ts";

export interface MomentFound {
  /** The turn in which the moment came. If there are several, the evidence cannot tell which of them it was. */
  turns: Turn[];
  /** How a detail names the moment, such as "the first edit (app.txt)". */
  what: string;
}

export function describeMoment(moment: Moment): string {
  if (moment === "default") return "the first edit, or the answer if there is none";
  if (typeof moment === "string") return moment === "edit" ? "the first edit" : "the answer";
  return "command" in moment ? `\`${moment.command}\`` : `the tool ${moment.tool}`;
}

/** Returns null if the moment has not come. */
export function findMoment(
  moment: Moment,
  trace: Trace,
  looks: readonly Look[],
  paths: RunPaths = NO_SKILL_PATHS,
): MomentFound | null {
  if (moment === "default") return findMoment("edit", trace, looks) ?? findMoment("answer", trace, looks);
  const what = describeMoment(moment);
  if (moment === "edit") {
    const edit = findFirstEdit(trace, looks);
    return edit && { turns: edit.turns, what: `${what} (${edit.paths[0]})` };
  }
  if (moment === "answer") {
    const turn = findAnswerTurn(trace);
    return turn && { turns: [turn], what };
  }
  // The model has decided on the action once it calls for it, whether or not the call then succeeds.
  const getPlace = placeCalls(trace, paths);
  const isMoment = (call: Call): boolean =>
    "tool" in moment ? isTool(call, moment.tool) : isCommand(call, moment.command, getPlace(call));
  const turn = trace.turns.find(({ calls }) => calls.some(isMoment));
  return turn ? { turns: [turn], what } : null;
}

/** Whether `turn` was over before the moment came. Returns null if that depends on which of its turns the moment was in. */
export function precedesMoment(turn: Turn | null, { turns }: MomentFound): boolean | null {
  const later = turns.filter((candidate) => precedes(turn, candidate)).length;
  return later === turns.length ? true : later === 0 ? false : null;
}
