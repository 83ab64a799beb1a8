// Translates Grok's hook events for the arm's hooks. Grok runs it inside a run, at each event that has hooks. It may
// import only hook-runner.ts and Node's own modules.
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import type { HookEvent } from "../../model/trial.ts";
import { type HookInput, runHooks } from "../hook-runner.ts";

type Input = Record<string, unknown>;

interface Payload {
  hook_event_name: HookEvent;
  sessionId: string;
  cwd: string;
  toolName?: string;
  toolInput?: Input;
  toolResult?: Input | string;
  stopHookActive?: boolean;
  reason?: string;
}

const TOOLS: Record<string, string> = {
  run_terminal_command: "Bash",
  read_file: "Read",
  search_replace: "Edit",
  write: "Write",
  grep: "Grep",
  list_dir: "Glob",
  spawn_subagent: "Agent",
  todo_write: "TodoWrite",
  search_tool: "ToolSearch",
  web_search: "WebSearch",
  web_fetch: "WebFetch",
};

const KEYS: Record<string, string> = {
  target_file: "file_path",
  target_directory: "path",
  background: "run_in_background",
};

function translateCall({ toolName = "", toolInput, toolResult, cwd }: Payload): Omit<HookInput, "session_id"> {
  // An MCP call comes under `server__tool`, with the input of `use_tool`.
  if (toolName.includes("__"))
    return { tool_name: `mcp__${toolName}`, tool_input: toolInput?.tool_input ?? toolInput, tool_response: toolResult };
  const input = Object.fromEntries(Object.entries(toolInput ?? {}).map(([key, value]) => [KEYS[key] ?? key, value]));
  if (typeof input.file_path === "string") input.file_path = resolve(cwd, input.file_path);
  if (toolName === "list_dir") input.pattern = "*";
  const printed = typeof toolResult === "object" && toolResult?.type === "Bash" ? toolResult.output : null;
  const response = Array.isArray(printed) ? { stdout: Buffer.from(printed).toString(), stderr: "" } : toolResult;
  return { tool_name: TOOLS[toolName] ?? toolName, tool_input: input, tool_response: response };
}

const payload = (await json(process.stdin)) as Payload;
const event = payload.hook_event_name;
// Grok (1.0.41) fires Stop once more as it shuts down.
if (event !== "Stop" || payload.reason === "end_turn") {
  const details = event === "Stop" ? { stop_hook_active: payload.stopHookActive } : translateCall(payload);
  const { block, context } = await runHooks(event, { session_id: payload.sessionId, ...details });
  const reply = {
    ...(block !== null && { decision: event === "PreToolUse" ? "deny" : "block", reason: block }),
    ...(context !== null && { hookSpecificOutput: { hookEventName: event, additionalContext: context } }),
  };
  process.stdout.write(JSON.stringify(reply));
}
