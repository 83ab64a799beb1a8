// Parses a command's arguments: its options, as getopt does, and the paths among its operands.
import { posix } from "node:path";
import { isKnown } from "./walker.ts";

export interface Options {
  /** Each flag with its dashes, and the values it was given. */
  flags: Map<string, string[]>;
  operands: string[];
  /** How many operands came before `--`, if there was one. */
  dashes: number | undefined;
}

export function parseNames(names: string): Set<string> {
  return new Set(names.split(/\s+/).filter(Boolean));
}

/** Builds a map from rows whose keys list several names. Unlike an object, it has no entry for `constructor`. */
export function buildNameMap<T>(rows: Record<string, T>): Map<string, T> {
  return new Map(
    Object.entries(rows).flatMap(([names, row]) => [...parseNames(names)].map((name) => [name, row] as const)),
  );
}

/**
 * Splits arguments into flags and operands. `valued` lists the flags that take a value. With `leading`, the first
 * operand ends the flags, as it does for a program that runs another.
 */
export function parseOptions(args: readonly string[], valued = "", leading = false): Options {
  const takesValue = parseNames(valued);
  const options: Options = { flags: new Map(), operands: [], dashes: undefined };
  const add = (flag: string, value?: string): void => {
    const values = options.flags.get(flag) ?? [];
    if (value !== undefined) values.push(value);
    options.flags.set(flag, values);
  };
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    const ended = options.dashes !== undefined || (leading && options.operands.length > 0);
    if (ended || !/^-./.test(arg)) options.operands.push(arg);
    else if (arg === "--") options.dashes = options.operands.length;
    else if (takesValue.has(arg)) add(arg, args[++at]);
    else if (arg.startsWith("--")) {
      const equals = arg.indexOf("=");
      if (equals < 0) add(arg);
      else add(arg.slice(0, equals), arg.slice(equals + 1));
    } else {
      for (let letter = 1; letter < arg.length; letter++) {
        const flag = `-${arg[letter]}`;
        add(flag, takesValue.has(flag) ? arg.slice(letter + 1) || args[++at] : undefined);
        if (takesValue.has(flag)) break;
      }
    }
  }
  return options;
}

export function hasFlag(options: Options, names: string): boolean {
  return [...parseNames(names)].some((name) => options.flags.has(name));
}

export function listValues(options: Options, names: string): string[] {
  return [...parseNames(names)].flatMap((name) => options.flags.get(name) ?? []);
}

/** What one program does with files, with the paths as it was given them. */
export interface FileUse {
  /** Files whose text it prints. `-` is its standard input. */
  shows?: string[];
  writes?: string[];
  /** Whether the program also shows, or writes, files that its words do not name. */
  showsMore?: boolean;
  writesMore?: boolean;
}

/** Resolves a path without the disk. The home folder stays `~`, and the result is relative if `cwd` is. */
export function resolvePath(cwd: string, path: string): string {
  const joined = /^[/~]/.test(path) ? path : `${cwd}/${path}`;
  // Normalising would let `..` cancel a part that may stand for any number of folders.
  if (!isKnown(joined)) return joined;
  const home = /^~[^/]*/.exec(joined)?.[0];
  const normal = posix.normalize(home ? `.${joined.slice(home.length)}` : joined).replace(/(?<=.)\/$/, "");
  if (!home) return normal;
  return normal === "." ? home : `${home}/${normal}`;
}

export const baseName = (path: string): string => posix.basename(path);

/** Guesses whether an argument is a file, when it could also be a folder or a git revision. */
export function looksLikeFile(path: string): boolean {
  const name = baseName(path);
  if (path.endsWith("/") || name.includes("..")) return false;
  return /.\.[A-Za-z]\w*$|^(\w+file|README|LICENSE|NOTICE|CHANGELOG|\.env|\.\w+(rc|ignore))$/.test(name);
}
