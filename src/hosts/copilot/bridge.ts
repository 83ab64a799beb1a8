// Translates Copilot's hook events for the arm's hooks. Copilot runs it inside a run, as `bridge.js EVENT
// MCP-SERVER...`. It may import only hook-runner.ts and Node's own modules.
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import type { HookEvent } from "../../model/trial.ts";
import type { Fields } from "../../util/json.ts";
import { type Decision, type HookInput, runHooks } from "../hook-runner.ts";

interface Payload {
  sessionId: string;
  /** The agent's working folder. This process itself starts in the plugin's folder. */
  cwd: string;
  parentAgentId?: string;
  toolName?: string;
  /** The tool's input, which is a string for a free-form tool. */
  toolArgs?: Fields | string;
  toolResult?: { textResultForLlm?: string };
  prompt?: string;
  stop_hook_active?: boolean;
}

type Call = Pick<HookInput, "tool_name" | "tool_input">;

/** Claude Code's name for each tool, and for each key of its input that differs. */
const TOOLS: Record<string, [string, Record<string, string>?]> = {
  bash: ["Bash"],
  view: ["Read", { path: "file_path" }],
  create: ["Write", { path: "file_path", file_text: "content" }],
  edit: ["Edit", { path: "file_path", old_str: "old_string", new_str: "new_string" }],
  grep: ["Grep", { paths: "path" }],
  rg: ["Grep", { paths: "path" }],
  glob: ["Glob", { paths: "path" }],
  skill: ["Skill"],
  task: ["Agent", { agent_type: "subagent_type" }],
  web_fetch: ["WebFetch"],
  web_search: ["WebSearch"],
};

const [, , event, ...servers] = process.argv as [string, string, HookEvent, ...string[]];

function translateCalls({ toolName: name, toolArgs: input = {}, cwd }: Payload): Call[] {
  if (name === undefined) return [{}];
  if (name === "apply_patch") return translatePatch(typeof input === "string" ? input : String(input.input), cwd);
  const [tool_name = translateMcpName(name), keys = {}] = TOOLS[name] ?? [];
  if (typeof input === "string") return [{ tool_name, tool_input: input }];
  const renamed = Object.entries(input).map(([key, value]) => {
    const isOnePath = keys[key] === "path" && Array.isArray(value) && value.length === 1;
    return [keys[key] ?? key, isOnePath ? value[0] : value];
  });
  return [{ tool_name, tool_input: Object.fromEntries(renamed) }];
}

/** Copilot calls an MCP tool `server-tool`. Either part may hold a hyphen, but no built-in tool's name does. */
function translateMcpName(name: string): string {
  const known = servers.filter((server) => name.startsWith(`${server}-`)).sort((a, b) => b.length - a.length)[0];
  const server = known ?? /^(.+?)-/.exec(name)?.[1];
  return server ? `mcp__${server}__${name.slice(server.length + 1)}` : name;
}

/** Splits a patch into one call for each file, since that is what a hook expects. */
function translatePatch(patch: string, cwd: string): Call[] {
  return patch.split(/^(?=\*\*\* \w+ File: )/m).flatMap((part): Call[] => {
    const [, verb, path] = /^\*\*\* (\w+) File: (.+)/.exec(part) ?? [];
    if (!path) return [];
    const file_path = resolve(cwd, path);
    const pickLines = (marks: string): string =>
      (part.match(new RegExp(`^[${marks}].*`, "gm")) ?? []).map((line) => line.slice(1)).join("\n");
    return verb === "Add"
      ? [{ tool_name: "Write", tool_input: { file_path, content: `${pickLines("+")}\n` } }]
      : [{ tool_name: "Edit", tool_input: { file_path, old_string: pickLines(" -"), new_string: pickLines(" +") } }];
  });
}

function buildReply({ block, context }: Decision): Fields {
  const said = context ? { additionalContext: context } : {};
  if (block === null || event === "SessionStart") return said;
  if (event === "PreToolUse") return { ...said, permissionDecision: "deny", permissionDecisionReason: block };
  // The call has already run, so a hook's objection can only be passed on to the model.
  if (event === "PostToolUse") return { additionalContext: [block, context ?? ""].join("\n").trim() };
  return { decision: "block", reason: block };
}

const payload: Payload = JSON.parse(await text(process.stdin));
// Copilot (1.0.102) reports a sub-agent's task and its end as a prompt and a stop. Claude Code does not.
if (!payload.parentAgentId || payload.toolName !== undefined) {
  const { sessionId: session_id, prompt, stop_hook_active, toolResult } = payload;
  const shared = { session_id, prompt, stop_hook_active, tool_response: toolResult?.textResultForLlm };
  const decisions = await Promise.all(translateCalls(payload).map((call) => runHooks(event, { ...shared, ...call })));
  const joinAll = (key: keyof Decision): string | null =>
    [...new Set(decisions.flatMap((one) => one[key] ?? []))].join("\n") || null;
  process.stdout.write(JSON.stringify(buildReply({ block: joinAll("block"), context: joinAll("context") })));
}
