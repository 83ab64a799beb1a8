// The stand-in's side of OpenAI's Chat Completions API.
import type { ToolCall } from "../model/script.ts";
import { contentText, type Fields, fields, isFields, list, text } from "../util/json.ts";
import { openaiResponses } from "./openai-responses.ts";
import type { Finish, ReplyContext, Wire } from "./wire.ts";

const FINISH_REASONS: Record<Finish, string | null> = {
  answer: "stop",
  calls: "tool_calls",
  capped: "length",
  filtered: "content_filter",
  unsaid: null,
};

export const openaiChat: Wire = {
  serves: (path) => path.endsWith("/chat/completions"),

  read(body) {
    const messages = list(body.messages).map(fields);
    const others = messages.filter(({ role }) => role !== "assistant");
    return {
      model: text(body.model),
      turn: messages.length - others.length,
      tools: list(body.tools).map((tool) => text(fields(fields(tool).function ?? fields(tool).custom).name)),
      prompt: others.map(({ role, content }) => (role === "user" ? contentText(content) : "")).join("\n"),
      text: others.map(({ content }) => contentText(content)).join("\f"),
      streams: body.stream === true,
      forced: isFields(body.tool_choice) || body.tool_choice === "required",
    };
  },

  begin: (reply) => [buildChunk({ role: "assistant" }, reply)],

  content(content, index, reply) {
    if ("text" in content) return [buildChunk({ content: content.text }, reply)];
    // Calls are numbered among themselves, from 0.
    const position = reply.contents.slice(0, index).filter((earlier) => "call" in earlier).length;
    return [buildChunk({ tool_calls: [{ index: position, ...buildToolCall(content.call, index, reply) }] }, reply)];
  },

  end: (reply) => [{ ...buildChunk({}, reply, FINISH_REASONS[reply.finish]), ...buildUsage(reply) }, "[DONE]"],

  whole(contents, reply) {
    const calls = contents.flatMap((content, index) =>
      "call" in content ? [buildToolCall(content.call, index, reply)] : [],
    );
    const said = contents.map((content) => ("text" in content ? content.text : "")).join("");
    const message = { role: "assistant", content: said || null, ...(calls.length > 0 && { tool_calls: calls }) };
    const choices = [{ index: 0, message, finish_reason: FINISH_REASONS[reply.finish] }];
    return { ...buildChunk({}, reply), object: "chat.completion", choices, ...buildUsage(reply) };
  },

  error: openaiResponses.error,
};

function buildChunk(delta: Fields, { id, model }: ReplyContext, finish: string | null = null): Fields {
  const choices = [{ index: 0, delta, finish_reason: finish }];
  return { id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 1, model, choices };
}

function buildToolCall({ name, input }: ToolCall, index: number, reply: ReplyContext): Fields {
  const id = `call_${reply.id}_${index}`;
  if (typeof input === "string") return { id, type: "custom", custom: { name, input } };
  return { id, type: "function", function: { name, arguments: JSON.stringify(input) } };
}

function buildUsage({ tokens }: ReplyContext): Fields {
  if (!tokens) return {};
  const { input, cached, output } = tokens;
  const counts = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  return { usage: { ...counts, prompt_tokens_details: { cached_tokens: cached } } };
}
