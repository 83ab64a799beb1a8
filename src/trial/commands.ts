// An arm's hooks and MCP servers. Runs cannot read the trial's folder, so the scripts that they name are snapshotted.
import { dirname } from "node:path";
import type { z } from "zod";
import { fields, mapValues } from "../model/json.ts";
import { shortPath } from "../model/paths.ts";
import { shellWord } from "../model/text.ts";
import { HOOK_EVENTS, type Hook, type McpServer } from "../model/trial.ts";
import { conform } from "./conform.ts";
import { readDataFile } from "./data-file.ts";
import type { Mistakes } from "./mistakes.ts";
import { type HooksInput, hooks, type McpInput, mcp, type ServersInput } from "./schema/arm.ts";
import { listOf } from "./schema/values.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

const HOOK_SECONDS = 60;
/** A shell word that is all one path: bare, or in one pair of quotes. */
const WORD = /"([^"$`\\]+)"|'([^']+)'|(?<![^\s;&|(])([^\s"'$`\\;&|<>()]+)(?![^\s;&|)])/g;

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
      listOf(events?.[event]).flatMap(({ matcher = "", hooks: commands }) => {
        if (!isPattern(matcher))
          this.#mistakes.report([...at, event], `the matcher "${matcher}" is not a regular expression.`);
        return listOf(commands).map(({ command = "", timeout = HOOK_SECONDS }) => ({
          event,
          matcher: matcher === "*" ? "" : matcher,
          command: command.replace(WORD, (whole, double, single, bare, offset: number) => {
            const isTarget = />\s*$/.test(command.slice(0, offset));
            const script = isTarget ? null : this.#script(double ?? single ?? bare, folder, at);
            return script ? `{scripts}/${shellWord(script)}` : whole;
          }),
          timeout,
        }));
      }),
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
    const script = this.#sources.script(word, folder, at);
    if (script) this.scripts.add(script.input);
    return script && `${script.input}/${script.path}`;
  }
}

function isPattern(matcher: string): boolean {
  try {
    return matcher === "*" || Boolean(new RegExp(matcher));
  } catch {
    return false;
  }
}
