// Decides what the runs on a machine may read: the system and the toolchains, and nothing of anyone's own.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import type { User } from "../hosts/host.ts";
import type { PathRule, Sandbox } from "../sandbox/policy.ts";
import { isDataFolder, parseHomes, type Secret, surveySystem } from "../sandbox/system.ts";
import type { HiddenFolders } from "../sandbox/toolchains.ts";
import { realPath } from "../util/paths.ts";
import type { Scratch } from "./scratch.ts";
import { getCacheFolder } from "./user.ts";

export interface Readable {
  hidden: HiddenFolders;
  /** The parts of the system that lie in hidden folders. */
  system: readonly string[];
  /** The rules that close the secrets in the system's folders. */
  secrets: readonly PathRule[];
}

/** These folders may hold secrets, and the sockets of local services such as Docker. */
const ALWAYS_HIDDEN = ["/run", "/var/run", "/tmp", "/var/tmp"];

/** `given` lists the folders to hide besides those that are hidden on every machine. */
export function decideReadable(
  user: User,
  sandbox: Sandbox | null,
  scratch: Scratch,
  given: readonly string[],
): Readable {
  const cache = getCacheFolder(user);
  // Only a folder that exists can be hidden, so the cache is made now, before preflight writes to it.
  if (sandbox) makeIfAllowed(cache);
  const { outside, open, secrets } = sandbox ? surveySystem() : { outside: [], open: [], secrets: [] };
  const temporary = [dirname(scratch.folder), ...(scratch.mac ? [scratch.mac.temp] : [])];
  const own = [...ALWAYS_HIDDEN, ...listHomes(user), cache, ...temporary, ...given];
  const sealed = keepExisting([...own, ...outside.filter(isDataFolder)]);
  // Other people's homes are nearly always under /home, and then need no mount of their own.
  const others = keepExisting(parseHomes(user.read("/etc/passwd") ?? ""));
  const elsewhere = others.filter((home) => !outside.includes(dirname(home)));
  return {
    hidden: { all: [...new Set([...sealed, ...outside, ...elsewhere])], sealed: [...sealed, ...others] },
    system: open,
    secrets: sandbox ? closeSecrets(secrets, sandbox, scratch) : [],
  };
}

/** A mount can hide only a folder, so a file is covered with an empty one. */
function closeSecrets(secrets: readonly Secret[], { remapsPaths }: Sandbox, scratch: Scratch): PathRule[] {
  if (!remapsPaths) return secrets.map(({ path }) => ({ path, access: "none" }));
  const covers = { file: join(scratch.folder, "unreadable"), settings: join(scratch.folder, "empty") };
  writeFileSync(covers.file, "", { mode: 0 });
  writeFileSync(covers.settings, "");
  return secrets.map(({ path, kind }) =>
    kind === "folder" ? { path, access: "none" } : { path, access: "read", source: covers[kind] },
  );
}

function keepExisting(paths: readonly string[]): string[] {
  return [...new Set(paths.map(realPath))].filter((path) => path !== "/" && existsSync(path));
}

function makeIfAllowed(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch {
    // A read-only home has no cache.
  }
}

function listHomes(user: User): string[] {
  try {
    const { homedir, uid } = userInfo();
    // A system account's home, such as /usr/sbin, must not be hidden.
    return uid === 0 || uid >= 500 ? [user.home, homedir] : [user.home];
  } catch {
    return [user.home];
  }
}
