// The temporary folder that holds the folders of all runs. It is removed, and the processes that work in it are ended,
// even if skilltrial is killed.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { removeFolder } from "../snapshot/tree.ts";
import { getPackagePath } from "../util/package.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { collectMacFolders, findMacFolders, type MacFolders } from "./mac-folders.ts";
import { RUN_ID_VARIABLE } from "./processes.ts";

/** Removal waits this long, so that it does not slow the start of the next host. */
const REMOVAL_DELAY_MS = 100;
/** If more folders than this await removal, a new attempt waits for the disk to catch up. */
const MOST_DISCARDED = 8;

/** An agent sees this in a variable, and on a Mac in its paths, so it must not say that the run is a trial. */
export const SCRATCH_PREFIX = "work-";

/**
 * Finds the folder in which scratch folders are made. A Mac's usual TMPDIR is so long that a socket's path in a run
 * would pass the limit of 104 bytes, and runs share its /tmp.
 */
export function findScratchRoot(mac = findMacFolders()): string {
  const given = realPath(tmpdir());
  return mac && [mac.temp, mac.tmp].some((usual) => isWithin(given, usual)) ? mac.varTmp : given;
}

export class Scratch {
  readonly mac: MacFolders | null = findMacFolders();
  readonly folder = mkdtempSync(join(findScratchRoot(this.mac), SCRATCH_PREFIX));
  readonly #reaper = startReaper(this.folder);
  readonly #children = new Set<ChildProcess>();
  readonly #discarded: string[] = [];
  #removal: Promise<void> = Promise.resolve();
  #folders = 0;
  #isClosed = false;

  /** Makes an empty folder. Its name is the value of RUN_ID_VARIABLE in the processes that run there. */
  newFolder(kind = "run"): string {
    const folder = join(this.folder, `${basename(this.folder)}-${++this.#folders}-${kind}`);
    mkdirSync(folder);
    return folder;
  }

  /** Runs a program such as `cp` on the scratch folder's files. `close` kills it if it is still running. */
  async exec(program: string, args: readonly string[]): Promise<void> {
    this.#throwIfClosed();
    await new Promise<void>((resolve, reject) => {
      const env = { ...process.env, [RUN_ID_VARIABLE]: basename(this.folder) };
      const child = execFile(program, args, { env }, (error) => {
        this.#children.delete(child);
        if (error) reject(error);
        else resolve();
      });
      this.#children.add(child);
    });
    this.#throwIfClosed();
  }

  #throwIfClosed(): void {
    if (this.#isClosed) throw new Error("The scratch folder has been closed, so no run can start.");
  }

  /** Removes a folder soon, while other work goes on. */
  discard(folder: string): void {
    collectMacFolders(this.mac, folder);
    if (this.#discarded.push(folder) === 1) setTimeout(() => this.#remove(), REMOVAL_DELAY_MS).unref();
  }

  /** Waits for pending removals, but only if folders are being discarded faster than they are removed. */
  async waitForRemovals(): Promise<void> {
    if (this.#discarded.length > MOST_DISCARDED) await this.#remove();
  }

  close(): void {
    this.#isClosed = true;
    for (const child of this.#children) child.kill("SIGKILL");
    try {
      collectMacFolders(this.mac, this.folder);
      removeFolder(this.folder);
      this.#reaper.stdin?.write("\n");
    } finally {
      this.#reaper.stdin?.end();
    }
  }

  #remove(): Promise<void> {
    this.#removal = this.#removal.then(async () => {
      while (this.#discarded.length > 0 && !this.#isClosed) {
        const folders = [...this.#discarded];
        await this.exec("rm", ["-rf", ...folders])
          .catch(() => this.#isClosed || folders.forEach(removeFolder))
          // The error is ignored here, because `close` tries the removal again and throws if it fails.
          .catch(() => {});
        this.#discarded.splice(0, folders.length);
      }
    });
    return this.#removal;
  }
}

/** Starts a shell that runs reaper.ts if our pipe to it closes before we send a line, as it does after `kill -9`. */
function startReaper(scratch: string): ChildProcess {
  const reaper = getPackagePath("dist/attempt/reaper.js");
  const args = ["-c", 'read -r goodbye || exec "$@"', "reaper", process.execPath, reaper, scratch];
  const child = spawn("/bin/sh", args, { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.stdin?.on("error", () => {});
  child.unref();
  return child;
}
