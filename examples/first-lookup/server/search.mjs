// A tiny MCP server on standard input and output. Its one tool finds lines under src/ that hold a word of the query.
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const tool = {
  name: "search_code",
  description: "Finds code in this repository from a few words.",
  inputSchema: { type: "object", properties: { query: { type: "string" } } },
};

function search(query = "") {
  const words = query.toLowerCase().match(/\w{4,}/g) ?? [];
  const lines = readdirSync("src").flatMap((file) =>
    readFileSync(`src/${file}`, "utf8")
      .split("\n")
      .map((line, index) => `src/${file}:${index + 1}: ${line.trim()}`),
  );
  return lines.filter((line) => words.some((word) => line.toLowerCase().includes(word))).join("\n") || "Nothing found.";
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "index", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [tool] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: search(params.arguments?.query) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
}
