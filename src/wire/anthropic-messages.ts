// Parses the requests and responses of Anthropic's Messages API, which Vertex AI and Copilot serve too.
import { type Fields, fields, isFields, list, text } from "../util/json.ts";
import { buildTexts, decodeTextFile, joinTexts, parseArguments } from "./content.ts";
import type { Outcome, RequestItem, ResponseCollector, WireCall, WireFormat } from "./format.ts";
import { buildRefused, CAPPED, COMPLETE, UNFINISHED } from "./outcomes.ts";
import { keepReported, parseAnthropicTokens, sumAnthropicTokens } from "./tokens.ts";

const VERTEX_PATH = /\/publishers\/anthropic\/models\/(?!count-tokens:)([^/]+):(?:streamRawPredict|rawPredict)$/;

/** The types of the tools that a host runs. The provider runs those of every other type. */
const HOST_TOOL = /^(custom$|$|(bash|text_editor|computer|browser|memory)_)/;

export const anthropicMessages: WireFormat = {
  name: "anthropic-messages",

  serves: (path) => path.endsWith("/v1/messages") || VERTEX_PATH.test(path),

  parseRequest: (body, path) => ({
    model: text(body.model) || (VERTEX_PATH.exec(path)?.[1] ?? "").replace("%40", "@"),
    tools: list(body.tools)
      .map(fields)
      .flatMap(({ type, name }) => (HOST_TOOL.test(text(type)) && text(name ?? type)) || []),
    forcesTool: /^(any|tool)$/.test(text(fields(body.tool_choice).type)),
    wantsJson: isFields(fields(body.output_config).format ?? body.output_format),
    streams: body.stream === true,
    ...(text(fields(body.thread).previous_message_id) && { continues: true }),
    items: [{ role: "system", content: body.system }, ...list(body.messages).map(fields)].flatMap(({ role, content }) =>
      listBlocks(content).flatMap((block) => parseBlock(block, role)),
    ),
  }),

  collectResponse: () => new MessageCollector(),
};

function listBlocks(content: unknown): Fields[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return isFields(content) ? [content] : list(content).map(fields);
}

function parseBlock(block: Fields, role: unknown): RequestItem[] {
  if (block.type === "tool_use") return [{ kind: "call", id: text(block.id), name: text(block.name) }];
  if (block.type === "tool_result") {
    const output = joinTexts(readTexts(block));
    return [{ kind: "result", id: text(block.tool_use_id), output, ...(block.is_error === true && { isError: true }) }];
  }
  if (role !== "assistant") return buildTexts(role, readTexts(block));
  // What the provider's own tools gave the model, such as a fetched page, comes back within the model's message.
  return text(block.type).endsWith("_tool_result") ? buildTexts("system", readTexts(block)) : [];
}

/** How deep blocks may be nested. A tool's result that holds a document of text blocks is three deep. */
const MAX_DEPTH = 8;

function readTexts(block: Fields, depth = 1): string[] {
  const source = fields(block.source);
  const attached = source.type === "text" ? text(source.data) : decodeTextFile(source.media_type, source.data);
  const children = depth < MAX_DEPTH ? listBlocks(block.content ?? source.content) : [];
  const own = [block.text, block.context, block.tool_name, block.stdout, block.stderr].map(text);
  return [...own, attached, ...children.flatMap((child) => readTexts(child, depth + 1))];
}

interface Block {
  start: Fields;
  /** The text, or the JSON of a call's input, that has come since the start. */
  streamed: string;
}

class MessageCollector implements ResponseCollector {
  isOver = false;
  readonly #blocks: Block[] = [];
  readonly #byIndex = new Map<unknown, Block>();
  #model = "";
  #usage: Fields = {};
  #outcome: Outcome | null = null;

  add(event: Fields): boolean {
    switch (event.type) {
      case "message_start":
        this.#addMessage(fields(event.message));
        return true;
      case "content_block_start":
        this.#byIndex.set(event.index, this.#startBlock(fields(event.content_block)));
        return true;
      case "content_block_delta": {
        const delta = fields(event.delta);
        const block = this.#byIndex.get(event.index) ?? this.#startBlock({ type: "text" });
        this.#byIndex.set(event.index, block);
        block.streamed += text(delta.text ?? delta.partial_json);
        return true;
      }
      case "message_delta":
        this.#addMessage({ ...fields(event.delta), usage: event.usage });
        return true;
      case "message_stop":
        this.isOver = true;
        return true;
      case "content_block_stop":
      case "ping":
        return true;
      default:
        if (event.type !== "message" && !Array.isArray(event.content)) return false;
        this.#addMessage(event);
        this.isOver = true;
        return true;
    }
  }

  read(): ReturnType<ResponseCollector["read"]> {
    // Citations split one passage into several blocks, so only another kind of block begins a new line.
    const passages = [""];
    const calls: WireCall[] = [];
    for (const { start, streamed } of this.#blocks) {
      passages.push(start.type === "text" ? passages.pop() + text(start.text) + streamed : "");
      if (start.type === "tool_use")
        calls.push({ id: text(start.id), name: text(start.name), input: parseArguments(streamed || start.input) });
    }
    const tokens = keepReported(sumAnthropicTokens(this.#usage));
    return { model: this.#model || null, text: joinTexts(passages), calls, tokens, ...(this.#outcome ?? UNFINISHED) };
  }

  #startBlock(start: Fields): Block {
    // When a model declines, the provider may hand the rest of the reply to another.
    if (start.type === "fallback") this.#model = text(fields(start.to).model) || this.#model;
    const block = { start, streamed: "" };
    this.#blocks.push(block);
    return block;
  }

  #addMessage({ model, content, usage, stop_reason, stop_details }: Fields): void {
    this.#model = text(model) || this.#model;
    for (const block of list(content)) this.#startBlock(fields(block));
    // Counts are cumulative. One that a later event does not repeat is absent or null, or zero from some servers.
    const hasInput = parseAnthropicTokens(fields(usage)).input > 0;
    const given = Object.entries(fields(usage)).filter(([, value]) => value || (value === 0 && hasInput));
    this.#usage = { ...this.#usage, ...Object.fromEntries(given) };
    if (text(stop_reason)) this.#outcome = parseStopReason(text(stop_reason), fields(stop_details));
  }
}

function parseStopReason(reason: string, details: Fields): Outcome {
  if (reason === "refusal") return buildRefused(reason, text(details.explanation));
  return reason === "max_tokens" || reason === "model_context_window_exceeded" ? CAPPED : COMPLETE;
}
