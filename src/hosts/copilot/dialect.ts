import type { Dialect } from "../../model/script.ts";
import { patchAdding } from "../patches.ts";
import { commandWriting } from "../shell.ts";

const shell: Dialect["shell"] = (command) => ({ name: "bash", input: { command, description: "Run a command" } });

export const dialect: Dialect = {
  wire: "openai-chat",
  basePath: "/v1",
  // A plugin's skill goes by its own name.
  load: ({ name }) => ({ name: "skill", input: { skill: name } }),
  read: (path) => ({ name: "view", input: { path } }),
  write(path, content, tools) {
    if (tools.includes("apply_patch")) return { name: "apply_patch", input: patchAdding(path, content) };
    // `create` neither replaces a file nor makes a folder, and a step must do both.
    return shell(commandWriting(path, content), tools);
  },
  shell,
  mcp: (server, tool, input) => ({ name: `${server}-${tool}`.replace(/[^\w-]/g, "-"), input }),
  delegate: (prompt) => [
    {
      name: "task",
      input: { name: "sub-task", description: "Sub-task", prompt, agent_type: "general-purpose", mode: "sync" },
    },
  ],
};
