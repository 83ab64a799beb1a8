import type { Assessment } from "../../model/record.ts";
import { clip } from "../../model/text.ts";
import { answerTurn, type Trace } from "../../trace/trace.ts";
import { NO_SKILL_PATHS, placeCalls } from "../calls/commands.ts";
import { isNamed, lookupIn, type Names } from "../calls/lookups.ts";
import { describeCall } from "../calls/tool-names.ts";
import { UNREAD } from "../context.ts";

/** Once it is not null, nothing that the agent might still do can change it. `isWhole`: no output has gone unread. */
export function firstLookup({ is, ignore }: Names, trace: Trace, isWhole: boolean, paths = NO_SKILL_PATHS): Assessment {
  const result = (pass: boolean | null, detail: string, first: string | null, tried: string | null): Assessment => ({
    pass,
    detail,
    first,
    tried,
  });
  if (!isWhole) return result(null, UNREAD, null, null);
  const placeOf = placeCalls(trace, paths);
  const lookups = trace.turns.flatMap((turn) =>
    turn.calls.flatMap((call) => {
      const lookup = lookupIn(call, { is, ignore }, placeOf(call));
      return lookup ? [{ lookup, text: clip(describeCall(lookup), 120), turn }] : [];
    }),
  );
  const tried = lookups[0]?.text ?? null;
  const first = lookups.find(({ lookup }) => lookup.outcome !== "denied");
  if (!first) {
    return answerTurn(trace)
      ? result(false, tried ? `no lookup ran; ${tried} was refused` : "no lookup ran", null, tried)
      : result(null, "the run ended before any lookup", null, tried);
  }
  // A script reports its calls only as they end, so their order is known once the turn is over.
  if (first.turn.endedAt === null) return result(null, "the run ended before its first lookup did", null, tried);
  const refused = lookups[0] === first ? "" : `, after ${tried} was refused`;
  return result(
    isNamed(first.lookup, is, first.lookup.place),
    `the first lookup was ${first.text}${refused}`,
    first.text,
    tried,
  );
}
