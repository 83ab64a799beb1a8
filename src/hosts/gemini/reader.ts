// Turns Gemini CLI's output into host-neutral events. The stream shows neither sub-agents nor what the model was given,
// so turns come from the chats whenever there are any.
import { type Fault, type HostEvent, STDERR, STREAM } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import { classifyStatus } from "../../wire/errors.ts";
import { buildTokens } from "../../wire/tokens.ts";
import { type FaultWordings, findFaultKind } from "../reader.ts";
import { StreamTurns } from "./stream.ts";
import { TranscriptReader } from "./transcript.ts";

/** Drops a message's text from the stream, where its pieces could split a secret in two. The chat holds it whole. */
export function condense(line: string, source: string): string {
  if (source === STDERR) return condenseStderr(line, Date.now());
  const isMessage = source === STREAM && line.startsWith('{"type":"message"');
  return isMessage ? JSON.stringify({ ...fields(parseJson(line)), content: undefined }) : line;
}

export function reader(): LineReader {
  const [chats, turns, run] = [new TranscriptReader(), new StreamTurns(), new RunReader()];
  return (line, source) => {
    if (source === STDERR) return run.readStderr(line);
    return source === STREAM ? (run.readStream(line) ?? turns.read(line)) : chats.read(line, source);
  };
}

/** Reads how the run ended. The cause of a failure is split between the stream and stderr, and either may be first. */
class RunReader {
  #failure: string | null = null;
  #lastError = "";
  #status: number | null = null;

  readStream(line: Fields): HostEvent[] | null {
    switch (line.type) {
      case "error":
        this.#lastError = text(line.message);
        // Gemini CLI breaks off a reply in which it finds a loop, and leaves that reply's tokens out of all its counts.
        return /^Loop detected/.test(this.#lastError)
          ? [{ type: "usage", id: "loop", tokens: buildTokens(0, 0, 0, 0) }]
          : [];
      case "result":
        if (line.status === "success") return [parseTotal(fields(line.stats)), { type: "end", fault: null }];
        this.#failure = text(fields(line.error).message) || this.#lastError || "Gemini CLI gave no reason.";
        return [parseTotal(fields(line.stats)), ...this.#reportFailure()];
      default:
        return null;
    }
  }

  readStderr(line: Fields): HostEvent[] | null {
    if (text(line.notice)) return [{ type: "notice", fault: parseFault(text(line.notice), null), at: count(line.at) }];
    if (!count(line.status)) return null;
    this.#status = count(line.status);
    return this.#reportFailure();
  }

  #reportFailure(): HostEvent[] {
    return this.#failure === null ? [] : [{ type: "end", fault: parseFault(this.#failure, this.#status) }];
  }
}

/** The total includes sub-agents and the model router. Thinking tokens show only in `total_tokens`. */
function parseTotal(stats: Fields): HostEvent {
  const tokens = buildTokens(stats.input_tokens, stats.cached, 0, stats.output_tokens);
  const output = Math.max(tokens.output, (count(stats.total_tokens) ?? 0) - tokens.input);
  return { type: "total", tokens: { ...tokens, output }, cost: null };
}

/** Google accepts the token of a personal account, and then refuses the account. So the error has no status. */
const REFUSED_ACCOUNT = /no longer supported for|not eligible for|account requires setting the GOOGLE_CLOUD_PROJECT/;

/** These wordings outrank the status, since a bad key is a 400 and a spent quota is a 429 like any other. */
const WORDINGS: FaultWordings = [
  [REFUSED_ACCOUNT, "auth"],
  [
    /API key (not valid|expired)|API_KEY_INVALID|invalid_grant|authoriz\w+ is required|must specify (the GEMINI|either)|set an Auth method|Error authenticating/i,
    "auth",
  ],
  [/daily quota|quota will reset|QUOTA_EXHAUSTED|PerDay|spend(ing)? cap|limit: 0(?![\d.])|credits/i, "quota"],
];

/** These wordings count only in a message that has no status. */
const HINTS: FaultWordings = [
  [/UNAUTHENTICATED|PERMISSION_DENIED|invalid authentication/i, "auth"],
  [/RESOURCE_EXHAUSTED|rate limit|quota|retry (in|after)/i, "rate-limit"],
];

function parseFault(message: string, status: number | null): Fault {
  const digits = /\b(?:status|code|error)\\?"?:? ?([45]\d\d)\b/i.exec(message)?.[1];
  const code = status ?? (digits ? Number(digits) : null);
  const wordings = code === null ? [...WORDINGS, ...HINTS] : WORDINGS;
  return { kind: findFaultKind(wordings, message) ?? classifyStatus(code), message };
}

const RETRY = /^Attempt \d+ failed\b.*Retrying/;
const NO_LOGIN = /^(When using (Gemini API|Vertex AI), you must|Please set an Auth method|Error authenticating)/;
/** Matches the status field of an error object that is printed with its stack. */
const STATUS = /^\s+(?:status|code): ([45]\d\d),?$/;

/**
 * Only stderr reports a retry, or the status of the error that ended a run, and it does so in prose and without a time.
 * Such a line is kept as JSON, with the time at which it came.
 */
function condenseStderr(line: string, now: number): string {
  if ([RETRY, NO_LOGIN, REFUSED_ACCOUNT].some((words) => words.test(line)))
    return JSON.stringify({ notice: line, at: now });
  const status = STATUS.exec(line)?.[1];
  return status ? JSON.stringify({ status: Number(status), at: now }) : line;
}
