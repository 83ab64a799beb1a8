import { runsCommand } from "../trace/shell/index.ts";
import type { Call } from "../trace/trace.ts";

/** Tools that every host has, by the names that Claude Code gives them. */
const COMMON: Record<string, Call["action"]["kind"]> = {
  Bash: "shell",
  Read: "read",
  Grep: "search",
  Glob: "search",
  Edit: "edit",
  Write: "edit",
  Skill: "skill",
  Agent: "delegate",
};

/** Hosts turn the hyphens of a name into underscores, or leave them. */
const plain = (name: string): string => name.replaceAll("-", "_");

/** Whether a call is to the tool `name`: a host's own name, a common one, or an MCP tool however a host spells it. */
export function isTool({ tool, action }: Call, name: string): boolean {
  if (tool === name) return true;
  // Where the host has a tool by a common name, its sibling does not stand in for it.
  if (action.kind !== "mcp")
    return !Object.hasOwn(COMMON, tool) && Object.hasOwn(COMMON, name) && COMMON[name] === action.kind;
  const { server } = action;
  const spellings = [action.tool, server, `mcp__${server}`, `mcp__${server}__${action.tool}`];
  const joined = [".", "/", ":", "__"].map((mark) => `${server}${mark}${action.tool}`);
  return [...spellings, ...joined].map(plain).includes(plain(name));
}

/** Whether a call runs the command `pattern`, by its parsed words. Null if the shell text cannot tell. */
export function isCommand({ action }: Call, pattern: string): boolean | null {
  return action.kind === "shell" ? runsCommand(action.command, pattern) : false;
}

/** A call in a few words, the same on every host. */
export function describeCall({ tool, action }: Call): string {
  if (action.kind === "mcp") return `${action.server}.${action.tool}`;
  if (action.kind === "shell") return action.command;
  return action.kind === "read" ? `${tool} ${action.path}` : tool;
}
