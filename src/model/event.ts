// What a host's output means, in words that all hosts share. A host's reader turns lines into these.

/** The agent that was given the prompt. A sub-agent has any other name. */
export const MAIN = "main";

/** The sources of a host's lines. Any other source is the name of one of its transcripts. */
export const STREAM = "stream";
export const STDERR = "stderr";

export type Action =
  | { kind: "skill"; name: string }
  | { kind: "read"; path: string }
  | { kind: "search" }
  /** `cwd` is given where the call names its own working folder. */
  | { kind: "shell"; command: string; cwd?: string }
  | { kind: "edit"; paths: string[] }
  | { kind: "mcp"; server: string; tool: string }
  /** Starts or awaits a sub-agent. */
  | { kind: "delegate" }
  /** Code whose own calls are reported as nested calls. */
  | { kind: "script" }
  /** Plans, to-do lists, listing tools. */
  | { kind: "housekeeping" }
  | { kind: "other" };

export type CallOutcome = "ok" | "failed" | "denied";

/** `input` includes `cached` and `cacheWrite`; `output` includes reasoning. */
export interface Tokens {
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
}

/**
 * `quota` will not pass by waiting a minute, as `rate-limit` will. `provider` may pass too (5xx, a cut stream);
 * `request` will not (an unknown model).
 */
export type FaultKind = "auth" | "quota" | "rate-limit" | "provider" | "request" | "host";

export interface Fault {
  kind: FaultKind;
  message: string;
}

/** `at` is the host's own clock, in milliseconds since the epoch. */
export type HostEvent =
  /** Part of a model reply has come. A new `id` begins a new turn of that agent. */
  | { type: "reply"; agent: string; id: string; at: number | null }
  | { type: "text"; agent: string; text: string }
  /** A structured answer, which the host takes as a call. It is no call of the agent's, and is all of the reply's text. */
  | { type: "answer"; agent: string; text: string }
  /** A nested call was made by a script, and belongs to the turn in which it began. */
  | {
      type: "call";
      agent: string;
      id: string;
      tool: string;
      input: unknown;
      action: Action;
      at: number | null;
      nested?: boolean;
    }
  /** `output` is exactly what the model is given. A second result for one call adds to it. */
  | { type: "result"; id: string; outcome: CallOutcome; output: string; at: number | null; background?: boolean }
  /** A command ended, whose result had left it in the `background`. For any other call this means nothing. */
  | { type: "exit"; id: string; ok: boolean }
  /** From a host that reports no result until the model has finished its reply: whether it is still waiting for that. */
  | { type: "reply-awaited"; agent: string; awaited: boolean }
  /** The reply is whole. Its turn is over once its calls are answered too. */
  | { type: "reply-end"; agent: string; at: number | null }
  /** The host threw the reply away, and will not show the model its results. */
  | { type: "reply-dropped"; agent: string }
  /** The host put a skill into the conversation because the prompt named it. */
  | { type: "injection"; agent: string; skill: string; body: string | null }
  | { type: "model"; name: string }
  /** One reply's tokens. A second event with the same `id` replaces the first. */
  | { type: "usage"; id: string; tokens: Tokens }
  /** The whole run's, sub-agents included. The last one counts. */
  | { type: "total"; tokens: Tokens | null; cost: number | null }
  /** Something went wrong, and the host is trying again. */
  | { type: "notice"; fault: Fault; at: number | null }
  /** The provider said how long to wait. */
  | { type: "retry-after"; seconds: number }
  /** The host gave the model text that it does not report. */
  | { type: "unseen" }
  /** The host had said that the run was over, and has taken it up again. */
  | { type: "resumed" }
  /** The host says that the run is over. The last one counts. `exitCode` is for a normal end that does not exit 0. */
  | { type: "end"; fault: Fault | null; exitCode?: number };

export function sumTokens(parts: readonly Tokens[]): Tokens | null {
  if (parts.length === 0) return null;
  return parts.reduce((a, b) => ({
    input: a.input + b.input,
    cached: a.cached + b.cached,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    output: a.output + b.output,
  }));
}
