// Feeds made-up responses to the wire's parsers, and generates JSON in the words of the four formats.
import fc from "fast-check";
import { findFormat } from "../../src/wire/formats.ts";
import { ResponseParser } from "../../src/wire/response.ts";

export const PATHS = {
  messages: "/v1/messages",
  responses: "/v1/responses",
  chat: "/v1/chat/completions",
  gemini: "/v1beta/models/m:streamGenerateContent",
};

const toText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export const formatEvents = (...events) => events.map((event) => `data: ${toText(event)}\n\n`).join("");

/** `format` is a key of `PATHS`. `cuts` are the offsets at which the body's bytes are split. */
export function parseResponse(format, body, { status = 200, headers = {}, cuts = [] } = {}) {
  const parser = new ResponseParser(findFormat(PATHS[format]));
  const bytes = Buffer.from(toText(body));
  parser.head(status, headers);
  for (const [index, start] of [0, ...cuts].entries()) parser.push(bytes.subarray(start, cuts[index]));
  return { ...parser.read(), isOver: parser.isOver };
}

const pick = (words) => fc.constantFrom(...words.trim().split(/\s+/));
const KEYS = pick(`type role content text messages input output tools name id call_id delta usage choices message error
  response item index tool_calls function arguments finish_reason candidates parts contents functionCall functionResponse
  details code status source content_block usageMetadata resets_at __proto__ toString`);
const WORDS =
  pick(`user assistant tool text tool_use tool_result message message_start message_delta content_block_start
  content_block_delta function_call tool_search_output response.completed response.output_item.done
  response.output_text.delta error stop insufficient_quota constructor`);

export const WIRE_JSON = fc.letrec((tie) => ({
  object: fc.dictionary(KEYS, tie("value"), { maxKeys: 8 }),
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(WORDS, fc.jsonValue({ maxDepth: 1 })),
    tie("object"),
    fc.array(tie("object"), { maxLength: 2 }),
  ),
})).object;
