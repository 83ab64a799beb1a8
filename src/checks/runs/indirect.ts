// Finds a command that a shell call runs without naming it: through a script, a task runner or an interpreter's code.
// Shell text is parsed, so it can show that the command ran. Code in any other language can only mention it.
import { posix } from "node:path";
import {
  dropUncertainParts,
  listDecidingCommands,
  listScriptSteps,
  parseInterpreterCall,
  runsCommand,
  type ScriptEnding,
  type StartedProgram,
} from "../../shell/index.ts";
import { isWithin } from "../../util/paths.ts";
import { shellJoin, shellQuote } from "../../util/text.ts";
import type { CheckContext } from "../context.ts";
import { type FileContent, type FileHistory, isInstalled, type Time } from "./file-history.ts";
import { listKeyWords, listReferences, mentionsCommand } from "./mentions.ts";
import { listScriptNames, PACKAGE_MANAGER, readRecipes, readScripts } from "./task-runners.ts";

export interface IndirectRun {
  /**
   * With `ran`, the command certainly began. With `mentioned`, text that was run names it. With `unread`, a script was
   * run whose text is not known.
   */
  evidence: "ran" | "mentioned" | "unread";
  /** The script or file that it was run through, as a detail names it. */
  through: string;
}

/** One command of a call or a script, with what is known of how it went. */
interface StartedCommand extends StartedProgram {
  time: Time;
  /** Null if the shell may have skipped the command. */
  ending: ScriptEnding | null;
  /** How many scripts lie between it and the call. */
  depth: number;
  /** The command stands in text that the agent wrote. */
  isByAgent: boolean;
}

const MAX_DEPTH = 6;
const MAX_FILES = 300;

const SCRIPT_NAME = /\.(sh|bash|py|[cm]?[jt]s|rb|pl|php)$/;
const NOT_FOUND = /no such file|cannot find module|can't open|cannot open/i;
const NOT_STARTED = /no such file|not found|permission denied|bad interpreter|cannot open|missing script|syntax error/i;
/** Programs whose arguments are a command that is not parsed here. */
const PASSES_ON =
  /^((ssh|docker|podman|kubectl|tmux|screen|parallel|concurrently|nodemon|su|script|expect|[gm]?awk|alias|strace) |git .*\b(alias\.|foreach|bisect run|rebase.* (-x|--exec)))/;
