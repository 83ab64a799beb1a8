// Turns Codex's output into host-neutral events. Its stream has no turns, leaves calls out, and shows output that the
// model never got. So the stream gives only faults and the end, and the rest comes from each agent's rollout.
import { type Fault, type HostEvent, STDERR, STREAM } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, text } from "../../util/json.ts";
import { classifyStatus } from "../../wire/errors.ts";
import { type FaultWordings, findFaultKind } from "../reader.ts";
import { TranscriptReader } from "./transcript.ts";

export function reader(): LineReader {
  const rollouts = new Map<string, TranscriptReader>();
  return (line, source) => {
    if (source === STREAM) return readStream(line);
    if (source === STDERR)
      return count(line.retry_after) ? [{ type: "retry-after", seconds: Number(line.retry_after) }] : null;
    const rollout = rollouts.get(source) ?? new TranscriptReader();
    rollouts.set(source, rollout);
    return rollout.read(line);
  };
}

function readStream(line: Fields): HostEvent[] | null {
  switch (line.type) {
    case "error":
      return [{ type: "notice", fault: parseFault(text(line.message)), at: null }];
    case "turn.failed":
      return [{ type: "end", fault: parseFault(text(fields(line.error).message)) }];
    case "turn.completed":
      return [{ type: "end", fault: null }];
    default:
      return /^((thread|turn)\.started|item\.(started|updated|completed))$/.test(text(line.type)) ? [] : null;
  }
}

/** Codex gives the status only in the message's text, if at all, so faults are also recognised by their wording. */
const WORDINGS: FaultWordings = [
  [/hit your usage limit|quota exceeded|insufficient_quota|usage_limit/i, "quota"],
  [/could not be refreshed|sign in again|not logged in/i, "auth"],
  [/rate limit/i, "rate-limit"],
  [
    /high demand|at capacity|stream disconnected|connection failed|error sending request|timed? ?out|network/i,
    "provider",
  ],
];

function parseFault(notice: string): Fault {
  const message = /^Reconnecting\.\.\. \S+ \((.*)\)$/s.exec(notice)?.[1] ?? notice;
  const status = /status:? (\d{3})\b/.exec(message)?.[1];
  const kind = findFaultKind(WORDINGS, message);
  if (status && kind !== "quota") return { kind: classifyStatus(Number(status)), message };
  return { kind: kind ?? (message === notice ? "request" : "provider"), message };
}
