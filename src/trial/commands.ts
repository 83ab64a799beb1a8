import { dirname } from "node:path";
import type { z } from "zod";
import { fields, mapValues } from "../model/json.ts";
import { shortPath } from "../model/paths.ts";
import { listOf } from "../model/schema-values.ts";
import { shellWord } from "../model/text.ts";
import { HOOK_EVENTS, type Hook, type McpServer } from "../model/trial.ts";
import { commandFile, ROOT_VARIABLE } from "./command-files.ts";
import { conform } from "./conform.ts";
import { readDataFile } from "./data-file.ts";
import type { Mistakes } from "./mistakes.ts";
import { type HooksInput, hooks, type McpInput, mcp, type ServersInput } from "./schema/arm.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

const HOOK_SECONDS = 60;
const ROOT = ROOT_VARIABLE.source;
/** A shell word that is all one path: bare or in one pair of quotes, and maybe under a root variable. */
const WORD = new RegExp(
  [
    String.raw`(?<![^\s;&|(])(?:"${ROOT}"|${ROOT})?[^\s"'$\x60\\;&|<>()]+(?![^\s;&|)])`,
    String.raw`"(?:${ROOT})?[^"$\x60\\]+"`,
    "'[^']+'",
  ].join("|"),
  "g",
);
/** What comes before a word that is written to, or only printed. */
const NOT_READ = />\s*$|(^|[;&|(\n])\s*(echo|printf)\s[^;&|(<\n]*$/;

/** Reads an arm's hooks and MCP servers, and points their commands at snapshots of the files that they name. */
export class Commands {
  /** The snapshots that the commands need. */
  readonly scripts = new Set<string>();
  readonly #sources: Sources;
  readonly #mistakes: Mistakes;

  constructor(sources: Sources, mistakes: Mistakes) {
    this.#sources = sources;
    this.#mistakes = mistakes;
  }

  hooks(given: string | HooksInput | undefined, at: Path): Hook[] {
    // A whole settings.json will do.
    const { value, folder } = this.#read(given, hooks, "hooks", at);
    const events = value && "hooks" in value ? value.hooks : value;
    return HOOK_EVENTS.flatMap((event) =>
      listOf(events?.[event]).flatMap(({ matcher = "", hooks: commands }) =>
        listOf(commands).map(({ command = "", timeout = HOOK_SECONDS }) => ({
          event,
          matcher: matcher === "*" ? "" : matcher,
          command: command.replace(WORD, (word, offset: number) => {
            const unquoted = word.startsWith("'") ? word.slice(1, -1) : word.replaceAll('"', "");
            const script = NOT_READ.test(command.slice(0, offset)) ? null : this.#script(unquoted, folder, at);
            return script ? `{scripts}/${shellWord(script)}` : word;
          }),
          timeout,
        })),
      ),
    );
  }

  mcp(given: string | McpInput | undefined, at: Path): Record<string, McpServer> {
    const { value = {}, folder } = this.#read(given, mcp, "mcpServers", at);
    const word = (one = ""): string => {
      const script = this.#script(one, folder, at);
      return script ? `{scripts}/${script}` : one;
    };
    return mapValues(("mcpServers" in value ? (value.mcpServers ?? {}) : value) as ServersInput, (server) =>
      "url" in server
        ? { url: server.url, headers: server.headers ?? {} }
        : {
            command: word(server.command),
            args: listOf(server.args).map(word),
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
    return { value: conform(schema, inner ? { [wrapper]: inner } : located.value, report), folder: dirname(path) };
  }

  #script(word: string, folder: string | null, at: Path): string | null {
    const script = commandFile(word, folder, at, this.#sources);
    if (script) this.scripts.add(script.input);
    return script && `${script.input}/${script.path}`;
  }
}
