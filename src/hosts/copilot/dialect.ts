import type { Dialect } from "../../model/script.ts";
import { shellWord } from "../../model/text.ts";

const shell: Dialect["shell"] = (command) => ({ name: "bash", input: { command, description: "Run a command" } });

export const dialect: Dialect = {
  wire: "openai-chat",
  basePath: "/v1",
  // A plugin's skill goes by its own name.
  load: ({ name }) => ({ name: "skill", input: { skill: name } }),
  read: (path) => ({ name: "view", input: { path } }),
  write(path, content, tools) {
    if (tools.includes("apply_patch")) {
      const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
      return { name: "apply_patch", input: `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch` };
    }
    // `create` neither replaces a file nor makes a folder, and a step must do both.
    const file = shellWord(path);
    return shell(`mkdir -p "$(dirname ${file})" && printf %s ${shellWord(content)} > ${file}`, tools);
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
