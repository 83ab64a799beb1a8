// The hook by which a host with no `wire` traits waits for a look before each tool call. Such a host's requests cannot
// be held, since we may not know where it sends them.
import { closeSync, constants, openSync, writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { shellQuote } from "../util/text.ts";
import type { RunDirs } from "./run-dirs.ts";
import type { Scratch } from "./scratch.ts";

export interface EditHook {
  /** The shell command that the host must run before each tool call. */
  command: string;
  /** Calls `onAsk` whenever the hook runs. The waiting tool calls go ahead only if it returns true. */
  listen(onAsk: () => boolean): void;
  close(): void;
}

/** The hook writes to one pipe, and waits on another. A call can start 3 ms after a turn ends, too soon for polling. */
export async function openEditHook({ real, seen }: RunDirs, scratch: Scratch): Promise<EditHook> {
  await scratch.exec("mkfifo", [join(real.hook, "ask"), join(real.hook, "go")]);
  const [ask, go, script] = ["ask", "go", "look"].map((name) => shellQuote(join(seen.hook, name)));
  writeFileSync(join(real.hook, "look"), `cat >/dev/null\necho >${ask} && read -r line <${go}\nexit 0\n`);
  // Both pipes are opened for writing too, so that neither closes when one run of the hook ends.
  const open = (name: string): number => openSync(join(real.hook, name), constants.O_RDWR | constants.O_NONBLOCK);
  const [asks, answers] = [new Socket({ fd: open("ask"), writable: false }), open("go")];
  return {
    command: `/bin/sh ${script}`,
    listen(onAsk) {
      asks.on("data", (lines: Buffer) => {
        try {
          if (onAsk()) writeSync(answers, "\n".repeat(lines.length));
        } catch {
          // The pipe is full: something other than the hook is asking, and nothing waits for an answer.
        }
      });
    },
    close() {
      asks.destroy();
      closeSync(answers);
    },
  };
}
