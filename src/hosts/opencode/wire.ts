// Where OpenCode sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import type { WireTraits } from "../wire-traits.ts";
import { parseAction } from "./tools.ts";

export const wire: WireTraits = {
  origins: [
    ...["opencode.ai", "api.anthropic.com", "api.openai.com", "chatgpt.com", "auth.openai.com", "api.x.ai"],
    ...["generativelanguage.googleapis.com", "openrouter.ai", "api.deepseek.com", "api.groq.com", "api.mistral.ai"],
    "*.githubcopilot.com",
  ].map((name) => `https://${name}`),
  parseAction: ({ name, input }, servers) => parseAction(name, fields(input), servers),
  parseOutcome: ({ output, isError }, { kind }) =>
    isError || (kind === "skill" && !output.includes("<skill_content")) ? "failed" : "ok",
};
