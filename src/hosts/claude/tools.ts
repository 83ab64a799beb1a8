// Claude Code's tools: what a call to each one does, and how the stand-in calls them.

import type { Action } from "../../model/event.ts";
import type { Dialect } from "../../model/script.ts";
import { type Fields, text } from "../../util/json.ts";
import { qualifySkill } from "../claude-style-skills.ts";
import { buildQuestionInput, parseQuestions } from "../conversation.ts";

/** With an output schema, the model gives its answer as this tool's input. */
export const ANSWER_TOOL = "StructuredOutput";

export const QUESTION_TOOL = "AskUserQuestion";

const HOUSEKEEPING = /^(ToolSearch|TodoWrite|Task(Create|Get|List|Update)|(Enter|Exit)PlanMode|ListAgents)$/;

export function parseAction(tool: string, input: Fields): Action {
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
    case QUESTION_TOOL:
      return { kind: "question", questions: parseQuestions(input) };
    default:
      return { kind: HOUSEKEEPING.test(tool) ? "housekeeping" : "other" };
  }
}

export const dialect: Dialect = {
  wire: "anthropic-messages",
  basePath: "",
  load: (skill) => ({ name: "Skill", input: { skill: qualifySkill(skill) } }),
  read: (path) => ({ name: "Read", input: { file_path: path } }),
  write: (path, content) => ({ name: "Write", input: { file_path: path, content } }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
  ask: (question, options, tools) =>
    tools.includes(QUESTION_TOOL)
      ? [{ name: QUESTION_TOOL, input: buildQuestionInput(question, options, { multiSelect: false }) }]
      : null,
  answer: (input, tools) => (tools.includes(ANSWER_TOOL) ? { name: ANSWER_TOOL, input } : null),
  // Only a forked skill's prompt begins with the body. In any other agent, the user's prompt comes first.
  forkedSkill: (prompt) =>
    /^\s*Base directory for this skill: (.+)/.exec(
      prompt.replace(/<system-reminder>.*?<\/system-reminder>/gs, ""),
    )?.[1] ?? null,
  delegate: (prompt) => [
    {
      name: "Agent",
      input: { description: "Sub-task", prompt, subagent_type: "general-purpose", run_in_background: false },
    },
  ],
};
