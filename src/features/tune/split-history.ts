// A project remembers which prompts were trained on, and which tunings each held-out one has tested.

import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { fields, jsonText, list, parseJson } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { makeIgnoredFolder, writeWhole } from "../../util/write-whole.ts";
import { groupsOf, type Placed, type Settled, wordsOf } from "./split.ts";

interface Remembered extends Settled {
  skill: string;
  /** The ids of the tunings whose winner it tested. */
  tested: string[];
}

export class Memory {
  readonly #path: string;
  readonly #skill: string;

  /** `project` is the trial file's folder. */
  constructor(project: string | null, skill: string) {
    this.#path = resolve(project ?? ".", DEFAULT_FOLDER, "tuned.json");
    this.#skill = skill;
  }

  get settled(): Remembered[] {
    return this.#read().filter(({ skill }) => skill === this.#skill);
  }

  /** The held-out cases that have tested another tuning than this, as they are now or nearly so. */
  used(cases: readonly Placed[], tuning: string): Placed[] {
    const earlier = this.settled.filter(({ tested }) => tested.some((id) => id !== tuning));
    const groups = groupsOf([...earlier, ...cases].map(({ prompt }) => prompt)).slice(earlier.length);
    return cases.filter(({ side }, index) => side === "held-out" && (groups[index] ?? 0) < earlier.length);
  }

  /** With `tuning`, the held-out cases are about to test it. */
  keep(cases: readonly Placed[], tuning: string | null): void {
    const keyOf = (skill: string, prompt: string): string => `${skill}\n${wordsOf(prompt)}`;
    const all = new Map(this.#read().map((one) => [keyOf(one.skill, one.prompt), one]));
    for (const { prompt, side } of cases) {
      const key = keyOf(this.#skill, prompt);
      const tested = distinct([...(all.get(key)?.tested ?? []), side === "held-out" ? tuning : null]);
      all.set(key, { skill: this.#skill, prompt, side: all.get(key)?.side === "training" ? "training" : side, tested });
    }
    makeIgnoredFolder(dirname(this.#path));
    writeWhole(this.#path, jsonText([...all.values()]), { flush: true });
  }

  /** A damaged file is as good as none. */
  #read(): Remembered[] {
    const stored = list(existsSync(this.#path) ? parseJson(readFileSync(this.#path, "utf8")) : null);
    return stored.filter(
      (one): one is Remembered => typeof fields(one).prompt === "string" && Array.isArray(fields(one).tested),
    );
  }
}
