// A model request and its response in provider-neutral form, and the interface that each provider's format fills.
import type { Fault, Tokens } from "../model/event.ts";
import type { WireName } from "../model/script.ts";
import type { Fields } from "../util/json.ts";

/** A tool call that the host must answer. Calls that the provider runs by itself, such as a web search, are not. */
export interface WireCall {
  /** Empty if the provider gave none, as Gemini may. */
  id: string;
  name: string;
  namespace?: string;
  /** The parsed arguments. It is a string for a free-form tool, and for arguments that are not JSON. */
  input: unknown;
}

/** One part of a request's conversation. The model's own words and reasoning are left out, as are images. */
export type RequestItem =
  | { kind: "text"; role: "system" | "user"; text: string }
  | { kind: "call"; id: string; name: string }
  /** `name` is given where the format has it. `isError` is set where the format marks a failure. */
  | { kind: "result"; id: string; name?: string; output: string; isError?: true };

export interface WireRequest {
  /** The model that was asked for. */
  model: string;
  /** The names of the tools that the host offers and would run itself. */
  tools: string[];
  /** Whether the request forces the model to call a tool. */
  forcesTool: boolean;
  /** Whether the request asks for JSON, with a schema or without. */
  wantsJson: boolean;
  streams: boolean;
  /** Set if the provider keeps the conversation, so that the request holds only what is new, and may omit the tools. */
  continues?: true;
  /** The system prompt, and then the conversation, in order. */
  items: RequestItem[];
}

/**
 * Why a response ended. `refused` is a refusal or a content filter, `capped` the limit on output or a full context, and
 * `failed` an error status, an error event, a stream that was cut, or a body that is not of the format.
 */
export type ResponseEnding = "complete" | "refused" | "capped" | "failed";

export interface WireResponse {
  /** The model that answered, if the response names it. */
  model: string | null;
  /** What the model said, without its reasoning. */
  text: string;
  calls: WireCall[];
  /** Null if the response gave no usage. For a stream that was cut, it is what had been reported by then. */
  tokens: Tokens | null;
  ending: ResponseEnding;
  /** Set for every ending but `complete`. */
  fault: Fault | null;
  /** How many seconds the provider asked the host to wait. */
  retryAfter: number | null;
}

export type Outcome = Pick<WireResponse, "ending" | "fault">;

/** Collects one response from its events. A response that does not stream is given as one event. */
export interface ResponseCollector {
  /** Returns whether the event is of this format. Error events are the caller's to read. Never throws. */
  add(event: Fields): boolean;
  /** Whether the response's last event, and so its usage, has come. */
  readonly isOver: boolean;
  /** Returns what has come so far. `ending` is null until the provider has said why the response ended. */
  read(): Pick<WireResponse, "model" | "text" | "calls" | "tokens"> & (Outcome | { ending: null; fault: null });
}

export interface WireFormat {
  name: WireName;
  /** Whether a POST to this path, which has no query, asks a model in this format. */
  serves(path: string): boolean;
  /** Never throws, whatever `body` holds. */
  parseRequest(body: Fields, path: string): WireRequest;
  collectResponse(): ResponseCollector;
}
