// What a call does to a SKILL.md. There is no copy of the skill to look for, so this goes by the call's own words.
import { posix } from "node:path";
import type { Action, CallOutcome } from "../../model/event.ts";
import { commandsOf, effectsOf } from "../../shell/index.ts";
import { readerUse } from "../../shell/readers.ts";
import { writerUse } from "../../shell/writers.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { isFields } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { isWindowsCommand, translateToPosix } from "./powershell.ts";

export interface Deed {
  /** A `mention` is a call that names a SKILL.md, and of which it is not known whether it shows the file. */
  kind: "tool" | "read" | "shell-read" | "write" | "mention";
  /** Empty for a mention whose path names no one skill, such as a glob. */
  skill: string;
  /** Empty for a skill tool. */
  path: string;
}

export type Conclusion = "done" | "failed" | "unclear";

const COMPLAINT =
  /no such file|permission denied|not permitted|is a directory|can(no|')t (open|read|find)|does not exist|is denied/i;
const FRONTMATTER = /(^|\n|\\n)[ \t\d→:]*(name|description):/;
/** The start of a skill's frontmatter, with or without line numbers. */
const NAMED_FRONTMATTER = /---\r?\n(?:(?![ \t\d→:]*---)[^\n]*\n){0,12}?[ \t\d→:]*name: *["']?([\w:.-]+)/g;
const SKILL_PATH = /[^\s"'`(),;=<>|]{0,300}SKILL\.md\b/g;
/** Programs that take a file's name and never print its text, beside those that the shell parser knows. */
const NEVER_SHOWS =
  /^(ls|wc|stat|file|du|test|\[\[?|find|fd|tree|echo|printf|cd|mkdir|chmod|ln|cmp|git|gh|realpath|readlink|dirname|basename|(md5|sha\d*)sum|shasum|tar|zip|export|apply_patch)$/;
const INTERPRETER = /^(python[\d.]*|py|uv|node|bun|deno|tsx|perl|ruby|php)$/;

export function deedsOf(action: Action, input: unknown, cwd: string): Deed[] {
  switch (action.kind) {
    case "skill": {
      const skill = action.name.trim().replace(/^\//, "");
      return skill ? [{ kind: "tool", skill, path: "" }] : [];
    }
    case "read":
      return deedsOn("read", [action.path], cwd);
    case "edit":
      return deedsOn("write", action.paths, cwd);
    case "shell":
      // Parsing every command would cost more than all the rest.
      return action.command.includes(SKILL_FILE) ? findShellDeeds(action.command, action.cwd, cwd) : [];
    case "search":
      // A search for files that are named SKILL.md shows none of them.
      return findToolDeeds(input, cwd).filter(({ skill }) => skill !== "");
    case "mcp":
    case "other":
      return findToolDeeds(input, cwd);
    default:
      return [];
  }
}

/** For a tool that is not known: its arguments that are the path of a SKILL.md, or code that names one. */
function findToolDeeds(input: unknown, cwd: string): Deed[] {
  const paths = Object.entries(isFields(input) ? input : { code: input }).flatMap(([key, value]) =>
    [value].flat().flatMap((one) => {
      if (typeof one !== "string" || !one.includes(SKILL_FILE)) return [];
      if (/^(command|cmd|code|script|chars)$/.test(key)) return one.match(SKILL_PATH) ?? [];
      return /path|file|ur[il]|include/i.test(key) ? [one] : [];
    }),
  );
  return deedsOn("mention", paths, cwd);
}

function findShellDeeds(command: string, workdir: string | undefined, cwd: string): Deed[] {
  const script = isWindowsCommand(command) ? translateToPosix(command) : command;
  const effects = effectsOf(script, workdir?.replaceAll("\\", "/").replace(/^\w:/, ""));
  const { commands, understood } = commandsOf(script);
  const [reads, mentions] = [[...effects.reads], [] as string[]];
  const findPaths = (words: readonly string[]): string[] => words.flatMap((word) => word.match(SKILL_PATH) ?? []);
  for (const { words } of commands) {
    const [name, args] = [posix.basename(words[0] ?? ""), words.slice(1)];
    const reader = readerUse(name, args);
    // The parser leaves out a path that holds an unknown variable, such as $CODEX_HOME. The skill's folder is enough here.
    if (reader && !effects.understood) reads.push(...(reader.shows ?? []).filter((path) => /[$`]/.test(path)));
    if (reader || NEVER_SHOWS.test(name) || writerUse(name, args, "")) continue;
    // An interpreter may get its code from a here-document, which is not among its words.
    const hasHiddenCode = INTERPRETER.test(name) && script.includes("<<");
    mentions.push(...findPaths(hasHiddenCode ? [script] : words));
  }
  // These read files whose names another command finds, as in `find . -name SKILL.md -exec cat {} +`.
  const readsFound = commands.some(
    ({ words: [name = ""], via }) => name === "cat" && via.some((by) => /^(find|xargs)$/.test(by)),
  );
  if (!understood || readsFound) mentions.push(...findPaths([script]));

  const known = [...deedsOn("write", effects.writes, cwd), ...deedsOn("shell-read", distinct(reads), cwd)];
  const unnamed = reads.filter((path) => deedsOn("read", [path], cwd).length === 0);
  const unclear = deedsOn("mention", distinct([...mentions, ...unnamed]), cwd);
  return [...known, ...unclear.filter(({ skill }) => !known.some((deed) => deed.skill === skill))];
}

function deedsOn(kind: Deed["kind"], paths: readonly string[], cwd: string): Deed[] {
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

/** Whether the deed was done. A command's status is its last step's, so its output is asked whether this step worked. */
export function conclude({ kind, skill }: Deed, outcome: CallOutcome, output: string): Conclusion {
  if (outcome === "denied" || (kind !== "shell-read" && kind !== "mention"))
    return outcome === "ok" ? "done" : "failed";
  const names = (line: string): boolean =>
    line.replace(/\\+/g, "/").includes(`${skill}/${SKILL_FILE}`) || /[ '"]SKILL\.md['":]/.test(line);
  const isShown = kind === "mention" ? findSkillsShown(output).includes(skill) : output.includes(`name: ${skill}`);
  // The file may have been tried in several places.
  if (
    COMPLAINT.test(output) &&
    output.split(output.includes("\n") ? "\n" : "\\n").some((line) => names(line) && COMPLAINT.test(line))
  )
    return isShown ? "done" : "failed";
  if (kind === "mention") return isShown ? "done" : "unclear";
  return outcome === "ok" || FRONTMATTER.test(output) ? "done" : "failed";
}

/** The names of the skills whose frontmatter is in a text, which may be escaped as in JSON. */
export function findSkillsShown(output: string): string[] {
  if (!output.includes("name:") || !output.includes("description:")) return [];
  const unescaped = output.replace(/(\\+r)?\\+n/g, "\n");
  return distinct([...unescaped.matchAll(NAMED_FRONTMATTER)].map(([, name]) => name));
}

/** A transcript may spell one file from the root, the home or the working folder. */
export function isSameFile(a: string, b: string): boolean {
  const [first = "", second = ""] = [a, b].map((path) => `/${path.replace(/^(\w:)?(~|\.\.|\/)*(\/\.\.)*\/?/, "")}`);
  return first.endsWith(second) || second.endsWith(first);
}

/** Whether a host would list it from there, as from `.agents/skills` or a plugin's cache. */
export function isInstalled(path: string): boolean {
  return /(^|\/)\.\w+\/(.+\/)?skills?\//.test(path);
}
