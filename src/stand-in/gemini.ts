// The stand-in's side of Google's Gemini API, and of Code Assist, which wraps its requests and responses.
import { type Fields, fields, isFields, list, mapValues, parseJson, text } from "../util/json.ts";
import type { Content, Finish, ReplyContext, Wire } from "./wire.ts";

const METHOD = /\/(?:models\/(.+)|v1internal):(streamGenerateContent|generateContent)$/;

const STATUSES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

const FINISH_REASONS: Record<Finish, string | undefined> = {
  answer: "STOP",
  calls: "STOP",
  capped: "MAX_TOKENS",
  filtered: "SAFETY",
  unsaid: undefined,
};

export const gemini: Wire = {
  serves: (path) => METHOD.test(path),

  read(sent, path) {
    const [, model = text(sent.model), method] = METHOD.exec(path) ?? [];
    const body = isCodeAssist(path) ? fields(sent.request) : sent;
    const messages = list(body.contents).map(fields);
    const others = messages.filter(({ role }) => role !== "model");
    const declared = list(body.tools).flatMap((tool) => list(fields(tool).functionDeclarations));
    const { responseJsonSchema, responseSchema } = fields(body.generationConfig);
    const schema = responseJsonSchema ?? responseSchema;
    return {
      model,
      turn: messages.length - others.length,
      tools: declared.map((tool) => text(fields(tool).name)),
      prompt: others.flatMap(listParts).map(readText).join("\n"),
      text: [fields(body.systemInstruction), ...others].flatMap(listParts).map(readTextAndResult).join("\f"),
      streams: method === "streamGenerateContent",
      ...(isFields(schema) && { schema }),
    };
  },

  begin: () => [],

  content: (content, _, reply) => [wrap(buildResponse([content], reply), reply)],

  end: (reply) => [gemini.whole([], reply)],

  whole: (contents, reply) =>
    wrap({ ...buildResponse(contents, reply, FINISH_REASONS[reply.finish]), ...buildUsage(reply) }, reply),

  error({ status, error }) {
    const name = STATUSES[status] ?? "INTERNAL";
    return { error: { code: status, message: `Scripted ${status}.`, status: name, ...error } };
  },
};

const isCodeAssist = (path: string): boolean => path.includes("/v1internal:");

const wrap = (response: Fields, { id, path }: ReplyContext): Fields =>
  isCodeAssist(path) ? { response, traceId: `trace-${id}` } : response;

const listParts = ({ parts }: Fields): Fields[] => list(parts).map(fields);

const readText = (part: Fields): string => text(part.text);

function readTextAndResult(part: Fields): string {
  const values = Object.values(fields(fields(part.functionResponse).response));
  return readText(part) + values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join("\n");
}

function buildResponse(contents: readonly Content[], reply: ReplyContext, finishReason?: string): Fields {
  const parts = contents.map((content) => buildPart(content, reply));
  const content = { role: "model", parts: parts.length > 0 ? parts : [{ text: "" }] };
  return {
    candidates: [{ index: 0, content, finishReason }],
    modelVersion: reply.model,
    responseId: `response-${reply.id}`,
  };
}

function buildPart(content: Content, { id, contents, conversation: { model, schema } }: ReplyContext): Fields {
  if ("call" in content) {
    // A call's id is optional, and a host makes one up if it is absent. Tests reach both paths by choice of model.
    const named = !model.startsWith("gemini-2") && { id: `call-${id}-${contents.indexOf(content)}` };
    return { functionCall: { ...named, name: content.call.name, args: fields(content.call.input) } };
  }
  // The real API makes a reply fit the request's schema. A host that gets prose instead waits and asks again.
  return schema && parseJson(content.text) === undefined
    ? { text: JSON.stringify(buildExample(schema, content.text)) }
    : content;
}

/** Builds a simple value that fits the schema, with `words` for each string. */
function buildExample(schema: Fields, words: string): unknown {
  const type = text(schema.type).toLowerCase();
  if (type === "object")
    return mapValues(fields(schema.properties), (property) => buildExample(fields(property), words));
  const values: Fields = { string: words, integer: 1, number: 0, boolean: false, array: [] };
  return list(schema.enum)[0] ?? values[type] ?? null;
}

function buildUsage({ tokens }: ReplyContext): Fields {
  if (!tokens) return {};
  const { input, cached, output } = tokens;
  // The API counts thinking apart from the answer. Reporting some exposes a reader that forgets to add it.
  const thoughts = output >> 2;
  return {
    usageMetadata: {
      promptTokenCount: input,
      cachedContentTokenCount: cached,
      candidatesTokenCount: output - thoughts,
      thoughtsTokenCount: thoughts,
      totalTokenCount: input + output,
    },
  };
}
