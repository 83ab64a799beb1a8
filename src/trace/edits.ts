import type { Look } from "../model/job.ts";
import type { Call, Trace, Turn } from "./trace.ts";

export interface FirstEdit {
  /** The turn that made it. With several, the hook was skipped or agents overlapped, and it was one of these. */
  turns: Turn[];
  paths: string[];
}

/**
 * The first edit, from the witness's looks. The workspace at the end of a turn is the first look begun after that end:
 * the hook holds the next call back until it is done. Looks in the middle of a turn decide nothing.
 */
export function firstEdit(trace: Trace, looks: readonly Look[]): FirstEdit | null {
  const isHooked = looks.some((look) => !look.final);
  let previous = Number.NEGATIVE_INFINITY;
  let clean = Number.NEGATIVE_INFINITY;
  for (const look of looks) {
    const isOver = (turn: Turn): boolean => turn.endedAt !== null && turn.endedAt <= look.at;
    const deciding = look.final || trace.turns.some((turn) => isOver(turn) && (turn.endedAt ?? 0) > previous);
    previous = look.at;
    if (!deciding) continue;
    if (look.changed.length === 0) {
      clean = look.at;
      continue;
    }
    const since = trace.turns.filter((turn) => turn.endedAt === null || turn.endedAt > clean);
    // A call that was never answered has run only if it got past the hook, which would have looked at the turn before.
    const isHeld = (turn: Turn): boolean =>
      isHooked && !look.late && since.some((other) => other.agent === turn.agent && isOver(other));
    const ranSince = (call: Call, turn: Turn): boolean =>
      call.endedAt === null ? look.final && !isHeld(turn) : call.endedAt > clean && call.endedAt <= look.at;
    // A background job's write needs no call, and counts in the first turn that it may have landed in. That is
    // the first to end: a turn that awaits a sub-agent begins before the sub-agent's turns, and ends after them.
    const earliest = since.filter(isOver).sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))[0] ?? since[0];
    const turns = since.filter((turn) => turn === earliest || turn.calls.some((c) => mayWrite(c) && ranSince(c, turn)));
    return turns.length > 0 ? { turns, paths: look.changed } : null;
  }
  return null;
}

/** Hosts skip the hook for calls that they reject or that run nothing. Those must not cast doubt on the look. */
function mayWrite({ action, outcome }: Call): boolean {
  if (outcome === "denied") return false;
  if (action.kind === "edit" || action.kind === "other") return outcome !== "failed";
  return action.kind === "shell" || action.kind === "mcp";
}
