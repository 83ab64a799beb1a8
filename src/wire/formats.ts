// Finds the format of a model request from its path.
import { anthropicMessages } from "./anthropic-messages.ts";
import type { WireFormat } from "./format.ts";
import { gemini } from "./gemini.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";

const FORMATS: readonly WireFormat[] = [anthropicMessages, openaiResponses, openaiChat, gemini];

/** Returns null if a POST to `path`, which has no query, asks no model, or does so in a format such as Bedrock's. */
export function findFormat(path: string): WireFormat | null {
  return FORMATS.find((format) => format.serves(path)) ?? null;
}
