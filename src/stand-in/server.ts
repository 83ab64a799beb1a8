// The stand-in's HTTP server: a scripted model on loopback. It answers only model requests, and forwards nothing.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import type { WireName } from "../model/script.ts";
import { type Fields, fields, parseJson } from "../util/json.ts";
import { anthropicMessages } from "./anthropic-messages.ts";
import { gemini } from "./gemini.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";
import type { Content, Conversation, Reply, ReplyContext, TokenCounts, Wire } from "./wire.ts";

const WIRES: Record<WireName, Wire> = {
  "openai-chat": openaiChat,
  "anthropic-messages": anthropicMessages,
  "openai-responses": openaiResponses,
  gemini,
};

export interface ModelRequest extends Conversation {
  wire: WireName;
  headers: IncomingHttpHeaders;
  body: Fields;
}

type Responder = (request: ModelRequest) => Reply | Promise<Reply>;

export interface StandIn {
  /** `http://127.0.0.1:PORT` */
  origin: string;
  close(): Promise<void>;
}

/** `respond` decides each reply from the request alone, so retries and parallel conversations need no bookkeeping. */
export async function startStandIn(respond: Responder): Promise<StandIn> {
  let replies = 0;
  const server = createServer((request, response) => {
    serve(request, response, respond, String(++replies)).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function serve(
  request: IncomingMessage,
  response: ServerResponse,
  respond: Responder,
  id: string,
): Promise<void> {
  const raw = await buffer(request);
  const path = request.url?.split("?")[0] ?? "";
  const [name, wire] = Object.entries(WIRES).find(([, candidate]) => candidate.serves(path)) ?? [];
  if (!wire || request.method !== "POST") return sendJson(response, 404, { error: { message: "Not scripted." } });

  const body = fields(parseJson((request.headers["content-encoding"] === "gzip" ? gunzipSync(raw) : raw).toString()));
  const conversation = wire.read(body, path);
  const reply = await respond({ ...conversation, wire: name as WireName, headers: request.headers, body });
  if (reply.refusal) return sendJson(response, reply.refusal.status, wire.error(reply.refusal), reply.refusal.headers);

  const contents = reply.parts.filter((part): part is Content => "text" in part || "call" in part);
  const context: ReplyContext = {
    id,
    conversation,
    contents,
    hasCalls: contents.some((content) => "call" in content),
    capped: reply.capped,
    tokens: reply.usage === false ? null : makeUpTokens(conversation, contents),
  };
  const send = (events: (Fields | string)[]): void => {
    if (conversation.streams) response.write(events.map(formatEvent).join(""));
  };
  if (conversation.streams) response.writeHead(200, { "content-type": "text/event-stream" });
  send(wire.begin(context));
  for (const part of reply.parts) {
    if ("pause" in part) await sleep(part.pause, undefined, { ref: false });
    else if (!("fault" in part)) send(wire.content(part, contents.indexOf(part), context));
    else return part.fault === "cut" ? response.socket?.destroySoon() : undefined;
  }
  if (!conversation.streams) return sendJson(response, 200, wire.whole(contents, context));
  send(wire.end(context));
  response.end();
}

/** Makes up token counts: four characters a token, with half of every request after the first one cached. */
export function makeUpTokens({ text, turn }: Conversation, contents: readonly unknown[]): TokenCounts {
  const input = Math.ceil(text.length / 4) + 1;
  return { input, cached: turn > 0 ? input >> 1 : 0, output: Math.ceil(JSON.stringify(contents).length / 4) };
}

function formatEvent(event: Fields | string): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

function sendJson(response: ServerResponse, status: number, body: Fields, headers: Record<string, string> = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
