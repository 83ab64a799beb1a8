import type { Dialect, ToolCall } from "../../model/script.ts";
import { shellWord } from "../../model/text.ts";

const shell = (command: string): ToolCall => ({ name: "run_shell_command", input: { command } });

export const dialect: Dialect = {
  wire: "gemini",
  basePath: "",
  load: ({ name }) => ({ name: "activate_skill", input: { name } }),
  // Beyond the workspace, read_file (0.72.0) refuses all but an activated skill's own folder. The shell does not.
  read: (path) =>
    path.includes("/workspace/") ? { name: "read_file", input: { file_path: path } } : shell(`cat ${shellWord(path)}`),
  write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
  shell,
  mcp: (server, tool, input) => ({ name: `mcp_${server}_${tool}`.replace(/[^\w.:-]/g, "_"), input }),
  delegate: (prompt) => [{ name: "invoke_agent", input: { agent_name: "generalist", prompt } }],
};
