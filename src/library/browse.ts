// `skill get`, `list` and `log`.
import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { User } from "../hosts/user.ts";
import { InputError, RefusedError } from "../model/errors.ts";
import { text } from "../model/json.ts";
import { isWithin, realPath } from "../model/paths.ts";
import { some } from "../model/text.ts";
import { parseSkillFile, SKILL_FILE } from "../skill/skill-file.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { fileAt, type Tree, treeOf } from "../snapshot/tree.ts";
import { type LibraryOptions, mustSee, userIn } from "./access.ts";
import { baseOf, markBase } from "./base.ts";
import { isForbidden } from "./confine.ts";
import { applyChanges, changesBetween, contentHash, differencesOf, isLitter } from "./files.ts";
import { type SkillVersion, versionsOf } from "./history.ts";
import { libraryOf, modeOf, readSkillText, skillsFor } from "./library.ts";
import { parsePin } from "./role-file.ts";
import { Shelf } from "./shelf.ts";
import { locate } from "./source.ts";

export interface GotSkill {
  name: string;
  version: string | null;
  /** SKILL.md, byte for byte. */
  bytes: Buffer;
  files: string[];
  /** Where the copy was written, if one was. */
  dir: string | null;
  notes: string[];
}

export interface SkillListing {
  library: string;
  role: string | null;
  skills: {
    name: string;
    version: string | null;
    mode: "triggered" | "ambient";
    description: string;
    writable: boolean;
  }[];
  roles: string[];
  notes: string[];
}

export interface SkillLog {
  name: string;
  versions: SkillVersion[];
  notes: string[];
}

/** The latest version, or the one in `ref` or NAME@VERSION. A role's pin has no say: an edit of a pinned version would undo the later ones. */
export function getSkill(pin: string, options: LibraryOptions & { ref?: string; dir?: string }): GotSkill {
  const { name, version = options.ref } = parsePin(pin);
  if (options.ref !== undefined && options.ref !== version)
    throw new InputError({ place: "--ref", message: `${pin} already names a version. Give one or the other.` });
  const user = userIn(options);
  const shelf = new Shelf(locate(options.library, user));
  const skill = shelf.skill(name, version);
  mustSee(shelf, options.role, name);
  const tree = skill.tree();
  const dir = options.dir === undefined ? null : realPath(options.dir);
  if (dir) {
    if (isWithin(dir, join(shelf.source.folder, "skills")))
      throw new InputError({ place: "--dir", message: "is inside the library. Name a folder elsewhere." });
    writeCopy(name, tree, dir, user);
    const latest = shelf.skills.get(name) ?? skill;
    markBase(dir, {
      skill: name,
      version: latest.version(),
      latest: contentHash(latest.storedTree()),
      copied: contentHash(tree),
    });
  }
  const files = tree.entries.filter(({ kind }) => kind !== "folder").map(({ path }) => path);
  const bytes = fileAt(tree, SKILL_FILE)?.read() ?? Buffer.alloc(0);
  return { name, version: skill.version(), bytes, files, dir, notes: shelf.source.notes };
}

/** Replaces only an earlier copy that nobody has edited. */
function writeCopy(name: string, tree: Tree, dir: string, user: User): void {
  if (existsSync(dir) && !statSync(dir).isDirectory())
    throw new InputError({ place: dir, message: "is a file. Give --dir a new folder." });
  mkdirSync(dir, { recursive: true });
  const present = scanFolder(dir, { skip: (path) => isForbidden(path) || isLitter(path) });
  const kept = [contentHash(treeOf([])), contentHash(tree), baseOf(dir, name, user)?.copied];
  if (!kept.includes(contentHash(present))) {
    const differing = some(differencesOf(tree, present).map(({ path }) => path));
    throw new RefusedError(
      `${dir} holds edits or other files, and was left as it is (it differs in ${differing}). Give --dir a new folder.`,
    );
  }
  applyChanges(dir, changesBetween(present.entries, tree.entries));
}

export function listSkills(options: LibraryOptions): SkillListing {
  const shelf = new Shelf(locate(options.library, userIn(options)));
  const role = options.role || undefined;
  const writes = role ? shelf.roleFile(role).writes : null;
  const skills = skillsFor(libraryOf(shelf), role).map((skill) => ({
    name: skill.name,
    version: skill.version(),
    mode: modeOf(skill),
    description: text(parseSkillFile(readSkillText(skill)).frontmatter.description).trim(),
    writable: writes?.includes(skill.name) ?? true,
  }));
  return {
    library: shelf.source.location,
    role: role ?? null,
    skills,
    roles: shelf.roleNames(),
    notes: shelf.source.notes,
  };
}

/** A skill's versions, the newest first. A deleted skill still has them. */
export function skillLog(name: string, options: LibraryOptions & { limit?: number; diff?: boolean }): SkillLog {
  const shelf = new Shelf(locate(options.library, userIn(options)));
  const versions =
    isForbidden(name) || name.includes("/") ? [] : versionsOf(shelf.source, name, { diff: true, ...options });
  if (versions.length === 0) shelf.skill(name);
  mustSee(shelf, options.role, name);
  return { name, versions, notes: shelf.source.notes };
}
