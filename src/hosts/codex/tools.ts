// Codex's tools: what a call to each one does, how it ended, and how the stand-in calls them.

import type { Action, CallOutcome } from "../../model/event.ts";
import type { Dialect, ToolCall } from "../../model/script.ts";
import { type Fields, fields, list, parseJson, text } from "../../util/json.ts";
import { shellJoin, shellQuote } from "../../util/text.ts";
import { buildQuestionInput, parseQuestions } from "../conversation.ts";
import { buildAddPatch, buildWriteCommand, listPatchedFiles, parseCwd } from "../tool-calls.ts";

/** Parses a call that the model made itself, and not through a script. */
export function parseAction(tool: string, namespace: string, input: unknown): Action {
  const [, server, name] =
    /^mcp__(.+?)__(.+)$/.exec(namespace ? `${namespace.replace(/__$/, "")}__${tool}` : tool) ?? [];
  if (server && name) return { kind: "mcp", server, tool: name };
  if (tool === "spawn_agent") return { kind: "delegate" };
  if (namespace === "collaboration" || /_agents?$/.test(tool)) return { kind: "housekeeping" };
  const args = fields(input);
  switch (tool) {
    case "exec":
    case "wait":
      return { kind: "script" };
    case "exec_command":
    case "shell_command":
    case "shell":
      return { kind: "shell", command: formatCommand(args.cmd ?? args.command), ...parseCwd(args.workdir) };
    case "apply_patch":
      return { kind: "edit", paths: listPatchedFiles(text(input)) };
    case "request_user_input":
    case "request_user_input_async":
      return { kind: "question", questions: parseQuestions(args) };
    case "view_image":
    case "read_file":
      return { kind: "read", path: text(args.path ?? args.file_path) };
    default:
      return { kind: /^(update_plan|sleep|tool_search|list_mcp_\w+)$/.test(tool) ? "housekeeping" : "other" };
  }
}

/** Parses a call that a script made, from the item that reports it. */
export function parseNestedAction(item: Fields): { tool: string; action: Action } | null {
  switch (item.type) {
    case "CommandExecution":
      return {
        tool: "exec_command",
        action: { kind: "shell", command: formatCommand(item.command), ...parseCwd(item.cwd) },
      };
    case "FileChange":
      return { tool: "apply_patch", action: { kind: "edit", paths: Object.keys(fields(item.changes)) } };
    case "McpToolCall": {
      const [server, tool] = [text(item.server), text(item.tool)];
      return { tool: `mcp__${server}__${tool}`, action: { kind: "mcp", server, tool } };
    }
    default:
      return null;
  }
}

/**
 * Finds the call of a script that was refused after `done` others had run. Codex (0.177.3) reports it nowhere, so it is
 * read from the script's text. It names only what the model tried, and never counts as having run.
 */
export function findRefusedAction(script: string, done: number): { tool: string; action: Action } | null {
  const calls = [...script.matchAll(/\btools\.(\w+)\(/g)];
  const call = calls[Math.min(done, calls.length - 1)];
  if (!call?.[1]) return null;
  const rest = script.slice(call.index + call[0].length);
  const [, quote = "", literal = ""] = /^(?:[^)]*?\bcmd["']?\s*:)?\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1/s.exec(rest) ?? [];
  const argument = quote === '"' ? text(parseJson(`"${literal}"`)) : literal;
  return { tool: call[1], action: parseAction(call[1], "", call[1] === "apply_patch" ? argument : { cmd: argument }) };
}

function formatCommand(command: unknown): string {
  if (typeof command === "string") return command;
  const words = list(command).map(text);
  return words.length === 3 && /^-l?c$/.test(words[1] ?? "") ? (words[2] ?? "") : shellJoin(words);
}

const REFUSAL = /blocked by \w+ hook|patch rejected|reject command|` rejected: /;

/** Codex marks neither failures nor refusals, so they are recognised by the first words of the output. */
export function parseOutcome(output: string): CallOutcome {
  const start = output.slice(0, 600);
  const exit = /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(start)?.[1];
  if (exit) return exit === "0" ? "ok" : "failed";
  if (start.startsWith("Script completed")) return "ok";
  const error = start.startsWith("Script failed") ? output.slice(output.lastIndexOf("Script error:")) : start;
  if (REFUSAL.test(error)) return "denied";
  return /^(Script failed|unsupported |failed to parse|request_user_input |\w+ (verification )?failed)/.test(start)
    ? "failed"
    : "ok";
}

/** In code mode the model has one tool, `exec`, and sees only what its script passes to `text()`. */
function buildCall(name: string, input: ToolCall["input"], tools: readonly string[]): ToolCall {
  if (tools.includes(name)) return { name, input };
  return { name: "exec", input: `text(await tools.${name}(${JSON.stringify(input)}))` };
}

const shell: Dialect["shell"] = (cmd, tools) => buildCall("exec_command", { cmd }, tools);
const read: Dialect["read"] = (path, tools) => shell(`cat ${shellQuote(path)}`, tools);

export const dialect: Dialect = {
  wire: "openai-responses",
  basePath: "/v1",
  // There is no skill tool: the model reads the file.
  load: ({ file }, tools) => read(file, tools),
  read,
  write(path, content, tools) {
    // A model that Codex does not know is offered no patch tool.
    if (!tools.includes("exec") && !tools.includes("apply_patch"))
      return shell(buildWriteCommand(path, content), tools);
    return buildCall("apply_patch", buildAddPatch(path, content), tools);
  },
  shell,
  mcp(server, tool, input, tools) {
    const namespace = `mcp__${server.replace(/\W/g, "_")}`;
    const name = tool.replace(/\W/g, "_");
    return tools.includes("exec") ? buildCall(`${namespace}__${name}`, input, []) : { name, namespace, input };
  },
  ask(question, options, tools) {
    if (tools.includes("request_user_input"))
      return [{ name: "request_user_input", input: buildQuestionInput(question, options, { id: "question" }) }];
    if (!tools.includes("request_user_input_async")) return null;
    return [
      { name: "request_user_input_async", input: { questions: [{ title: question, options }] } },
      { name: "sleep", namespace: "clock", input: { duration_ms: 60_000 } },
    ];
  },
  discover(server, tools) {
    if (!tools.includes("exec")) return { name: "tool_search", input: { query: server, limit: 100 } };
    return { name: "exec", input: "text(ALL_TOOLS.map(({ name }) => name).join())" };
  },
  delegate: (message) => [
    { name: "spawn_agent", namespace: "collaboration", input: { task_name: "sub_task", message, fork_turns: "none" } },
    { name: "wait_agent", namespace: "collaboration", input: { timeout_ms: 120_000 } },
  ],
};
