// Parses the requests and responses of Google's Gemini API, of Vertex AI, and of Code Assist, which wraps them.
import { type Fields, fields, isFields, list, text } from "../util/json.ts";
import { buildTexts, decodeTextFile, joinTexts, listStrings } from "./content.ts";
import type { Outcome, RequestItem, ResponseCollector, WireCall, WireFormat } from "./format.ts";
import { buildFailed, buildRefused, CAPPED, COMPLETE, UNFINISHED } from "./outcomes.ts";
import { keepReported, parseGeminiTokens } from "./tokens.ts";

export const gemini: WireFormat = {
  name: "gemini",

  serves: (path) => /:(streamGenerateContent|generateContent)$/.test(path),

  parseRequest(body, path) {
    const request = isFields(body.request) ? body.request : body;
    const config = fields(get(request, "generationConfig"));
    const choice = fields(get(get(request, "toolConfig"), "functionCallingConfig"));
    const schema = get(config, "responseJsonSchema") ?? get(config, "responseSchema");
    const system = { role: "system", parts: listParts(get(request, "systemInstruction")) };
    return {
      model:
        /\/(?:models|tunedModels|endpoints)\/(.+):\w+$/.exec(path)?.[1] ?? text(body.model).replace(/^models\//, ""),
      tools: toList(request.tools)
        .flatMap((tool) => list(get(tool, "functionDeclarations")))
        .flatMap((declared) => text(fields(declared).name) || []),
      forcesTool: text(choice.mode).toUpperCase() === "ANY",
      wantsJson: get(config, "responseMimeType") === "application/json" || isFields(schema),
      streams: path.endsWith(":streamGenerateContent"),
      items: [system, ...toList(request.contents)].flatMap((content) =>
        listParts(content).flatMap((part) => parsePart(part, fields(content).role)),
      ),
    };
  },

  collectResponse: () => new CandidateCollector(),
};

/** Reads a field of a request, where the API takes a name in snake case too. */
function get(holder: unknown, name: string): unknown {
  return fields(holder)[name] ?? fields(holder)[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
}

/** The API takes a single item in place of a list. */
const toList = (value: unknown): readonly unknown[] => (isFields(value) ? [value] : list(value));

function listParts(content: unknown): Fields[] {
  return typeof content === "string" ? [{ text: content }] : toList(fields(content).parts).map(fields);
}

function parsePart(part: Fields, role: unknown): RequestItem[] {
  const call = get(part, "functionCall");
  if (isFields(call)) return [{ kind: "call", id: text(call.id), name: text(call.name) }];
  const result = get(part, "functionResponse");
  if (!isFields(result)) return role === "model" ? [] : buildTexts(role, [readText(part)]);
  const output = joinTexts([...listStrings(result.response), ...listParts(result).map(readText)]);
  const isError = (fields(result.response).error ?? false) !== false;
  return [{ kind: "result", id: text(result.id), name: text(result.name), output, ...(isError && { isError }) }];
}

function readText(part: Fields): string {
  const file = fields(get(part, "inlineData"));
  return text(part.text) || decodeTextFile(get(file, "mimeType"), file.data);
}

class CandidateCollector implements ResponseCollector {
  isOver = false;
  readonly #calls: WireCall[] = [];
  #model = "";
  #text = "";
  #usage: Fields = {};
  #outcome: Outcome | null = null;

  add(event: Fields): boolean {
    const { candidates, promptFeedback, usageMetadata, modelVersion } = fields(event.response ?? event);
    if (!candidates && !promptFeedback && !usageMetadata) return false;
    this.#model = text(modelVersion) || this.#model;
    this.#usage = { ...this.#usage, ...fields(usageMetadata) };

    const { content, finishReason, finishMessage } = fields(list(candidates)[0]);
    for (const { text: said, thought, functionCall: call } of listParts(content)) {
      if (!thought) this.#text += text(said);
      if (isFields(call)) this.#calls.push({ id: text(call.id), name: text(call.name), input: fields(call.args) });
    }
    const { blockReason, blockReasonMessage } = fields(promptFeedback);
    if (isGiven(blockReason)) this.#outcome = buildRefused(blockReason, text(blockReasonMessage));
    else if (isGiven(finishReason)) this.#outcome = parseFinishReason(finishReason, text(finishMessage));
    this.isOver ||= this.#outcome !== null && keepReported(parseGeminiTokens(fields(usageMetadata))) !== null;
    return true;
  }

  read(): ReturnType<ResponseCollector["read"]> {
    const tokens = keepReported(parseGeminiTokens(this.#usage));
    const model = this.#model || null;
    return { model, text: this.#text, calls: [...this.#calls], tokens, ...(this.#outcome ?? UNFINISHED) };
  }
}

const isGiven = (reason: unknown): reason is string => text(reason) !== "" && !text(reason).endsWith("_UNSPECIFIED");

const FILTERED = /^(IMAGE_)?(SAFETY|RECITATION|PROHIBITED_CONTENT|BLOCKLIST|SPII|LANGUAGE|MODEL_ARMOR)$/;

function parseFinishReason(reason: string, words: string): Outcome {
  if (reason === "STOP") return COMPLETE;
  if (reason === "MAX_TOKENS") return CAPPED;
  return FILTERED.test(reason) ? buildRefused(reason, words) : buildFailed(reason, words);
}
