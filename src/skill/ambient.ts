// Ambient skills go into the system prompt whole, and no host lists them. This file builds that prompt, and fills in
// the `{{name}}` variables of ambient skills and of prompts that have `vars`.
import { posix } from "node:path";
import { fields } from "../util/json.ts";
import { parseSkillFile } from "./skill-file.ts";

export type Vars = Readonly<Record<string, string>>;

/** The variable that we fill in ourselves, with the folder that holds the skill's other files. */
export const SKILL_DIR = "skill.dir";

/** The folder, under a run's folder, that holds one subfolder of files for each ambient skill. */
export const AMBIENT_FOLDER = "ambient-skills";

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]*`;
export const VARIABLE_NAME = new RegExp(`^${NAME}$`, "u");
/** Matches `{{name}}` or an escaped `\{{`. It skips GitHub Actions' `${{ x }}`, and braces around more than a name. */
const PLACEHOLDER = new RegExp(String.raw`\\\{\{|(?<![$\{])\{\{[ \t]*(${NAME})[ \t]*\}\}`, "gu");

export interface VariableUse {
  name: string;
  /** The line's number: from 0 in `findVariableUses`, and from 1 in `listSkillVariables`. */
  line: number;
}

export function findVariableUses(template: string): VariableUse[] {
  return template
    .split("\n")
    .flatMap((text, line) => [...text.matchAll(PLACEHOLDER)].flatMap(([, name]) => (name ? [{ name, line }] : [])));
}

/** Fills in variables in one pass, so that a value is never taken for a template. `\{{` gives `{{`. */
export function fillTemplate(template: string, vars: Vars): string {
  return template.replace(PLACEHOLDER, (placeholder, name?: string) => {
    if (name === undefined) return "{{";
    return Object.hasOwn(vars, name) ? (vars[name] ?? "") : placeholder;
  });
}

export function isAmbient(source: string): boolean {
  // Searching for the word first rules out most skills without loading the YAML library.
  return source.includes("ambient") && fields(parseSkillFile(source).frontmatter.metadata).mode === "ambient";
}

/** Lists the variables that the user must supply for a SKILL.md, each at the first line of the file that uses it. */
export function listSkillVariables(source: string): VariableUse[] {
  const { body } = parseSkillFile(source);
  const start = source.slice(0, source.length - body.length).split("\n").length;
  const first = new Map<string, VariableUse>();
  for (const { name, line } of findVariableUses(body))
    if (name !== SKILL_DIR && !first.has(name)) first.set(name, { name, line: start + line });
  return [...first.values()];
}

/** Joins the filled-in bodies of the skills, in order of name. Each `source` is the text of a SKILL.md. */
export function buildAmbientPrompt(skills: { name: string; source: string }[], vars: Vars, runFolder: string): string {
  return skills
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, source }) => {
      const { body } = parseSkillFile(source);
      const folder = posix.join(runFolder, AMBIENT_FOLDER, name);
      return fillTemplate(body.replace(/^\s*\n/, "").trimEnd(), { ...vars, [SKILL_DIR]: folder });
    })
    .filter(Boolean)
    .join("\n\n");
}
