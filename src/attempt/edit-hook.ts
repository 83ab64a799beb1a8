// Compares the workspace with its start before each tool call, by way of a hook that the host runs and waits for.
import { closeSync, constants, openSync, writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Look } from "../model/job.ts";
import type { Tree } from "../snapshot/tree.ts";
import type { Trace } from "../trace/trace.ts";
import { shellQuote } from "../util/text.ts";
import { EditFinder, type FinalChange } from "./edit-finder.ts";
import type { RunDirs } from "./run-dirs.ts";

const PATHS_IN_A_LOOK = 20;

/**
 * Our end of the hook. The next turn's calls can start 3 ms after a turn ends, so no outside observer is quick enough.
 * Instead the hook writes to one pipe and waits on another while we look. The looks stay out of the agent's reach.
 */
export class EditHook {
  readonly looks: Look[] = [];
  readonly #finder: EditFinder;
  /** The shell command that the host must run before each tool call. */
  readonly command: string;
  readonly #asks: Socket;
  readonly #go: number;
  #hasSkipped = false;

  /** `startWithGit` is the workspace's starting tree, including its .git folder. */
  constructor(dirs: RunDirs, host: Host, startWithGit: Tree) {
    const { real, seen } = dirs;
    const script = join(real.hook, "look");
    const [ask, go] = ["ask", "go"].map((name) => shellQuote(join(seen.hook, name)));
    writeFileSync(script, `cat >/dev/null\necho >${ask} && read -r line <${go}\nexit 0\n`);
    this.command = `/bin/sh ${shellQuote(join(seen.hook, "look"))}`;
    this.#finder = new EditFinder(dirs, startWithGit, script, host.workspaceFiles);
    // Both pipes are opened for writing too, so that neither closes when one run of the hook ends.
    const open = (name: string): number => openSync(join(real.hook, name), constants.O_RDWR | constants.O_NONBLOCK);
    this.#asks = new Socket({ fd: open("ask"), writable: false });
    this.#go = open("go");
  }

  /** Calls `onAsk` whenever the hook runs. The waiting tool calls go ahead only if it returns true. */
  listen(onAsk: () => boolean): void {
    this.#asks.on("data", (asks: Buffer) => {
      try {
        if (onAsk()) writeSync(this.#go, "\n".repeat(asks.length));
      } catch {
        // The pipe is full: something other than the hook is asking, and nothing waits for an answer.
      }
    });
  }

  takeLook(): void {
    const at = Date.now();
    const { changed, prepared } = this.#finder.findSoFar(PATHS_IN_A_LOOK);
    this.#addLook({ at, changed, ...(prepared.length > 0 && { prepared }), final: false });
  }

  /** Notes that a tool call went ahead without a look. */
  skipLook(): void {
    this.#hasSkipped = true;
  }

  /** Takes the look after the host has ended. One walk finds the edits and, if `wantsAll`, every other difference. */
  takeFinalLook(trace: Trace, wantsAll: boolean): FinalChange {
    const at = Date.now();
    const change = this.#finder.findFinal(trace, wantsAll);
    const paths = change.edits.slice(0, PATHS_IN_A_LOOK).map(({ path }) => path);
    const changed = paths.length > 0 ? paths : this.#finder.findBranchEdits();
    const worktrees = [...this.#finder.innerWorktrees];
    this.#addLook({ at, changed, ...(worktrees.length > 0 && { worktrees }), final: true });
    return change;
  }

  #addLook(look: Look): void {
    this.looks.push({ ...look, ...(this.#hasSkipped && { late: true }) });
    this.#hasSkipped = false;
  }

  close(): void {
    this.#asks.destroy();
    closeSync(this.#go);
  }
}
