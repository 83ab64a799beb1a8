import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Host, OwnHome, User } from "../hosts/host.ts";
import { type Fields, fields, parseJson } from "../util/json.ts";
import { realPath } from "../util/paths.ts";
import { writeWhole } from "../util/write-whole.ts";

export function userOf(env: NodeJS.ProcessEnv): User {
  const read = (path: string): string | null => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      return null;
    }
  };
  return { home: env.HOME || homedir(), env, read };
}

export function cacheFolder({ home, env }: User): string {
  return join(
    env.XDG_CACHE_HOME || join(home, process.platform === "darwin" ? "Library/Caches" : ".cache"),
    "skilltrial",
  );
}

/** For what the user would miss if it were deleted, unlike the cache. */
export function dataFolder({ home, env }: User): string {
  const usual = join(home, process.platform === "darwin" ? "Library/Application Support" : ".local/share");
  return join(env.XDG_DATA_HOME || usual, "skilltrial");
}

/** Where `skill launch` keeps a home for each library and role. */
export function roleHomesFolder(user: User): string {
  return join(dataFolder(user), "homes");
}

/** One remembered answer in the user's cache folder. Losing it only costs the time to find it again. */
export class CacheEntry {
  readonly #user: User;
  readonly #file: string;

  constructor(user: User, kind: string, key: string) {
    this.#user = user;
    this.#file = join(cacheFolder(user), kind, `${key}.json`);
  }

  /** Empty if there is none. */
  read(): Fields {
    return fields(parseJson(this.#user.read(this.#file) ?? ""));
  }

  write(value: object): void {
    try {
      mkdirSync(dirname(this.#file), { recursive: true });
      writeWhole(this.#file, JSON.stringify(value));
    } catch {
      // A read-only home has no cache.
    }
  }
}

/** The paths of the user's own set-up for a host that exist, with each `folder/*` written out. */
export function ownHomeOf(host: Host, user: User): OwnHome | null {
  const own = host.ownHome?.(user);
  if (!own) return null;
  const present = (paths: readonly string[]): string[] =>
    paths
      .flatMap((path) => (path.endsWith("/*") ? entriesOf(path.slice(0, -2)) : [path]))
      .filter((path) => existsSync(path));
  return {
    ...own,
    write: present(own.write),
    settings: present(own.settings),
    masked: present(own.masked ?? []),
    state: present(own.state),
  };
}

/** Settings are often links into a dotfiles repository, which a run must be able to follow. */
export function linkTargets(settings: readonly string[]): string[] {
  const paths = settings.flatMap((path) => [path, ...entriesOf(path)]);
  return paths.filter((path) => existsSync(path) && realPath(path) !== path).map(realPath);
}

/** Dot-entries there are the host's own. */
function entriesOf(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => !name.startsWith("."))
    .map((name) => join(folder, name));
}
