// Turns a job's arm into what a launch needs: paths as the agent sees them, and variables filled in.
import { delimiter, join } from "node:path";
import type { LaunchSpec, User } from "../hosts/host.ts";
import { listSecretValues } from "../hosts/login.ts";
import type { Job, Places } from "../model/job.ts";
import type { McpServer } from "../model/mocks.ts";
import { BlockedError } from "../util/errors.ts";
import { mapValues } from "../util/json.ts";
import { realPath } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { buildProfiles } from "./installs.ts";
import { findPluginPlace, SCRIPTS_FOLDER, STUBS_FOLDER } from "./layout.ts";

export interface ResolvedArm extends Pick<LaunchSpec, "hooks" | "mcp" | "plugins"> {
  env: Record<string, string>;
  /** Files to write, by their path under the run's home. */
  files: Record<string, string>;
  secrets: string[];
}

/** `path` has the machine's folders for PATH, and `installs` the run's own, which go before them. */
export function resolveArm(
  job: Job,
  places: Places,
  path: readonly string[],
  user: User,
  installs: readonly string[] = [],
): ResolvedArm {
  const usedVariables: Record<string, string> = {};
  const fillVariables = (value: string): string =>
    value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      if (name === "CLAUDE_PROJECT_DIR") return places.workspace;
      const given = user.env[name];
      if (given) usedVariables[name] = given;
      // A missing variable is allowed in a rehearsal, which needs no key.
      if (given === undefined && fallback === undefined && !job.script) {
        throw new BlockedError(`The trial uses \${${name}}, which is not set. Export it.`);
      }
      return given ?? fallback ?? "";
    });
  const fillPaths = (value: string, quote = (word: string): string => word): string =>
    value.replaceAll("{scripts}", quote(join(places.home, SCRIPTS_FOLDER))).replaceAll("{run-tmp}", quote(places.tmp));
  const fill = (value: string): string => fillVariables(fillPaths(value));
  const resolveServer = (given: McpServer): McpServer =>
    "url" in given
      ? { url: fill(given.url), headers: mapValues(given.headers, fill) }
      : { command: fill(given.command), args: given.args.map(fill), env: mapValues(given.env, fill) };

  const { PATH: ownPath, ...env } = mapValues(job.env, fill);
  const stubs =
    Object.keys({ ...job.stubs, ...job.mocks?.commands }).length > 0 ? [join(places.home, STUBS_FOLDER)] : [];
  const folders = ownPath ? ownPath.split(delimiter) : path;
  // What an arm puts before the machine's folders stays before the installs too.
  const first = folders.findIndex((folder) => path.includes(realPath(folder)));
  const PATH = [...stubs, ...folders.toSpliced(first < 0 ? folders.length : first, 0, ...installs)].join(delimiter);
  // Runs against the stand-in contact nothing beyond loopback.
  const isReachable = (one: McpServer): boolean =>
    !job.script || !("url" in one) || /^https?:\/\/(127\.0\.0\.1|localhost)(:|\/|$)/.test(one.url);
  const mcp = Object.fromEntries(
    Object.entries(mapValues(job.mcp, resolveServer)).filter(([, one]) => isReachable(one)),
  );
  return {
    hooks: job.hooks.map((hook) => ({ ...hook, command: fillPaths(hook.command, shellQuote) })),
    mcp,
    plugins: job.plugins
      .filter(({ install }) => install !== "none")
      .map(({ name, install, marketplace }) => {
        const place = findPluginPlace({ name, install, marketplace });
        const folder = join(places[place.root], place.path);
        return {
          name,
          folder: join(folder, marketplace?.path ?? ""),
          marketplace: marketplace?.readable ? { name: marketplace.name, folder } : null,
        };
      }),
    env: { ...env, PATH },
    files: buildProfiles(PATH),
    secrets: [
      ...listSecretValues(usedVariables),
      ...Object.values(usedVariables).flatMap((value) => /:\/\/[^/@:]*:([^/@]+)@/.exec(value)?.[1] ?? []),
    ],
  };
}
