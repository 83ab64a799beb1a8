// The stand-in's side of Anthropic's Messages API.
import { contentText, type Fields, fields, list, text } from "../util/json.ts";
import { isBedrockStream } from "./bedrock.ts";
import type { Content, Finish, ReplyContext, TokenCounts, Wire } from "./wire.ts";

const ERRORS: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const STOP_REASONS: Record<Finish, string | null> = {
  answer: "end_turn",
  calls: "tool_use",
  capped: "max_tokens",
  filtered: "refusal",
  unsaid: null,
};

/** Bedrock and Vertex AI name the model in the path. */
const CLOUD_PATH = /\/models?\/(?!count-tokens:)([^/]+)(?:\/invoke(?:-with-response-stream)?|:(?:streamR|r)awPredict)$/;

export const anthropicMessages: Wire = {
  serves: (path) => path.endsWith("/v1/messages") || CLOUD_PATH.test(path),

  restore(body, kept, id) {
    if (!body.thread) return body;
    const earlier = kept.get(text(fields(body.thread).previous_message_id));
    const messages = earlier && [...list(earlier.messages), { role: "assistant" }, ...list(body.messages)];
    const whole = messages ? { ...earlier, ...body, messages } : body;
    kept.set(`msg_${id}`, whole);
    return whole;
  },

  read(body, path) {
    const messages = list(body.messages).map(fields);
    const others = messages.filter(({ role }) => role !== "assistant");
    const blocks = others.flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : list(content)));
    const texts = blocks.map(fields).map((block) => text(block.text) || contentText(block.content));
    return {
      model: text(body.model) || decodeURIComponent(CLOUD_PATH.exec(path)?.[1] ?? ""),
      turn: messages.length - others.length,
      tools: list(body.tools).map((tool) => text(fields(tool).name)),
      prompt: others.map(({ role, content }) => (role === "user" ? contentText(content) : "")).join("\n"),
      text: [contentText(body.system), ...texts].join("\f"),
      streams: body.stream === true || isBedrockStream(path),
    };
  },

  begin: (reply) => [
    {
      type: "message_start",
      message: { ...buildMessage([], reply, Math.min(1, reply.tokens?.output ?? 1)), stop_reason: null },
    },
  ],

  content(content, index, reply) {
    const [empty, delta] =
      "text" in content
        ? [{ text: "" }, { type: "text_delta", text: content.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(content.call.input) }];
    return [
      { type: "content_block_start", index, content_block: { ...buildBlock(content, index, reply), ...empty } },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
  },

  end: (reply) => [
    {
      type: "message_delta",
      delta: { stop_reason: STOP_REASONS[reply.finish], stop_sequence: null },
      usage: reply.tokens ? { output_tokens: reply.tokens.output } : {},
    },
    { type: "message_stop" },
  ],

  whole: (contents, reply) => buildMessage(contents, reply, reply.tokens?.output ?? 0),

  error: ({ status, error }) => ({
    type: "error",
    error: error ?? { type: ERRORS[status] ?? "api_error", message: `The stand-in answered ${status}.` },
  }),
};

function buildBlock(content: Content, index: number, { id }: ReplyContext): Fields {
  if ("text" in content) return { type: "text", text: content.text };
  return { type: "tool_use", id: `toolu_${id}_${index}`, name: content.call.name, input: content.call.input };
}

function buildMessage(contents: readonly Content[], reply: ReplyContext, output: number): Fields {
  const { tokens } = reply;
  return {
    id: `msg_${reply.id}`,
    type: "message",
    role: "assistant",
    model: reply.model,
    content: contents.map((content, index) => buildBlock(content, index, reply)),
    stop_reason: STOP_REASONS[reply.finish],
    stop_sequence: null,
    usage: tokens ? { ...buildInputUsage(tokens), output_tokens: output } : {},
  };
}

function buildInputUsage({ input, cached, cacheWrite = 0, cacheWrite1h = 0 }: TokenCounts): Fields {
  const usage = { input_tokens: input - cached - cacheWrite, cache_read_input_tokens: cached };
  if (cacheWrite === 0) return usage;
  const kinds = { ephemeral_5m_input_tokens: cacheWrite - cacheWrite1h, ephemeral_1h_input_tokens: cacheWrite1h };
  return { ...usage, cache_creation_input_tokens: cacheWrite, cache_creation: kinds };
}
