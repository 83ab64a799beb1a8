import picomatch from "picomatch";
import { type Fields, fields } from "../../model/json.ts";
import type { Call } from "../../trace/trace.ts";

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

/** Whether `isTool` knows this name on every host. */
export function isCommonTool(name: string): boolean {
  return Object.hasOwn(COMMON, name) || name.startsWith("mcp__");
}

/** As `isTool`, where a * in the name stands for any text, and `/text/i` is a regular expression. */
export function isToolLike(call: Call, name: string): boolean {
  const [, source, flags] = /^\/(.+)\/(i?)$/.exec(name) ?? [];
  if (!source && !name.includes("*")) return isTool(call, name);
  const { action } = call;
  const others =
    action.kind === "mcp" ? [action.tool, describeCall(call), `mcp__${action.server}__${action.tool}`] : [];
  const common = Object.keys(COMMON).filter((one) => isTool(call, one));
  const isMatch = (one: string): boolean => (source ? RegExp(source, flags).test(one) : picomatch.isMatch(one, name));
  return [call.tool, ...others, ...common].some(isMatch);
}

/** A call's input, with the keys that the common tool has where the host's own tool is another. One for each file edited. */
export function inputsOf({ tool, input, action }: Call): unknown[] {
  if (Object.hasOwn(COMMON, tool)) return [input];
  const own = typeof input === "string" ? { input } : fields(input);
  // First, as patterns expect them, and not to be replaced by the host's own of that name.
  const led = (common: Fields): Fields => ({ ...common, ...own, ...common });
  if (action.kind === "shell") return [led({ command: action.command })];
  if (action.kind === "skill") return [led({ skill: action.name })];
  const paths = action.kind === "read" ? [action.path] : action.kind === "edit" ? action.paths : [];
  return paths.length > 0 ? paths.map((path) => led({ file_path: path })) : [input];
}

/** A call in a few words, the same on every host. */
export function describeCall({ tool, action }: Call): string {
  if (action.kind === "mcp") return `${action.server}.${action.tool}`;
  if (action.kind === "shell") return action.command;
  return action.kind === "read" ? `${tool} ${action.path}` : tool;
}
