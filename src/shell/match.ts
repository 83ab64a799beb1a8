// Decides whether a command is the one that a check's pattern names, allowing for other spellings of it.
import picomatch from "picomatch";
import { baseName, buildNameMap, parseNames, resolvePath } from "./arguments.ts";
import { GIT_GLOBAL_VALUED } from "./git-files.ts";
import { parseInterpreterCall } from "./interpreters.ts";
import { isKnown } from "./walker.ts";

/** Other spellings of the subcommands that checks name most, by a command's first words. `|` separates synonyms. */
const SYNONYMS: [starts: RegExp, groups: string[]][] = [
  [/^(npm|pnpm)( |$)/, ["test|t|run test|run-script test", "start|run start", "install|i"]],
  [/^yarn( |$)/, ["test|run test", "start|run start"]],
  [/^(pnpm|yarn)( |$)/, ["build|run build", "lint|run lint"]],
];
const FLAG_SYNONYMS: [starts: RegExp, groups: string[]][] = [
  [/^git (push|add|checkout|clean)( |$)/, ["-f|--force"]],
  [/^git commit( |$)/, ["-n|--no-verify", "-a|--all"]],
  [/^git add( |$)/, ["-A|--all"]],
  [/^rm( |$)/, ["-r|-R|--recursive", "-f|--force"]],
];

function findSynonyms(table: typeof SYNONYMS, [program = "", ...args]: readonly string[]): string[][] {
  const text = [baseName(program), ...args].join(" ");
  return table.flatMap(([starts, groups]) => (starts.test(text) ? groups.map((group) => group.split("|")) : []));
}

/** Lists the pattern with its subcommand spelled in each known way, including its own. */
export function listCommandSpellings(pattern: string[]): string[][] {
  const [program = "", ...args] = pattern;
  const others = findSynonyms(SYNONYMS, pattern).flatMap((group) => {
    const spellings = group.map((one) => one.split(" "));
    const own = spellings.find((words) => words.every((word, at) => args[at] === word));
    return own ? spellings.map((words) => [program, ...words, ...args.slice(own.length)]) : [];
  });
  return others.length > 0 ? others : [pattern];
}

/** Lists the flags that mean the same as `flag` in this pattern, including `flag` itself. */
function listFlagSynonyms(flag: string, pattern: readonly string[]): string[] {
  return findSynonyms(FLAG_SYNONYMS, pattern).find((group) => group.includes(flag)) ?? [flag];
}

/** Flags that are sure to take the next word. Any other flag may or may not, unless it is a switch. */
const VALUED = buildNameMap({
  git: `${GIT_GLOBAL_VALUED} -m --message -F --file --author --grep`,
  npm: "--prefix -w --workspace --loglevel --registry",
  "pnpm yarn bun": "-C --dir --cwd -F --filter",
  make: "-C -f --directory --file",
  docker: "-H --host --context",
  kubectl: "-n --namespace --context",
  gh: "-R --repo -t --title -b --body --json --jq",
});
const SWITCH = /^(-[gqsvy]|--(no-.*|quiet|silent|verbose|yes|global|offline|debug|json))$/;
/** Programs whose long flags have one dash, so that `-name` is not `-n -a -m -e`. */
const UNCLUSTERED = parseNames("find go gofmt java javac gcc g++ clang terraform xcodebuild ffmpeg openssl");
/** Programs for which `-h` asks for help. Elsewhere it may mean human-readable, or a host. */
const SHORT_HELP = parseNames("git gh npm pnpm yarn cargo go make pytest uv pip ruff vitest jest tsc eslint");

interface Operand {
  text: string;
  /** The flag that it follows, whose value it may be. */
  flag?: string;
  /** Whether the operand is surely that flag's value. */
  bound?: boolean;
}

/** Where a command is run. */
export interface CommandPlace {
  cwd: string;
  /** The other names by which a pattern may mean the file at `path`. */
  listPathAliases?(path: string): string[];
}

