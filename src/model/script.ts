import type { Fields } from "../util/json.ts";

/** A step that the stand-in turns into a call of the host's own tool for it. */
type ToolStep =
  | { load: string }
  | { read: string }
  | { write: { path: string; content: string } }
  | { shell: string }
  | { call: { tool: string; server?: string; input: Fields | string } }
  /** Has the host show the model an MCP server's tools, where it does not do so unasked. */
  | { discover: string }
  | { delegate: Script };

export type Step = ToolStep | { say: string } | { pause: number };

/** What the stand-in plays: one list of steps for each model turn. */
export type Script = Step[][];

/** A call as it goes over the wire. A string input is a free-form tool's. */
export interface ToolCall {
  name: string;
  input: Fields | string;
  namespace?: string;
}

export type WireName = "anthropic-messages" | "openai-responses" | "openai-chat" | "gemini";

/** How a host spells each step. `tools` names the tools that the request offered; paths are absolute. */
export interface Dialect {
  wire: WireName;
  /** What follows the stand-in's address in the host's `base_url`. */
  basePath: string;
  load(skill: { name: string; file: string; plugin?: string }, tools: readonly string[]): ToolCall;
  read(path: string, tools: readonly string[]): ToolCall;
  write(path: string, content: string, tools: readonly string[]): ToolCall;
  shell(command: string, tools: readonly string[]): ToolCall;
  /** For a host that has MCP. */
  mcp?(server: string, tool: string, input: Fields, tools: readonly string[]): ToolCall;
  /** The call that shows the model a server's tools, for a host whose requests do not name them. */
  discover?(server: string, tools: readonly string[]): ToolCall;
  /** The call that gives a structured answer, where the request offers a tool for that. */
  answer?(value: Fields, tools: readonly string[]): ToolCall | null;
  /** If a request's prompt is that of a sub-agent which the host started to run a skill: that skill's folder. */
  forkedSkill?(prompt: string): string | null;
  /** The calls that hand `task` to a sub-agent and wait for it, a turn each. With none, the agent does it itself. */
  delegate?(task: string, tools: readonly string[]): ToolCall[];
}
