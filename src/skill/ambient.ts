// Ambient skills: those that go into the prompt whole, and that no host lists.
import { posix } from "node:path";
import { fields } from "../model/json.ts";
import { parseSkillFile } from "./skill-file.ts";
import { fill, SKILL_DIR, type Use, usesIn, type Vars } from "./template.ts";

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
