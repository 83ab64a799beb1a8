// Writes the client programs and settings by which a run reaches its mocks. None of these files holds an answer.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { isLocalProgram, listMockedPrograms, splitCommand } from "../mocks/commands.ts";
import { listMockedOrigins } from "../mocks/routes.ts";
import { COMMAND_PATH, TOOLS_PATH } from "../mocks/server.ts";
import { listMockedServers, type McpServer, type Mocks } from "../model/mocks.ts";
import { listCommandSpellings } from "../shell/index.ts";
import { distinct } from "../util/lists.ts";
import { getPackagePath } from "../util/package.ts";
import { shellJoin } from "../util/text.ts";
import { STUBS_FOLDER } from "./layout.ts";
import type { RunDirs } from "./run-dirs.ts";

export interface MockClients {
  /** The mocked MCP servers, as a host is told of them. */
  servers: Record<string, McpServer>;
  /** To be added to NODE_OPTIONS. */
  nodeOptions: string | null;
  /** Files for the run's home. One is written only if the home has no file at that path. */
  homeFiles: Record<string, string>;
}

/** Reads one of the programs that run in the sandbox, each of which the build makes whole in one file. */
export const readProgram = (name: string): string => readFileSync(getPackagePath(`dist/mocks/${name}.js`), "utf8");

/** gh sends no request until it has a login. With no `version`, it would ask GitHub whose the token is. */
const GH_LOGIN = {
  ".config/gh/config.yml": 'version: "1"\n',
  ".config/gh/hosts.yml": "github.com:\n  user: user\n  oauth_token: made-up\n",
};

/** `address` is where the run reaches its mocks. `write` makes a file that it can only read, and returns its path. */
export function writeMockClients(
  mocks: Mocks,
  address: string,
  dirs: RunDirs,
  write: (name: string, content: string) => string,
): MockClients {
  const programs = listMockedPrograms(mocks);
  const client = programs.length > 0 ? write("client.mjs", readProgram("command-client")) : "";
  const ask = shellJoin([process.execPath, client, address + COMMAND_PATH]);
  for (const [name, keys] of programs) {
    mkdirSync(join(dirs.real.home, STUBS_FOLDER), { recursive: true });
    writeFileSync(join(dirs.real.home, STUBS_FOLDER, name), formatScript(name, keys, ask), { mode: 0o755 });
  }
  const hosts = listMockedOrigins(mocks).map((origin) => origin.replace(/^\w+:\/\/|:\d+$/g, ""));
  if (hosts.length > 0) write("hosts.json", JSON.stringify(hosts));
  const preload = hosts.length > 0 && write("proxy.cjs", readProgram("node-preload"));
  const servers = listMockedServers(mocks).map((name) => [name, { url: address + TOOLS_PATH + name, headers: {} }]);
  return {
    servers: Object.fromEntries(servers),
    nodeOptions: preload ? `--require ${JSON.stringify(preload)}` : null,
    homeFiles: hosts.includes("api.github.com") ? GH_LOGIN : {},
  };
}

/**
 * Formats the script that stands for a mocked program. A version manager's shim may look the program up on PATH again,
 * so a folder that this same process has already tried twice is passed over.
 */
function formatScript(name: string, keys: readonly string[], ask: string): string {
  return `#!/bin/sh
case "$*" in ${buildCasePattern(name, keys)})
  { _real=$(NODE_OPTIONS= NODE_USE_ENV_PROXY= ${ask} ${name} "$@" 3>&1 1>&4); _status=$?; } 4>&1
  [ -n "$_real" ] || exit $_status
esac
case $_TRIED in "$$:"*) ;; *) _TRIED="$$:" ;; esac
IFS=:; set -f
for _folder in $PATH; do
  case $_TRIED in *":$_folder:"*":$_folder:"*) continue ;; esac
  if [ -f "$_folder/${name}" ] && [ -x "$_folder/${name}" ] && ! [ "$_folder/${name}" -ef "$0" ]; then
    _TRIED="$_TRIED:$_folder:" exec "$_folder/${name}" "$@"
  fi
done
echo "${name}: command not found" >&2
exit 127
`;
}

/**
 * Builds the shell pattern of the arguments for which the mocks are asked. Hosts run git many times, so a local program
 * is started directly if its arguments cannot match any of its mocks.
 */
function buildCasePattern(name: string, keys: readonly string[]): string {
  const spellings = keys.flatMap((key) => listCommandSpellings(splitCommand(key) ?? []));
  const needed = spellings.map((words) => posix.basename(words.slice(1).find((word) => !word.startsWith("-")) ?? ""));
  if (!isLocalProgram(name) || needed.some((word) => !/^[\w.:-]+$/.test(word))) return "*";
  return distinct(needed)
    .map((word) => `*${word}*`)
    .join("|");
}
