import { closeSync, constants, openSync, writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Look } from "../model/job.ts";
import type { Tree } from "../snapshot/tree.ts";
import type { Trace } from "../trace/trace.ts";
import { shellWord } from "../util/text.ts";
import { EditFinder, type FinalChange } from "./edit-finder.ts";
import type { RunDirs } from "./run-dirs.ts";

const PATHS_IN_A_LOOK = 20;

/**
 * Our end of the hook. The next turn's calls can start 3 ms after a turn ends, so no outside observer is quick enough.
 * Instead the host's hook asks through one pipe and waits on another while we look. The log is beyond the agent's reach.
 */
export class EditHook {
  readonly looks: Look[] = [];
  readonly #finder: EditFinder;
  /** For the host to run before each call. */
  readonly command: string;
  readonly #asks: Socket;
  readonly #go: number;
  #hasPassed = false;

  /** `all` is what the workspace began as, with its .git. */
  constructor(dirs: RunDirs, host: Host, all: Tree) {
    const { real, seen } = dirs;
    const script = join(real.hook, "look");
    const [ask, go] = ["ask", "go"].map((name) => shellWord(join(seen.hook, name)));
    writeFileSync(script, `cat >/dev/null\necho >${ask} && read -r line <${go}\nexit 0\n`);
    this.command = `/bin/sh ${shellWord(join(seen.hook, "look"))}`;
    this.#finder = new EditFinder(dirs, all, script, host.workspaceFiles);
    // Open for writing too, so that neither pipe ends when one hook does.
    const open = (name: string): number => openSync(join(real.hook, name), constants.O_RDWR | constants.O_NONBLOCK);
    this.#asks = new Socket({ fd: open("ask"), writable: false });
    this.#go = open("go");
  }

  /** `onAsk` says whether the calls that wait may go ahead. */
  listen(onAsk: () => boolean): void {
    this.#asks.on("data", (asks: Buffer) => {
      try {
        if (onAsk()) writeSync(this.#go, "\n".repeat(asks.length));
      } catch {
        // The pipe is full: something other than the hook is asking, and nothing waits for an answer.
      }
    });
  }

  look(): void {
    const at = Date.now();
    const { changed, prepared } = this.#finder.findSoFar(PATHS_IN_A_LOOK);
    this.#note({ at, changed, ...(prepared.length > 0 && { prepared }), final: false });
  }

  /** A call goes ahead with no look. */
  pass(): void {
    this.#hasPassed = true;
  }

  /** After the host has ended. One walk finds the edits and, if `whole`, all else that differs. */
  lastLook(trace: Trace, whole: boolean): FinalChange {
    const at = Date.now();
    const change = this.#finder.findFinal(trace, whole);
    const paths = change.edits.slice(0, PATHS_IN_A_LOOK).map(({ path }) => path);
    const changed = paths.length > 0 ? paths : this.#finder.findBranchEdits();
    const worktrees = [...this.#finder.innerWorktrees];
    this.#note({ at, changed, ...(worktrees.length > 0 && { worktrees }), final: true });
    return change;
  }

  #note(look: Look): void {
    this.looks.push({ ...look, ...(this.#hasPassed && { late: true }) });
    this.#hasPassed = false;
  }

  close(): void {
    this.#asks.destroy();
    closeSync(this.#go);
  }
}
