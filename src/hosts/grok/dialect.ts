import type { Dialect } from "../../model/script.ts";

const read: Dialect["read"] = (path) => ({ name: "read_file", input: { target_file: path } });

export const dialect: Dialect = {
  wire: "openai-chat",
  basePath: "/v1",
  // There is no skill tool: the model reads the file.
  load: ({ file }, tools) => read(file, tools),
  read,
  write: (path, content) => ({ name: "write", input: { file_path: path, content } }),
  shell: (command) => ({ name: "run_terminal_command", input: { command, description: "Run a command" } }),
  mcp: (server, tool, input) => ({ name: "use_tool", input: { tool_name: `${server}__${tool}`, tool_input: input } }),
  discover: (server) => ({ name: "search_tool", input: { query: server, limit: 255 } }),
  delegate: (prompt) => [{ name: "spawn_subagent", input: { description: "Sub-task", prompt, background: false } }],
};
