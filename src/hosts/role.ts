// What `skill launch`, and a trial's ambient skills, need of a host.
import { BlockedError } from "../util/errors.ts";
import type { Fields } from "../util/json.ts";
import type { User } from "./user.ts";

/** How a host lives in a role's home. Keys are paths under that home, and the user's paths are absolute. */
export interface RoleHome {
  /** What holds the user's own skills or the host's state. All else in their home is linked into the role's. */
  apart: string[];
  /** The user's settings, less whatever brings skills. Null where they have none. */
  settings?: Record<string, string | null>;
  /** The user's files and folders that it shares. */
  links?: Record<string, string>;
  /** Linked too. If the host replaces the link as it renews the login, the new file goes back to the user. */
  logins?: Record<string, string>;
  /** Undefined removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Variables with a secret, which no other program gets. */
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
  /** In the place of the command's own. */
  args: string[];
  env?: Record<string, string>;
  /** By path under `folder`. */
  files?: Record<string, string>;
  warning?: string;
}

interface Taken {
  /** The flag's values, in order. */
  values: string[];
  rest: string[];
}

/** Takes `--flag VALUE`, `--flag=VALUE` and `-fVALUE` out of a command line, where `wanted` accepts the value. */
export function takeFlag(args: readonly string[], flags: readonly string[], wanted = (_: string) => true): Taken {
  const taken: Taken = { values: [], rest: [] };
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    if (arg === "--") return { ...taken, rest: [...taken.rest, ...args.slice(index)] };
    const flag = flags.find((one) => arg === one || arg.startsWith(one.length === 2 ? one : `${one}=`));
    const value = arg === flag ? args[index + 1] : flag && arg.slice(flag.length).replace(/^=/, "");
    if (value === undefined || !wanted(value)) taken.rest.push(arg);
    else {
      taken.values.push(value);
      if (arg === flag) index++;
    }
  }
  return taken;
}

export const paragraphs = (...texts: (string | null | undefined)[]): string => texts.filter(Boolean).join("\n\n");

/** Linux takes no longer argument. */
const ARGUMENT_BYTES = 128 * 1024 - 1;

export function promptArgument(argument: string): string {
  if (Buffer.byteLength(argument) <= ARGUMENT_BYTES) return argument;
  throw new BlockedError(
    "The ambient prompt is over 128 KiB, and this host takes it only as an argument. " +
      "Move details into the skills' files, and point to them with {{skill.dir}}.",
  );
}

/** A settings file less some keys. One that has none of them, or cannot be parsed, stays as it is written. */
export function settingsWithout(
  source: string | null,
  keys: readonly string[],
  parse: (source: string) => Fields,
  write: (settings: Fields) => string = (settings) => JSON.stringify(settings, null, 2),
): string | null {
  const settings = Object.entries(parse(source ?? ""));
  const kept = settings.filter(([key]) => !keys.includes(key));
  return kept.length === settings.length ? source : write(Object.fromEntries(kept));
}

/** The same names, under a folder of the role's home and under one of the user's. */
export function sharing(into: string, from: string, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [`${into}/${name}`, `${from}/${name}`]));
}
