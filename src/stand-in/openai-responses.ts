// The stand-in's side of OpenAI's Responses API.
import { contentText, type Fields, fields, list, text } from "../util/json.ts";
import type { Content, ReplyContext, Wire } from "./wire.ts";

export const openaiResponses: Wire = {
  serves: (path) => path.endsWith("/responses"),

  read(body) {
    const items = list(body.input).map(fields);
    const isOwn = (item: Fields): boolean => item.role === "assistant" || text(item.type).endsWith("_call");
    // The input does not show where one reply ends and the next begins, so our call ids carry the turn's number.
    const turns = items.map((item) => Number(/^call_t(\d+)_/.exec(text(item.call_id))?.[1] ?? -1));
    // In code mode the tools are an input item, not a field of the request.
    const offered = [body, ...items].flatMap((holder) => list(holder.tools)).map(fields);
    const readText = (item: Fields): string =>
      [
        contentText(item.content ?? item.output),
        item.type === "tool_search_output" ? JSON.stringify(item.tools) : "",
        ...list(item.content).map((c) => text(fields(c).encrypted_content)),
      ].join("");
    return {
      model: text(body.model),
      turn: Math.max(-1, ...turns) + 1,
      tools: offered
        .flatMap((tool) => [tool, ...list(tool.tools).map(fields)])
        .map((tool) => text(tool.name ?? tool.type)),
      prompt: items
        .map((item) => (item.role === "user" || item.type === "agent_message" ? readText(item) : ""))
        .join("\n"),
      text: [text(body.instructions), ...items.filter((item) => !isOwn(item)).map(readText)].join("\f"),
      streams: body.stream === true,
    };
  },

  begin: ({ id }) => [{ type: "response.created", response: { id: `resp_${id}` } }],

  content: (content, index, reply) => [
    { type: "response.output_item.done", output_index: index, item: buildItem(content, index, reply) },
  ],

  end: (reply) => [{ type: "response.completed", response: buildResponse(reply) }],

  whole: (contents, reply) => ({
    ...buildResponse(reply),
    output: contents.map((content, index) => buildItem(content, index, reply)),
  }),

  error: ({ status, error }) => ({ error: error ?? { type: "error", message: `The stand-in answered ${status}.` } }),
};

function buildItem(content: Content, index: number, { id, conversation }: ReplyContext): Fields {
  if ("text" in content) {
    const output = [{ type: "output_text", text: content.text }];
    return { type: "message", id: `msg_${id}_${index}`, role: "assistant", content: output };
  }
  const { name, namespace, input } = content.call;
  const call = { call_id: `call_t${conversation.turn}_${id}_${index}`, name, namespace };
  if (name === "tool_search")
    return { type: "tool_search_call", call_id: call.call_id, execution: "client", arguments: input };
  return typeof input === "string"
    ? { type: "custom_tool_call", ...call, input }
    : { type: "function_call", ...call, arguments: JSON.stringify(input) };
}

function buildResponse({ id, tokens }: ReplyContext): Fields {
  const usage = tokens && {
    input_tokens: tokens.input,
    input_tokens_details: { cached_tokens: tokens.cached },
    output_tokens: tokens.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: tokens.input + tokens.output,
  };
  return { id: `resp_${id}`, status: "completed", ...(usage && { usage }) };
}
