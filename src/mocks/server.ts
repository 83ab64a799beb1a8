// Answers one run's calls of its mocks, and keeps the log of them. It runs in our process, behind the run's gateway, so
// no answer is on a disk or in a variable that the run can read.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { MockService } from "../gateway/session-spec.ts";
import type { MockCall, MockLog, MockRequest, MockResponse, Mocks } from "../model/mocks.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { findTreeFile } from "../snapshot/tree.ts";
import { decodeText, findBinaryKind } from "../util/encoding.ts";
import { type Fields, fields, list, parseJson, text } from "../util/json.ts";
import { LIMITS } from "../util/limits.ts";
import { isLocalProgram, listCommandMocks, meetsCommandWhen } from "./commands.ts";
import { findMediaType, isTextName } from "./files.ts";
import type { ToolResult, ToolServer } from "./mcp.ts";
import { listMockedOrigins, listRouteMocks, meetsRules, parseRequest } from "./routes.ts";
import { listServerTools } from "./tool-list.ts";
import { describeMockCall } from "./unmatched.ts";
import { fillJson, fillText, matchesValue } from "./values.ts";

/** The paths under the session's address for mocks. */
export const TOOLS_PATH = "/tools/";
export const COMMAND_PATH = "/command";

/** What command-client.ts is sent. `stdout` is in base64. */
export type CommandReply = { real: true } | { stdout: string; stderr: string; exit: number };

/**
 * The status for a request that no mock answers. Clients would retry after a 5xx, and would take a 404 for a real
 * answer.
 */
const UNMATCHED_STATUS = 418;

interface RenderedBody {
  bytes: Buffer;
  type: string;
}

export class MockServer implements MockService {
  readonly mocks: Mocks;
  readonly origins: string[];
  readonly log: MockLog;
  readonly #inputs: Inputs;
  #loggedBytes = 0;

  constructor(mocks: Mocks, inputs: Inputs) {
    this.mocks = mocks;
    this.#inputs = inputs;
    this.origins = listMockedOrigins(mocks);
    this.log = { origins: this.origins, calls: [] };
  }

  async serveRequest(url: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const at = Date.now();
    const headers = Object.entries(request.headers).filter(([name]) => !name.startsWith("proxy-"));
    const asked: MockRequest = {
      method: request.method ?? "GET",
      url,
      headers: Object.fromEntries(headers.map(([name, value]) => [name, [value].flat().join(", ")])),
      body: await readBody(request),
    };
    const mocks = listRouteMocks(this.mocks, asked);
    const { key, found } = chooseResponse(mocks, (_, { when }) => meetsRules(fields(when), asked));
    const status = found ? (found.status ?? 200) : UNMATCHED_STATUS;
    const isCut = asked.body.length > LIMITS.mockBodyBytes;
    const kept = { body: asked.body.slice(0, LIMITS.mockBodyBytes), ...(isCut && { is_cut: true as const }) };
    const failure = this.#logCall({ kind: "http", at, mock: key, answered: Boolean(found), status, ...asked, ...kept });
    const { bytes, type } = this.#render(found ?? { json: { message: failure } }, parseRequest(asked));
    response.statusCode = status;
    if (bytes.length > 0) response.setHeader("Content-Type", type);
    // Headers that were copied from a real response describe its bytes, and not ours.
    for (const [name, value] of Object.entries(found?.headers ?? {}))
      if (!/^(content-length|transfer-encoding)$/i.test(name) && (found?.file || !/^content-encoding$/i.test(name)))
        response.setHeader(name, value);
    response.end(bytes);
  }

