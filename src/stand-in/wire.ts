// The stand-in's requests and replies in provider-neutral form, and the interface that each provider's format fills.
import type { Tokens } from "../model/event.ts";
import type { ToolCall } from "../model/script.ts";
import type { Fields } from "../util/json.ts";

/** A host's request, in the terms that all wire formats share. */
export interface Conversation {
  model: string;
  /** How many model replies the conversation already holds. */
  turn: number;
  tools: string[];
  /** What the user, or a parent agent, said. */
  prompt: string;
  /** All of the request's text except the model's own words. A form feed separates the messages. */
  text: string;
  streams: boolean;
  /** Whether the request forces the model to call a tool. */
  forced?: boolean;
  /** The JSON Schema that the request asks the reply to follow. */
  schema?: Fields;
}

export type Content = { text: string } | { call: ToolCall };

/**
 * One piece of a reply. `pause` is in milliseconds. A fault ends the reply: `cut` drops the connection, `hang` keeps it
 * open and silent, and `close` ends the response cleanly but with no finish reason. `garbage` sends a web page in place
 * of the response or, once a stream has content, an event whose JSON is broken.
 */
export type ReplyPart = Content | { pause: number } | { fault: "cut" | "hang" | "close" | "garbage" };

interface Refusal {
  status: number;
  headers?: Record<string, string>;
  /** Sent in place of the format's usual error object. */
  error?: Fields;
}

export interface Reply {
  /** With no parts, the reply is complete but empty. */
  parts: ReplyPart[];
  /** An HTTP error to send in place of the parts. */
  refusal?: Refusal;
  /** The token counts to report in place of made-up ones. False leaves them out, as some gateways do. */
  usage?: boolean | TokenCounts;
  /** Whether the reply says that it hit the output limit. */
  capped?: boolean;
  /** Whether the reply says that the model refused, or that a content filter stopped it. */
  filtered?: boolean;
  /** The model that answers, if it is not the one that was asked for. */
  model?: string;
}

/** What a wire format needs in order to write one reply. */
export interface ReplyContext {
  /** Unique to the reply. */
  id: string;
  conversation: Conversation;
  contents: readonly Content[];
  /** The request's path. */
  path: string;
  /** The model that answers. */
  model: string;
  /** Why the reply ends. `calls` and `answer` are its normal ends, and with `unsaid` it gives no reason. */
  finish: Finish;
  tokens: TokenCounts | null;
  /** Returns the next number of the reply's events, from 0. */
  countEvent(): number;
}

export type Finish = "answer" | "calls" | "capped" | "filtered" | "unsaid";

/** Only the Messages API tells writes to the cache from other input. */
export type TokenCounts = Omit<Tokens, "cacheWrite"> & Partial<Tokens>;

/** One provider's API. `begin`, `content` and `end` build server-sent events, each named by its `type` if any. */
export interface Wire {
  serves(path: string): boolean;
  /** Puts back what a request leaves out because the provider keeps it. `kept` has earlier bodies, by their reply's id. */
  restore?(body: Fields, kept: Map<string, Fields>, id: string): Fields;
  read(body: Fields, path: string): Conversation;
  begin(reply: ReplyContext): Fields[];
  content(content: Content, index: number, reply: ReplyContext): Fields[];
  end(reply: ReplyContext): (Fields | string)[];
  /** Builds the response to a request that does not stream. */
  whole(contents: readonly Content[], reply: ReplyContext): Fields;
  error(refusal: Refusal): Fields;
}
