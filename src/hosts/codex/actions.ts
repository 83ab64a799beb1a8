import type { Action, CallOutcome } from "../../model/event.ts";
import { type Fields, fields, list, text } from "../../model/json.ts";
import { shellWord } from "../../model/text.ts";

/** A call that the model made itself. */
export function actionOf(tool: string, namespace: string, input: unknown): Action {
  const [, server, name] =
    /^mcp__(.+?)__(.+)$/.exec(namespace ? `${namespace.replace(/__$/, "")}__${tool}` : tool) ?? [];
  if (server && name) return { kind: "mcp", server, tool: name };
  if (namespace === "collaboration" || /_agents?$/.test(tool)) return { kind: "delegate" };
  switch (tool) {
    case "exec":
    case "wait":
      return { kind: "script" };
    case "exec_command":
    case "shell_command":
    case "shell":
      return { kind: "shell", command: commandLine(fields(input).cmd ?? fields(input).command) };
    case "apply_patch": {
      const headers = text(input).matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
      return { kind: "edit", paths: [...headers].map(([, path = ""]) => path) };
    }
    case "view_image":
      return { kind: "read", path: text(fields(input).path) };
    default:
      return { kind: /^(update_plan|tool_search|list_mcp_\w+)$/.test(tool) ? "housekeeping" : "other" };
  }
}

/** A call that a script made, from the item that reports it. */
export function nestedAction(item: Fields): { tool: string; action: Action } | null {
  switch (item.type) {
    case "CommandExecution":
      return { tool: "exec_command", action: { kind: "shell", command: commandLine(item.command) } };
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

function commandLine(command: unknown): string {
  if (typeof command === "string") return command;
  const words = list(command).map(text);
  return words.length === 3 && /^-l?c$/.test(words[1] ?? "") ? (words[2] ?? "") : words.map(shellWord).join(" ");
}

const REFUSAL = /blocked by \w+ hook|patch rejected|reject command|` rejected: /;

/** Codex marks neither failures nor refusals; only the start of its own words tells. */
export function outcomeOf(output: string): CallOutcome {
  const start = output.slice(0, 600);
  const exit = /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(start)?.[1];
  if (exit) return exit === "0" ? "ok" : "failed";
  if (start.startsWith("Script completed")) return "ok";
  const error = start.startsWith("Script failed") ? output.slice(output.lastIndexOf("Script error:")) : start;
  if (REFUSAL.test(error)) return "denied";
  return /^(Script failed|unsupported |failed to parse|\w+ (verification )?failed)/.test(start) ? "failed" : "ok";
}