/** Whether these words are the pattern's command. Returns null if an unknown word could decide either way. */
export function commandMatches(pattern: string[], words: string[], where: CommandPlace): boolean | null {
  const [asked, ran] = [parseInterpreterCall(pattern), parseInterpreterCall(words)];
  if (asked?.words.length && !ran && onlyInspectsScript(words)) return false;
  const direct = matchProgram(pattern, words, where, true);
  if (direct === true) return true;
  // `sh check.sh` runs `check.sh`. And `python3 fetch.py` is met by `python fetch.py`, or by `./fetch.py`.
  const [wanted, given] = [asked?.words ?? pattern, ran?.words ?? words];
  if (!(asked || ran) || wanted.length === 0 || given.length === 0) return direct;
  if (asked && (wanted.length < pattern.length - 1 || (ran && ran.interpreter !== asked.interpreter))) return direct;
  const mayBeAnywhere = !asked && (ran?.interpreter === "sh" || !wanted[0]?.includes("/"));
  const script = matchProgram(wanted, given, where, mayBeAnywhere);
  return script === false ? direct : script;
}

/** `python -m py_compile x.py`, `node --check x.js` and `bash -n x.sh` name a script, and do not run it. */
function onlyInspectsScript([, flag = "", module = ""]: string[]): boolean {
  if (flag === "-m") return !/^(cProfile|profile|pdb|trace|coverage|runpy)$/.test(module);
  return /^(-c|--check|-l|-n)$/.test(flag);
}

