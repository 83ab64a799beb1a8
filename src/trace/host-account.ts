// Completes a trace from the wire with what only the host's own output can tell: whether a call was denied or still
// runs, the calls that a script made, the cost, and that the run is over. Loads, order, usage and faults are still
// taken from the wire.
import { MAIN } from "../model/event.ts";
import type { HostExit } from "../model/job.ts";
import { groupByValue } from "../util/lists.ts";
import { type Call, findAnswerTurn, findLastMainTurn, type Trace, type Turn } from "./trace.ts";

/** `account` is null for a host with no reader, and `exit` is null while the host runs. The turns are changed in place. */
export function addHostAccount(wire: Trace, account: Trace | null, exit: HostExit | null): Trace {
  const unexplainedScripts = copyCallDetails(wire.turns, account?.turns ?? []);
  const end = decideEnd(wire, account, exit);
  if (end && !end.fault) finishTurns(wire, account);
  return {
    ...wire,
    injections: account?.injections ?? [],
    cost: account?.cost ?? null,
    end,
    // A login can be refused before any model is asked.
    unansweredNotice: wire.unansweredNotice ?? (wire.turns.length === 0 ? (account?.unansweredNotice ?? null) : null),
    unknownLines: account?.unknownLines ?? 0,
    strayResults: unexplainedScripts,
  };
}

/** Copies the host's account of each call. Returns the number of scripts whose own calls it does not give. */
function copyCallDetails(turns: readonly Turn[], reported: readonly Turn[]): number {
  const all = reported.flatMap((turn) => turn.calls.filter(({ nested }) => !nested).map((call) => ({ call, turn })));
  // A reader may put its agent's name, or an id of the host's own, before the provider's id.
  const byId = groupByValue(all, ({ call }) => call.id.slice(call.id.lastIndexOf(" ") + 1));
  const taken = new Set<Call>();
  const findMatch = ({ id, tool, input }: Call): (typeof all)[number] | undefined => {
    const isFree = ({ call }: (typeof all)[number]): boolean => call.tool === tool && !taken.has(call);
    if (id !== "") return byId.get(id)?.find(isFree);
    return all.find((one) => isFree(one) && JSON.stringify(one.call.input) === JSON.stringify(input));
  };
  let unexplained = 0;
  for (const turn of turns) {
    const own = turn.calls.filter(({ nested }) => !nested);
    const sources = new Set<Turn>();
    for (const call of own) {
      const match = findMatch(call);
      if (call.action.kind === "script" && call.outcome !== null && !match?.call.outcome) unexplained++;
      if (!match) continue;
      taken.add(match.call);
      sources.add(match.turn);
      const { action, outcome, background, endedAt } = match.call;
      Object.assign(call, { action, outcome: outcome ?? call.outcome, background });
      // The wire shows a call's result only with the whole turn's, which may be long after.
      if (endedAt !== null && endedAt > turn.startedAt) call.endedAt = Math.min(endedAt, call.endedAt ?? endedAt);
    }
    const isMadeByScript = ({ nested, action }: Call): boolean => nested && action.kind !== "housekeeping";
    turn.calls = [...own, ...[...sources].flatMap(({ calls }) => calls.filter(isMadeByScript))];
  }
  return unexplained;
}

/** The same response ends a run in the same way on every host, whatever the host makes of it. */
function decideEnd(wire: Trace, account: Trace | null, exit: HostExit | null): Trace["end"] {
  const hasLeft = exit?.ending === "exit" || exit?.ending === "answered";
  if (!account?.end && !hasLeft) return null;
  if (wire.unansweredNotice) return { fault: wire.unansweredNotice };
  const last = findLastMainTurn(wire);
  const hasAnswered = last?.calls.length === 0;
  // Some hosts fail when the model has nothing to add after its last call.
  if (hasAnswered && last.text.trim() === "" && account?.end?.fault)
    return { fault: null, exitCode: exit?.exit_code ?? undefined };
  if (account?.end) return account.end;
  return exit?.ending === "answered" || (hasAnswered && exit?.exit_code === 0) ? { fault: null } : null;
}

function finishTurns({ turns }: Trace, account: Trace | null): void {
  // A sub-agent that returns its result by a tool call sends no further request, so its last turn is ended here.
  for (const turn of turns.filter(({ endedAt, calls }) => endedAt === null && calls.every(({ outcome }) => outcome))) {
    const next = turns.find(({ agent, startedAt }) => agent === MAIN && startedAt > turn.startedAt);
    turn.endedAt = next?.startedAt ?? turn.startedAt + 1;
  }
  // The host may have got a structured answer by a request of its own.
  const answer = account && findAnswerTurn(account);
  const last = findLastMainTurn({ turns });
  if (answer?.structured && last) Object.assign(last, { text: answer.text, structured: true });
}
