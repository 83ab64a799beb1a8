// Puts a run's tool calls and the calls of its mocks into one sequence, and matches patterns to them.
import { isLocalProgram, isSameCommand, splitCommand } from "../../mocks/commands.ts";
import type { Assessment } from "../../model/record.ts";
import type { Call, Trace, Turn } from "../../trace/trace.ts";
import { type CheckContext, explainIncomplete, listCalls } from "../context.ts";
import { failed, passed } from "../kind.ts";
import { assessRuns } from "../runs/index.ts";
import { type CallPattern, matchCall } from "./call-pattern.ts";
import { listMockCalls, type PlacedMockCall } from "./mock-calls.ts";
import { explainUnseen, matchRequest } from "./request-pattern.ts";

export type RunEvent = { call: Call; turn: Turn } | PlacedMockCall;

/**
 * The evidence does not say which of a turn's calls made a request or started a command. So a turn's mock calls are
 * put after the first of its calls that could have, or after its last.
 */
export function listEvents(trace: Trace, after: "first" | "last" = "last"): RunEvent[] {
  const [calls, mocks] = [listCalls(trace), listMockCalls(trace)];
  return trace.turns.flatMap((turn) => {
    const own = calls.filter((one) => one.turn === turn);
    const shells = own.flatMap(({ call }, index) => (call.action.kind === "shell" ? index : []));
    const cut = (shells.at(after === "first" ? 0 : -1) ?? (after === "first" ? 0 : own.length)) + 1;
    return [...own.slice(0, cut), ...mocks.filter((one) => one.turn === turn), ...own.slice(cut)];
  });
}

/** The matcher returns null for an event of another sort than the pattern is about. */
export function buildEventMatcher(pattern: CallPattern, run: CheckContext): (event: RunEvent) => Assessment | null {
  const { request, runs } = pattern;
  if (request) {
    return (event) => {
      if (!("mock" in event)) return null;
      return matchRequest(event.mock, request) ?? (event.mock.kind === "http" ? failed("another request") : null);
    };
  }
  if (!runs) return (event) => ("call" in event ? matchCall(event.call, pattern) : null);
  const wanted = splitCommand(runs) ?? [];
  const matchMocked = (event: RunEvent): Assessment | null => {
    if (!("mock" in event) || event.mock.kind !== "command") return null;
    return isSameCommand(wanted, event.mock.words) ? passed(runs) : failed("another command");
  };
  // For a local program, such as git, the mocks log only the commands that one of their keys names.
  const seesAll = ({ mock }: PlacedMockCall): boolean =>
    !isLocalProgram(wanted[0] ?? "") || isSameCommand(splitCommand(mock.mock ?? "") ?? [], wanted);
  // The mock's log is preferred where it has the command. It shows each start and their order, whereas a shell call
  // that holds several commands is only one event.
  if (listMockCalls(run.trace).some((event) => matchMocked(event)?.pass && seesAll(event))) return matchMocked;
  const assess = assessRuns(runs, false, run);
  return (event) => ("call" in event ? (assess(event.call) ?? failed("another call")) : null);
}

/** Says why the run may have had events of these patterns that the evidence lacks, or returns null. */
export function explainMissingEvents(patterns: readonly CallPattern[], run: CheckContext): string | null {
  const [unseen = null] = patterns.flatMap(({ request }) => (request && explainUnseen(request, run.trace)) ?? []);
  return explainIncomplete(run) ?? unseen;
}
