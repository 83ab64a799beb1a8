// Roles guard against mistakes. Only the repository's own permissions stop someone who means to get round them.
import { userOf } from "../attempt/user.ts";
import type { User } from "../hosts/user.ts";
import { RefusedError } from "../model/errors.ts";
import { shellWord, some } from "../model/text.ts";
import { withoutLogins } from "../snapshot/url-logins.ts";
import type { Shelf } from "./shelf.ts";

export interface LibraryOptions {
  /** A folder, a bare repository or a git URL. */
  library: string;
  /** Act as this role. With none, everything is allowed. */
  role?: string;
  /** Where the user's home and git settings are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export const userIn = ({ env }: LibraryOptions): User => userOf(env ?? process.env);

/** A `skill` command to paste, for the same library and role. What the environment already says is left out. */
export function commandFor({ library, role, env = process.env }: LibraryOptions, ...words: string[]): string {
  const flags = [
    ...(library === env.SKILLTRIAL_LIBRARY ? [] : ["--library", withoutLogins(library)]),
    ...(!role || role === env.SKILLTRIAL_ROLE ? [] : ["--role", role]),
  ];
  return ["skilltrial", "skill", ...words, ...flags].map((word) => shellWord(word)).join(" ");
}

export function mustWrite(shelf: Shelf, role: string | undefined, name: string): void {
  if (!role) return;
  const { writes } = shelf.roleFile(role);
  if (writes.includes(name)) return;
  const may = writes.length > 0 ? `its writes are ${some(writes)}` : "it has no writes";
  throw new RefusedError(
    `The role ${role} may not change ${name}: ${may}. Hand the change to whoever keeps the library.`,
  );
}

export function mustSee(shelf: Shelf, role: string | undefined, name: string): void {
  if (!role) return;
  const { skills, writes } = shelf.roleFile(role);
  if (writes.includes(name) || skills.some((pin) => pin.name === name)) return;
  throw new RefusedError(`The role ${role} does not get ${name}. See what it gets with: skilltrial skill list`);
}
