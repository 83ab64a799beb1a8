// The stand-in's side of OpenAI's Responses API.
import { contentText, type Fields, fields, isFields, list, text } from "../util/json.ts";
import type { Content, Finish, ReplyContext, Wire } from "./wire.ts";

const ENDINGS: Record<Finish, { status: string; incomplete_details?: Fields }> = {
  answer: { status: "completed" },
  calls: { status: "completed" },
  capped: { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } },
  filtered: { status: "incomplete", incomplete_details: { reason: "content_filter" } },
  unsaid: { status: "in_progress" },
};

export const openaiResponses: Wire = {
  serves: (path) => path.endsWith("/responses"),

  read(body) {
    const items: Fields[] =
      typeof body.input === "string" ? [{ role: "user", content: body.input }] : list(body.input).map(fields);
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
      turn: countTurns(items),
      tools: offered
        .flatMap((tool) => [tool, ...list(tool.tools).map(fields)])
        .map((tool) => text(tool.name ?? tool.type)),
      prompt: items
        .map((item) => (item.role === "user" || item.type === "agent_message" ? readText(item) : ""))
        .join("\n"),
      text: [text(body.instructions), ...items.filter((item) => !isOwn(item)).map(readText)].join("\f"),
      streams: body.stream === true,
      forced: isFields(body.tool_choice) || body.tool_choice === "required",
    };
  },

  begin(reply) {
    const response = buildResponse([], { ...reply, finish: "unsaid", tokens: null });
    return ["created", "in_progress"].map((name) => buildEvent(name, { response }, reply));
  },

  content(content, index, reply) {
    const item = buildItem(content, index, reply);
    const place = { output_index: index, item_id: item.id };
    const { empty, steps } = splitItem(item);
    return [
      buildEvent(
        "output_item.added",
        { output_index: index, item: { ...item, status: "in_progress", ...empty } },
        reply,
      ),
      ...steps.map(([name, step]) => buildEvent(name, { ...place, ...step }, reply)),
      buildEvent("output_item.done", { output_index: index, item }, reply),
    ];
  },

  end: (reply) => [buildEvent(ENDINGS[reply.finish].status, { response: buildResponse(reply.contents, reply) }, reply)],

  whole: buildResponse,

  error: ({ status, error }) => ({ error: error ?? { type: "error", message: `The stand-in answered ${status}.` } }),
};

const isOwn = ({ role, type }: Fields): boolean => role === "assistant" || /_call$|^item_reference$/.test(text(type));

/**
 * A client may put each result right after its call, which hides where one reply ends and the next begins. So our call
 * ids carry the turn's number, and only the replies after the last such id are counted by their place.
 */
function countTurns(items: readonly Fields[]): number {
  const turns = items.map((item) => Number(/^call_t(\d+)_/.exec(text(item.call_id))?.[1] ?? -1));
  const rest = items.slice(turns.findLastIndex((turn) => turn >= 0) + 1).map(isOwn);
  return Math.max(-1, ...turns) + 1 + rest.filter((own, index) => own && rest[index + 1] === false).length;
}

function buildEvent(name: string, event: Fields, reply: ReplyContext): Fields {
  return { type: `response.${name}`, sequence_number: reply.countEvent(), ...event };
}

function buildItem(content: Content, index: number, { id, conversation }: ReplyContext): Fields {
  const head = (type: string, prefix: string): Fields => ({
    type,
    id: `${prefix}_${id}_${index}`,
    status: "completed",
  });
  if ("text" in content) {
    const part = { type: "output_text", text: content.text, annotations: [], logprobs: [] };
    return { ...head("message", "msg"), role: "assistant", content: [part] };
  }
  const { name, namespace, input } = content.call;
  const call = { call_id: `call_t${conversation.turn}_${id}_${index}`, name, namespace };
  if (name === "tool_search")
    return { ...head("tool_search_call", "tsc"), call_id: call.call_id, execution: "client", arguments: input };
  return typeof input === "string"
    ? { ...head("custom_tool_call", "ctc"), ...call, input }
    : { ...head("function_call", "fc"), ...call, arguments: JSON.stringify(input) };
}

/** Returns the fields that are empty when an item is announced, and the events that then fill them. */
function splitItem(item: Fields): { empty: Fields; steps: [name: string, event: Fields][] } {
  if (item.type === "tool_search_call") return { empty: {}, steps: [] };
  if (item.type === "message") {
    const part = fields(list(item.content)[0]);
    return {
      empty: { content: [] },
      steps: [
        ["content_part.added", { content_index: 0, part: { ...part, text: "" } }],
        ["output_text.delta", { content_index: 0, delta: part.text, logprobs: [] }],
        ["output_text.done", { content_index: 0, text: part.text, logprobs: [] }],
        ["content_part.done", { content_index: 0, part }],
      ],
    };
  }
  const key = item.type === "function_call" ? "arguments" : "input";
  return {
    empty: { [key]: "" },
    steps: [
      [`${item.type}_${key}.delta`, { delta: item[key] }],
      [`${item.type}_${key}.done`, { name: item.name, [key]: item[key] }],
    ],
  };
}

function buildResponse(contents: readonly Content[], reply: ReplyContext): Fields {
  const { id, model, finish, tokens } = reply;
  const usage = tokens && {
    input_tokens: tokens.input,
    input_tokens_details: { cached_tokens: tokens.cached },
    output_tokens: tokens.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: tokens.input + tokens.output,
  };
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: 1,
    model,
    error: null,
    incomplete_details: null,
    ...ENDINGS[finish],
    output: contents.map((content, index) => buildItem(content, index, reply)),
    ...(usage && { usage }),
  };
}
