// Where Claude Code sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import { ANTHROPIC_ISSUER } from "../providers.ts";
import type { WireTraits } from "../wire-traits.ts";
import { API, findProvider } from "./provider.ts";
import { ANSWER_TOOL, parseAction } from "./tools.ts";

export const wire: WireTraits = {
  origins: [API, ANTHROPIC_ISSUER, "https://mcp-proxy.anthropic.com", "https://downloads.claude.ai"],
  findProvider,
  parseAction: ({ name, input }) => parseAction(name, fields(input)),
  answerTool: ANSWER_TOOL,
  summaryPrompt: /^Your task is to create a detailed summary of (the|this) conversation/m,
  findThread({ "x-claude-code-session-id": session, "x-claude-code-agent-id": agent }) {
    return session ? `${session} ${agent ?? ""}` : null;
  },
};
