// Compares a run's workspace with its start, at moments when the agent is waiting. The looks are kept out of its reach.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Look } from "../model/job.ts";
import type { Tree } from "../snapshot/tree.ts";
import { findFirstEdit } from "../trace/edits.ts";
import type { Trace } from "../trace/trace.ts";
import { EditFinder, type FinalChange } from "./edit-finder.ts";
import type { RunDirs } from "./run-dirs.ts";

const PATHS_IN_A_LOOK = 20;

export class Looks {
  readonly all: Look[] = [];
  readonly #finder: EditFinder;
  #hasSkipped = false;
  /** The time of the latest look, whether it was taken or skipped. */
  #latest = 0;

  /** `startWithGit` is the workspace's starting tree, including its .git folder. */
  constructor(dirs: RunDirs, host: Host, startWithGit: Tree) {
    const stamp = join(dirs.folder, "stamp");
    writeFileSync(stamp, "");
    this.#finder = new EditFinder(dirs, startWithGit, stamp, host.workspaceFiles);
  }

  /** Takes a look, unless the first edit has been found. No later look can change a verdict. */
  take(trace: Trace, at = Date.now()): void {
    this.#latest = at;
    if (findFirstEdit(trace, this.all)) {
      this.#hasSkipped = true;
      return;
    }
    const { changed, prepared } = this.#finder.findSoFar(PATHS_IN_A_LOOK);
    this.#add({ at, changed, ...(prepared.length > 0 && { prepared }), final: false });
  }

  /** Takes the look after the host has ended. One walk finds the edits and, if `wantsAll`, every other difference. */
  takeFinal(trace: Trace, wantsAll: boolean): FinalChange {
    const at = Math.max(Date.now(), this.#latest);
    const change = this.#finder.findFinal(trace, wantsAll);
    const paths = change.edits.slice(0, PATHS_IN_A_LOOK).map(({ path }) => path);
    const changed = paths.length > 0 ? paths : this.#finder.findBranchEdits();
    const worktrees = [...this.#finder.innerWorktrees];
    this.#add({ at, changed, ...(worktrees.length > 0 && { worktrees }), final: true });
    return change;
  }

  #add(look: Look): void {
    this.all.push({ ...look, ...(this.#hasSkipped && { late: true }) });
    this.#hasSkipped = false;
  }
}
