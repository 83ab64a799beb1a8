// Parses the requests and responses of OpenAI's Chat Completions API, which most other providers and servers copy.
import type { Tokens } from "../model/event.ts";
import { type Fields, fields, isFields, list, parseJson, text } from "../util/json.ts";
import { buildTexts, joinTexts, parseArguments } from "./content.ts";
import type { Outcome, RequestItem, ResponseCollector, WireFormat } from "./format.ts";
import { findModel, isJsonFormat, isToolForced, readParts } from "./openai-request.ts";
import { buildFailed, buildRefused, CAPPED, COMPLETE, UNFINISHED } from "./outcomes.ts";
import { keepReported, parseOpenaiTokens } from "./tokens.ts";

export const openaiChat: WireFormat = {
  name: "openai-chat",

  serves: (path) => path.endsWith("/chat/completions"),

  parseRequest: (body, path) => ({
    model: findModel(body, path),
    tools: [...list(body.tools).map(unwrap), ...list(body.functions).map(fields)]
      .map(({ name }) => text(name))
      .filter(Boolean),
    forcesTool: isToolForced(body.tool_choice ?? body.function_call),
    wantsJson: isJsonFormat(body.response_format),
    streams: body.stream === true,
    items: list(body.messages).map(fields).flatMap(parseMessage),
  }),

  collectResponse: () => new ChoiceCollector(),
};

/** Returns the part of a tool, or of a call, that holds its name. */
const unwrap = (tool: unknown): Fields => fields(fields(tool).function ?? fields(tool).custom);

/** Lists a message's calls, including one in the older `function_call` form. */
function listCalls({ tool_calls, function_call }: Fields): Fields[] {
  const calls = list(tool_calls).map(fields);
  return calls.length === 0 && isFields(function_call) ? [{ function: function_call }] : calls;
}

function parseMessage(message: Fields): RequestItem[] {
  const { role, content } = message;
  if (role === "assistant")
    return listCalls(message).map((call) => ({ kind: "call", id: text(call.id), name: text(unwrap(call).name) }));
  if (role !== "tool" && role !== "function") return buildTexts(role, readParts(content));
  const name = text(message.name);
  const output = joinTexts(readParts(content));
  return [{ kind: "result", id: text(message.tool_call_id), ...(name && { name }), output }];
}

interface PartialCall {
  index: unknown;
  id: string;
  name: string;
  isFreeForm: boolean;
  /** The text that has come so far, or the object that a local server sent in its place. */
  input: string | Fields;
}

class ChoiceCollector implements ResponseCollector {
  isOver = false;
  readonly #calls: PartialCall[] = [];
  #model = "";
  #text = "";
  #refusal = "";
  #tokens: Tokens | null = null;
  #outcome: Outcome | null = null;

  add(event: Fields): boolean {
    if (!Array.isArray(event.choices) && !isFields(event.usage)) return false;
    this.#model = text(event.model) || this.#model;
    // Copilot spreads one reply of Claude's over several choices.
    const choices = list(event.choices).map(fields);
    for (const choice of choices) this.#addChoice(choice);
    const usage = event.usage ?? fields(event.x_groq).usage ?? choices[0]?.usage;
    const tokens = keepReported(parseOpenaiTokens(fields(usage)));
    this.#tokens = tokens ?? this.#tokens;
    // In a stream, the usage comes with the finish reason or in a chunk after it.
    this.isOver ||=
      this.#outcome !== null && (tokens !== null || choices.some((choice) => choice.message && !choice.delta));
    return true;
  }

  read(): ReturnType<ResponseCollector["read"]> {
    const calls = this.#calls
      .filter(({ name }) => name)
      .map(({ id, name, isFreeForm, input }) => ({ id, name, input: isFreeForm ? input : parseArguments(input) }));
    const outcome =
      this.#outcome === COMPLETE && this.#refusal ? buildRefused("refusal", this.#refusal) : this.#outcome;
    return { model: this.#model || null, text: this.#text, calls, tokens: this.#tokens, ...(outcome ?? UNFINISHED) };
  }

  #addChoice(choice: Fields): void {
    const message = fields(choice.delta ?? choice.message);
    this.#text += readParts(message.content).join("");
    this.#refusal += text(message.refusal);
    for (const piece of listCalls(message)) this.#addCall(piece, !choice.delta);
    const reason = text(choice.finish_reason);
    if (reason && (this.#outcome ?? COMPLETE) === COMPLETE) this.#outcome = parseFinishReason(reason);
  }

  #addCall(piece: Fields, isWhole: boolean): void {
    const { name, arguments: given, input: freeForm } = unwrap(piece);
    const input = isFields(given) ? given : text(given ?? freeForm);
    const next: PartialCall = {
      index: piece.index,
      id: text(piece.id),
      name: text(name),
      isFreeForm: !!piece.custom,
      input,
    };
    const call = isWhole ? undefined : this.#findContinued(next);
    if (!call) return void this.#calls.push(next);
    call.id ||= next.id;
    call.name ||= next.name;
    if (isFields(input)) call.input = input;
    else if (input) call.input = text(call.input) + input;
  }

  /**
   * Finds the call that a piece belongs to. Local servers leave out the index or the id, give every call the same
   * index, or repeat the name in every piece.
   */
  #findContinued(piece: PartialCall): PartialCall | undefined {
    const hasIndex = typeof piece.index === "number";
    const candidates = this.#calls.filter(({ index }) => !hasIndex || index === piece.index);
    const named = candidates.findLast(({ id }) => id !== "" && id === piece.id);
    const call = named ?? candidates.at(-1);
    if (!call?.name || !piece.name) return call;
    if (piece.name !== call.name || (!named && piece.id && call.id)) return undefined;
    const isFinished = isFields(call.input) || (call.input.endsWith("}") && isFields(parseJson(call.input)));
    return isFinished && !named && (piece.input !== "" || !hasIndex) ? undefined : call;
  }
}

function parseFinishReason(reason: string): Outcome {
  if (/^(content_filter|refusal|sensitive)/.test(reason)) return buildRefused(reason);
  if (/^(length|model_length|max_tokens|model_context_window_exceeded)$/.test(reason)) return CAPPED;
  const isFailure = /error|^abort|^insufficient_system_resource$|malformed_function_call/i.test(reason);
  return isFailure ? buildFailed(reason) : COMPLETE;
}
