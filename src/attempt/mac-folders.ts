// Finds the temporary folders of macOS, and collects the folders that runs have in them.
import { spawnSync } from "node:child_process";
import { renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listEntries, realPath } from "../util/paths.ts";

export interface MacFolders {
  /** The user's temporary, cache and data folders under /var/folders. Apple's tools use these whatever TMPDIR is. */
  temp: string;
  cache: string;
  data: string;
  /** The real paths of /tmp and /var/tmp. */
  tmp: string;
  varTmp: string;
}

/** Returns null on any other system. */
export function findMacFolders(): MacFolders | null {
  if (process.platform !== "darwin") return null;
  const { stdout } = spawnSync("/usr/bin/getconf", ["DARWIN_USER_TEMP_DIR"], { env: {}, encoding: "utf8" });
  // Inside another sandbox there may be no answer, and then ours cannot start either.
  if (!stdout?.startsWith("/")) return null;
  const temp = realPath(stdout.trim());
  const [cache, data] = [join(dirname(temp), "C"), join(dirname(temp), "0")];
  return { temp, cache, data, tmp: "/private/tmp", varTmp: "/private/var/tmp" };
}

/** Lists the folders that stand for `temp`, `cache` and `data` in the run whose folder is given. */
export function listRunsMacFolders({ temp, cache, data }: MacFolders, folder: string): string[] {
  return [temp, cache, data].map((parent) => join(parent, basename(folder)));
}

/**
 * Moves a run's folders under /var/folders into the run's own folder, so that they are removed with it. Given the
 * scratch folder, it does so for all runs. They cannot be removed in place, because macOS protects a TemporaryItems
 * folder there by its path.
 */
export function collectMacFolders(mac: MacFolders | null, folder: string): void {
  const mark = basename(folder);
  for (const parent of mac ? [mac.temp, mac.cache, mac.data] : [])
    for (const { name } of listEntries(parent).filter(({ name }) => name === mark || name.startsWith(`${mark}-`))) {
      try {
        renameSync(join(parent, name), join(folder, `${basename(parent)}-${name}`));
      } catch {
        // The scratch folder is on another disk.
        spawnSync("rm", ["-rf", join(parent, name)]);
      }
    }
}
