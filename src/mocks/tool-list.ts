// The tools that a mocked MCP server offers: those that its `from` lists, and those that the trial file describes.
import { type Mocks, splitToolKey, TOOL_LIST_FILE } from "../model/mocks.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { buildTree, findTreeFile, makeFileEntry, type Tree } from "../snapshot/tree.ts";
import { type Fields, fields, formatJsonFile, list, parseJson } from "../util/json.ts";
import { suggestName } from "../util/suggest.ts";

/** A tool as tools/list gives it. */
export type ListedTool = Fields & { name: string; inputSchema: Fields & { type: "object" } };

export function toToolListTree(tools: readonly unknown[]): Tree {
  return buildTree([makeFileEntry(TOOL_LIST_FILE, Buffer.from(formatJsonFile({ tools })))]);
}

function readToolList({ servers }: Mocks, server: string, inputs: Inputs): Fields[] {
  const input = Object.hasOwn(servers, server) ? servers[server]?.input : undefined;
  const file = input && findTreeFile(inputs.get(input), TOOL_LIST_FILE);
  return file ? list(fields(parseJson(file.read().toString())).tools).map(fields) : [];
}

export function listServerTools(mocks: Mocks, server: string, inputs: Inputs): ListedTool[] {
  const tools = new Map(readToolList(mocks, server, inputs).map((tool) => [String(tool.name), tool]));
  for (const [key, { description, input }] of Object.entries(mocks.tools)) {
    const { server: own, tool } = splitToolKey(key);
    const listed = tools.get(tool) ?? {};
    if (own !== server) continue;
    tools.set(tool, {
      ...listed,
      description: description ?? listed.description,
      inputSchema: input ?? listed.inputSchema,
    });
  }
  // The output schema is dropped, since a client would refuse a mocked answer that does not fit it.
  return [...tools].map(([name, { outputSchema, ...tool }]) => ({
    ...tool,
    name,
    inputSchema: { properties: {}, ...fields(tool.inputSchema), type: "object" },
  }));
}

/**
 * Finds the mocked tools that a server's list lacks, each with a message. A tool that has a description or a schema was
 * added on purpose, and is not reported.
 */
export function listUnknownTools(mocks: Mocks, server: string, inputs: Inputs): { key: string; message: string }[] {
  const names = readToolList(mocks, server, inputs).map(({ name }) => String(name));
  return Object.entries(mocks.tools).flatMap(([key, { description, input }]) => {
    const { server: own, tool } = splitToolKey(key);
    if (own !== server || names.includes(tool) || description !== undefined || input) return [];
    const next = `${suggestName(tool, names, "tools")} To add a tool, give it a "description".`;
    return { key, message: `${server} has no tool "${tool}". ${next}` };
  });
}