/** Programs that run the agent's files without being given their names, each with the files that it finds. */
const DISCOVERS: [program: RegExp, files: RegExp][] = [
  [/^(pytest|unittest|jest|vitest|mocha|playwright|rspec|node .*--test|(bun|deno) test)\b/, /(test|spec).*\.\w+$/],
  [/^(go|cargo|mvnw?|gradlew?|java|dotnet) /, /\.(go|rs|java|kts?|gradle|cs)$/],
  [/^git (.* )?(commit|merge|checkout|switch|rebase|push|pull)\b/, /(^|\/)(\.git\/hooks|\.husky|\.githooks)\//],
];
/** Task runners whose file is searched whole. */
const TASK_FILES: Record<string, string[]> = {
  tox: ["tox.ini"],
  nox: ["noxfile.py"],
  task: ["Taskfile.yml", "Taskfile.yaml"],
  rake: ["Rakefile"],
  composer: ["composer.json"],
  poe: ["pyproject.toml"],
  "pre-commit": [".pre-commit-config.yaml"],
};

/** Looks for one command behind the shell calls of one run. */
export class IndirectSearch {
  readonly #pattern: string;
  readonly #keyWords: string[][];
  readonly #run: CheckContext;
  readonly #history: FileHistory;
  /** The scripts that the current call has led to, so that scripts which call each other are read once. */
  readonly #visited = new Set<string>();

  constructor(pattern: string, run: CheckContext, history: FileHistory) {
    this.#pattern = pattern;
    this.#keyWords = listKeyWords(pattern);
    this.#run = run;
    this.#history = history;
  }

  /** `index` is the call's position in the run. Returns null if nothing that the call starts leads to the command. */
  searchCall(command: string, cwd: string, index: number, ending: ScriptEnding): IndirectRun | null {
    this.#visited.clear();
    return this.#searchSteps(command, cwd, (at) => ({ time: [index, at], ending, depth: 0, isByAgent: true }));
  }

  #searchSteps(
    script: string,
    cwd: string,
    getContext: (at: number) => Omit<StartedCommand, keyof StartedProgram>,
  ): IndirectRun | null {
    const found = listScriptSteps(script, cwd).map((step, at) => {
      if (step.kind !== "start") return null;
      const context = getContext(at);
      let ending: ScriptEnding | null | undefined;
      return this.#searchCommand({
        ...step,
        ...context,
        // This is lazy because it parses the script again, and few commands lead to anything that needs it.
        get ending() {
          if (ending === undefined) ending = context.ending && findEnding(script, step, context.ending);
          return ending;
        },
      });
    });
    return pickStrongest(found);
  }

  #searchCommand(command: StartedCommand): IndirectRun | null {
    const { words, via, input, cwd, time } = command;
    const [program = "", ...args] = words;
    const name = posix.basename(program);
    const line = [name, ...args].join(" ");
    const call = parseInterpreterCall(words);
    if (call && call.words.length > 0) return this.#searchScript(call.words, call.interpreter, command);
    if (call) {
      if (command.inputFile && call.inline.length === 0)
        return this.#searchScript([command.inputFile], call.interpreter, command);
      if (input === null && call.inline.length === 0) return { evidence: "unread", through: `what ${name} was fed` };
      return this.#searchCode([...args, input ?? ""].join("\n"), `the code given to ${name}`, cwd, command);
    }
    if (PASSES_ON.test(line) && this.#mentions(`${line} ${input ?? ""}`, "commands"))
      return { evidence: "mentioned", through: `what ${name} was given` };

    const discovered = DISCOVERS.filter(([runner]) => runner.test(line)).flatMap(([, files]) => [
      ...this.#history.listWritten(time).filter((path) => files.test(this.#shorten(path))),
      ...args.filter((arg) => files.test(arg)).map((arg) => resolveIn(cwd, arg)),
    ]);
    const module = /^python/.test(via.at(-1) ?? "") ? resolveIn(cwd, program.replaceAll(".", "/")) : null;
    const code = [...discovered, ...(module ? [`${module}.py`, `${module}/__main__.py`] : [])];
    // A script of the agent's may have been put on PATH.
    const onPath = this.#history.listWritten(time).filter((path) => posix.basename(path) === program);
    const isScript = program.includes("/") || SCRIPT_NAME.test(program);
    return pickStrongest([
      ...[...code, ...onPath].map((path) => this.#searchFile(path, command)),
      isScript ? this.#searchScript(words, null, command) : null,
      this.#searchTasks(name, args, command),
    ]);
  }

  /** `interpreter` is null for a file that is run by its own name. */
  #searchScript(
    [file = "", ...args]: string[],
    interpreter: string | null,
    command: StartedCommand,
  ): IndirectRun | null {
    const path = this.#history.resolve(resolveIn(command.cwd, file));
    const name = posix.basename(path);
    // If this is the script that the pattern names, it was started with other arguments, and its usage text must not
    // count as running it.
    if (isInstalled(path) || this.#keyWords.some(([program]) => program === name)) return null;
    const through = this.#shorten(path);
    const content = this.#history.read(path, command.time);
    if (!content) return this.#searchMissing(path, interpreter !== null, command);
    const [first = ""] = content.texts;
    const isShell = interpreter ? interpreter === "sh" : isShellScript(first, name);
    if (!isShell) return pickStrongest([this.#searchFile(path, command, args), reportIfPartial(content, through)]);
    // `sh -e`, and the same flag in a script's first line, end it at the first failure.
    const stops = /^#!.* -\w*e/.test(first) || (interpreter !== null && /^-\w*e/.test(command.words[1] ?? ""));
    const areKnown = args.every((arg) => !/[$`]/.test(arg));
    const opening = `${stops ? "set -e\n" : ""}${areKnown ? `set -- ${shellJoin(args)}\n` : ""}`;
    const texts = content.texts.map((text) => opening + text);
    return pickStrongest([
      this.#searchShell({ ...content, texts }, through, command.cwd, command),
      reportIfPartial(content, through),
    ]);
  }

  /**
   * Searches for a script that the evidence does not hold at this path. Its folder may be a variable, or its extension
   * may be left out.
   */
  #searchMissing(path: string, isInterpreted: boolean, command: StartedCommand): IndirectRun | null {
    const { workspace, tmp, home } = this.#run.places;
    const isVariable = /[$`]/.test(path);
    // A path in the home may be a host's copy of a plugin's script.
    const others =
      isVariable || isWithin(path, home)
        ? this.#history.listNamed(posix.basename(path))
        : [`${path}.js`, `${path}/index.js`, `${path}/__main__.py`].filter((one) =>
            this.#history.read(one, command.time),
          );
    if (others.length > 0) return pickStrongest(others.map((one) => this.#searchFile(one, command)));
    const isOwn = [workspace, tmp, "/tmp"].some((folder) => isWithin(path, folder));
    const isScript = SCRIPT_NAME.test(path) || (isInterpreted && isVariable);
    if (!command.isByAgent || !isOwn || !isScript || NOT_FOUND.test(command.ending?.output ?? "")) return null;
    return { evidence: "unread", through: this.#shorten(path) };
  }

  #searchShell(content: FileContent, through: string, cwd: string, command: StartedCommand): IndirectRun | null {
    const { time, depth } = command;
    const key = [through, cwd, ...command.words].join("\0");
    if (this.#visited.has(key) && depth > 0) return null;
    this.#visited.add(key);
    if (depth >= MAX_DEPTH || this.#visited.size > MAX_FILES) return { evidence: "unread", through };
    const { isByAgent, knowledge } = content;
    const where = { cwd, listPathAliases: this.#run.paths.listPathAliases };
    const outer = knowledge === "certain" ? command.ending : null;
    const ending = outer && (outer.succeeded || !NOT_STARTED.test(outer.output)) ? outer : null;
    const found = content.texts.flatMap((script): (IndirectRun | null)[] => {
      const runs = runsCommand(script, this.#pattern, where);
      if (runs && ending && runsCommand(dropUncertainParts(script, ending), this.#pattern, where))
        return [{ evidence: "ran", through }];
      // A project's own scripts, such as gradlew, are full of commands in variables. Such a script counts only if it
      // also names the wanted command.
      const isPossible = runs === null && (isByAgent || this.#mentions(script.replaceAll("\n", " \n"), "commands"));
      const isInPiece = knowledge !== "certain" && this.#mentions(script, "commands");
      return [
        runs || isPossible || isInPiece ? { evidence: "mentioned", through } : null,
        this.#searchSteps(script, cwd, () => ({ time, ending, depth: depth + 1, isByAgent })),
      ];
    });
    return pickStrongest(found);
  }

  #searchFile(path: string, command: StartedCommand, args: readonly string[] = []): IndirectRun | null {
    const content = isInstalled(path) ? null : this.#history.read(path, command.time);
    if (!content) return null;
    const through = this.#shorten(path);
    if (isShellScript(content.texts[0] ?? "", posix.basename(path)))
      return this.#searchShell({ ...content, knowledge: "possible" }, through, command.cwd, command);
    // A script may run its arguments, so they are searched too.
    const given = `\n${JSON.stringify(args.join(" "))}`;
    return this.#searchCode(content.texts.join("\n") + given, through, posix.dirname(path), command);
  }

  /** Searches code in a language other than the shell's, and the run's files that it imports or starts. */
  #searchCode(code: string, through: string, folder: string, { cwd, time }: StartedCommand): IndirectRun | null {
    const pending = [{ code, through, folder, isShell: false }];
    const seen = new Set<string>();
    for (const one of pending) {
      if (this.#mentions(one.code, one.isShell ? "commands" : "code"))
        return { evidence: "mentioned", through: one.through };
      const paths = listReferences(one.code).flatMap((name) => [resolveIn(one.folder, name), resolveIn(cwd, name)]);
      for (const path of paths) {
        if (seen.has(path) || isInstalled(path) || !SCRIPT_NAME.test(path) || pending.length > MAX_FILES) continue;
        seen.add(path);
        const text = this.#history.read(path, time)?.texts.join("\n");
        const isShell = isShellScript(text ?? "", posix.basename(path));
        if (text) pending.push({ code: text, through: this.#shorten(path), folder: posix.dirname(path), isShell });
      }
    }
    return null;
  }

  #searchTasks(name: string, args: string[], command: StartedCommand): IndirectRun | null {
    if (PACKAGE_MANAGER.test(name) || /^(npm-run-all|run-[sp]|turbo|lerna|nx)$/.test(name) || args[0] === "--run")
      return this.#searchPackageScripts(name, args, command);
    const isMake = /^(g?make|just)$/.test(name);
    const usual = name === "just" ? ["justfile", "Justfile"] : ["GNUmakefile", "makefile", "Makefile"];
    if (!isMake && !Object.hasOwn(TASK_FILES, name)) return null;
    const flagValue = (...flags: string[]): string | undefined =>
      args.find((_, at) => flags.includes(args[at - 1] ?? ""));
    const [folder, file] = [flagValue("-C", "--directory"), flagValue("-f", "--file")];
    const cwd = resolveIn(command.cwd, folder ?? ".");
    const targets = args.filter((arg) => arg !== folder && arg !== file);
    const found = (file ? [file] : isMake ? usual : (TASK_FILES[name] ?? [])).map((one) => {
      const path = resolveIn(cwd, one);
      const content = this.#history.read(path, command.time);
      if (!content) return null;
      const texts = content.texts.map((text) => (isMake ? readRecipes(text, targets) : text));
      // Make skips a target that is up to date, so a recipe never proves that a command ran.
      const lines = texts.map((text) => text.replace(/^\s*[@+-]+/gm, "").replace(/\$[({]MAKE[)}]/g, "make"));
      const through = this.#shorten(path);
      if (!isMake)
        return this.#mentions(texts.join("\n"), "commands") ? { evidence: "mentioned" as const, through } : null;
      return this.#searchShell({ texts: lines, knowledge: "possible", isByAgent: false }, through, cwd, command);
    });
    return pickStrongest(found);
  }

  #searchPackageScripts(program: string, args: string[], command: StartedCommand): IndirectRun | null {
    const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    const operands = own.filter((arg) => !arg.startsWith("-") && !/^run(-script)?$/.test(arg));
    // A flag may take the next word as its value, or choose other packages than the nearest. With such flags, every
    // word is tried as a script's name in every package.
    const leading = own.slice(0, own.indexOf(operands[0] ?? ""));
    const isPlain =
      PACKAGE_MANAGER.test(program) &&
      leading.every((arg) => /^(run(-script)?|-s|--silent|--if-present)$/.test(arg)) &&
      !own.some((arg) => /^(-[wCFr]|-ws|workspaces?|--(prefix|workspaces?|filter|dir|cwd|recursive)(=.*)?)$/.test(arg));
    const read = (path: string): FileContent | null => this.#history.read(path, command.time);
    const parents = command.cwd
      .split("/")
      .map((_, at, parts) => `${parts.slice(0, parts.length - at).join("/")}/package.json`);
    const manifests = isPlain ? parents.filter(read).slice(0, 1) : this.#history.listNamed("package.json");
    const asked = (isPlain ? operands.slice(0, 1) : operands).flatMap(listScriptNames);
    const found = manifests.map((path) => {
      const content = read(path);
      if (!content) return null;
      const passed = args.slice(own.length + 1).map((arg) => ` ${shellQuote(arg)}`);
      const texts = content.texts.flatMap((manifest) => {
        const scripts = readScripts(manifest);
        // The text may be a fragment from an edit, which is not JSON and is searched as it is.
        if (scripts.size === 0 && content.knowledge !== "certain") return manifest;
        const names = asked.flatMap((name) =>
          name.endsWith("*") ? [...scripts.keys()].filter((key) => key.startsWith(name.replace(/\*+$/, ""))) : name,
        );
        const chosen = names.filter((name) => scripts.has(name));
        const bodies = chosen.map(
          (name) => `(${scripts.get(name) || ":"}${name === operands[0] ? passed.join("") : ""}\n)`,
        );
        return bodies.length > 0 ? bodies.join(" && ") : [];
      });
      // Package managers differ on the scripts that they run of their own accord.
      const isNamed = own.includes("run") || /^(test|start)$/.test(operands[0] ?? "") || program !== "npm";
      const knowledge = isPlain && isNamed && !own.includes("--ignore-scripts") ? content.knowledge : "possible";
      const through = `a script in ${this.#shorten(path)}`;
      return this.#searchShell({ texts, knowledge, isByAgent: false }, through, posix.dirname(path), command);
    });
    return pickStrongest(found);
  }

  #mentions(text: string, kind: "commands" | "code"): boolean {
    return mentionsCommand(text, this.#keyWords, kind);
  }

  #shorten(path: string): string {
    return this.#run.paths.listPathAliases(path).at(-1) ?? path;
  }
}

/** Infers how one command of a script ended from how the script did. Returns null if it may have been skipped. */
function findEnding(script: string, { words }: StartedProgram, ending: ScriptEnding): ScriptEnding | null {
  const holds = (part: string): boolean =>
    listScriptSteps(part).some((step) => step.kind === "start" && step.words.join(" ") === words.join(" "));
  const certain = dropUncertainParts(script, ending);
  if (certain !== script && !holds(certain)) return null;
  const succeeded = (ending.succeeded && listDecidingCommands(script).some(({ text }) => holds(text))) || undefined;
  return { ...ending, succeeded };
}

function isShellScript(text: string, name: string): boolean {
  return text.startsWith("#!") ? /^#!.*\b(ba|z|da|k)?sh\b/.test(text) : /^[^.]*$|\.(ba)?sh$/.test(name);
}

function resolveIn(cwd: string, path: string): string {
  return /^[/~]/.test(path) ? path : posix.join(cwd, path);
}

function reportIfPartial({ knowledge }: FileContent, through: string): IndirectRun | null {
  return knowledge === "partial" ? { evidence: "unread", through } : null;
}

/** Prefers proof that the command ran to any weaker evidence. */
function pickStrongest(found: readonly (IndirectRun | null)[]): IndirectRun | null {
  return found.find((one) => one?.evidence === "ran") ?? found.find(Boolean) ?? null;
}
