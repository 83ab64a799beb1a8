import { type Fields, fields, isFields, list, mapValues, parseJson, text } from "../util/json.ts";
import type { Content, ReplyContext, Wire } from "./wire.ts";

const METHOD = /\/models\/(.+):(streamGenerateContent|generateContent)$/;

const STATUSES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

export const gemini: Wire = {
  serves: (path) => METHOD.test(path),

  read(body, path) {
    const [, model = "", method] = METHOD.exec(path) ?? [];
    const messages = list(body.contents).map(fields);
    const others = messages.filter(({ role }) => role !== "model");
    const declared = list(body.tools).flatMap((tool) => list(fields(tool).functionDeclarations));
    const { responseJsonSchema, responseSchema } = fields(body.generationConfig);
    const schema = responseJsonSchema ?? responseSchema;
    return {
      model,
      turn: messages.length - others.length,
      tools: declared.map((tool) => text(fields(tool).name)),
      prompt: others.flatMap(partsOf).map(spoken).join("\n"),
      text: [fields(body.systemInstruction), ...others].flatMap(partsOf).map(shown).join("\f"),
      streams: method === "streamGenerateContent",
      ...(isFields(schema) && { schema }),
    };
  },

  begin: () => [],

  content: (content, _, reply) => [response([content], reply)],

  end: (reply) => [gemini.whole([], reply)],

  whole: (contents, reply) => ({ ...response(contents, reply, "STOP"), ...usage(reply) }),

  error({ status, error }) {
    const name = STATUSES[status] ?? "INTERNAL";
    return { error: { code: status, message: `Scripted ${status}.`, status: name, ...error } };
  },
};

const partsOf = ({ parts }: Fields): Fields[] => list(parts).map(fields);

const spoken = (part: Fields): string => text(part.text);

function shown(part: Fields): string {
  const values = Object.values(fields(fields(part.functionResponse).response));
  return spoken(part) + values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join("\n");
}

function response(contents: readonly Content[], reply: ReplyContext, finishReason?: string): Fields {
  const parts = contents.map((content) => partOf(content, reply));
  const content = { role: "model", parts: parts.length > 0 ? parts : [{ text: "" }] };
  return {
    candidates: [{ index: 0, content, finishReason }],
    modelVersion: reply.conversation.model,
    responseId: `response-${reply.id}`,
  };
}

function partOf(content: Content, { id, contents, conversation: { model, schema } }: ReplyContext): Fields {
  if ("call" in content) {
    // A call's id is optional, and a host makes up one of its own without it. The choice of model exercises either way.
    const named = !model.startsWith("gemini-2") && { id: `call-${id}-${contents.indexOf(content)}` };
    return { functionCall: { ...named, name: content.call.name, args: fields(content.call.input) } };
  }
  // The API holds a reply to the request's schema, and a host that is given prose instead backs off and asks again.
  return schema && parseJson(content.text) === undefined
    ? { text: JSON.stringify(filled(schema, content.text)) }
    : content;
}

/** A plain value of the schema's shape. */
function filled(schema: Fields, words: string): unknown {
  const type = text(schema.type).toLowerCase();
  if (type === "object") return mapValues(fields(schema.properties), (property) => filled(fields(property), words));
  const values: Fields = { string: words, integer: 1, number: 0, boolean: false, array: [] };
  return list(schema.enum)[0] ?? values[type] ?? null;
}

function usage({ tokens }: ReplyContext): Fields {
  if (!tokens) return {};
  const { input, cached, output } = tokens;
  // Thoughts are counted apart from the answer, so a reader that forgets them comes out short.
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
