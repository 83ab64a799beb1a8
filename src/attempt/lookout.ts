import { closeSync, constants, openSync, writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Look } from "../model/job.ts";
import { shellWord } from "../model/text.ts";
import type { Tree } from "../snapshot/tree.ts";
import { type Difference, Witness } from "../snapshot/witness.ts";
import type { Room } from "./room.ts";

const PATHS_IN_A_LOOK = 20;

/**
 * Our end of the hook. The next turn's calls can start 3 ms after a turn ends, so no outside observer is quick enough.
 * Instead the host's hook asks through one pipe and waits on another while we look. The log is beyond the agent's reach.
 */
export class Lookout {
  readonly looks: Look[] = [];
  readonly #witness: Witness;
  /** For the final change, which holds more than edits. */
  readonly #whole: Witness;
  /** For the host to run before each call. */
  readonly command: string;
  readonly #asks: Socket;
  readonly #go: number;
  #hasPassed = false;

  /** `all` is what the workspace began as, with its .git. */
  constructor({ real, seen, start }: Room, host: Host, all: Tree) {
    const script = join(real.hook, "look");
    const [ask, go] = ["ask", "go"].map((name) => shellWord(join(seen.hook, name)));
    writeFileSync(script, `cat >/dev/null\necho >${ask} && read -r line <${go}\nexit 0\n`);
    this.command = `/bin/sh ${shellWord(join(seen.hook, "look"))}`;
    this.#witness = new Witness(real.workspace, start, script, host.workspaceFiles);
    this.#whole = new Witness(real.workspace, all, script, host.workspaceFiles, true);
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
    this.#note(Date.now(), this.#witness.compare(PATHS_IN_A_LOOK), false);
  }

  /** A call goes ahead with no look. */
  pass(): void {
    this.#hasPassed = true;
  }

  /** After the host has ended. One walk finds the edits and, if `whole`, all else that differs. */
  lastLook(whole: boolean): { edits: Difference[]; all: Difference[] | null } {
    const at = Date.now();
    const all = whole ? this.#whole.compare() : null;
    const edits = all ? this.#witness.among(all) : this.#witness.compare();
    this.#note(at, edits.slice(0, PATHS_IN_A_LOOK), true);
    return { edits, all };
  }

  #note(at: number, differences: readonly Difference[], final: boolean): void {
    this.looks.push({
      at,
      changed: differences.map(({ path }) => path),
      final,
      ...(this.#hasPassed && { late: true }),
    });
    this.#hasPassed = false;
  }

  close(): void {
    this.#asks.destroy();
    closeSync(this.#go);
  }
}
