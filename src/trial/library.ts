// What a trial takes from its `library`.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { User } from "../hosts/host.ts";
import { type Library, openLibrary, type StoredSkill } from "../library/library.ts";
import { isUrl } from "../library/source.ts";
import type { Skill } from "../model/trial.ts";
import { parseSkillFile, SKILL_FILE, skillName } from "../skill/skill-file.ts";
import { patched, textAt } from "../snapshot/tree.ts";
import { InputError } from "../util/errors.ts";
import { isWithin, realPath } from "../util/paths.ts";
import type { Sources } from "./sources.ts";
import type { Report } from "./validate.ts";
import type { Path } from "./yaml.ts";

/** Opens the library for `sources`, and keeps it from the runs: it holds every version of every skill. */
export function attachLibrary(given: string | undefined, sources: Sources, user: User, report: Report): void {
  if (given === undefined) return;
  const isFound = isUrl(given) || sources.stat(given, ["library"]);
  const open = (): Library => openLibrary(isUrl(given) ? given : sources.resolve(given), user);
  sources.library = (isFound && reporting(open, ["library"], report)) || "unreadable";
  if (sources.library === "unreadable") return;
  const origin = given.startsWith("file:///") ? [fileURLToPath(given)] : [];
  for (const folder of [sources.library.folder, ...origin].map(realPath)) {
    sources.folders.add(folder);
    // A library may keep its trials, and their workspaces, beside its skills.
    const isShared = isWithin(realPath(sources.base), folder);
    for (const path of isShared ? [join(folder, "skills"), join(folder, "roles")] : [folder])
      sources.withheld.add(path);
  }
}

export function roleSkills(role: string | undefined, at: Path, sources: Sources, report: Report): Skill[] {
  const { library } = sources;
  if (role === undefined || library === "unreadable") return [];
  if (!library) report(at, '"role" needs a library. Add "library: DIR or URL" at the top.');
  const stored = library && reporting(() => library.role(role).skills, at, report);
  return (stored ?? []).map((skill) => kept(skill, sources));
}

/** A skill by its path, or as the library's `NAME` or `NAME@VERSION`. */
export function findSkill(
  given: string,
  ref: string | undefined,
  at: Path,
  sources: Sources,
  report: Report,
): Skill | null {
  const { library } = sources;
  const [, name, version = ref] = /^([\p{L}\p{N}][^/@]*)(?:@(.+))?$/u.exec(given) ?? [];
  const isPath = existsSync(sources.resolve(given));
  if (!name || !library) {
    if (!name || isPath || name === given) return sources.skill(given, ref, at);
    report(at, `${given} is no folder. For a library's skill, add "library: DIR or URL" at the top.`);
    return null;
  }
  if (library === "unreadable") return null;
  if (isPath && !library.skills().some((skill) => skill.name === name)) return sources.skill(given, ref, at);
  const stored = reporting(() => library.skill(name, version), at, report);
  return stored && kept(stored, sources);
}

/** Less its evals, like any other skill. */
function kept({ name, tree }: StoredSkill, sources: Sources): Skill {
  return {
    name: skillName(parseSkillFile(textAt(tree(), SKILL_FILE) ?? ""), name),
    input: sources.keep(patched(tree(), { deleted: ["evals"], written: [] })),
  };
}

function reporting<T>(read: () => T, at: Path, report: Report): T | null {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const { place, message } of error.problems) report(at, `${place}: ${message}`);
    return null;
  }
}
