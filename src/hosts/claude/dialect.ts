import type { Dialect } from "../../model/script.ts";

export const dialect: Dialect = {
  wire: "anthropic-messages",
  basePath: "",
  load: ({ name }) => ({ name: "Skill", input: { skill: name } }),
  read: (path) => ({ name: "Read", input: { file_path: path } }),
  write: (path, content) => ({ name: "Write", input: { file_path: path, content } }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  delegate: (prompt) => [
    {
      name: "Agent",
      input: { description: "Sub-task", prompt, subagent_type: "general-purpose", run_in_background: false },
    },
  ],
};
