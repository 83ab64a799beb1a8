import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Hook } from "../model/trial.ts";
import type { Fields } from "../util/json.ts";
import { groupBy } from "../util/lists.ts";
import { shipped } from "../util/package.ts";
import type { LaunchSpec } from "./host.ts";

/** A host that gave up on the witness would run the call unseen, so it is given longer than any look takes. */
export function witnessHook(command: string): Hook {
  return { event: "PreToolUse", matcher: "", command, timeout: 600 };
}

/** For the tools that a host will not take out of a bare run. */
export const DENY_ALL: Hook = { event: "PreToolUse", matcher: "", command: "echo No tools. >&2; exit 2", timeout: 600 };

/** Hooks in Claude Code's JSON, which several hosts have adopted. */
export function hooksJson(hooks: readonly Hook[]): Fields {
  const events = [...groupBy(hooks, ({ event }) => event).values()].map((own) => [
    own[0].event,
    own.map(({ matcher, command, timeout }) => ({
      ...(matcher && { matcher }),
      hooks: [{ type: "command", command, timeout }],
    })),
  ]);
  return Object.fromEntries(events);
}

const FOLDER = ".run/bridge";

/**
 * For a host whose hooks are not Claude Code's: the files that put the bridge of an adapter's folder into the run's
 * home, and its path there. A bridge is a module that the host runs or loads, and the build makes it one file. It
 * translates, and leaves the rest to hook-runner.ts.
 */
export function bridgeFiles(
  adapter: string,
  { hooks, places }: LaunchSpec,
): { path: string; files: Record<string, string> } {
  const path = `${FOLDER}/bridge.js`;
  return {
    path: join(places.home, path),
    files: {
      [path]: readFileSync(shipped(`dist/hosts/${adapter}/bridge.js`), "utf8"),
      [`${FOLDER}/hooks.json`]: JSON.stringify({ hooks, workspace: places.workspace }),
      [`${FOLDER}/package.json`]: '{ "type": "module" }',
    },
  };
}
