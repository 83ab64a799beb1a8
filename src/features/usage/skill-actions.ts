// Works out what a tool call does to a SKILL.md. There is no copy of the skill to look for in the output, so this goes
// by the call's own arguments.
import { posix } from "node:path";
import type { Action, CallOutcome } from "../../model/event.ts";
import { findEffects, parseCommands } from "../../shell/index.ts";
import { findReaderUse } from "../../shell/readers.ts";
import { findWriterUse } from "../../shell/writers.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { isFields } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { isWindowsCommand, translateToPosix } from "./powershell.ts";

export interface SkillAction {
  /** A `mention` is a call that names a SKILL.md, and that may or may not show its text. */
  kind: "tool" | "read" | "shell-read" | "write" | "mention";
  /** Empty for a mention whose path names no one skill, such as a glob. */
  skill: string;
  /** Empty for a skill tool. */
  path: string;
}

export type ActionOutcome = "done" | "failed" | "unclear";

const FILE_ERROR =
  /no such file|permission denied|not permitted|is a directory|can(no|')t (open|read|find)|does not exist|is denied/i;
const FRONTMATTER = /(^|\n|\\n)[ \t\d→:]*(name|description):/;
/** The start of a skill's frontmatter, with or without line numbers. */
const NAMED_FRONTMATTER = /---\r?\n(?:(?![ \t\d→:]*---)[^\n]*\n){0,12}?[ \t\d→:]*name: *["']?([\w:.-]+)/g;
const SKILL_PATH = /[^\s"'`(),;=<>|]{0,300}SKILL\.md\b/g;
/** Programs that take a file's name and never print its text, beside those that the shell parser knows. */
const NEVER_SHOWS =
  /^(ls|wc|stat|file|du|test|\[\[?|find|fd|tree|echo|printf|cd|mkdir|chmod|ln|cmp|git|gh|realpath|readlink|dirname|basename|(md5|sha\d*)sum|shasum|tar|zip|export|apply_patch)$/;
const INTERPRETER = /^(python[\d.]*|py|uv|node|bun|deno|tsx|perl|ruby|php)$/;

export function findSkillActions(action: Action, input: unknown, cwd: string): SkillAction[] {
  switch (action.kind) {
    case "skill": {
      const skill = action.name.trim().replace(/^\//, "");
      return skill ? [{ kind: "tool", skill, path: "" }] : [];
    }
    case "read":
      return toActions("read", [action.path], cwd);
    case "edit":
      return toActions("write", action.paths, cwd);
    case "shell":
      // Parsing every command would cost more than all the rest.
      return action.command.includes(SKILL_FILE) ? findShellActions(action.command, action.cwd, cwd) : [];
    case "search":
      // A search for files that are named SKILL.md shows none of them.
      return findToolActions(input, cwd).filter(({ skill }) => skill !== "");
    case "mcp":
    case "other":
      return findToolActions(input, cwd);
    default:
      return [];
  }
}

/** For an unknown tool, finds the arguments that are the path of a SKILL.md, or are code that names one. */
function findToolActions(input: unknown, cwd: string): SkillAction[] {
  const paths = Object.entries(isFields(input) ? input : { code: input }).flatMap(([key, value]) =>
    [value].flat().flatMap((one) => {
      if (typeof one !== "string" || !one.includes(SKILL_FILE)) return [];
      if (/^(command|cmd|code|script|chars)$/.test(key)) return one.match(SKILL_PATH) ?? [];
      return /path|file|ur[il]|include/i.test(key) ? [one] : [];
    }),
  );
  return toActions("mention", paths, cwd);
}

function findShellActions(command: string, workdir: string | undefined, cwd: string): SkillAction[] {
  const script = isWindowsCommand(command) ? translateToPosix(command) : command;
  const effects = findEffects(script, workdir?.replaceAll("\\", "/").replace(/^\w:/, ""));
  const { commands, understood } = parseCommands(script);
  const [reads, mentions] = [[...effects.reads], [] as string[]];
  const findPaths = (words: readonly string[]): string[] => words.flatMap((word) => word.match(SKILL_PATH) ?? []);
  for (const { words } of commands) {
    const [name, args] = [posix.basename(words[0] ?? ""), words.slice(1)];
    const reader = findReaderUse(name, args);
    // The parser drops a path with an unknown variable, such as $CODEX_HOME. Here the skill's folder is enough.
    if (reader && !effects.understood) reads.push(...(reader.shows ?? []).filter((path) => /[$`]/.test(path)));
    if (reader || NEVER_SHOWS.test(name) || findWriterUse(name, args, "")) continue;
    // An interpreter may get its code from a here-document, which is not among its words.
    const hasHiddenCode = INTERPRETER.test(name) && script.includes("<<");
    mentions.push(...findPaths(hasHiddenCode ? [script] : words));
  }
  // These read files whose names another command finds, as in `find . -name SKILL.md -exec cat {} +`.
  const readsFound = commands.some(
    ({ words: [name = ""], via }) => name === "cat" && via.some((by) => /^(find|xargs)$/.test(by)),
  );
  if (!understood || readsFound) mentions.push(...findPaths([script]));

  const known = [...toActions("write", effects.writes, cwd), ...toActions("shell-read", distinct(reads), cwd)];
  const unnamed = reads.filter((path) => toActions("read", [path], cwd).length === 0);
  const unclear = toActions("mention", distinct([...mentions, ...unnamed]), cwd);
  return [...known, ...unclear.filter(({ skill }) => !known.some((action) => action.skill === skill))];
}

function toActions(kind: SkillAction["kind"], paths: readonly string[], cwd: string): SkillAction[] {
  return paths.flatMap((given) => {
    if (!given.endsWith(SKILL_FILE)) return [];
    const slashed = given.replaceAll("\\", "/");
    const path = posix.join(/^([/~$%]|\w+:)/.test(slashed) ? "" : cwd.replaceAll("\\", "/"), slashed);
    const [file, folder = ""] = path.split("/").reverse();
    // A glob, or a folder that the text does not give, names no one skill. Nor does a bare file name in unknown code.
    const isNamed = /^[^*?[\]{}$~%]+$/.test(folder) && folder !== ".." && (kind !== "mention" || slashed !== file);
    return file === SKILL_FILE && (isNamed || kind === "mention") ? [{ kind, skill: isNamed ? folder : "", path }] : [];
  });
}

/** Decides whether the action worked. A command's status is only its last step's, so its output is consulted too. */
export function decideOutcome({ kind, skill }: SkillAction, outcome: CallOutcome, output: string): ActionOutcome {
  if (outcome === "denied" || (kind !== "shell-read" && kind !== "mention"))
    return outcome === "ok" ? "done" : "failed";
  const names = (line: string): boolean =>
    line.replace(/\\+/g, "/").includes(`${skill}/${SKILL_FILE}`) || /[ '"]SKILL\.md['":]/.test(line);
  const isShown = kind === "mention" ? findSkillsShown(output).includes(skill) : output.includes(`name: ${skill}`);
  // The file may have been tried in several places, so an error counts only if the skill was not shown.
  if (
    FILE_ERROR.test(output) &&
    output.split(output.includes("\n") ? "\n" : "\\n").some((line) => names(line) && FILE_ERROR.test(line))
  )
    return isShown ? "done" : "failed";
  if (kind === "mention") return isShown ? "done" : "unclear";
  return outcome === "ok" || FRONTMATTER.test(output) ? "done" : "failed";
}

/** Finds the names of the skills whose frontmatter is in a text, which may be escaped as in JSON. */
export function findSkillsShown(output: string): string[] {
  if (!output.includes("name:") || !output.includes("description:")) return [];
  const unescaped = output.replace(/(\\+r)?\\+n/g, "\n");
  return distinct([...unescaped.matchAll(NAMED_FRONTMATTER)].map(([, name]) => name));
}

/** Compares paths by their ends, since a transcript may spell one from the root, the home or the working folder. */
export function isSameFile(a: string, b: string): boolean {
  const [first = "", second = ""] = [a, b].map((path) => `/${path.replace(/^(\w:)?(~|\.\.|\/)*(\/\.\.)*\/?/, "")}`);
  return first.endsWith(second) || second.endsWith(first);
}

/** Whether a host would list a skill at this path, such as under `.agents/skills` or a plugin's cache. */
export function isInstalledPath(path: string): boolean {
  return /(^|\/)\.\w+\/(.+\/)?skills?\//.test(path);
}
