import type { Dialect } from "../../model/script.ts";
import { patchAdding } from "../patches.ts";
import { toolWord } from "./bridge-terms.ts";

export const dialect: Dialect = {
  wire: "openai-chat",
  basePath: "/v1",
  load: ({ name }) => ({ name: "skill", input: { name } }),
  read: (filePath) => ({ name: "read", input: { filePath } }),
  write(filePath, content, tools) {
    // GPT models are offered this in place of `edit` and `write`.
    if (!tools.includes("apply_patch")) return { name: "write", input: { filePath, content } };
    return { name: "apply_patch", input: { patchText: patchAdding(filePath, content) } };
  },
  shell: (command) => ({ name: "bash", input: { command } }),
  mcp: (server, tool, input) => ({ name: `${toolWord(server)}_${toolWord(tool)}`, input }),
  delegate: (prompt) => [{ name: "task", input: { description: "Sub-task", prompt, subagent_type: "general" } }],
};
