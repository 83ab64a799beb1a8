// Locks between processes. A lock is a named pipe that its process holds open, so the kernel knows if that process is
// alive, even after `kill -9` or across containers, where process ids mean nothing. No lock needs a timeout.
import { spawnSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BlockedError, errorCode } from "./errors.ts";
import { shortPath } from "./paths.ts";

/** A lock's kind is the ending of its pipe's name. One process at a time holds a `lock`, and any number a `lease`. */
type LockKind = "new" | "waiting" | "lock" | "lease";

/** Another process holds the lock. */
export class LockHeldError extends BlockedError {}

/** This process's pipe in a folder of locks. */
export class FileLock {
  /**
   * The id names the process and its machine. A Mac's host name changes with its network, so on a Mac the random part
   * begins with a tag that identifies the hardware.
   */
  readonly id = `${process.pid}_${tagWithHardware(randomUUID())}_${hostname()}`;
  readonly #folder: string;
  #kind: LockKind = "new";
  #descriptor: number | null = null;

  constructor(folder: string, kind: LockKind) {
    this.#folder = folder;
    for (let tries = 1; this.#kind === "new"; tries++) {
      try {
        mkdirSync(folder, { recursive: true });
        makePipe(this.#path);
        this.#descriptor = openSync(this.#path, constants.O_RDONLY | constants.O_NONBLOCK);
        this.setKind(kind);
      } catch (error) {
        // Another process may remove the folder while it is empty, or the pipe, which looks abandoned until it is open.
        this.release();
        if (tries === 8) throw error;
      }
    }
  }

  get #path(): string {
    return join(this.#folder, `${this.id}.${this.#kind}`);
  }

  setKind(kind: LockKind): void {
    renameSync(this.#path, join(this.#folder, `${this.id}.${kind}`));
    this.#kind = kind;
  }

  release(): void {
    if (this.#descriptor === null) return;
    rmSync(this.#path, { force: true });
    closeSync(this.#descriptor);
    this.#descriptor = null;
  }
}

const TAG_LENGTH = 8;
const readTag = (id: string): string | undefined => id.split("_")[1]?.slice(0, TAG_LENGTH);

function tagWithHardware(uuid: string): string {
  if (process.platform !== "darwin") return uuid;
  const options = { env: { PATH: `/usr/sbin:${process.env.PATH}` }, encoding: "utf8" } as const;
  const { stdout } = spawnSync("ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"], options);
  const hardware = /"IOPlatformUUID" = "(.+)"/.exec(stdout ?? "")?.[1];
  if (!hardware) return uuid;
  return createHash("sha256").update(hardware).digest("hex").slice(0, TAG_LENGTH) + uuid.slice(TAG_LENGTH);
}

interface LockOptions {
  waitMs: number;
  /** The message for a lock that is still held after `waitMs`. `holder` reads "process 7 on HOSTNAME". */
  explain(holder: string): string;
  /** Over a network, another machine's pipe always looks abandoned. With this option, its lock counts as held. */
  respectsOtherMachines?: boolean;
}

/**
 * Takes the one `lock` in a folder of locks. A process first creates its pipe and then looks for other holders. If it
 * finds one, it marks its own pipe as waiting and tries again later.
 */
export async function acquireLock(folder: string, options: LockOptions): Promise<FileLock> {
  const deadline = performance.now() + options.waitMs;
  const own = new FileLock(folder, "lock");
  const findHolder = (): Pipe | undefined =>
    listPipes(folder).find(({ id, kind, machine, isOpen }) => {
      const isThisMachine = machine === hostname() || readTag(id) === readTag(own.id);
      const isRemote = options.respectsOtherMachines && machine !== null && !isThisMachine;
      return kind === "lock" && id !== own.id && (isOpen || isRemote);
    });
  while (findHolder()) {
    own.setKind("waiting");
    for (;;) {
      // The pause is random, so that two processes which arrived together, and both began to wait, do not collide
      // again.
      await sleep(5 + Math.random() * 30);
      const holder = findHolder();
      if (!holder) break;
      if (performance.now() < deadline) continue;
      own.release();
      throw new LockHeldError(options.explain(`process ${holder.pid} on ${holder.machine}`));
    }
    own.setKind("lock");
  }
  for (const { path, isOpen } of listPipes(folder)) if (!isOpen) rmSync(path, { force: true, recursive: true });
  return own;
}

/** Keeps two batches out of one folder. Returns the function that releases the lock. */
export async function lockFolder(folder: string): Promise<() => void> {
  const locks = join(folder, ".lock");
  const lock = await acquireLock(locks, {
    waitMs: 100,
    respectsOtherMachines: true,
    explain: (holder) =>
      `${shortPath(folder)} is in use by another batch (${holder}). ` +
      `Wait for it, or use another --out. If it is gone, remove ${shortPath(locks)}.`,
  });
  return () => {
    lock.release();
    try {
      rmdirSync(locks);
    } catch {
      // A process that is waiting has its pipe in the folder.
    }
  };
}

/** One entry in a folder of locks. */
interface Pipe {
  path: string;
  id: string;
  kind: string;
  pid: string | null;
  machine: string | null;
  /** Whether a living process of this machine holds it. */
  isOpen: boolean;
}

export function listPipes(folder: string): Pipe[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })) return [];
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const [, id = name, kind = ""] = /^(.*)\.(\w+)$/.exec(name) ?? [];
    const [, pid = null, machine = null] = /^(\d+)_[\w-]{36}_(.*)$/.exec(id) ?? [];
    const isOpen = hasReader(path);
    return isOpen === null ? [] : { path, id, kind, pid, machine, isOpen };
  });
}

/** Returns null if the pipe has just been renamed or removed. */
function hasReader(path: string): boolean | null {
  try {
    // A backup may have restored the pipe as a plain file.
    if (!lstatSync(path).isFIFO()) return false;
    closeSync(openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    if (errorCode(error) === "ENXIO") return false;
    throw error;
  }
}

function makePipe(path: string): void {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  // This umask lets other users open the pipe for writing, which is how they ask whether it is held.
  const { error, stderr } = spawnSync("sh", ["-c", 'umask 044 && exec mkfifo "$0"', path], { env, encoding: "utf8" });
  if (!error && !stderr) return;
  const cause = error?.message ?? stderr.trim();
  throw new BlockedError(`${cause}\nA lock needs a folder that you may write, on a file system with named pipes.`);
}
