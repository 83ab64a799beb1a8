// The types and helpers with which an adapter sets up a role's home, and adds ambient skills to a command's prompt.
import { BlockedError } from "../util/errors.ts";
import type { Fields } from "../util/json.ts";
import type { User } from "./user.ts";

/** How a host is set up in a role's home. Keys are paths under that home, and the user's paths are absolute. */
export interface RoleHome {
  /** Paths that hold the user's own skills or the host's state. The rest of their home is linked into the role's. */
  apart: string[];
  /** The user's settings files, without the keys that bring skills. Null stands for a file that they do not have. */
  settings?: Record<string, string | null>;
  /** The user's files and folders that are linked into the role's home. */
  links?: Record<string, string>;
  /** Login files, also linked. If the host replaces a link as it renews a login, the new file goes to the user. */
  logins?: Record<string, string>;
  /** Undefined removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Variables that hold a secret. Only the host's own program gets them. */
  lent?: Record<string, string>;
}

/** A command that is about to start. `home`, `env` and `read` are as the host will find them. */
export interface AmbientSpec extends User {
  text: string;
  /** This run's own folder. The agent must be able to read what is in it. */
  folder: string;
  args: readonly string[];
  cwd: string;
}

export interface Ambient {
  /** The arguments that replace the command's own. */
  args: string[];
  env?: Record<string, string>;
  /** Files to write, by path under `folder`. */
  files?: Record<string, string>;
  warning?: string;
}

/** Takes `--flag VALUE`, `--flag=VALUE` and `-fVALUE` out of a command line, if `isWanted` accepts the value. */
export function takeFlag(
  args: readonly string[],
  flags: readonly string[],
  isWanted = (_: string) => true,
): Record<"values" | "rest", string[]> {
  const values: string[] = [];
  const rest: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    if (arg === "--") return { values, rest: [...rest, ...args.slice(index)] };
    const flag = flags.find((one) => arg === one || arg.startsWith(one.length === 2 ? one : `${one}=`));
    const value = arg === flag ? args[index + 1] : flag && arg.slice(flag.length).replace(/^=/, "");
    if (value === undefined || !isWanted(value)) rest.push(arg);
    else {
      values.push(value);
      if (arg === flag) index++;
    }
  }
  return { values, rest };
}

export const joinParagraphs = (...texts: (string | null | undefined)[]): string => texts.filter(Boolean).join("\n\n");

/** Returns the argument, or throws if it is longer than Linux allows. */
export function validateArgument(argument: string): string {
  if (Buffer.byteLength(argument) < 128 * 1024) return argument;
  throw new BlockedError(
    "The ambient prompt is over 128 KiB, and this host takes it only as an argument. " +
      "Move details into the skills' files, and point to them with {{skill.dir}}.",
  );
}

/** Removes keys from a settings file. A file that has none of them, or cannot be parsed, stays as it is written. */
export function omitSettings(
  source: string | null,
  keys: readonly string[],
  parse: (source: string) => Fields,
  write: (settings: Fields) => string = (settings) => JSON.stringify(settings, null, 2),
): string | null {
  const settings = Object.entries(parse(source ?? ""));
  const kept = settings.filter(([key]) => !keys.includes(key));
  return kept.length === settings.length ? source : write(Object.fromEntries(kept));
}

/** Maps each name under `into`, a folder of the role's home, to the same name under the user's folder `from`. */
export function shareFiles(into: string, from: string, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [`${into}/${name}`, `${from}/${name}`]));
}
