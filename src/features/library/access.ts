// The options that every library command takes, and what a role may read and write. Roles guard against mistakes: only
// the repository's own permissions stop someone who means to get round them.
import { createUser } from "../../attempt/user.ts";
import type { User } from "../../hosts/user.ts";
import type { LibrarySnapshot } from "../../library/library-snapshot.ts";
import { RefusedError } from "../../util/errors.ts";
import { joinSome, shellQuote } from "../../util/text.ts";
import { stripLogins } from "../../util/url-logins.ts";

export interface LibraryOptions {
  /** A folder, a bare repository or a git URL. */
  library: string;
  /** Act as this role. With none, everything is allowed. */
  role?: string;
  /** Where the user's home and git settings are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export const resolveUser = ({ env }: LibraryOptions): User => createUser(env ?? process.env);

/** Formats a `skill` command to paste, for the same library and role. It omits flags that the environment already sets. */
export function formatLibraryCommand({ library, role, env = process.env }: LibraryOptions, ...words: string[]): string {
  const flags = [
    ...(library === env.SKILLTRIAL_LIBRARY ? [] : ["--library", stripLogins(library)]),
    ...(!role || role === env.SKILLTRIAL_ROLE ? [] : ["--role", role]),
  ];
  return ["skilltrial", "skill", ...words, ...flags].map((word) => shellQuote(word)).join(" ");
}

export function assertMayWrite(snapshot: LibrarySnapshot, role: string | undefined, name: string): void {
  if (!role) return;
  const { writes } = snapshot.readRole(role);
  if (writes.includes(name)) return;
  const may = writes.length > 0 ? `its writes are ${joinSome(writes)}` : "it has no writes";
  throw new RefusedError(
    `The role ${role} may not change ${name}: ${may}. Hand the change to whoever keeps the library.`,
  );
}

export function assertMayRead(snapshot: LibrarySnapshot, role: string | undefined, name: string): void {
  if (!role) return;
  const { skills, writes } = snapshot.readRole(role);
  if (writes.includes(name) || skills.some((pin) => pin.name === name)) return;
  throw new RefusedError(`The role ${role} does not get ${name}. See what it gets with: skilltrial skill list`);
}
