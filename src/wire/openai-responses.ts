// Parses the requests and responses of OpenAI's Responses API, which ChatGPT, xAI, Copilot and Azure serve too.
import type { Tokens } from "../model/event.ts";
import { type Fields, fields, list, text } from "../util/json.ts";
import { buildTexts, joinTexts, listStrings, parseArguments } from "./content.ts";
import type { Outcome, RequestItem, ResponseCollector, WireCall, WireFormat } from "./format.ts";
import { findModel, isJsonFormat, isToolForced, readParts } from "./openai-request.ts";
import { buildFailed, buildRefused, CAPPED, COMPLETE, UNFINISHED } from "./outcomes.ts";
import { keepReported, parseOpenaiTokens } from "./tokens.ts";

export const openaiResponses: WireFormat = {
  name: "openai-responses",

  serves: (path) => /\/responses(\/compact)?$/.test(path),

  parseRequest(body, path) {
    const input = listItems(body.input, "user");
    // A compaction is billed, but it is no turn of the agent: the model cannot call the tools that it lists.
    const isCompaction = path.endsWith("/compact") || input.at(-1)?.type === "compaction_trigger";
    return {
      model: findModel(body, path),
      tools: isCompaction ? [] : listTools([body, ...input.filter(({ type }) => type !== "mcp_list_tools")]),
      forcesTool: !isCompaction && isToolForced(body.tool_choice),
      wantsJson: isJsonFormat(fields(body.text).format),
      streams: body.stream === true,
      ...(!isCompaction && text(body.previous_response_id) && { continues: true }),
      items: [...listItems(body.instructions, "system"), ...input].flatMap(parseItem),
    };
  },

  collectResponse: () => new OutputCollector(),
};

function listItems(given: unknown, role: string): Fields[] {
  return typeof given === "string" ? [{ role, content: given }] : list(given).map(fields);
}

/** In Codex's code mode the tools are an input item, as are those that a search has found. */
function listTools(holders: readonly Fields[]): string[] {
  const names = holders
    .flatMap(({ tools }) => list(tools).map(fields))
    .flatMap((tool) => (tool.type === "namespace" ? list(tool.tools).map(fields) : [tool]))
    .map((tool) => {
      const type = text(tool.type) || "function";
      return type === "function" || type === "custom" ? text(tool.name) : isRunByHost(type, tool) ? type : "";
    });
  return [...new Set(names.filter(Boolean))];
}

/** Whether the host runs one of the API's built-in tools. `holder` is the tool's definition, or a call of it. */
function isRunByHost(tool: string, holder: Fields): boolean {
  if (tool === "tool_search") return holder.execution === "client";
  if (tool === "shell") return !text(fields(holder.environment).type).startsWith("container");
  return /^(local_shell|apply_patch|computer(_use_preview)?)$/.test(tool);
}

function parseItem(item: Fields): RequestItem[] {
  const type = text(item.type);
  const call = findCall(item);
  if (call) return [{ kind: "call", id: call.id, name: call.name }];
  if (type.endsWith("_output")) {
    const isStructured = type === "tool_search_output" || type === "shell_call_output";
    const output = joinTexts(isStructured ? readStructuredOutput(item) : readParts(item.output));
    if (item.execution === "server") return buildTexts("system", [output]);
    const marks = { ...(text(item.name) && { name: text(item.name) }), ...(item.status === "failed" && FAILED) };
    return [{ kind: "result", id: text(item.call_id ?? item.id), output, ...marks }];
  }
  if (type === "mcp_call") return buildTexts("system", [text(item.output)]);
  const isOwn = type === "reasoning" || (item.role === "assistant" && type !== "agent_message");
  return isOwn ? [] : buildTexts(item.role, readParts(item.content));
}

const FAILED = { isError: true } as const;

function readStructuredOutput({ tools, output }: Fields): string[] {
  return listStrings(tools ?? list(output).map((run) => [fields(run).stdout, fields(run).stderr]));
}

/** Returns the call that an item makes, with its input as it was sent, or null if the host has nothing to answer. */
function findCall(item: Fields): WireCall | null {
  const id = text(item.call_id ?? item.id);
  if (item.type === "function_call" || item.type === "custom_tool_call") {
    const namespace = text(item.namespace);
    return { id, name: text(item.name), ...(namespace && { namespace }), input: item.arguments ?? item.input };
  }
  const name = /^(.+)_call$/.exec(text(item.type))?.[1] ?? "";
  return isRunByHost(name, item) ? { id, name, input: item.arguments ?? item.action ?? item.operation } : null;
}

