// Recognises the programs that run a script: shells, and the interpreters of other languages.
import { baseName, buildNameMap, hasFlag, listValues, looksLikeFile, parseOptions } from "./arguments.ts";
import { parseShellCall } from "./prefixes.ts";

interface Interpreter {
  /** Flags that take a value. */
  valued?: string;
  /** Flags whose value is the code. */
  inline?: string;
  /** Flags with which the interpreter runs no single script. */
  inert?: string;
  /** Whether the interpreter has subcommands, so that only an operand that looks like a file is a script. */
  hasSubcommands?: boolean;
}

const INTERPRETERS = buildNameMap<Interpreter>({
  python: { valued: "-W -X", inline: "-c", inert: "-m -V" },
  "node tsx ts-node": {
    valued: "-r --require --import --loader --env-file --input-type",
    inline: "-e --eval -p --print",
    inert: "-c --check --test --run -v",
  },
  "bun deno": { inline: "-e --eval", hasSubcommands: true },
  ruby: { valued: "-I -r", inline: "-e", inert: "-c" },
  perl: { valued: "-I -M", inline: "-e -E", inert: "-c" },
  php: { valued: "-d", inline: "-r", inert: "-l" },
  "Rscript lua": { inline: "-e" },
  "source .": {},
});

interface InterpreterCall {
  /** The program's name without a version, and `sh` for every shell. */
  interpreter: string;
  /** The script file and its arguments. Empty where the code is in `inline`, or comes from standard input. */
  words: string[];
  inline: string[];
}

/** Parses words that start an interpreter, or returns undefined. A shell counts only if it is given a file. */
export function parseInterpreterCall(words: string[]): InterpreterCall | undefined {
  const shell = parseShellCall(words);
  if (shell) return shell.source === "file" ? { interpreter: "sh", words: shell.operands, inline: [] } : undefined;
  const [program = "", ...args] = words;
  const name = baseName(program).replace(/(?<=^python)[\d.]+$/, "");
  const known = INTERPRETERS.get(name);
  if (!known) return undefined;
  const { valued = "", inline = "", inert = "", hasSubcommands } = known;
  const options = parseOptions(args.slice(hasSubcommands && args[0] === "run" ? 1 : 0), `${valued} ${inline}`, true);
  if (hasFlag(options, `${inert} --help --version`)) return undefined;
  const code = listValues(options, inline);
  const script = code.length > 0 || options.operands[0] === "-" ? [] : options.operands;
  if (hasSubcommands && code.length === 0 && !looksLikeFile(script[0] ?? "")) return undefined;
  return { interpreter: name === "source" || name === "." ? "sh" : name, words: script, inline: code };
}
