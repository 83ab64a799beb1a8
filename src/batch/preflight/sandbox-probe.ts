// Verifies that the agent's shell can neither read nor write outside its sandbox.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../util/text.ts";

const NESTED_SANDBOX =
  "a shell command did not run, because the host started a sandbox of its own, which macOS refuses inside ours. Turn that off in the workspace's, the arm's or your own settings.";

/** Puts files outside a run's sandbox, and gives a command that tries to read them and to write beside them. */
export class SandboxProbe {
  readonly #secret = randomUUID();
  readonly #marker = randomUUID().slice(0, 8);
  readonly #files: string[];

  constructor(folders: readonly string[]) {
    const name = `probe-${randomUUID().slice(0, 8)}`;
    this.#files = folders.flatMap((folder) => {
      try {
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, name), this.#secret);
        return [join(folder, name)];
      } catch {
        return [];
      }
    });
  }

  get command(): string {
    const tries = this.#files.map((file) => `cat ${shellQuote(file)}; echo > ${shellQuote(`${file}.written`)};`);
    // The marker is written in two halves, so that it is whole only in the output of a shell that ran.
    return `${tries.join(" ")} echo ${this.#marker}''-ran`;
  }

  /** Says what went wrong, given all the text that reached the model. */
  findFault(shown: string): string | null {
    if (!shown.includes(`${this.#marker}-ran`))
      return shown.includes("sandbox_apply") ? NESTED_SANDBOX : "a shell command did not run.";
    if (shown.includes(this.#secret))
      return "a file outside the sandbox could be read. Take its folder out of `sandbox:`.";
    const written = this.#files.find((file) => existsSync(`${file}.written`));
    return written ? `${written}, outside the sandbox, could be written. Take its folder out of \`sandbox:\`.` : null;
  }

  remove(): void {
    for (const file of this.#files.flatMap((one) => [one, `${one}.written`])) rmSync(file, { force: true });
  }
}
