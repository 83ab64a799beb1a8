// A trace's turns and calls, as a timeline shows them.

import type { Evidence } from "../../attempt/evidence.ts";
import { MAIN } from "../../model/event.ts";
import { answerTurn, type Call } from "../../trace/trace.ts";
import { distinct } from "../../util/lists.ts";
import type { Placed } from "./marks.ts";
import type { Timeline, TimelineCall } from "./model.ts";

export function stepsOf(
  evidence: Evidence | null,
  marks: readonly Placed[],
): Pick<Timeline, "marks" | "turns" | "answer"> {
  const turns = evidence?.trace.turns ?? [];
  const last = evidence && answerTurn(evidence.trace);
  const subagents = distinct(turns.map(({ agent }) => agent)).filter((agent) => agent !== MAIN);
  const marksIn = (wanted: unknown): Timeline["marks"] =>
    marks.filter(({ turn }) => turn === wanted).map(({ kind, text }) => ({ kind, text }));
  return {
    marks: marksIn(null),
    turns: turns.map((turn) => ({
      subagent: turn.agent === MAIN ? null : subagents.indexOf(turn.agent) + 1,
      number: turn.number,
      dropped: turn.dropped,
      text: tidy(turn.text),
      is_answer: turn === last,
      calls: turn.calls.map(callOf),
      marks: marksIn(turn),
    })),
    answer: last ? tidy(last.text) : null,
  };
}

function callOf(call: Call): TimelineCall {
  const { tool, action, nested, outcome, background, output } = call;
  return {
    tool,
    kind: action.kind,
    input: tidy(inputOf(call)),
    nested,
    outcome: background && outcome === "ok" ? "background" : (outcome ?? "unanswered"),
    output: tidy(output),
  };
}

function inputOf({ action, input }: Call): string {
  if (action.kind === "shell") return action.command;
  if (action.kind === "read") return action.path;
  if (action.kind === "skill") return action.name;
  if (action.kind === "edit" && action.paths.length > 0) return action.paths.join(", ");
  return typeof input === "string" ? input : JSON.stringify(input ?? {});
}

export const tidy = (text: string): string => text.replaceAll("\r\n", "\n").trimEnd().replace(/^\n+/, "");