interface Output {
  index: unknown;
  item: Fields;
  /** The text, or the call's input, that has come since the item was added. It is empty once the item is done. */
  streamed: string;
  isDone: boolean;
}

const LAST_EVENT = /^response\.(completed|done|incomplete|failed|cancelled)$/;

class OutputCollector implements ResponseCollector {
  #outputs: Output[] = [];
  #model = "";
  #tokens: Tokens | null = null;
  #refusal = "";
  #outcome: Outcome | null = null;

  get isOver(): boolean {
    return this.#outcome !== null;
  }

  add(event: Fields): boolean {
    const type = text(event.type);
    if (!type.startsWith("response.")) return this.#addWhole(event);
    switch (type) {
      case "response.output_item.added":
        this.#outputs.push({ index: event.output_index, item: fields(event.item), streamed: "", isDone: false });
        break;
      case "response.output_item.done":
        Object.assign(this.#findOpen(event), { item: fields(event.item), streamed: "", isDone: true });
        break;
      case "response.output_text.delta":
      case "response.function_call_arguments.delta":
      case "response.custom_tool_call_input.delta":
        this.#findOpen(event).streamed += text(event.delta);
        break;
      case "response.refusal.delta":
        this.#refusal += text(event.delta);
        break;
      default:
        this.#addResponse(fields(event.response), LAST_EVENT.exec(type)?.[1]);
    }
    return true;
  }

  read(): ReturnType<ResponseCollector["read"]> {
    const texts: string[] = [];
    const calls: WireCall[] = [];
    let refusal: string | null = this.#refusal || null;
    for (const { item, streamed } of this.#outputs) {
      const call = findCall(item);
      const input = streamed || call?.input;
      if (call) calls.push({ ...call, input: item.type === "custom_tool_call" ? text(input) : parseArguments(input) });
      if (item.type !== "message") continue;
      texts.push(streamed || readParts(item.content).join(""));
      for (const part of list(item.content).map(fields)) if (part.type === "refusal") refusal = text(part.refusal);
    }
    const outcome = this.#outcome === COMPLETE && refusal !== null ? buildRefused("refusal", refusal) : this.#outcome;
    const model = this.#model || null;
    return { model, text: joinTexts(texts), calls, tokens: this.#tokens, ...(outcome ?? UNFINISHED) };
  }

  /** Goes by position, since Copilot gives an item a new id in each event. Some servers never announce an item. */
  #findOpen({ output_index: index }: Fields): Output {
    const isMeant = (output: Output): boolean => index === undefined || (output.index ?? index) === index;
    const open = this.#outputs.findLast((output) => !output.isDone && isMeant(output));
    if (open) return open;
    const added = { index, item: { type: "message" }, streamed: "", isDone: false };
    this.#outputs.push(added);
    return added;
  }

  #addWhole(response: Fields): boolean {
    if (!Array.isArray(response.output) && response.object !== "response") return false;
    // A compaction has no status, and its output is the conversation that it kept, not a reply.
    const isCompaction = list(response.output).some((item) => text(fields(item).type).startsWith("compaction"));
    const isPending = response.status === "queued" || response.status === "in_progress";
    const reply = isCompaction && !response.status ? { ...response, output: [] } : response;
    this.#addResponse(reply, isPending ? undefined : "completed");
    return true;
  }

  /** `ended` is the status that the event's name gives, if it is the last event. */
  #addResponse(response: Fields, ended: string | undefined): void {
    this.#model = text(response.model) || this.#model;
    this.#tokens = keepReported(parseOpenaiTokens(fields(response.usage))) ?? this.#tokens;
    // The ChatGPT backend leaves the output empty even in its last event.
    const output = list(response.output).map(fields);
    if (output.length >= this.#outputs.length)
      this.#outputs = output.map((item, index) => ({ index, item, streamed: "", isDone: true }));
    if (!ended) return;
    const status = ended === "completed" || ended === "done" ? text(response.status) : ended;
    this.#outcome = parseStatus(status, text(fields(response.incomplete_details).reason));
  }
}

function parseStatus(status: string, reason: string): Outcome {
  if (!/^(incomplete|failed|cancelled)$/.test(status)) return COMPLETE;
  if (reason === "content_filter") return buildRefused(reason);
  return /^(max_(output_|prompt_)?tokens|length)$/.test(reason) ? CAPPED : buildFailed(reason || status);
}
