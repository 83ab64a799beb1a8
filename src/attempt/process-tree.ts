import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { killSurvivors, signal } from "./processes.ts";
import type { RunDirs } from "./run-dirs.ts";

/** A program that runs in a room, with all that it starts. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  /** Gives the error, if it could not be started. */
  readonly exited: Promise<Error | null>;
  readonly #closed: Promise<boolean>;
  readonly #folder: string;
  readonly #contained: boolean;

  /** `contained` says that the sandbox ends every process with the first. */
  constructor(
    [program = "", ...args]: readonly string[],
    env: Record<string, string>,
    dirs: RunDirs,
    contained: boolean,
  ) {
    this.#folder = dirs.folder;
    this.#contained = contained;
    // Detached, so that Ctrl-C reaches us alone and we decide how runs end.
    this.child = spawn(program, args, { cwd: dirs.real.workspace, env, detached: true });
    this.#closed = new Promise((resolve) => this.child.on("close", () => resolve(true)));
    this.exited = new Promise((resolve) => this.child.on("exit", () => resolve(null)).on("error", resolve));
  }

  kill(): void {
    // First, while the commands that it started are still its descendants.
    if (!this.#contained) this.#sweep();
    if (this.child.pid) signal(-this.child.pid, "SIGKILL");
  }

  /** Once it has exited: ends what it left running, and waits for the last of its output. */
  async clear(): Promise<void> {
    const closes = (ms: number): Promise<boolean> => Promise.race([this.#closed, sleep(ms, false, { ref: false })]);
    if (!this.#contained || !(await closes(250))) this.#sweep();
    await closes(1000);
    this.child.stdout.destroy();
    this.child.stderr.destroy();
  }

  #sweep(): void {
    killSurvivors(basename(this.#folder), this.#folder);
  }
}
