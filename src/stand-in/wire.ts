import type { ToolCall } from "../model/script.ts";
import type { Fields } from "../util/json.ts";

/** A host's request, in the terms that all wire formats share. */
export interface Conversation {
  model: string;
  /** How many replies it already holds. */
  turn: number;
  tools: string[];
  /** What the user, or a parent agent, said. */
  prompt: string;
  /** Everything in it but the model's own words. A form feed parts one message from the next. */
  text: string;
  streams: boolean;
  /** It leaves the model no choice but to call a tool. */
  forced?: boolean;
  /** The JSON Schema that it asks the reply to follow. */
  schema?: Fields;
}

/** `pause` is in milliseconds. `cut` drops the connection there, and `hang` keeps it open and silent. */
export type Part = { text: string } | { call: ToolCall } | { pause: number } | { fault: "cut" | "hang" };

interface Refusal {
  status: number;
  headers?: Record<string, string>;
  /** In place of the format's usual error object. */
  error?: Fields;
}

export interface Reply {
  parts: Part[];
  /** An HTTP error in place of the parts. */
  refusal?: Refusal;
  /** False leaves the token counts out, as some gateways do. */
  usage?: boolean;
  /** The reply says that it was cut off at the limit on output. Only the chat and Anthropic formats say so. */
  capped?: boolean;
}

/** One reply, as a wire format needs it. */
export interface ReplyContext {
  /** Unique to the reply. */
  id: string;
  conversation: Conversation;
  contents: readonly Content[];
  hasCalls: boolean;
  capped?: boolean;
  /** Input includes the cached part. */
  tokens: { input: number; cached: number; output: number } | null;
}

export type Content = { text: string } | { call: ToolCall };

/** One provider's API. The events are server-sent; one with a `type` is sent under that name. */
export interface Wire {
  serves(path: string): boolean;
  read(body: Fields, path: string): Conversation;
  begin(reply: ReplyContext): Fields[];
  content(content: Content, index: number, reply: ReplyContext): Fields[];
  end(reply: ReplyContext): (Fields | string)[];
  /** The answer to a request that does not stream. */
  whole(contents: readonly Content[], reply: ReplyContext): Fields;
  error(refusal: Refusal): Fields;
}
