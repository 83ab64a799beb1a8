import type { Dialect, ToolCall } from "../../model/script.ts";
import { shellWord } from "../../model/text.ts";
import { patchAdding } from "../patches.ts";
import { commandWriting } from "../shell.ts";

/** In code mode the model has one tool, `exec`, and sees only what its script passes to `text()`. */
function call(name: string, input: ToolCall["input"], tools: readonly string[]): ToolCall {
  if (tools.includes(name)) return { name, input };
  return { name: "exec", input: `text(await tools.${name}(${JSON.stringify(input)}))` };
}

const shell: Dialect["shell"] = (cmd, tools) => call("exec_command", { cmd }, tools);
const read: Dialect["read"] = (path, tools) => shell(`cat ${shellWord(path)}`, tools);

export const dialect: Dialect = {
  wire: "openai-responses",
  basePath: "/v1",
  // There is no skill tool: the model reads the file.
  load: ({ file }, tools) => read(file, tools),
  read,
  write(path, content, tools) {
    // A model that Codex does not know is offered no patch tool.
    if (!tools.includes("exec") && !tools.includes("apply_patch")) return shell(commandWriting(path, content), tools);
    return call("apply_patch", patchAdding(path, content), tools);
  },
  shell,
  mcp(server, tool, input, tools) {
    const namespace = `mcp__${server.replace(/\W/g, "_")}`;
    const name = tool.replace(/\W/g, "_");
    return tools.includes("exec") ? call(`${namespace}__${name}`, input, []) : { name, namespace, input };
  },
  discover(server, tools) {
    if (!tools.includes("exec")) return { name: "tool_search", input: { query: server, limit: 100 } };
    return { name: "exec", input: "text(ALL_TOOLS.map(({ name }) => name).join())" };
  },
  delegate: (message) => [
    { name: "spawn_agent", namespace: "collaboration", input: { task_name: "sub_task", message, fork_turns: "none" } },
    { name: "wait_agent", namespace: "collaboration", input: { timeout_ms: 120_000 } },
  ],
};
