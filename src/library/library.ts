// The read-only view of a library that trials, sync and launch use. A sync runs before every agent, so this loads
// little code and seldom calls git.
import type { User } from "../hosts/user.ts";
import { isAmbient } from "../skill/ambient.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { readLfsPointer } from "../snapshot/git.ts";
import { findTreeFile, readTreeText } from "../snapshot/tree.ts";
import { type LibrarySnapshot, openSnapshot } from "./library-snapshot.ts";
import { addNote } from "./source.ts";
import type { StoredSkill } from "./stored.ts";

export type { StoredSkill };

export interface Library {
  /** Its absolute path, or its URL less any login. */
  location: string;
  /** Where it lies on this machine. */
  folder: string;
  /** What the user should be told. Reading a skill's tree may add to these. */
  notes: string[];
  skills(): StoredSkill[];
  skill(name: string, version?: string): StoredSkill;
  role(name: string): Role;
}

interface Role {
  name: string;
  /** Each skill is at the version that the role pins, if it pins one. */
  skills: StoredSkill[];
  writes: string[];
}

/** `location` is a folder, a bare repository or a git URL. */
export function openLibrary(location: string, user: User): Library {
  return toLibrary(openSnapshot(location, user));
}

export function toLibrary(snapshot: LibrarySnapshot): Library {
  const { location, folder, notes } = snapshot.source;
  return {
    location,
    folder,
    notes,
    skills: () => [...snapshot.skills.values()],
    skill: (name, version) => snapshot.skill(name, version),
    role(name) {
      const { skills, writes } = snapshot.readRole(name);
      // A role may be the one to write a skill's first version, and must be able to start before it has.
      const awaited = skills.filter(
        (pin) => !pin.version && writes.includes(pin.name) && !snapshot.skills.has(pin.name),
      );
      for (const pin of awaited)
        addNote(snapshot.source, `${pin.place}: the library has no ${pin.name} yet. The role may add it.`);
      const present = skills.filter((pin) => !awaited.includes(pin));
      return { name, skills: present.map((pin) => snapshot.skill(pin.name, pin.version, pin.place)), writes };
    },
  };
}

/** Reads a skill's SKILL.md, without fetching its other files from Git LFS. */
export function readSkillText(skill: StoredSkill): string {
  const isInLfs = readLfsPointer(findTreeFile(skill.storedTree(), SKILL_FILE) ?? undefined) !== null;
  return readTreeText(isInLfs ? skill.tree() : skill.storedTree(), SKILL_FILE) ?? "";
}

export function readMode(skill: StoredSkill): "triggered" | "ambient" {
  return isAmbient(readSkillText(skill)) ? "ambient" : "triggered";
}

/** Returns the role's skills, or all skills if there is no role. */
export function selectSkills(library: Library, role: string | undefined): StoredSkill[] {
  return role ? library.role(role).skills : library.skills();
}
