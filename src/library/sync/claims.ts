// Who is at work in a home. A claim is a named pipe that its process holds open, so the kernel says whether that process
// lives: at once after `kill -9`, and across containers, where the process ids of results/lock.ts mean nothing.

import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BlockedError, errorCode } from "../../model/errors.ts";
import { makeIgnoredFolder } from "../../model/ignored-folder.ts";
import { type Home, homeAt } from "./home.ts";

const PATIENCE_MS = 120_000;

type Kind = "new" | "waiting" | "lock" | "lease";

export class Claim {
  readonly id = randomUUID();
  /** A child that inherits this keeps the claim alive. */
  readonly descriptor: number;
  readonly #folder: string;
  #kind: Kind = "new";
  #isHeld = true;

  constructor(home: Home, kind: Kind) {
    this.#folder = claimsFolder(home);
    mkdirSync(this.#folder, { recursive: true });
    // The home's folders may be links into a dotfiles repository.
    makeIgnoredFolder(home.work);
    for (let tries = 1; ; tries++) {
      makePipe(this.#path);
      try {
        this.descriptor = openSync(this.#path, constants.O_RDONLY | constants.O_NONBLOCK);
        this.become(kind);
        return;
      } catch (error) {
        // Until it is opened it looks dead, and a sync may sweep it away.
        if (errorCode(error) !== "ENOENT" || tries === 8) throw error;
      }
    }
  }

  get #path(): string {
    return join(this.#folder, `${this.id}.${this.#kind}`);
  }

  become(kind: Kind): void {
    renameSync(this.#path, join(this.#folder, `${this.id}.${kind}`));
    this.#kind = kind;
  }

  release(): void {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    rmSync(this.#path, { force: true });
    closeSync(this.descriptor);
  }
}

/** Ends a lease. */
export type Release = (() => void) & { readonly lease: string };

/** Until the release, or this process's end, no sync removes a skill from `home`. */
export function holdHome(home: string): Release {
  const claim = new Claim(homeAt(home), "lease");
  return Object.assign(() => claim.release(), { lease: claim.id });
}

/** Whether a run is going in this home. */
export function isHeld(home: Home, except?: Release): boolean {
  return hasLive(home, "lease", except?.lease);
}

/** Waits until no other sync writes to this home. Each contender shows its claim, and steps back if it sees another. */
export async function lockHome(home: Home): Promise<Claim> {
  const claim = new Claim(home, "waiting");
  for (const began = performance.now(); performance.now() - began < PATIENCE_MS; ) {
    claim.become("lock");
    if (!hasLive(home, "lock", claim.id)) {
      for (const path of claimsOn(home)) if (stateOf(path) === "dead") rmSync(path, { force: true, recursive: true });
      return claim;
    }
    claim.become("waiting");
    do await sleep(5 + Math.random() * 30);
    while (hasLive(home, "lock") && performance.now() - began < PATIENCE_MS);
  }
  claim.release();
  throw new BlockedError(
    `Another sync has been writing to ${home.skills} for ${PATIENCE_MS / 1000} seconds. End it, then sync again.`,
  );
}

export function hasDeadClaims(home: Home): boolean {
  return claimsOn(home).some((path) => stateOf(path) === "dead");
}

function hasLive(home: Home, kind: Kind, except?: string): boolean {
  const others = claimsOn(home).filter((path) => path.endsWith(`.${kind}`) && !path.endsWith(`/${except}.${kind}`));
  return others.some((path) => stateOf(path) === "live");
}

function claimsFolder({ work }: Home): string {
  return join(work, "claims");
}

function claimsOn(home: Home): string[] {
  const folder = claimsFolder(home);
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

function stateOf(path: string): "live" | "dead" | "gone" {
  try {
    // A backup may have restored it as a plain file.
    if (!lstatSync(path).isFIFO()) return "dead";
    closeSync(openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
    return "live";
  } catch (error) {
    if (errorCode(error) === "ENOENT") return "gone";
    if (errorCode(error) === "ENXIO") return "dead";
    throw error;
  }
}

function makePipe(path: string): void {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  // Other users of the home can ask whether it is held.
  const { error, stderr } = spawnSync("sh", ["-c", 'umask 044 && exec mkfifo "$0"', path], { env, encoding: "utf8" });
  if (error || stderr) {
    const cause = error?.message ?? stderr.trim();
    throw new BlockedError(`${cause}\nSync needs a home that you may write, on a file system with named pipes.`);
  }
}
