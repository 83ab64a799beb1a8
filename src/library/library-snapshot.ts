// The skills and roles that a library holds at the moment that it is opened: those of its commit, and any in its
// working folder that were never committed.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { User } from "../hosts/user.ts";
import { isPlainName, SKILL_FILE } from "../skill/skill-file.ts";
import { unlessGitFails } from "../snapshot/git.ts";
import { readBlobs } from "../snapshot/revision.ts";
import { decodeUserFile } from "../util/encoding.ts";
import { InputError } from "../util/errors.ts";
import { distinct } from "../util/lists.ts";
import { foldName } from "../util/paths.ts";
import { joinSome } from "../util/text.ts";
import { parseRole, type RoleFile } from "./role-file.ts";
import { type LibrarySource, locateLibrary } from "./source.ts";
import {
  type GitEntry,
  listGitEntries,
  MODE,
  noteLeftOut,
  readCommittedSkills,
  readWorkingSkill,
  type StoredSkill,
} from "./stored.ts";

/** `location` is a folder, a bare repository or a git URL. */
export function openSnapshot(location: string, user: User): LibrarySnapshot {
  return new LibrarySnapshot(locateLibrary(location, user));
}

export class LibrarySnapshot {
  readonly source: LibrarySource;
  readonly listing: readonly GitEntry[];
  readonly skills: ReadonlyMap<string, StoredSkill>;

  constructor(source: LibrarySource) {
    this.source = source;
    this.listing = source.commit ? listGitEntries(source, source.commit, ["skills", "roles"]) : [];
    const committed = source.commit ? readCommittedSkills(source, source.commit, this.listing) : [];
    const known = new Set(committed.map(({ name }) => name));
    const loose = this.#listOnDisk("skills")
      .filter((name) => !known.has(name) && existsSync(join(source.folder, "skills", name, SKILL_FILE)))
      .flatMap((name) => readWorkingSkill(source, name));

    const byFolded = new Map<string, StoredSkill>();
    for (const skill of [...committed, ...loose]) {
      const other = byFolded.get(foldName(skill.name));
      if (!isPlainName(skill.name)) noteLeftOut(source, skill.name, "", "has a name that is not safe for a folder");
      else if (other) noteLeftOut(source, skill.name, "", `differs from ${other.name} only in case`);
      else byFolded.set(foldName(skill.name), skill);
    }
    const sorted = [...byFolded.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    this.skills = new Map(sorted.map((skill) => [skill.name, skill]));

    const edited = distinct(source.edited.map((path) => path.split("/").slice(0, 2).join("/"))).filter((path) =>
      this.isCommitted(path),
    );
    if (edited.length > 0)
      source.notes.push(
        `Uncommitted edits are not used: ${joinSome(edited)}. Commit them, or publish a skill's with \`skilltrial skill update\`.`,
      );
  }

  isCommitted(path: string): boolean {
    return this.listing.some((item) => item.path === path);
  }

  skill(name: string, version?: string, place = name): StoredSkill {
    const skill = version === undefined ? this.skills.get(name) : this.findSkillAt(name, version);
    if (skill) return skill;
    const message =
      version === undefined
        ? `the library ${this.source.location} has no skill "${name}". It has ${joinSome([...this.skills.keys()], 12) || "none"}.`
        : `${name} has no version "${version}". See its versions with: skilltrial skill log ${name}`;
    throw new InputError({ place, message });
  }

  /** `version` is a commit, a tag or a branch. */
  findSkillAt(name: string, version: string): StoredSkill | undefined {
    const { source } = this;
    if (!source.commit || !isPlainName(name) || !/^\w[^\s:]*$/.test(version)) return undefined;
    const [, ref = "", steps = ""] = /^([^~^]*)(.*)$/.exec(version) ?? [];
    const named = source.remote?.refs.get(`refs/tags/${ref}`) ?? source.remote?.refs.get(`refs/heads/${ref}`);
    const commit = `${ref === "HEAD" ? source.commit : (named ?? ref)}${steps}^{commit}`;
    return unlessGitFails(() =>
      readCommittedSkills(source, commit, listGitEntries(source, commit, [`skills/${name}`])),
    )?.[0];
  }

  listRoleNames(): string[] {
    const paths = [
      ...this.listing.map(({ path }) => path),
      ...this.#listOnDisk("roles").map((name) => `roles/${name}`),
    ];
    return distinct(paths.map((path) => /^roles\/([^/]+)\.ya?ml$/.exec(path)?.[1]))
      .filter(isPlainName)
      .sort();
  }

  /** Reads the role's file. Returns null if there is none. */
  readRoleBytes(name: string): { path: string; bytes: Buffer } | null {
    if (!isPlainName(name))
      throw new InputError({ place: name, message: "is not a role's name. Use letters, digits and hyphens." });
    const { folder, repository, hasFiles } = this.source;
    const paths = [`roles/${name}.yaml`, `roles/${name}.yml`];
    const item = this.listing.find(({ path }) => paths.includes(path));
    if (item && item.mode !== MODE.file && item.mode !== MODE.program)
      throw new InputError({ place: item.path, message: "is not a plain file. Put the role itself there." });
    if (item) return { path: item.path, bytes: Buffer.concat(readBlobs(repository ?? folder, [item.id])) };
    const path = paths.find((one) => hasFiles && statSync(join(folder, one), { throwIfNoEntry: false })?.isFile());
    return path ? { path, bytes: readFileSync(join(folder, path)) } : null;
  }

  /** A blank file is more likely a failed save than a wish to have every skill removed, so it is refused. */
  readRole(name: string): RoleFile {
    const role = this.readRoleForEdit(name);
    if (!role.isBlank) return role;
    const message = `is empty. Add a skill with \`skilltrial skill role ${name} --add SKILL\`, or write \`skills: []\` for a role that gets none.`;
    throw new InputError({ place: this.readRoleBytes(name)?.path ?? name, message });
  }

  readRoleForEdit(name: string): RoleFile {
    const file = this.readRoleBytes(name);
    if (file) return parseRole(decodeUserFile(file.bytes, file.path), file.path);
    const next = `Make it with: skilltrial skill role ${name} --add SKILL`;
    const message = `the library has no role "${name}". It has ${joinSome(this.listRoleNames(), 12) || "none"}. ${next}`;
    throw new InputError({ place: this.source.location, message });
  }

  #listOnDisk(kind: string): string[] {
    const folder = join(this.source.folder, kind);
    const isThere = this.source.hasFiles && statSync(folder, { throwIfNoEntry: false })?.isDirectory();
    return isThere ? readdirSync(folder).filter((name) => !name.startsWith(".")) : [];
  }
}
