// Ambient skills: those that go into the prompt whole, and that no host lists.
import { posix } from "node:path";
import { fields } from "../util/json.ts";
import { parseSkillFile } from "./skill-file.ts";

// The templates of ambient skills, and of prompts that have `vars`.

export type Vars = Readonly<Record<string, string>>;

/** Ours to fill in: where the skill's other files are. */
export const SKILL_DIR = "skill.dir";

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]*`;
export const VARIABLE_NAME = new RegExp(`^${NAME}$`, "u");
/** `${{ x }}` is GitHub Actions', and whatever is more than a name is some other language's. */
const MARK = new RegExp(String.raw`\\\{\{|(?<![$\{])\{\{[ \t]*(${NAME})[ \t]*\}\}`, "gu");

export interface Use {
  name: string;
  /** From 0. */
  line: number;
}

export function usesIn(template: string): Use[] {
  return template
    .split("\n")
    .flatMap((text, line) => [...text.matchAll(MARK)].flatMap(([, name]) => (name ? [{ name, line }] : [])));
}

/** In one pass, so that a value is never taken for a template. `\{{` gives `{{`. */
export function fill(template: string, vars: Vars): string {
  return template.replace(MARK, (mark, name?: string) => {
    if (name === undefined) return "{{";
    return Object.hasOwn(vars, name) ? (vars[name] ?? "") : mark;
  });
}

/** Under a run's folder. Each skill's files are in a folder of its name there. */
export const AMBIENT_FOLDER = "ambient-skills";

export interface AmbientSource {
  name: string;
  /** Its SKILL.md. */
  source: string;
}

export function isAmbient(source: string): boolean {
  // Most skills are settled without the YAML library.
  return source.includes("ambient") && fields(parseSkillFile(source).frontmatter.metadata).mode === "ambient";
}

/** The variables that a SKILL.md asks of its user, each at its first line in the file, from 1. */
export function variablesOf(source: string): Use[] {
  const { body } = parseSkillFile(source);
  const start = source.slice(0, source.length - body.length).split("\n").length;
  const first = new Map<string, Use>();
  for (const { name, line } of usesIn(body))
    if (name !== SKILL_DIR && !first.has(name)) first.set(name, { name, line: start + line });
  return [...first.values()];
}

/** The skills' bodies, by name, for a run whose folder is `runFolder`. Empty if there are none. */
export function ambientPrompt(skills: readonly AmbientSource[], vars: Vars, runFolder: string): string {
  return skills
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, source }) => {
      const body = parseSkillFile(source)
        .body.replace(/^\s*\n/, "")
        .trimEnd();
      return fill(body, { ...vars, [SKILL_DIR]: posix.join(runFolder, AMBIENT_FOLDER, name) });
    })
    .filter(Boolean)
    .join("\n\n");
}
