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
  delegate: (prompt) => [
    {
      name: "Agent",
      input: { description: "Sub-task", prompt, subagent_type: "general-purpose", run_in_background: false },
    },
  ],
};
