// Where Codex sends its model traffic, and how that traffic is read.
import { text } from "../../util/json.ts";
import type { WireTraits } from "../wire-traits.ts";
import { parseAction, parseOutcome } from "./tools.ts";

export const wire: WireTraits = {
  origins: ["https://api.openai.com", "https://chatgpt.com", "https://auth.openai.com"],
  caVariables: ["CODEX_CA_CERTIFICATE"],
  parseAction: ({ name, namespace = "", input }) => parseAction(name, namespace, input),
  parseOutcome: ({ output }) => parseOutcome(output),
  findThread: (headers) => text(headers["thread-id"]) || null,
};
