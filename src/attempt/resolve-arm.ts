// Turns what a job says of its arm into what a launch needs: paths as the agent sees them, and variables filled in.
import { delimiter, join } from "node:path";
import type { Host, Launch, LaunchSpec, User } from "../hosts/host.ts";
import { secretsIn } from "../hosts/launching.ts";
import type { Job, Places } from "../model/job.ts";
import type { McpServer } from "../model/trial.ts";
import { BlockedError } from "../util/errors.ts";
import { mapValues } from "../util/json.ts";
import { shellWord } from "../util/text.ts";
import { pluginPlace, SCRIPTS_FOLDER, STUBS_FOLDER } from "./layout.ts";

export interface ResolvedArm extends Pick<LaunchSpec, "hooks" | "mcp" | "plugins" | "settings"> {
  env: Record<string, string>;
  /** By path under the run's home. */
  files: Record<string, string>;
  secrets: string[];
}

export function resolveArm(job: Job, places: Places, path: readonly string[], user: User): ResolvedArm {
  const borrowed: Record<string, string> = {};
  const withVariables = (value: string): string =>
    value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      if (name === "CLAUDE_PROJECT_DIR") return places.workspace;
      const given = user.env[name];
      if (given) borrowed[name] = given;
      // A rehearsal needs no key.
      if (given === undefined && fallback === undefined && !job.script) {
        throw new BlockedError(`The trial uses \${${name}}, which is not set. Export it.`);
      }
      return given ?? fallback ?? "";
    });
  const withPlaces = (value: string, quote = (word: string): string => word): string =>
    value.replaceAll("{scripts}", quote(join(places.home, SCRIPTS_FOLDER))).replaceAll("{run-tmp}", quote(places.tmp));
  const fill = (value: string): string => withVariables(withPlaces(value));
  const server = (given: McpServer): McpServer =>
    "url" in given
      ? { url: fill(given.url), headers: mapValues(given.headers, fill) }
      : { command: fill(given.command), args: given.args.map(fill), env: mapValues(given.env, fill) };

  const { PATH: ownPath, ...env } = mapValues(job.env, fill);
  const stubs = Object.keys(job.stubs).length > 0 ? [join(places.home, STUBS_FOLDER)] : [];
  const PATH = [...stubs, ...(ownPath ? [ownPath] : path)].join(delimiter);
  // Runs against the stand-in contact nothing beyond loopback.
  const isReachable = (one: McpServer): boolean =>
    !job.script || !("url" in one) || /^https?:\/\/(127\.0\.0\.1|localhost)(:|\/|$)/.test(one.url);
  const mcp = Object.fromEntries(Object.entries(mapValues(job.mcp, server)).filter(([, one]) => isReachable(one)));
  // A host that starts a login shell would else lose PATH to the system's profile.
  const profile = `export PATH=${shellWord(PATH)}\n`;
  return {
    hooks: job.hooks.map((hook) => ({ ...hook, command: withPlaces(hook.command, shellWord) })),
    mcp,
    plugins: job.plugins
      .filter(({ install }) => install !== "none")
      .map(({ name, install, marketplace }) => {
        const place = pluginPlace({ name, install, marketplace });
        const folder = join(places[place.root], place.path);
        return {
          name,
          folder: join(folder, marketplace?.path ?? ""),
          marketplace: marketplace?.readable ? { name: marketplace.name, folder } : null,
        };
      }),
    settings: job.settings,
    env: { ...env, PATH },
    files: { ".profile": profile, ".zprofile": profile },
    secrets: [
      ...secretsIn(borrowed),
      ...Object.values(borrowed).flatMap((value) => /:\/\/[^/@:]*:([^/@]+)@/.exec(value)?.[1] ?? []),
    ],
  };
}

const WORDING =
  "When you have finished, give your final answer as one JSON value that fits this JSON Schema, " +
  "with no other text and no code fence:";

/**
 * How the answer's schema reaches the model: by the host's own structured output, or else in words. The choice rests on
 * the host and the schema alone, so every arm gets the same. The words come last, since a /name must stay first.
 */
export function buildPrompt(host: Host, { prompt, output_schema }: Job): Pick<LaunchSpec, "prompt" | "schema"> {
  if (!output_schema) return { prompt, schema: null };
  // The draft's name tells a model nothing, and a host may refuse one that it does not know.
  const { $schema, ...schema } = output_schema;
  if (host.takesSchema?.(schema)) return { prompt, schema };
  return { prompt: `${prompt.trimEnd()}\n\n${WORDING}\n${JSON.stringify(schema)}`, schema: null };
}

/** The host's command line. Its set-up steps come first, and one that fails ends the run with the host's own words. */
export function buildCommandLine(program: string, { setup = [], nodeFlags, args }: Launch): string[] {
  const start = nodeFlags && /\.[cm]?js$/.test(program) ? ["/usr/bin/env", "node", ...nodeFlags, program] : [program];
  if (setup.length === 0) return [...start, ...args];
  const steps = setup.map((step) => `"$0" ${step.map(shellWord).join(" ")} </dev/null >&2`);
  return ["/bin/sh", "-c", [...steps, 'exec "$@"'].join(" && "), program, ...start, ...args];
}
