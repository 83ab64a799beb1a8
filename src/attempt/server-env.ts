// Gives a stdio MCP server its arm's variables and the run's network settings. Some hosts start a server with only a
// few of their own variables, and some put a server's settings on their command line, so each is started by a script.
import { join } from "node:path";
import type { McpServer } from "../model/mocks.ts";
import { mapValues } from "../util/json.ts";
import { shellQuote } from "../util/text.ts";

/** Returns the servers as the host is to start them, and the scripts by their path in the run's `home`. */
export function passVariables(
  given: Readonly<Record<string, McpServer>>,
  env: Readonly<Record<string, string>>,
  home: string,
): { servers: Record<string, McpServer>; files: Record<string, string> } {
  const files: Record<string, string> = {};
  const servers = mapValues(given, (server, name): McpServer => {
    if ("url" in server) return server;
    const exports = Object.entries(env)
      .filter(([key]) => /^[A-Za-z_]\w*$/.test(key) && !Object.hasOwn(server.env, key))
      .map(([key, value]) => `export ${key}=${shellQuote(value)}\n`);
    const path = `.run/servers/${name}.sh`;
    files[path] = `${exports.join("")}exec "$@"\n`;
    return { command: "/bin/sh", args: [join(home, path), server.command, ...server.args], env: server.env };
  });
  return { servers, files };
}
