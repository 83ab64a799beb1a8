// The stand-in's HTTP server: a scripted model on loopback. It forwards nothing.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";
import type { WireName } from "../model/script.ts";
import { type Fields, fields, parseJson } from "../util/json.ts";
import { anthropicMessages } from "./anthropic-messages.ts";
import { BEDROCK_STREAM, formatBedrockEvent, isBedrockStream } from "./bedrock.ts";
import { gemini } from "./gemini.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";
import type { Content, Conversation, Finish, Reply, ReplyContext, ReplyPart, TokenCounts, Wire } from "./wire.ts";

const WIRES: Record<WireName, Wire> = {
  "openai-chat": openaiChat,
  "anthropic-messages": anthropicMessages,
  "openai-responses": openaiResponses,
  gemini,
};

const NOT_SCRIPTED = { status: 404, json: { error: { message: "Not scripted." } } };
const GARBAGE_PAGE = "<!doctype html>\n<html><body><h1>Sign in to use this network</h1></body></html>\n";
const GARBAGE_EVENT = '{"garbage": <<<';

interface ReceivedRequest {
  method: string;
  /** The Host header. */
  host: string;
  /** The path, without its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** Empty unless the body is a JSON object. */
  body: Fields;
}

export interface ModelRequest extends Conversation, Omit<ReceivedRequest, "method"> {
  wire: WireName;
}

/** Answers a request to one of a provider's other endpoints. If it returns nothing, the answer is 404. */
export type OtherResponder = (request: ReceivedRequest) => { status?: number; json: unknown } | undefined;

type Responder = (request: ModelRequest) => Reply | Promise<Reply>;

export interface StandIn {
  /** `http://127.0.0.1:PORT` */
  origin: string;
  close(): Promise<void>;
}

/** `respond` decides each reply from the request alone, so retries and parallel conversations need no bookkeeping. */
export async function startStandIn(respond: Responder, serveOther?: OtherResponder): Promise<StandIn> {
  let replies = 0;
  const kept = new Map<string, Fields>();
  const server = createServer((request, response) => {
    serve(request, response, respond, serveOther, { id: String(++replies), kept }).catch(() => response.destroy());
  });
  // Codex tries a WebSocket first, and on this status falls back to HTTP at once.
  server.on("upgrade", (_, socket) => {
    socket.on("error", () => socket.destroy());
    socket.end("HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\ncontent-length: 0\r\n\r\n", () =>
      socket.destroy(),
    );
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
  serveOther: OtherResponder | undefined,
  { id, kept }: { id: string; kept: Map<string, Fields> },
): Promise<void> {
  const { method, ...received } = await receive(request);
  const { path, body } = received;
  const [name, wire] = Object.entries(WIRES).find(([, candidate]) => candidate.serves(path)) ?? [];
  if (!wire || method !== "POST") {
    const { status = 200, json } = serveOther?.({ method, ...received }) ?? NOT_SCRIPTED;
    return sendJson(response, status, json);
  }

  const conversation = wire.read(wire.restore?.(body, kept, id) ?? body, path);
  const reply = await respond({ ...conversation, ...received, wire: name as WireName });
  if (reply.refusal) return sendJson(response, reply.refusal.status, wire.error(reply.refusal), reply.refusal.headers);

  const contents = reply.parts.filter((part): part is Content => "text" in part || "call" in part);
  const { usage = true } = reply;
  let events = 0;
  await sendReply(response, wire, reply.parts, {
    id,
    conversation,
    contents,
    path,
    model: reply.model ?? conversation.model,
    finish: chooseFinish(reply),
    tokens: usage === true ? makeUpTokens(conversation, contents) : usage || null,
    countEvent: () => events++,
  });
}

async function receive(request: IncomingMessage): Promise<ReceivedRequest> {
  const { method = "", url = "", headers } = request;
  const raw = await buffer(request);
  const encoding = headers["content-encoding"];
  const plain = encoding === "gzip" ? gunzipSync(raw) : encoding === "zstd" ? Buffer.from(decompress(raw)) : raw;
  const body = fields(parseJson(plain.toString()));
  return { method, host: headers.host ?? "", path: url.split("?")[0] ?? "", headers, body };
}

function chooseFinish({ parts, capped, filtered }: Reply): Finish {
  if (filtered) return "filtered";
  if (capped) return "capped";
  return parts.some((part) => "call" in part) ? "calls" : "answer";
}

async function sendReply(
  response: ServerResponse,
  wire: Wire,
  parts: readonly ReplyPart[],
  context: ReplyContext,
): Promise<void> {
  const { streams } = context.conversation;
  const fault = parts.find((part) => "fault" in part);
  const before = fault ? parts.slice(0, parts.indexOf(fault)) : parts;
  const isPage = fault?.fault === "garbage" && (!streams || before.every((part) => "pause" in part));
  const isStream = streams && !isPage;
  const isBedrock = isBedrockStream(context.path);
  const send = (events: (Fields | string)[]): void => {
    if (isStream)
      response.write(isBedrock ? Buffer.concat(events.map(formatBedrockEvent)) : events.map(formatEvent).join(""));
  };

  if (isStream) response.writeHead(200, { "content-type": isBedrock ? BEDROCK_STREAM : "text/event-stream" });
  send(wire.begin(context));
  const sent: Content[] = [];
  for (const part of before) {
    if ("pause" in part) await sleep(part.pause, undefined, { ref: false });
    else if (!("fault" in part)) send(wire.content(part, sent.push(part) - 1, context));
  }

  if (fault?.fault === "hang") return;
  if (fault?.fault === "cut") return response.socket?.destroySoon();
  if (isPage) return void response.writeHead(200, { "content-type": "text/html" }).end(GARBAGE_PAGE);
  if (!streams) return sendJson(response, 200, wire.whole(sent, fault ? { ...context, finish: "unsaid" } : context));
  if (fault?.fault !== "close") send(fault ? [GARBAGE_EVENT] : wire.end(context));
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

function sendJson(response: ServerResponse, status: number, body: unknown, headers: Record<string, string> = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
