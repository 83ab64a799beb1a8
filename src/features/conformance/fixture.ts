// The skills, plugin, workspace, MCP server and hook that the conformance checks use.

import type { HookEvent } from "../../model/trial.ts";
import { makeRandom } from "../../stats/random.ts";

export const SKILL = "greet";
/** The skills that most checks install, so that those checks share one preflight. */
export const SKILLS = [`./${SKILL}`, "./rival"];

/** Each line has a made-up word of its own, so that a plain search tells which lines reached the model. */
function makeLines(count: number, label: string): { words: string[]; text: string } {
  const random = makeRandom("fixture", label);
  const words = Array.from({ length: count }, () =>
    Array.from({ length: 14 }, () => "bcdfghjklmpqsvwxz".charAt(random() * 17)).join(""),
  );
  return {
    words,
    text: words.map((word, index) => `- Rule ${100 + index}: say "${word}" when you greet — politely.\n`).join(""),
  };
}

export const BODY = makeLines(40, "body");
export const PAGE = makeLines(8, "page");

const skillFile = (name: string, body: string): string =>
  `---\nname: ${name}\ndescription: Use before changing a greeting.\n---\n\n${body}`;

const WORKSPACE = { "app.txt": "Helo\n", "other.txt": "Hola\n", "old.txt": "Old\n" };

export const SKILL_FILES: Record<string, string> = {
  [`${SKILL}/SKILL.md`]: skillFile(SKILL, BODY.text),
  [`${SKILL}/pages/style.md`]: PAGE.text,
  "rival/SKILL.md": skillFile("rival", makeLines(6, "rival").text),
  "kit/.claude-plugin/plugin.json": JSON.stringify({
    name: "kit",
    version: "1.0.0",
    description: "A kit.",
    author: { name: "Kit" },
  }),
  "kit/gemini-extension.json": JSON.stringify({ name: "kit", version: "1.0.0" }),
  [`kit/skills/${SKILL}/SKILL.md`]: skillFile(SKILL, BODY.text),
  "kit/docs/style.md": PAGE.text,
  ...Object.fromEntries(Object.entries(WORKSPACE).map(([path, text]) => [`workspace/${path}`, text])),
};

export const MCP_SERVER = `import { createInterface } from "node:readline";
const tools = [{ name: "find_code", description: "Finds code.", inputSchema: { type: "object", properties: { query: { type: "string" } } } }];
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "index", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: "found-by-" + process.env.INDEX_NAME }] },
    ping: {},
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No such method." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
`;

/** A hook that refuses any call whose input contains the hook's argument. */
export const DENYING_HOOK = `import { readFileSync } from "node:fs";
const { tool_input } = JSON.parse(readFileSync(0, "utf8"));
const refusal = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "refused-by-the-hook" };
if (JSON.stringify(tool_input).includes(process.argv[2])) console.log(JSON.stringify({ hookSpecificOutput: refusal }));
`;

/** Builds the command of a hook that gives the model the context `said-at-EVENT`. */
export function buildContextHook(event: HookEvent): string {
  return `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: event, additionalContext: `said-at-${event}` } })}'`;
}