  async serveOwn(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readBody(request);
    if (path === COMMAND_PATH)
      return void response.end(JSON.stringify(this.#runCommand(list(parseJson(body)).map(text))));
    const name = path.startsWith(TOOLS_PATH) ? path.slice(TOOLS_PATH.length) : "";
    const tools = listServerTools(this.mocks, name, this.#inputs);
    if (tools.length === 0) return void response.writeHead(404).end();
    const server: ToolServer = { name, tools, call: (tool, input) => this.#callTool(`${name}.${tool}`, input) };
    const { serveMcp } = await import("./mcp.ts");
    await serveMcp(server, request, body, response);
  }

  onUntrusted(host: string): void {
    this.#logCall({ kind: "untrusted", at: Date.now(), mock: null, answered: false, host });
  }

  #runCommand(words: string[]): CommandReply {
    const mocks = listCommandMocks(this.mocks, words);
    if (mocks.length === 0 && isLocalProgram(words[0] ?? "")) return { real: true };
    const { key, found } = chooseResponse(mocks, (name, one) => meetsCommandWhen(name, one, words));
    const exit = found ? (found.exit ?? 0) : 1;
    const status = found?.real ? undefined : exit;
    const failure = this.#logCall({
      kind: "command",
      at: Date.now(),
      mock: key,
      answered: Boolean(found),
      status,
      words,
    });
    if (found?.real) return { real: true };
    const { bytes } = this.#render(found ?? {}, {});
    const stdout = found?.file ? bytes : Buffer.from(endLine(bytes.toString()));
    return { stdout: stdout.toString("base64"), stderr: endLine(found ? (found.stderr ?? "") : failure), exit };
  }

  #callTool(tool: string, input: Fields): ToolResult {
    const responses = Object.hasOwn(this.mocks.tools, tool) ? (this.mocks.tools[tool]?.responses ?? []) : [];
    const mocks: [string, MockResponse[]][] = responses.length > 0 ? [[tool, responses]] : [];
    const { key, found } = chooseResponse(mocks, (_, { when = {} }) => matchesValue(when, input));
    const status = found && !found.is_error ? 0 : 1;
    const failure = this.#logCall({
      kind: "tool",
      at: Date.now(),
      mock: key,
      answered: Boolean(found),
      status,
      tool,
      input,
    });
    if (!found) return { isError: true, content: [{ type: "text", text: failure }] };
    const { bytes, type: mimeType } = this.#render(found, { input });
    if (!found.file || !findBinaryKind(bytes))
      return { isError: found.is_error ?? false, content: [{ type: "text", text: decodeText(bytes) }] };
    const data = bytes.toString("base64");
    if (mimeType.startsWith("image/")) return { content: [{ type: "image", data, mimeType }] };
    const uri = `file:///${encodeURIComponent(found.file.name)}`;
    return { content: [{ type: "resource", resource: { uri, mimeType, blob: data } }] };
  }

  /** `scope` holds what the answer's placeholders may name. */
  #render({ text = "", json, file }: MockResponse, scope: Fields): RenderedBody {
    if (json !== undefined)
      return { bytes: Buffer.from(JSON.stringify(fillJson(json, scope))), type: "application/json" };
    if (!file) return { bytes: Buffer.from(fillText(text, scope)), type: "text/plain; charset=utf-8" };
    const bytes = findTreeFile(this.#inputs.get(file.input), file.name)?.read() ?? Buffer.alloc(0);
    const type = findMediaType(file.name);
    if (!isTextName(file.name)) return { bytes, type };
    return { bytes: Buffer.from(fillText(bytes.toString(), scope)), type: `${type}; charset=utf-8` };
  }

  /** Logs a call, and returns the message for it if it has no answer. */
  #logCall(call: MockCall): string {
    this.#loggedBytes += JSON.stringify(call).length;
    if (this.#loggedBytes > LIMITS.mockLogBytes) this.log.is_cut = true;
    else this.log.calls.push(call);
    return `No mock answers this call: ${describeMockCall(call)}`;
  }
}

/** Finds the first response that holds. If none does, `key` is that of the closest mock, if there is one. */
function chooseResponse(
  mocks: readonly [string, MockResponse[]][],
  holds: (key: string, response: MockResponse) => boolean,
): { key: string | null; found?: MockResponse } {
  for (const [key, responses] of mocks) {
    const found = responses.find((response) => holds(key, response));
    if (found) return { key, found };
  }
  return { key: mocks[0]?.[0] ?? null };
}

const endLine = (output: string): string => (output === "" || output.endsWith("\n") ? output : `${output}\n`);

/** What is past the limit is read and dropped, since many clients read no answer until they have sent it all. */
async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    if (size < LIMITS.mockLogBytes) chunks.push(chunk);
    size += chunk.length;
  }
  return Buffer.concat(chunks).toString();
}
