// Reads the variables and MCP servers that Vally and waza give an agent, for an arm.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { fields } from "../../../util/json.ts";
import { variable, words } from "../../../util/schema-values.ts";
import { shellQuote } from "../../../util/text.ts";
import type { ServersInput } from "../../schema/arm.ts";
import { toRelativePath } from "../locate.ts";
import { anything, getChild, omitUndefined, type SourceValue } from "../values.ts";
import type { Scope } from "./scope.ts";

export const variables = z.record(variable, z.string()).optional();

const server = z.strictObject({
  type: words.optional(),
  command: words.optional(),
  args: z.array(z.string()).optional(),
  env: variables,
  cwd: words.optional(),
  url: words.optional(),
  headers: z.record(words, z.string()).optional(),
  timeout: anything,
  tools: anything,
});

/** An arm would fill in `${...}` from the user's environment, which these tools do not, so such a value is left out. */
export function keepPlainVariables(
  env: Record<string, string> = {},
  place: string,
  scope: Scope,
): Record<string, string> {
  const isPlain = ([name, value]: [string, string]): boolean => {
    if (value.includes("${")) scope.loseGraded(place, `the variable ${name}, whose value holds \${...}.`);
    return !value.includes("${");
  };
  return Object.fromEntries(Object.entries(env).filter(isPlain));
}

/** `folders` is where a server's own paths are looked for. */
export function readServers(part: SourceValue, folders: readonly string[], scope: Scope): ServersInput {
  const entries = Object.keys(fields(part.value)).flatMap((name): [string, ServersInput[string]][] => {
    const given = getChild(part, name);
    const own = scope.read(server, given);
    if (!own) return [];
    const { type, command, args, env, cwd = ".", url, headers } = own;
    scope.loseKeys(given, {
      cwd: 'an MCP server\'s "cwd": it starts in the workspace.',
      timeout: 'an MCP server\'s "timeout": each host has its own.',
      tools: 'an MCP server\'s "tools": the agent has them all.',
    });
    const rebase = (word: string): string => {
      const paths = /[./]\w/.test(word) ? folders.map((folder) => resolve(folder, cwd, word)) : [];
      const found = word.startsWith("/") ? undefined : paths.find((path) => existsSync(path));
      return found ? toRelativePath(scope.folder, found) : word;
    };
    if (command) return [[name, omitUndefined({ command: rebase(command), args: args?.map(rebase), env })]];
    if (url && type !== "sse") return [[name, omitUndefined({ url, headers })]];
    if (url) scope.loseGraded(given.place([]), `the MCP server "${name}", which is reached by SSE.`);
    else scope.suite.refuse(given.place([]), 'an MCP server needs "command" or "url". Add one.');
    return [];
  });
  return Object.fromEntries(entries);
}

/** Their models have Copilot's names, which other hosts do not know. */
export const describeModel = (model: string): string =>
  `the model "${model}": each host uses its own. For theirs, add --host copilot --model ${shellQuote(model)}.`;
