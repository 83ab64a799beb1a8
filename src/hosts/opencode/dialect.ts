import type { Dialect } from "../../model/script.ts";
import { toolWord } from "./bridge-terms.ts";

export const dialect: Dialect = {
  wire: "openai-chat",
  basePath: "/v1",
  load: ({ name }) => ({ name: "skill", input: { name } }),
  read: (filePath) => ({ name: "read", input: { filePath } }),
  write(filePath, content, tools) {
    // GPT models are offered this in place of `edit` and `write`.
    if (!tools.includes("apply_patch")) return { name: "write", input: { filePath, content } };
    const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
    const patchText = `*** Begin Patch\n*** Add File: ${filePath}\n${lines}\n*** End Patch`;
    return { name: "apply_patch", input: { patchText } };
  },
  shell: (command) => ({ name: "bash", input: { command } }),
  mcp: (server, tool, input) => ({ name: `${toolWord(server)}_${toolWord(tool)}`, input }),
  delegate: (prompt) => [{ name: "task", input: { description: "Sub-task", prompt, subagent_type: "general" } }],
};
