// Reads an arm's hooks and MCP servers. Runs cannot read the trial's folder, so each file that a command names is
// snapshotted, and the command is rewritten to use the snapshot.
import { statSync } from "node:fs";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import type { z } from "zod";
import type { McpServer } from "../model/mocks.ts";
import { HOOK_EVENTS, type Hook } from "../model/trial.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { buildTree } from "../snapshot/tree.ts";
import { fields, mapValues } from "../util/json.ts";
import { isFile, isWithin, shortPath } from "../util/paths.ts";
import { toList } from "../util/schema-values.ts";
import { shellQuote } from "../util/text.ts";
import { readDataFile } from "./data-file.ts";
import type { Mistakes } from "./mistakes.ts";
import { type HooksInput, hooks, type McpInput, mcp, type ServersInput } from "./schema/arm.ts";
import type { Sources } from "./sources.ts";
import { validateInput } from "./validate.ts";
import type { Path } from "./yaml.ts";

/** The variables with which Claude Code's files begin a path in the project or in the plugin. */
const ROOT = /\$(?:\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\}|CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT))/.source;
const ROOTED = new RegExp(`^${ROOT}/`);
const SCRIPT = /\.(m?js|cjs|ts|py|sh|rb)$/;
const HOOK_SECONDS = 60;
/** Matches a shell word that is one whole path: bare or in one pair of quotes, and perhaps under a root variable. */
const WORD = new RegExp(
  [
    String.raw`(?<![^\s;&|(])(?:"${ROOT}"|${ROOT})?[^\s"'$\x60\\;&|<>()]+(?![^\s;&|)])`,
    String.raw`"(?:${ROOT})?[^"$\x60\\]+"`,
    "'[^']+'",
  ].join("|"),
  "g",
);
/** Matches the text before a word that the command writes to or only prints. */
const NOT_READ = />\s*$|(^|[;&|(\n])\s*(echo|printf)\s[^;&|(<\n]*$/;

export class Commands {
  /** The hashes of the snapshots that the commands need. */
  readonly scripts = new Set<string>();
  readonly #sources: Sources;
  readonly #mistakes: Mistakes;

  constructor(sources: Sources, mistakes: Mistakes) {
    this.#sources = sources;
    this.#mistakes = mistakes;
  }

  resolveHooks(given: string | HooksInput | undefined, at: Path): Hook[] {
    // The file may be a whole settings.json, of which only `hooks` is read.
    const { value, folder } = this.#read(given, hooks, "hooks", at);
    const events = value && "hooks" in value ? value.hooks : value;
    return HOOK_EVENTS.flatMap((event) =>
      toList(events?.[event]).flatMap(({ matcher = "", hooks: commands }) =>
        toList(commands).map(({ command = "", timeout = HOOK_SECONDS }) => ({
          event,
          matcher: matcher === "*" ? "" : matcher,
          command: command.replace(WORD, (word, offset: number) => {
            const unquoted = word.startsWith("'") ? word.slice(1, -1) : word.replaceAll('"', "");
            const script = NOT_READ.test(command.slice(0, offset)) ? null : this.#snapshotScript(unquoted, folder, at);
            return script ? `{scripts}/${shellQuote(script)}` : word;
          }),
          timeout,
        })),
      ),
    );
  }

  resolveMcp(given: string | McpInput | undefined, at: Path): Record<string, McpServer> {
    const { value = {}, folder } = this.#read(given, mcp, "mcpServers", at);
    const word = (one = ""): string => {
      const script = this.#snapshotScript(one, folder, at);
      return script ? `{scripts}/${script}` : one;
    };
    return mapValues(("mcpServers" in value ? (value.mcpServers ?? {}) : value) as ServersInput, (server) =>
      "url" in server
        ? { url: server.url, headers: server.headers ?? {} }
        : {
            command: word(server.command),
            args: toList(server.args).map(word),
            env: mapValues(server.env ?? {}, (one) => word(one)),
          },
    );
  }

  #read<T>(
    given: string | T | undefined,
    schema: z.ZodType<T>,
    wrapper: string,
    at: Path,
  ): { value: T | undefined; folder: string | null } {
    if (typeof given !== "string") return { value: given, folder: null };
    const path = this.#sources.resolve(given);
    const located = this.#sources.stat(given, at) && this.#mistakes.attempt(() => readDataFile(path, shortPath(path)));
    if (!located) return { value: undefined, folder: null };
    this.#mistakes.add(...located.problems);
    const inner = fields(located.value)[wrapper];
    const report = (inside: Path, message: string): void =>
      this.#mistakes.add({ place: located.place(inside), message });
    return {
      value: validateInput(schema, inner ? { [wrapper]: inner } : located.value, report),
      folder: dirname(path),
    };
  }

  /**
   * If a word of a command names one of the trial's files, snapshots it and returns its path under `{scripts}`. The
   * file's folder comes too, for what the file imports, unless it holds the trial file or a skill.
   */
  #snapshotScript(word: string, folder: string | null, at: Path): string | null {
    const sources = this.#sources;
    const path = findNamedFile(word, folder, sources);
    if (!path || sources.isExcluded(path) || sources.opened.some((open) => isWithin(path, open))) return null;
    const parent = dirname(path);
    const isOwn = isWithin(parent, sources.base) && parent !== sources.base && !parent.includes("/node_modules");
    const whole = isOwn ? sources.scanEntries(parent, null, at) : [];
    const isWhole = whole.length > 0 && !whole.some((entry) => basename(entry.path) === SKILL_FILE);
    const input = sources.keep(buildTree(isWhole ? whole : sources.scanEntries(path, null, at)));
    this.scripts.add(input);
    return `${input}/${basename(path)}`;
  }
}

/** `folder` is that of the JSON file that holds the command, or null for a command in the trial file. */
function findNamedFile(word: string, folder: string | null, sources: Sources): string | null {
  if (word.length > 1024 || !/^[^\0\n]*[./][^\0\n]*$/.test(word)) return null;
  const given = word.replace(ROOTED, "");
  // A root variable may mean the folder above, as for .claude/settings.json and a plugin's hooks/hooks.json.
  const bases = folder === null ? [] : given === word ? [folder] : [dirname(folder), folder];
  const path = [...bases.map((base) => resolve(base, given)), sources.resolve(given)].find(isFile);
  if (!path) return null;
  // An installed program needs no snapshot, since runs can read it where it is.
  if (isAbsolute(word)) return isWithin(path, sources.base) || SCRIPT.test(path) ? path : null;
  // Commands run in the workspace, so `test -f package.json` means the workspace's file and not the trial's.
  const isScript = SCRIPT.test(path) || (statSync(path).mode & 0o100) !== 0;
  const mayBeWorkspace = given === word ? !isScript : word.includes("PROJECT_DIR");
  return mayBeWorkspace && sources.workspaces.some((one) => isFile(resolve(one, given))) ? null : path;
}
