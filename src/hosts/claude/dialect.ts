import type { Dialect } from "../../model/script.ts";
import { qualified } from "../plugins.ts";
import { ANSWER_TOOL } from "./actions.ts";

export const dialect: Dialect = {
  wire: "anthropic-messages",
  basePath: "",
  load: (skill) => ({ name: "Skill", input: { skill: qualified(skill) } }),
  read: (path) => ({ name: "Read", input: { file_path: path } }),
  write: (path, content) => ({ name: "Write", input: { file_path: path, content } }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
  answer: (input, tools) => (tools.includes(ANSWER_TOOL) ? { name: ANSWER_TOOL, input } : null),
  // An agent that loaded a skill in its own context has the user's prompt ahead of the body.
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
