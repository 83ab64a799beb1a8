import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../model/text.ts";

/** Files outside a run's sandbox, and a command that tries to read them and to write beside them. */
export class Probe {
  readonly #secret = randomUUID();
  readonly #ran = randomUUID().slice(0, 8);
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
    const tries = this.#files.map((file) => `cat ${shellWord(file)}; echo > ${shellWord(`${file}.written`)};`);
    // In two halves, so that only a shell that ran gives the whole.
    return `${tries.join(" ")} echo ${this.#ran}''-ran`;
  }

  /** What went wrong, given all that reached the model. */
  fault(shown: string): string | null {
    if (!shown.includes(`${this.#ran}-ran`)) return "a shell command did not run.";
    if (shown.includes(this.#secret))
      return "a file outside the sandbox could be read. Take its folder out of `sandbox:`.";
    const written = this.#files.find((file) => existsSync(`${file}.written`));
    return written ? `${written}, outside the sandbox, could be written. Take its folder out of \`sandbox:\`.` : null;
  }

  remove(): void {
    for (const file of this.#files.flatMap((one) => [one, `${one}.written`])) rmSync(file, { force: true });
  }
}
