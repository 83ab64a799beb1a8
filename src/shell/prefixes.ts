// Recognises the programs that run another command, such as `sudo`, `npx` and `bash -c`, and finds that command.
import { baseName, buildNameMap, hasFlag, listValues, type Options, parseOptions } from "./arguments.ts";

/** How a program that runs another is given the command. */
interface Prefix {
  /** Flags that take a value. */
  valued?: string;
  /** Subcommands, of which one must come first. */
  after?: string;
  /** How many operands of its own come before the command. */
  skip?: number;
  /** Flags with which it runs nothing. */
  inert?: string;
  /** Flags that give the working folder. */
  chdir?: string;
  /** Flags that give the command as one string. */
  script?: string;
  /** Whether the command is a package's name, perhaps with a version. */
  versioned?: boolean;
}

const PREFIXES = buildNameMap<Prefix>({
  "builtin nohup setsid unbuffer noglob busybox corepack cross-env": {},
  command: { inert: "-v -V" },
  exec: { valued: "-a" },
  env: { valued: "-u --unset", chdir: "-C --chdir", script: "-S --split-string" },
  "sudo doas": { valued: "-u --user -g --group -h -p -C -T -U", inert: "-l -v -e -K", chdir: "-D --chdir" },
  time: { valued: "-f --format -o --output" },
  "timeout gtimeout": { valued: "-s --signal -k --kill-after", skip: 1 },
  "nice ionice": { valued: "-n --adjustment -c" },
  stdbuf: { valued: "-i -o -e" },
  flock: { valued: "-w --timeout -E", skip: 1 },
  watch: { valued: "-n --interval" },
  xargs: { valued: "-I -J -n -L -P -s -d -E -a --max-args --max-procs --delimiter --arg-file" },
  "npx bunx pnpx": { valued: "-p --package --prefix -w --workspace", script: "-c --call", versioned: true },
  uvx: { valued: "--from --with -p --python", versioned: true },
  npm: { after: "exec x", valued: "--package --prefix -w --workspace", script: "-c --call", versioned: true },
  "pnpm yarn bun": { after: "exec dlx x", valued: "--filter -F --package", chdir: "-C --dir --cwd", versioned: true },
  uv: { after: "run", valued: "--with -p --python --project --extra --group --package", chdir: "--directory" },
  "poetry pipenv pdm hatch pipx": { after: "run" },
  bundle: { after: "exec" },
});

export interface Unwrapped {
  /** The command that the prefix runs, unless it is given a `script`. */
  words: string[];
  script?: string;
  folder?: string;
  environment: string[];
  options: Options;
}

/** Returns the command behind a prefix such as `sudo` or `npx`, if these words start with one that runs something. */
export function unwrap([program = "", ...args]: string[]): Unwrapped | undefined {
  const name = baseName(program);
  if (/^python[\d.]*$/.test(name)) return unwrapPythonModule(args);
  const prefix = PREFIXES.get(name);
  if (!prefix) return undefined;
  const { valued = "", chdir = "", script: scriptFlags = "", inert = "" } = prefix;
  const parse = (words: string[]): Options => parseOptions(words, `${valued} ${chdir} ${scriptFlags}`, true);
  let options = parse(args);
  if (prefix.after) {
    if (!prefix.after.split(" ").includes(options.operands[0] ?? "")) return undefined;
    options = parse(args.toSpliced(args.length - options.operands.length, 1));
  }
  if (hasFlag(options, `${inert} --help --version`)) return undefined;
  const rest = options.operands.slice(prefix.skip);
  const start = rest.findIndex((word) => !/^\w+=|^-$/.test(word));
  const words = start < 0 ? [] : rest.slice(start);
  if (prefix.versioned && words[0]) words[0] = words[0].replace(/(?<=.)@[^@/]*$/, "");
  const given = listValues(options, scriptFlags)[0] ?? (name === "watch" ? "" : undefined);
  const script = given === undefined ? undefined : [given, ...words].join(" ");
  if (words.length === 0 && !script) return undefined;
  return { words, script, folder: listValues(options, chdir)[0], environment: rest.slice(0, start), options };
}

function unwrapPythonModule(args: string[]): Unwrapped | undefined {
  const at = args.indexOf("-m");
  const options = parseOptions(args.slice(0, at), "-W -X -c");
  if (at < 0 || at === args.length - 1 || options.operands.length > 0 || hasFlag(options, "-c")) return undefined;
  return { words: args.slice(at + 1), environment: [], options };
}

export interface ShellCall {
  /** Where the commands come from: `operands[0]` as text, `operands[0]` as a file, or standard input. */
  source: "text" | "file" | "stdin";
  operands: string[];
}

/** Parses words that start a shell. Returns undefined if they do not, or if the shell runs nothing. */
export function parseShellCall([program = "", ...args]: string[]): ShellCall | undefined {
  if (!/^(ba|z|da|k|a)?sh$/.test(baseName(program))) return undefined;
  const dashed = args.map((arg) => (/^\+[a-zO]+$/.test(arg) ? "-x" : arg === "-" ? "--" : arg));
  const options = parseOptions(dashed, "-o -O --rcfile --init-file", true);
  if (hasFlag(options, "-n --help --version")) return undefined;
  const operands = args.slice(args.length - options.operands.length);
  if (hasFlag(options, "-c")) return { source: "text", operands };
  return { source: operands.length === 0 || hasFlag(options, "-s") ? "stdin" : "file", operands };
}
