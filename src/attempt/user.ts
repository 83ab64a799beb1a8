// The user who runs skilltrial: their home, our cache and data folders in it, and their own set-up for each host.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Host, OwnHome, User } from "../hosts/host.ts";
import { buildKeychainQuery, findKeychainFolder } from "../hosts/keychain.ts";
import type { KeychainItem } from "../hosts/user.ts";
import { writeAtomically } from "../util/atomic-write.ts";
import { type Fields, fields, parseJson } from "../util/json.ts";
import { listEntries, realPath } from "../util/paths.ts";

/** A login is looked up several times for each run, and asking the Keychain starts a program. */
const KEYCHAIN_ANSWER_MS = 60_000;

export function createUser(env: NodeJS.ProcessEnv): User {
  const read = (path: string): string | null => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      return null;
    }
  };
  const home = env.HOME || homedir();
  const found = new Map<string, { isThere: boolean; at: number }>();
  const hasKeychainItem = (item: KeychainItem): boolean => {
    if (!existsSync(findKeychainFolder({ home }))) return false;
    const [program = "", ...args] = buildKeychainQuery(item);
    const earlier = found.get(args.join());
    if (earlier && Date.now() - earlier.at < KEYCHAIN_ANSWER_MS) return earlier.isThere;
    const isThere = spawnSync(program, args, { env, stdio: "ignore", timeout: 10_000 }).status === 0;
    found.set(args.join(), { isThere, at: Date.now() });
    return isThere;
  };
  return { home, env, read, hasKeychainItem };
}

export function getCacheFolder({ home, env }: User): string {
  const usual = join(home, process.platform === "darwin" ? "Library/Caches" : ".cache");
  return join(env.XDG_CACHE_HOME || usual, "skilltrial");
}

/** The folder for files that the user would miss if they were deleted, unlike those in the cache. */
export function getDataFolder({ home, env }: User): string {
  const usual = join(home, process.platform === "darwin" ? "Library/Application Support" : ".local/share");
  return join(env.XDG_DATA_HOME || usual, "skilltrial");
}

/** Where `skill launch` keeps a home for each library and role. */
export function getRoleHomesFolder(user: User): string {
  return join(getDataFolder(user), "homes");
}

/** One JSON file in the user's cache folder. Losing it costs only the time to work its value out again. */
export class CacheEntry {
  readonly #user: User;
  readonly #file: string;

  constructor(user: User, kind: string, key: string) {
    this.#user = user;
    this.#file = join(getCacheFolder(user), kind, `${key}.json`);
  }

  /** Returns an empty object if nothing is cached. */
  read(): Fields {
    return fields(parseJson(this.#user.read(this.#file) ?? ""));
  }

  write(value: object): void {
    try {
      mkdirSync(dirname(this.#file), { recursive: true });
      writeAtomically(this.#file, JSON.stringify(value));
    } catch {
      // A read-only home has no cache.
    }
  }
}

/** Finds the paths of the user's own set-up for a host that exist, with each `folder/*` expanded. */
export function findOwnHome(host: Host, user: User): OwnHome | null {
  const own = host.ownHome?.(user);
  if (!own) return null;
  const expandExisting = (paths: readonly string[]): string[] =>
    paths
      .flatMap((path) => (path.endsWith("/*") ? listVisibleEntries(path.slice(0, -2)) : [path]))
      .filter((path) => existsSync(path));
  return {
    ...own,
    write: expandExisting(own.write),
    settings: expandExisting(own.settings),
    masked: expandExisting(own.masked ?? []),
    state: expandExisting(own.state),
  };
}

/** Lists the targets of links among the settings. They often lead to a dotfiles repository that a run must read. */
export function listLinkTargets(settings: readonly string[]): string[] {
  const paths = settings.flatMap((path) => [path, ...listVisibleEntries(path)]);
  return paths.filter((path) => existsSync(path) && realPath(path) !== path).map(realPath);
}

/** Lists a folder's entries, except those that begin with a dot, which belong to the host. */
function listVisibleEntries(folder: string): string[] {
  return listEntries(folder).flatMap(({ name }) => (name.startsWith(".") ? [] : join(folder, name)));
}
