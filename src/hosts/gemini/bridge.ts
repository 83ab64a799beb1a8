// Translates Gemini CLI's hook events for the arm's hooks. Gemini CLI runs it inside a run, at each event that has
// hooks. It may import only hook-runner.ts and Node's own modules.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import type { HookEvent } from "../../model/trial.ts";
import { type HookInput, runHooks } from "../hook-runner.ts";

interface Payload {
  session_id: string;
  prompt?: string;
  stop_hook_active?: boolean;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: { llmContent?: unknown; error?: unknown };
  mcp_context?: { server_name: string; tool_name: string };
}

/** Claude Code's name for each tool, and for those of its input's keys that differ. */
const TOOLS: Record<string, [name: string, keys?: Record<string, string>]> = {
  run_shell_command: ["Bash", { is_background: "run_in_background" }],
  read_file: ["Read"],
  read_many_files: ["Read"],
  replace: ["Edit", { allow_multiple: "replace_all" }],
  write_file: ["Write"],
  grep_search: ["Grep", { dir_path: "path", include_pattern: "glob" }],
  glob: ["Glob", { dir_path: "path" }],
  list_directory: ["Glob", { dir_path: "path" }],
  activate_skill: ["Skill", { name: "skill" }],
  invoke_agent: ["Agent", { agent_name: "subagent_type" }],
  google_web_search: ["WebSearch"],
  web_fetch: ["WebFetch"],
  write_todos: ["TodoWrite"],
};

function translateCall({ session_id, prompt, stop_hook_active, ...call }: Payload): HookInput {
  if (!call.tool_name) return { session_id, prompt, stop_hook_active };
  const mcp = call.mcp_context && `mcp__${call.mcp_context.server_name}__${call.mcp_context.tool_name}`;
  const [tool_name, keys = {}] = TOOLS[call.tool_name] ?? [mcp ?? call.tool_name];
  const input = Object.entries(call.tool_input ?? {}).map(([key, value]) => [keys[key] ?? key, value]);
  const tool_response = call.tool_response?.llmContent;
  return { session_id, tool_name, tool_input: Object.fromEntries(input), tool_response };
}

/** Gemini CLI (0.72.0) accepts no context before a call, so the context waits in this file for the call's result. */
function findContextFile({ tool_name, tool_input }: Payload): URL {
  const hash = createHash("sha256").update(JSON.stringify([tool_name, tool_input]));
  return new URL(`context-${hash.digest("hex")}`, import.meta.url);
}

async function runPostToolHooks(payload: Payload): Promise<string> {
  const file = findContextFile(payload);
  const held = existsSync(file) ? readFileSync(file, "utf8") : null;
  rmSync(file, { force: true });
  // As in Claude Code, these hooks run only after a success, and an objection is added to the result.
  const decision = payload.tool_response?.error ? null : await runHooks("PostToolUse", translateCall(payload));
  return [held, decision?.block, decision?.context].filter(Boolean).join("\n");
}

async function buildReply(event: HookEvent, payload: Payload): Promise<object> {
  const addContext = (context: string | null): object =>
    context ? { hookSpecificOutput: { additionalContext: context } } : {};
  if (event === "PostToolUse") return addContext(await runPostToolHooks(payload));
  const { block, context } = await runHooks(event, translateCall(payload));
  if (block && event !== "SessionStart") return { decision: "deny", reason: block };
  if (event !== "PreToolUse") return addContext(context);
  if (context) writeFileSync(findContextFile(payload), context);
  return {};
}

process.stdout.write(
  JSON.stringify(await buildReply(process.argv[2] as HookEvent, (await json(process.stdin)) as Payload)),
);
