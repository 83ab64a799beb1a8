export interface Options {
  /** Each flag with its dashes, and the values it was given. */
  flags: Map<string, string[]>;
  operands: string[];
  /** How many operands came before `--`, if there was one. */
  dashes: number | undefined;
}

export function setOf(names: string): Set<string> {
  return new Set(names.split(/\s+/).filter(Boolean));
}

/** A map from rows whose keys list several names. Unlike an object, it has no entry for `constructor`. */
export function tableOf<T>(rows: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(rows).flatMap(([names, row]) => [...setOf(names)].map((name) => [name, row] as const)));
}

/**
 * Splits arguments as getopt does. `valued` lists the flags that take a value. With `leading`, the first operand ends
 * the flags, as it does for a program that runs another.
 */
export function parseOptions(args: readonly string[], valued = "", leading = false): Options {
  const takesValue = setOf(valued);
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
  return [...setOf(names)].some((name) => options.flags.has(name));
}

export function valuesOf(options: Options, names: string): string[] {
  return [...setOf(names)].flatMap((name) => options.flags.get(name) ?? []);
}

/** What one program does with files, in paths as it was given them. */
export interface FileUse {
  /** Files whose text it prints. `-` is its standard input. */
  shows?: string[];
  writes?: string[];
  /** It also shows or writes files that its words do not name. */
  showsMore?: boolean;
  writesMore?: boolean;
}
