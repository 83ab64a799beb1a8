// Mocks are canned answers to an agent's MCP tools, commands and HTTP requests. This is their stored form, and that of
// the calls which they answered.
import { type Fields, mapValues } from "../util/json.ts";
import { distinct } from "../util/lists.ts";

/** A real MCP server: one that an arm brings, or one whose tools a mock lists. */
export type McpServer =
  { command: string; args: string[]; env: Record<string, string> } | { url: string; headers: Record<string, string> };

export interface Mocks {
  /** The tool lists that `from` gives, by server. */
  servers: Record<string, ToolList>;
  /** By `server.tool`. */
  tools: Record<string, MockTool>;
  /** By the command's words, such as `gh pr view`. */
  commands: Record<string, MockResponse[]>;
  /** By the method and the address, such as `GET https://api.example.com/orders/*`. */
  http: Record<string, MockResponse[]>;
}

export interface ToolList {
  /**
   * The hash of the snapshot that holds TOOL_LIST_FILE. A real server's list is not known when the trial is planned, so
   * there this is the name under which the snapshot will be stored.
   */
  input: string;
  /** The real server that is asked, and the snapshots of the scripts that it runs. A job does not have it. */
  from?: { server: McpServer; scripts: string[] };
}

export const TOOL_LIST_FILE = "tools.json";

export interface MockTool {
  description?: string;
  /** The JSON Schema of its arguments. */
  input?: Fields;
  responses: MockResponse[];
}

/** One answer. It has at most one of `text`, `json` and `file`. */
export interface MockResponse {
  /** For a tool, a subset of its arguments. For a command, more words or `{ matches }`. For HTTP, a `RequestRules`. */
  when?: string | Fields;
  text?: string;
  json?: unknown;
  /** A snapshot of one file, and that file's name. */
  file?: { input: string; name: string };
  /** For a tool. */
  is_error?: true;
  /** For a command. With `real`, the installed program answers. */
  stderr?: string;
  exit?: number;
  real?: true;
  /** For HTTP. */
  status?: number;
  headers?: Record<string, string>;
}

/** What a request must have. Each map is a subset, and any value may be `{ matches: REGEX }`. */
export interface RequestRules {
  query?: Fields;
  headers?: Fields;
  body?: unknown;
}

export interface MockRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
  /** Set if `body` is only the start of what was sent. */
  is_cut?: true;
}

/** One call that reached the mocks. An `untrusted` one is a TLS handshake that its client gave up. */
export type MockCall = {
  /** When it arrived, in milliseconds since the epoch. */
  at: number;
  /** The key of the mock that answered, or else of one whose every `when` failed. Null if no key names the call. */
  mock: string | null;
  answered: boolean;
  /** A command's exit code, a request's status, or 1 for a tool's error. It is absent where the real program ran. */
  status?: number;
} & (
  | { kind: "tool"; tool: string; input: Fields }
  | { kind: "command"; words: string[] }
  | ({ kind: "http" } & MockRequest)
  | { kind: "untrusted"; host: string }
);

/** A call that no mock answered, as a record has it. */
export interface UnmatchedCall {
  kind: MockCall["kind"];
  /** The call in one line. */
  call: string;
  /** The key of the mock that would answer it. */
  key: string;
  /**
   * Set if a mock has that key, but none of its responses matched. It is the JSON of a `when` that would match the
   * call, or is empty if that would be too long.
   */
  when?: string;
  /** Set if a `never_` check forbids the call, so that it needs no answer. */
  forbidden?: true;
}

export interface MockLog {
  /** The addresses that were mocked. Requests to any other were not seen. */
  origins: string[];
  calls: MockCall[];
  /** Set if there were more calls than a run's evidence keeps. */
  is_cut?: true;
}

export const NO_MOCKS: Mocks = { servers: {}, tools: {}, commands: {}, http: {} };

/** Lays mocks over one another, key by key. A tool keeps the description and schema of the one that it replaces. */
export function mergeMocks(...given: (Mocks | undefined)[]): Mocks | undefined {
  const layers = distinct(given);
  if (layers.length < 2) return layers[0];
  return layers.reduce((under, over) => ({
    servers: { ...under.servers, ...over.servers },
    tools: { ...under.tools, ...mapValues(over.tools, (tool, key) => ({ ...under.tools[key], ...tool })) },
    commands: { ...under.commands, ...over.commands },
    http: { ...under.http, ...over.http },
  }));
}

/** Splits `server.tool`. A tool's own name may hold more dots. */
export function splitToolKey(key: string): { server: string; tool: string } {
  const [server = "", ...rest] = key.split(".");
  return { server, tool: rest.join(".") };
}

export function listMockedServers({ servers, tools }: Mocks = NO_MOCKS): string[] {
  return distinct([...Object.keys(servers), ...Object.keys(tools).map((key) => splitToolKey(key).server)]);
}

/** Lists the snapshots that serving these mocks reads. */
export function listMockInputs({ servers, tools, commands, http }: Mocks = NO_MOCKS): string[] {
  const responses = [Object.values(tools).map((tool) => tool.responses), Object.values(commands), Object.values(http)];
  return distinct([...Object.values(servers), ...responses.flat(2).map(({ file }) => file)].map((one) => one?.input));
}
