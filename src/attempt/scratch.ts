import { type ChildProcess, execFile, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { scanFolder } from "../snapshot/folder.ts";
import { initRepository } from "../snapshot/git.ts";
import { REPOSITORY } from "../snapshot/ignored.ts";
import { removeFolder, type Tree, treeOf, under, writeTree } from "../snapshot/tree.ts";
import { shipped } from "../util/package.ts";
import { MARK } from "./processes.ts";

/** Long enough for the next host to have started. */
const REMOVAL_DELAY_MS = 100;
/** With more folders than this to remove, the disk is behind. */
const MOST_DISCARDED = 8;

/** The temporary folder that holds every run's. It goes, with all processes that work in it, even if we are killed. */
export class Scratch {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "skilltrial-")));
  readonly #reaper = startReaper(this.folder);
  readonly #chores = new Set<ChildProcess>();
  readonly #discarded: string[] = [];
  #removal: Promise<void> = Promise.resolve();
  #folders = 0;
  #isClosed = false;

  /** A new, empty folder. Its name is the mark that its processes carry. */
  newFolder(kind = "run"): string {
    const folder = join(this.folder, `${basename(this.folder)}-${++this.#folders}-${kind}`);
    mkdirSync(folder);
    return folder;
  }

  /** Runs a program, such as `cp`, on what is here. */
  async chore(program: string, args: readonly string[]): Promise<void> {
    this.#throwIfClosed();
    await new Promise<void>((resolve, reject) => {
      const env = { ...process.env, [MARK]: basename(this.folder) };
      const child = execFile(program, args, { env }, (error) => {
        this.#chores.delete(child);
        if (error) reject(error);
        else resolve();
      });
      this.#chores.add(child);
    });
    this.#throwIfClosed();
  }

  #throwIfClosed(): void {
    if (this.#isClosed) throw new Error("The site is closed.");
  }

  /** Removes a folder soon, while other work goes on. */
  discard(folder: string): void {
    if (this.#discarded.push(folder) === 1) setTimeout(() => this.#remove(), REMOVAL_DELAY_MS).unref();
  }

  /** Waits only if folders are being discarded faster than they go. */
  async catchUp(): Promise<void> {
    if (this.#discarded.length > MOST_DISCARDED) await this.#remove();
  }

  close(): void {
    this.#isClosed = true;
    for (const child of this.#chores) child.kill("SIGKILL");
    try {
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
        await this.chore("rm", ["-rf", ...folders])
          .catch(() => this.#isClosed || folders.forEach(removeFolder))
          // What is left goes at the closing, which reports it.
          .catch(() => {});
        this.#discarded.splice(0, folders.length);
      }
    });
    return this.#removal;
  }
}

/** A shell that waits on a pipe from us. If the pipe closes with no goodbye, even by `kill -9`, it cleans up. */
function startReaper(scratch: string): ChildProcess {
  const reaper = shipped("dist/attempt/reaper.js");
  const args = ["-c", 'read -r goodbye || exec "$@"', "reaper", process.execPath, reaper, scratch];
  const child = spawn("/bin/sh", args, { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.stdin?.on("error", () => {});
  child.unref();
  return child;
}

// A workspace with its git repository, made once and then copied for every run that begins with it.

export class Template {
  /** The workspace's files, without the repository. */
  readonly start: Tree;
  /** The .git folder alone. */
  readonly repository: Tree;
  /** Both together. */
  readonly whole: Tree;
  readonly #scratch: Scratch;
  readonly #folder: string;

  constructor(start: Tree, scratch: Scratch) {
    this.#scratch = scratch;
    this.#folder = scratch.newFolder("template");
    writeTree(start, this.#folder);
    initRepository(this.#folder);
    this.start = start;
    this.repository = treeOf(under(REPOSITORY, scanFolder(join(this.#folder, REPOSITORY))));
    this.whole = treeOf([...start.entries, ...this.repository.entries]);
  }

  async copyTo(workspace: string): Promise<void> {
    mkdirSync(workspace);
    await this.#scratch.chore("cp", ["-a", `${this.#folder}/.`, workspace]);
  }
}
