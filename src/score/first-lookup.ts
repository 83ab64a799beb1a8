import { posix } from "node:path";
import type { CheckResult } from "../model/record.ts";
import { clip, shellWord } from "../model/text.ts";
import type { Check } from "../model/trial.ts";
import { commandsOf, effectsOf } from "../trace/shell/index.ts";
import { answerTurn, type Call, type Trace } from "../trace/trace.ts";
import { describeCall, isCommand, isTool } from "./tool-names.ts";

/** Commands that find nothing out about the project. */
const NO_LOOKUP = /^(cd|pwd|echo|printf|true|false|:|export|set|sleep|mkdir|touch|which|type|test|\[|date|whoami)$/;
/** With no file named, these only shape what is piped into them. */
const FILTER = /^(head|tail|sed|wc|sort|uniq|cut|tr|nl|cat|less|jq)$/;
/** Where hosts keep skills and plugins. */
const SKILL_PATH =
  /(^|\/)(\.[\w-]+\/(skills?|plugins|extensions|installed-plugins)|home\/(skills|plugins))(\/|$)|^(~|\$\{?HOME\}?)\/(skills|plugins)\//;

export interface CheckOutcome extends CheckResult {
  /** Nothing that the agent might still do can change it. */
  settled: boolean;
}

/** `isWhole`: no part of the host's output has gone unread. */
export function firstLookup(
  { name, dimension, first_lookup: { is, ignore } }: Check,
  trace: Trace,
  isWhole: boolean,
): CheckOutcome {
  const result = (pass: boolean | null, detail: string, first: string | null, tried: string | null): CheckOutcome => ({
    name,
    dimension,
    pass,
    detail,
    first,
    tried,
    settled: pass !== null,
  });
  if (!isWhole) return result(null, "part of the host's output was not understood", null, null);
  const lookups = trace.turns.flatMap((turn) =>
    // A script reports its calls only as they end, so their order is known once the turn is over.
    turn.calls.flatMap((call) =>
      lookupIn(call, is, ignore).map((lookup) => ({ ...lookup, call, isOver: turn.endedAt !== null })),
    ),
  );
  const tried = lookups[0]?.text ?? null;
  const first = lookups.find(({ call }) => call.outcome !== "denied");
  if (!first) {
    return answerTurn(trace)
      ? result(false, tried ? `no lookup ran; ${tried} was refused` : "no lookup ran", null, tried)
      : result(null, "the run ended before any lookup", null, tried);
  }
  if (!first.isOver) return result(null, "the run ended before its first lookup did", null, tried);
  const refused = lookups[0] === first ? "" : `, after ${tried} was refused`;
  return result(first.isWanted, `the first lookup was ${first.text}${refused}`, first.text, tried);
}

/** The call's first lookup, if it holds one. */
function lookupIn(call: Call, is: readonly string[], ignore: readonly string[]): { text: string; isWanted: boolean }[] {
  const { action } = call;
  const isAny = (names: readonly string[], one: Call): boolean =>
    names.some((name) => isTool(one, name) || isCommand(one, name) === true);
  const asLookup = (one: Call): { text: string; isWanted: boolean }[] => [
    { text: clip(describeCall(one), 120), isWanted: isAny(is, one) },
  ];
  if (action.kind === "shell") {
    const { commands, understood } = commandsOf(action.command);
    if (!understood && commands.length === 0) return isAny(ignore, call) ? [] : asLookup(call);
    let inSkill = false;
    for (const { words, via } of commands) {
      const [program = "", ...rest] = words;
      const one: Call = {
        ...call,
        action: {
          kind: "shell",
          command: [...via.filter((word) => !/sh$/.test(word)), ...words].map(shellWord).join(" "),
        },
      };
      const operands = rest.filter((word) => !/^-|^[\d,$]+p?$/.test(word));
      if (program === "cd") inSkill = SKILL_PATH.test(operands[0] ?? "");
      if (isAny(is, one) && !is.some((name) => isTool(one, name))) return asLookup(one);
      const isFilter = FILTER.test(posix.basename(program)) && operands.length === 0;
      const { reads } = effectsOf(words.map(shellWord).join(" "));
      const paths = reads.length > 0 ? reads : operands.filter((word) => word.includes("/") || word === ".");
      const isOfSkill = inSkill || (paths.length > 0 && paths.every((path) => SKILL_PATH.test(path)));
      if (!NO_LOOKUP.test(program) && !isFilter && !isOfSkill && !isAny(ignore, one)) return asLookup(one);
    }
    return [];
  }
  if (isAny(is, call)) return asLookup(call);
  const where =
    action.kind === "read"
      ? [action.path]
      : action.kind === "search"
        ? Object.values(call.input ?? {}).map(String)
        : [];
  const isLookup = action.kind === "read" || action.kind === "search" || action.kind === "mcp";
  return isLookup && !where.some((path) => SKILL_PATH.test(path)) && !isAny(ignore, call) ? asLookup(call) : [];
}
