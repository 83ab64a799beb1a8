// `skill prompt`: renders a role's ambient skills, which go into the agent's prompt and are not installed.
import { lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  type Library,
  openLibrary,
  readMode,
  readSkillText,
  type StoredSkill,
  selectSkills,
} from "../../library/library.ts";
import {
  AMBIENT_FOLDER,
  buildAmbientPrompt,
  listSkillVariables,
  SKILL_DIR,
  VARIABLE_NAME,
  type Vars,
} from "../../skill/ambient.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { patchTree, removeFolder, writeTree } from "../../snapshot/tree.ts";
import { InputError } from "../../util/errors.ts";
import { type LibraryOptions, resolveUser } from "./access.ts";

export interface PromptOptions extends LibraryOptions {
  /** The skills' files are written under this folder. */
  runDir: string;
  vars?: Vars;
}

export interface AmbientPrompt {
  /** Empty if the role has no ambient skill. */
  prompt: string;
  skills: { name: string; dir: string }[];
}

/** Renders a role's ambient skills, and writes their files. With a variable missing it writes nothing. */
export function skillPrompt(options: PromptOptions): AmbientPrompt & { notes: string[] } {
  const { role, runDir, vars = {} } = options;
  const library = openLibrary(options.library, resolveUser(options));
  return {
    ...writeAmbient(selectAmbientSkills(library, role, vars), vars, resolve(runDir)),
    notes: [...library.notes],
  };
}

/** Returns a role's ambient skills. Throws unless `vars` has every variable that they use. */
export function selectAmbientSkills(library: Library, role: string | undefined, vars: Vars): StoredSkill[] {
  const skills = selectSkills(library, role).filter((skill) => readMode(skill) === "ambient");
  const misnamed = Object.keys(vars)
    .filter((name) => name === SKILL_DIR || !VARIABLE_NAME.test(name))
    .map((name) => ({
      place: `--var ${name}`,
      message:
        name === SKILL_DIR
          ? "is filled in for each skill, and cannot be set. Leave it out."
          : "is not a variable's name. Begin with a letter, and use letters, digits, _, - and dots.",
    }));
  const missing = skills.flatMap((skill) =>
    listSkillVariables(readSkillText(skill))
      .filter(({ name }) => !Object.hasOwn(vars, name))
      .map(({ name, line }) => ({
        place: `skills/${skill.name}/${SKILL_FILE}:${line}`,
        message: `{{${name}}} has no value. Pass --var ${name}=VALUE, or write \\{{${name}}} in the skill for the braces themselves.`,
      })),
  );
  if (misnamed.length + missing.length > 0) throw new InputError(...misnamed, ...missing);
  return skills;
}

export function writeAmbient(stored: readonly StoredSkill[], vars: Vars, runDir: string): AmbientPrompt {
  const root = join(runDir, AMBIENT_FOLDER);
  // An agent that had this folder before may have left a link here.
  if (stored.length > 0 && lstatSync(root, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new InputError({ place: root, message: "is not a folder. Move it away, or give another --run-dir." });
  const skills = stored.map((skill) => {
    const dir = join(root, skill.name);
    removeFolder(dir);
    // The prompt has the body. A host that found this file would list the skill, with its template unfilled.
    writeTree(patchTree(skill.tree(), { deleted: [SKILL_FILE], written: [] }), dir);
    return { name: skill.name, dir };
  });
  const sources = stored.map((skill) => ({ name: skill.name, source: readSkillText(skill) }));
  return { prompt: buildAmbientPrompt(sources, vars, runDir), skills };
}