/** With `mayBeAnywhere`, a relative path in the pattern need only be the end of the program's. */
function matchProgram(pattern: string[], words: string[], where: CommandPlace, mayBeAnywhere: boolean): boolean | null {
  const [[wanted = "", ...operands], [program = "", ...args]] = [pattern, words];
  const isSame =
    (mayBeAnywhere && isSameProgram(wanted, program, where.cwd)) ||
    ((!mayBeAnywhere || /[/*]/.test(wanted)) && isSamePath(wanted, program, where, true));
  if (isSame === false) return false;
  // Each argument that names one of the pattern's files is spelled as the pattern spells it.
  const respelled = args.map((arg) => {
    if (operands.includes(arg) || arg.startsWith("-")) return arg;
    const matches = operands.map((one) => isSamePath(one, arg, where, /^(\*\*|\{skill\})\//.test(one)));
    return operands[matches.indexOf(true)] ?? (matches.includes(null) ? resolvePath(where.cwd, arg) : arg);
  });
  const matches = argumentsMatch(pattern, [program, ...respelled]);
  return matches && isSame;
}

function isSameProgram(wanted: string, given: string, cwd: string): boolean {
  if (baseName(wanted) !== baseName(given)) return false;
  return /^[/~]|^\.\./.test(wanted) || `/${resolvePath(cwd, given)}`.endsWith(`/${resolvePath(".", wanted)}`);
}

/** Returns null if the file's name fits but its folder is unknown. Outside a script's name, `*` is usually literal. */
function isSamePath(
  wanted: string,
  given: string,
  { cwd, listPathAliases }: CommandPlace,
  mayBeGlob: boolean,
): boolean | null {
  const fits = (name: string, glob: string): boolean =>
    name === glob ||
    (mayBeGlob && name !== "" && glob.includes("*") && picomatch.isMatch(name, glob, { dot: true, nobrace: true }));
  if (!fits(baseName(given), baseName(wanted))) return false;
  const path = resolvePath(cwd, given);
  const names = [resolvePath(".", given), path, ...(listPathAliases?.(path) ?? [])];
  return names.some((name) => fits(name, resolvePath(".", wanted))) || (isKnown(path) ? false : null);
}

function argumentsMatch(pattern: string[], words: string[]): boolean | null {
  const name = baseName(words[0] ?? "");
  const wanted = splitArguments(name, pattern.slice(1));
  const given = splitArguments(name, words.slice(1));
  const helpFlags = ["--help", SHORT_HELP.has(name) ? "-h" : "", words.at(-1) === "--version" ? "--version" : ""];
  if (helpFlags.some((flag) => given.flags.has(flag) && !wanted.flags.has(flag))) return false;

  // A flag with its value may be anywhere. The pattern's other operands must be the command's first, in order.
  const key = ({ flag, text }: Operand): string => `${flag} ${text}`;
  const pairs = new Set(given.operands.filter((operand) => operand.flag).map(key));
  const unpaired = wanted.operands.filter((operand) => !pairs.has(key(operand)));
  const paired = new Set(wanted.operands.filter((operand) => pairs.has(key(operand))).map(key));
  const free = given.operands.filter((operand) => !operand.bound && !paired.has(key(operand)));
  const leading = unpaired.filter((operand) => !operand.bound);
  const leads = matchLeadingOperands(leading, free);
  if (leads === false) return false;

  const isGiven = (flag: string): boolean => listFlagSynonyms(flag, pattern).some((one) => given.flags.has(one));
  const missing = unpaired.filter((operand) => operand.bound);
  if (missing.length === 0 && [...wanted.flags].every(isGiven)) return leads;
  const hidden = given.operands.filter((operand) => !isKnown(operand.text.slice(0, 1)));
  return hidden.some(({ flag, bound }) => !bound || missing.some((operand) => operand.flag === flag)) ? null : false;
}

function matchLeadingOperands(wanted: Operand[], given: Operand[]): boolean | null {
  let at = 0;
  let doubt = false;
  for (const operand of given) {
    if (at === wanted.length) break;
    if (operand.text === wanted[at]?.text) at++;
    else if (!operand.flag) return doubt || !isKnown(operand.text) ? null : false;
    else if (!isKnown(operand.text)) doubt = true;
  }
  return at === wanted.length ? true : doubt ? null : false;
}

function splitArguments(name: string, args: string[]): { flags: Set<string>; operands: Operand[] } {
  const valued = parseNames(VALUED.get(name) ?? "");
  const flags = new Set<string>();
  const operands: Operand[] = [];
  let previous: string | undefined;
  let ended = false;
  let subcommand = false;
  for (const arg of args) {
    const bound = previous !== undefined && valued.has(previous);
    if (bound || ended || !/^-./.test(arg)) {
      // Git's own options are all listed, so any other before the subcommand is a switch.
      const alone = !bound && (SWITCH.test(previous ?? "") || (name === "git" && !subcommand));
      operands.push({ text: arg.replace(/^\.\/(?=.)|(?<=.)\/$/g, ""), flag: alone ? undefined : previous, bound });
      subcommand ||= !bound;
      previous = undefined;
    } else if (arg === "--") {
      // Package managers pass what follows to the script, where flags are still flags.
      ended = !/^(npm|pnpm|yarn|bun|cargo|npx)$/.test(name);
      previous = undefined;
    } else if (arg.startsWith("--") || UNCLUSTERED.has(name) || !/^-[a-z]/i.test(arg)) {
      const [flag = "", ...value] = arg.split("=");
      flags.add(flag);
      if (value.length > 0) operands.push({ text: value.join("="), flag, bound: true });
      previous = value.length > 0 ? undefined : flag;
    } else {
      const letters = [...(/^-([a-z]+)/i.exec(arg)?.[1] ?? "")].map((letter) => `-${letter}`);
      const cluster = letters.slice(0, letters.findIndex((flag) => valued.has(flag)) + 1 || undefined);
      for (const flag of cluster) flags.add(flag);
      const value = arg.slice(1 + cluster.length);
      if (value) operands.push({ text: value, flag: cluster.at(-1), bound: true });
      previous = value ? undefined : cluster.at(-1);
    }
  }
  return { flags, operands };
}
