// Takes skills and roles from a trial's `library`.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { User } from "../hosts/host.ts";
import { type Library, openLibrary, type StoredSkill } from "../library/library.ts";
import { isUrl } from "../library/source.ts";
import type { Skill } from "../model/trial.ts";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../skill/skill-file.ts";
import { patchTree, readTreeText } from "../snapshot/tree.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { catchInputError } from "./mistakes.ts";
import type { Sources } from "./sources.ts";
import type { Path, Report } from "./yaml.ts";

/** Opens the library as `sources.library`, and hides it from runs, since it holds every version of every skill. */
export function attachLibrary(given: string | undefined, sources: Sources, user: User): void {
  if (given === undefined) return;
  const isFound = isUrl(given) || sources.stat(given, ["library"]);
  const open = (): Library => openLibrary(isUrl(given) ? given : sources.resolve(given), user);
  sources.library = (isFound && readOrReport(open, ["library"], sources.report)) || "unreadable";
  if (sources.library === "unreadable") return;
  const origin = given.startsWith("file:///") ? [fileURLToPath(given)] : [];
  for (const folder of [sources.library.folder, ...origin].map(realPath)) {
    sources.folders.add(folder);
    // A library may keep trials and their workspaces beside its skills. Then only skills and roles are withheld.
    const isShared = isWithin(realPath(sources.base), folder);
    for (const path of isShared ? [join(folder, "skills"), join(folder, "roles")] : [folder])
      sources.withheld.add(path);
  }
}

export function resolveRoleSkills(role: string | undefined, at: Path, sources: Sources): Skill[] {
  const { library, report } = sources;
  if (role === undefined || library === "unreadable") return [];
  if (!library) report(at, '"role" needs a library. Add "library: DIR or URL" at the top.');
  const stored = library && readOrReport(() => library.role(role).skills, at, report);
  return (stored ?? []).map((skill) => snapshotSkill(skill, sources));
}

/** Finds a skill by its path, or in the library as `NAME` or `NAME@VERSION`. */
export function resolveSkill(
  given: string,
  ref: string | undefined,
  at: Path,
  sources: Sources,
  report = sources.report,
): Skill | null {
  const { library } = sources;
  const [, name, version = ref] = /^([\p{L}\p{N}][^/@]*)(?:@(.+))?$/u.exec(given) ?? [];
  const isPath = existsSync(sources.resolve(given));
  if (!name || !library) {
    if (!name || isPath || name === given) return sources.snapshotSkill(given, ref, at);
    report(at, `${given} is not a folder. For a library's skill, add "library: DIR or URL" at the top.`);
    return null;
  }
  if (library === "unreadable") return null;
  if (isPath && !library.skills().some((skill) => skill.name === name)) return sources.snapshotSkill(given, ref, at);
  const stored = readOrReport(() => library.skill(name, version), at, report);
  return stored && snapshotSkill(stored, sources);
}

/** Snapshots a library's skill without its evals, as for any other skill. */
function snapshotSkill({ name, tree }: StoredSkill, sources: Sources): Skill {
  return {
    name: findSkillName(parseSkillFile(readTreeText(tree(), SKILL_FILE) ?? ""), name),
    input: sources.keep(patchTree(tree(), { deleted: ["evals"], written: [] })),
  };
}

function readOrReport<T>(read: () => T, at: Path, report: Report): T | null {
  return catchInputError(read, ({ problems }) => {
    for (const { place, message } of problems) report(at, `${place}: ${message}`);
  });
}
