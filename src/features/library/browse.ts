// The commands that only read a library: `skill get`, `skill list` and `skill log`.
import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { User } from "../../hosts/user.ts";
import { readMode, readSkillText, selectSkills, toLibrary } from "../../library/library.ts";
import { openSnapshot } from "../../library/library-snapshot.ts";
import { parsePin } from "../../library/role-file.ts";
import { isForbidden } from "../../library/safe-paths.ts";
import { parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { scanFolder } from "../../snapshot/folder.ts";
import { buildTree, findTreeFile, type Tree } from "../../snapshot/tree.ts";
import { InputError, RefusedError } from "../../util/errors.ts";
import { text } from "../../util/json.ts";
import { isWithin, realPath } from "../../util/paths.ts";
import { joinSome } from "../../util/text.ts";
import { assertMayRead, type LibraryOptions, resolveUser } from "./access.ts";
import { readBase, writeBaseFile } from "./base.ts";
import { applyChanges, diffEntries, hashContent, isByProduct, listDifferences } from "./files.ts";
import { listVersions, type SkillVersion } from "./history.ts";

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

/**
 * Gets the latest version, or the one in `ref` or NAME@VERSION. A role's pin is ignored, since an edit of a pinned
 * version would undo the later ones.
 */
export function getSkill(pin: string, options: LibraryOptions & { ref?: string; dir?: string }): GotSkill {
  const { name, version = options.ref } = parsePin(pin);
  if (options.ref !== undefined && options.ref !== version)
    throw new InputError({ place: "--ref", message: `${pin} already names a version. Give one or the other.` });
  const user = resolveUser(options);
  const snapshot = openSnapshot(options.library, user);
  const skill = snapshot.skill(name, version);
  assertMayRead(snapshot, options.role, name);
  const tree = skill.tree();
  const dir = options.dir === undefined ? null : realPath(options.dir);
  if (dir) {
    if (isWithin(dir, join(snapshot.source.folder, "skills")))
      throw new InputError({ place: "--dir", message: "is inside the library. Name a folder elsewhere." });
    writeCopy(name, tree, dir, user);
    const latest = snapshot.skills.get(name) ?? skill;
    writeBaseFile(dir, {
      skill: name,
      version: latest.version(),
      latest: hashContent(latest.storedTree()),
      copied: hashContent(tree),
    });
  }
  const files = tree.entries.filter(({ kind }) => kind !== "folder").map(({ path }) => path);
  const bytes = findTreeFile(tree, SKILL_FILE)?.read() ?? Buffer.alloc(0);
  return { name, version: skill.version(), bytes, files, dir, notes: snapshot.source.notes };
}

/** Writes the skill to `dir`, which must be empty or hold an earlier copy that nobody has edited. */
function writeCopy(name: string, tree: Tree, dir: string, user: User): void {
  if (existsSync(dir) && !statSync(dir).isDirectory())
    throw new InputError({ place: dir, message: "is a file. Give --dir a new folder." });
  mkdirSync(dir, { recursive: true });
  const present = scanFolder(dir, { skip: (path) => isForbidden(path) || isByProduct(path) });
  const kept = [hashContent(buildTree([])), hashContent(tree), readBase(dir, name, user)?.copied];
  if (!kept.includes(hashContent(present))) {
    const differing = joinSome(listDifferences(tree, present).map(({ path }) => path));
    throw new RefusedError(
      `${dir} holds edits or other files, and was left as it is (it differs in ${differing}). Give --dir a new folder.`,
    );
  }
  applyChanges(dir, diffEntries(present.entries, tree.entries));
}

export function listSkills(options: LibraryOptions): SkillListing {
  const snapshot = openSnapshot(options.library, resolveUser(options));
  const role = options.role || undefined;
  const writes = role ? snapshot.readRole(role).writes : null;
  const skills = selectSkills(toLibrary(snapshot), role).map((skill) => ({
    name: skill.name,
    version: skill.version(),
    mode: readMode(skill),
    description: text(parseSkillFile(readSkillText(skill)).frontmatter.description).trim(),
    writable: writes?.includes(skill.name) ?? true,
  }));
  return {
    library: snapshot.source.location,
    role: role ?? null,
    skills,
    roles: snapshot.listRoleNames(),
    notes: snapshot.source.notes,
  };
}

/** Lists a skill's versions, the newest first. A deleted skill still has them. */
export function skillLog(name: string, options: LibraryOptions & { limit?: number; diff?: boolean }): SkillLog {
  const snapshot = openSnapshot(options.library, resolveUser(options));
  const versions =
    isForbidden(name) || name.includes("/") ? [] : listVersions(snapshot.source, name, { diff: true, ...options });
  if (versions.length === 0) snapshot.skill(name);
  assertMayRead(snapshot, options.role, name);
  return { name, versions, notes: snapshot.source.notes };
}
