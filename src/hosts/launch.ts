// Builds the parts of a launch that several hosts share: hooks, the bridge, and the commands that install plugins.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Hook } from "../model/trial.ts";
import type { Fields } from "../util/json.ts";
import { LIMITS } from "../util/limits.ts";
import { distinct, groupBy } from "../util/lists.ts";
import { getPackagePath } from "../util/package.ts";
import { shellJoin } from "../util/text.ts";
import type { LaunchPlugin, LaunchSpec } from "./host.ts";

/**
 * How long a host is told to wait for the server at a `base_url`: as long as any run may take. A local server can need
 * many minutes to read a prompt, or to get to it. By default a host hangs up after one to ten minutes, and retries.
 */
export const SERVER_WAIT_MS = LIMITS.timeoutSeconds * 1000;

/** A hook that refuses every call. It covers the tools that a host cannot be told to leave out of a bare run. */
export const DENY_ALL: Hook = { event: "PreToolUse", matcher: "", command: "echo No tools. >&2; exit 2", timeout: 600 };

/** Formats hooks as Claude Code's JSON, which several hosts have adopted. */
export function formatHooks(hooks: readonly Hook[]): Fields {
  const events = [...groupBy(hooks, ({ event }) => event).values()].map((group) => [
    group[0].event,
    group.map(({ matcher, command, timeout }) => ({
      ...(matcher && { matcher }),
      hooks: [{ type: "command", command, timeout }],
    })),
  ]);
  return Object.fromEntries(events);
}

const BRIDGE_FOLDER = ".run/bridge";

/**
 * Returns the files that put a host's bridge into the run's home, and the bridge's path there. A host whose hooks
 * differ from Claude Code's runs or loads a bridge, which translates its events for hook-runner.ts.
 */
export function buildBridge(
  adapter: string,
  { hooks, places }: LaunchSpec,
): { path: string; files: Record<string, string> } {
  const path = `${BRIDGE_FOLDER}/bridge.js`;
  return {
    path: join(places.home, path),
    files: {
      [path]: readFileSync(getPackagePath(`dist/hosts/${adapter}/bridge.js`), "utf8"),
      [`${BRIDGE_FOLDER}/hooks.json`]: JSON.stringify({ hooks, workspace: places.workspace }),
      [`${BRIDGE_FOLDER}/package.json`]: '{ "type": "module" }',
    },
  };
}

/** Formats the shell command by which a host runs its bridge. */
export function formatBridgeCommand(bridge: string, ...args: string[]): string {
  return shellJoin([process.execPath, bridge, ...args]);
}

/** The seconds that a host must allow its bridge: more than any hook's timeout, which the bridge itself enforces. */
export function getBridgeTimeout(hooks: readonly Hook[]): number {
  return Math.ceil(Math.max(...hooks.map(({ timeout }) => timeout))) + 30;
}

/** Lists the commands that install plugins from their marketplaces. `verb` is the host's word for "install". */
export function listPluginInstalls(plugins: readonly LaunchPlugin[], verb: string): string[][] {
  const folders = distinct(plugins.map(({ marketplace }) => marketplace?.folder));
  return [
    ...folders.map((folder) => ["plugin", "marketplace", "add", folder]),
    ...plugins.flatMap(({ name, marketplace }) =>
      marketplace ? [["plugin", verb, `${name}@${marketplace.name}`]] : [],
    ),
  ];
}

/** The `refusePlugin` of a host that has no plugins of this kind, and is given only a plugin's folder of skills. */
export function refuseMoreThanSkills(read: (path: string) => string | null): string | null {
  const part = ["hooks/hooks.json", ".mcp.json"].find((path) => read(path) !== null);
  return part ? `it takes only a plugin's skills, and would leave out ${part}` : null;
}
