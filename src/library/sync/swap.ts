import { spawnSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../model/errors.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import type { Claim } from "./claims.ts";
import { identityOf } from "./copy.ts";

/** The number of the system call that exchanges two paths, and its word for the working folder. Its flag is 2 on all. */
const EXCHANGE: Record<string, [number, number]> = {
  "linux-x64": [316, -100],
  "linux-arm64": [276, -100],
  "darwin-x64": [488, -2],
  "darwin-arm64": [488, -2],
};

/**
 * Puts `staged` in the place of the folder `target`. Node cannot do that in one
 * step, so Perl or a recent `mv` is asked to. With neither, `target` is missing between two renames.
 */
export function swap(staged: string, target: string, lock: Claim): void {
  const identity = identityOf(staged);
  const [call, here] = EXCHANGE[`${process.platform}-${process.arch}`] ?? [];
  const ways: [string, ...string[]][] = [["mv", "--exchange", "-T"]];
  if (call) ways.unshift(["perl", "-e", `syscall(${call}, ${here}, $ARGV[0], ${here}, $ARGV[1], 2)`]);
  for (const [program, ...args] of ways) {
    // Should we be killed now, the child holds the lock until it is done.
    const stdio = ["ignore", "ignore", "ignore", lock.descriptor] as const;
    spawnSync(program, [...args, staged, target], {
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
      stdio: [...stdio],
    });
    if (identityOf(staged) !== identity) return;
  }
  takeAway(target, `${staged}.old`);
  renameSync(staged, target);
}

/** A folder that came with a container's image cannot be renamed. It stops being a skill first, and is then deleted. */
export function takeAway(folder: string, grave: string): void {
  try {
    renameSync(folder, grave);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    rmSync(join(folder, SKILL_FILE), { force: true, recursive: true });
    removeFolder(folder);
  }
}
