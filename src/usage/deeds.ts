// What a call does to a SKILL.md. There is no copy of the skill to look for, so this goes by the call's own words.
import { posix } from "node:path";
import type { Action, CallOutcome } from "../model/event.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { effectsOf } from "../trace/shell/index.ts";

export interface Deed {
  kind: "tool" | "read" | "shell-read" | "write";
  skill: string;
  /** Empty for a skill tool. */
  path: string;
}

const COMPLAINT = /no such file|permission denied|not permitted|is a directory|can(no|')t (open|read)|does not exist/i;
const FRONTMATTER = /(^|\n|\\n)[ \t\d→:]*(name|description):/;

export function deedsOf(action: Action, cwd: string): Deed[] {
  const on = (kind: Deed["kind"], paths: readonly string[]): Deed[] =>
    paths.filter((path) => path.endsWith(SKILL_FILE)).flatMap((path) => deedOn(kind, path, cwd));
  switch (action.kind) {
    case "skill": {
      const skill = action.name.trim().replace(/^\//, "");
      return skill ? [{ kind: "tool", skill, path: "" }] : [];
    }
    case "read":
      return on("read", [action.path]);
    case "edit":
      return on("write", action.paths);
    case "shell": {
      // Parsing every command would cost more than all the rest.
      if (!action.command.includes(SKILL_FILE)) return [];
      const { reads, writes } = effectsOf(action.command, action.cwd);
      return [...on("write", writes), ...on("shell-read", reads)];
    }
    default:
      return [];
  }
}

function deedOn(kind: Deed["kind"], given: string, cwd: string): Deed[] {
  const slashed = given.replaceAll("\\", "/");
  const path = posix.join(/^([/~]|\w:)/.test(slashed) ? "" : cwd.replaceAll("\\", "/"), slashed);
  const [file, skill = ""] = path.split("/").reverse();
  // A glob, or a folder that the text does not give, names no one skill.
  return file === SKILL_FILE && /^[^*?[\]{}$~]+$/.test(skill) && skill !== ".." ? [{ kind, skill, path }] : [];
}

/** A command's status is its last step's, so its output is asked whether this step worked. */
export function hasWorked({ kind, skill }: Deed, outcome: CallOutcome, output: string): boolean {
  if (kind !== "shell-read" || outcome === "denied") return outcome === "ok";
  const names = (line: string): boolean => line.includes(`${skill}/${SKILL_FILE}`) || /[ '"]SKILL\.md['":]/.test(line);
  if (COMPLAINT.test(output) && output.split(/\n|\\n/).some((line) => names(line) && COMPLAINT.test(line))) {
    // It may have been tried in several places.
    return output.includes(`name: ${skill}`);
  }
  return outcome === "ok" || FRONTMATTER.test(output);
}

/** A transcript may spell one file from the root, the home or the working folder. */
export function isSameFile(a: string, b: string): boolean {
  const [first = "", second = ""] = [a, b].map((path) => `/${path.replace(/^(~|\.\.|\/)*(\/\.\.)*\/?/, "")}`);
  return first.endsWith(second) || second.endsWith(first);
}

/** Whether a host would list it from there, as from `.agents/skills` or a plugin's cache. */
export function isInstalled(path: string): boolean {
  return /(^|\/)\.\w+\/(.+\/)?skills?\//.test(path);
}
