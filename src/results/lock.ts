import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BlockedError, errorCode } from "../model/errors.ts";
import { shortPath } from "../model/paths.ts";

const LOCK = ".lock";

let claims = 0;

/**
 * Keeps two batches out of one folder, and returns the release. Each contender leaves a claim named after its process
 * and yields to any other that is alive, so a dead process's claim needs no timeout and no takeover.
 */
export async function lock(folder: string): Promise<() => void> {
  const directory = join(folder, LOCK);
  const own = [process.pid, startOf(process.pid), ++claims, hostname()].join("_");
  const release = (): void => {
    rmSync(join(directory, own), { force: true });
    try {
      rmdirSync(directory);
    } catch {
      // Another claim is in it.
    }
  };
  for (let tries = 1; ; tries++) {
    stake(directory, own);
    const others = readdirSync(directory).filter((claim) => claim !== own);
    const holder = others.find(isAlive);
    if (!holder) {
      for (const claim of others) rmSync(join(directory, claim), { force: true });
      return release;
    }
    rmSync(join(directory, own));
    if (tries === 4) {
      const [pid, , , ...machine] = holder.split("_");
      throw new BlockedError(
        `${shortPath(folder)} is in use by another batch (process ${pid} on ${machine.join("_")}). ` +
          `Wait for it, or use another --out. If it is gone, remove ${shortPath(directory)}.`,
      );
    }
    // Two that came at once have both stepped back.
    await sleep(Math.random() * 60);
  }
}

/** A batch that is just ending may remove the directory between our two steps. */
function stake(directory: string, claim: string): void {
  for (let tries = 1; ; tries++) {
    try {
      mkdirSync(directory, { recursive: true });
      writeFileSync(join(directory, claim), "");
      return;
    } catch (error) {
      if (errorCode(error) !== "ENOENT" || tries === 4) throw error;
    }
  }
}

function isAlive(claim: string): boolean {
  const [pid, start, , ...machine] = claim.split("_");
  if (!/^\d+$/.test(pid ?? "")) return false;
  if (machine.join("_") !== hostname()) return true;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (errorCode(error) !== "EPERM") return false;
  }
  return startOf(Number(pid)) === start;
}

/** Tells a process from a later one with its id, and from its own zombie. Empty where there is no /proc. */
function startOf(pid: number): string {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const parts = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return parts[0] === "Z" ? "dead" : (parts[19] ?? "");
  } catch {
    return "";
  }
}
