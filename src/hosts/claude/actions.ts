import type { Action } from "../../model/event.ts";
import { type Fields, text } from "../../model/json.ts";

/** With an output schema, the model gives its answer as this tool's input. */
export const ANSWER_TOOL = "StructuredOutput";

const HOUSEKEEPING = /^(ToolSearch|TodoWrite|Task(Create|Get|List|Update)|(Enter|Exit)PlanMode|ListAgents)$/;

export function actionOf(tool: string, input: Fields): Action {
  const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  if (server && name) return { kind: "mcp", server, tool: name };
  switch (tool) {
    case "Skill":
      return { kind: "skill", name: text(input.skill) };
    case "Read":
      return { kind: "read", path: text(input.file_path) };
    case "Grep":
    case "Glob":
    case "WebSearch":
    case "WebFetch":
      return { kind: "search" };
    case "Bash":
    case "PowerShell":
    case "Monitor":
      return { kind: "shell", command: text(input.command) };
    case "Edit":
    case "MultiEdit":
    case "Write":
    case "NotebookEdit":
      return { kind: "edit", paths: [text(input.file_path ?? input.notebook_path)] };
    case "Agent":
    case "Task":
      return { kind: "delegate" };
    default:
      return { kind: HOUSEKEEPING.test(tool) ? "housekeeping" : "other" };
  }
}
