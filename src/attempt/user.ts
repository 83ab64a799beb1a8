import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { User } from "../hosts/host.ts";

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
