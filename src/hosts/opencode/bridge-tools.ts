// Translates OpenCode's tool calls into Claude Code's names and input, which is what the arm's hooks expect.
import type { Fields } from "../../util/json.ts";

const TOOLS: Readonly<Record<string, string>> = {
  bash: "Bash",
  read: "Read",
  edit: "Edit",
  apply_patch: "Edit",
  write: "Write",
  grep: "Grep",
  glob: "Glob",
  skill: "Skill",
  task: "Agent",
  todowrite: "TodoWrite",
  webfetch: "WebFetch",
  websearch: "WebSearch",
  read_mcp_resource: "ReadMcpResourceTool",
  list_mcp_resources: "ListMcpResourcesTool",
};
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/m;

/** Spells a server's or a tool's name as OpenCode does in the name that the model calls. */
export function sanitizeName(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

/** Splits an MCP tool's name, `server_tool`. Either part may hold an underscore, so the servers' names are needed. */
export function parseMcpTool(name: string, servers: readonly string[]): { server: string; tool: string } | null {
  const [server] = servers
    .filter((one) => name.startsWith(`${sanitizeName(one)}_`))
    .sort((a, b) => b.length - a.length);
  return server === undefined || Object.hasOwn(TOOLS, name) ? null : { server, tool: name.slice(server.length + 1) };
}

export function translateCall(
  tool: string,
  args: Fields,
  servers: readonly string[],
): { tool_name: string; tool_input: Fields } {
  const mcp = parseMcpTool(tool, servers);
  if (mcp) return { tool_name: `mcp__${mcp.server}__${mcp.tool}`, tool_input: args };
  const name = Object.hasOwn(TOOLS, tool) ? TOOLS[tool] : undefined;
  if (!name) return { tool_name: tool, tool_input: args };
  const renamed: Readonly<Record<string, string>> = { name: "skill", include: "glob" };
  const input = Object.entries(args).map(([key, value]) => [
    renamed[key] ?? key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
    value,
  ]);
  const patched = tool === "apply_patch" && { file_path: PATCHED_FILE.exec(String(args.patchText))?.[1] };
  return { tool_name: name, tool_input: { ...Object.fromEntries(input), ...patched } };
}
