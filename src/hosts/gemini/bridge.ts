// Gemini CLI runs this at each event that the arm has hooks for. It may import only the runner and Node's own modules.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import type { HookEvent } from "../../model/trial.ts";
import { type HookInput, runHooks } from "../hook-runner.ts";

interface Given {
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

function translated({ session_id, prompt, stop_hook_active, ...call }: Given): HookInput {
  if (!call.tool_name) return { session_id, prompt, stop_hook_active };
  const mcp = call.mcp_context && `mcp__${call.mcp_context.server_name}__${call.mcp_context.tool_name}`;
  const [tool_name, keys = {}] = TOOLS[call.tool_name] ?? [mcp ?? call.tool_name];
  const input = Object.entries(call.tool_input ?? {}).map(([key, value]) => [keys[key] ?? key, value]);
  return {
    session_id,
    tool_name,
    tool_input: Object.fromEntries(input),
    tool_response: call.tool_response?.llmContent,
  };
}

/** Gemini CLI (0.72.0) takes no context before a call, so it waits in this file for the call's result. */
function heldFor({ tool_name, tool_input }: Given): URL {
  const hash = createHash("sha256").update(JSON.stringify([tool_name, tool_input]));
  return new URL(`context-${hash.digest("hex")}`, import.meta.url);
}

async function afterCall(given: Given): Promise<string> {
  const file = heldFor(given);
  const held = existsSync(file) ? readFileSync(file, "utf8") : null;
  rmSync(file, { force: true });
  // As in Claude Code, these hooks follow only a success, and one that objects adds to the result and does not hide it.
  const decision = given.tool_response?.error ? null : await runHooks("PostToolUse", translated(given));
  return [held, decision?.block, decision?.context].filter(Boolean).join("\n");
}

async function reply(event: HookEvent, given: Given): Promise<object> {
  const saying = (context: string | null): object =>
    context ? { hookSpecificOutput: { additionalContext: context } } : {};
  if (event === "PostToolUse") return saying(await afterCall(given));
  const { block, context } = await runHooks(event, translated(given));
  if (block && event !== "SessionStart") return { decision: "deny", reason: block };
  if (event !== "PreToolUse") return saying(context);
  if (context) writeFileSync(heldFor(given), context);
  return {};
}

process.stdout.write(JSON.stringify(await reply(process.argv[2] as HookEvent, (await json(process.stdin)) as Given)));
