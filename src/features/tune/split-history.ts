// Stores, for a project, which prompts were trained on, and which tunings each held-out prompt has tested.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { makeIgnoredFolder, writeAtomically } from "../../util/atomic-write.ts";
import { fields, formatJsonFile, list, parseJson } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { type FixedPrompt, groupNearDuplicates, normalizeWords, type SplitCase } from "./split.ts";

interface HistoryEntry extends FixedPrompt {
  skill: string;
  /** The ids of the tunings whose winner it tested. */
  tested: string[];
}

export class SplitHistory {
  readonly #path: string;
  readonly #skill: string;

  /** `project` is the trial file's folder. */
  constructor(project: string | null, skill: string) {
    this.#path = resolve(project ?? ".", DEFAULT_FOLDER, "tuned.json");
    this.#skill = skill;
  }

  get settled(): HistoryEntry[] {
    return this.#read().filter(({ skill }) => skill === this.#skill);
  }

  /** Lists the held-out cases that have already tested another tuning, themselves or through a near-duplicate. */
  listReused(cases: readonly SplitCase[], tuning: string): SplitCase[] {
    const earlier = this.settled.filter(({ tested }) => tested.some((id) => id !== tuning));
    const groups = groupNearDuplicates([...earlier, ...cases].map(({ prompt }) => prompt)).slice(earlier.length);
    return cases.filter(({ side }, index) => side === "held-out" && (groups[index] ?? 0) < earlier.length);
  }

  /** Records each case's side. With `tuning`, it also records that the held-out cases are about to test that tuning. */
  record(cases: readonly SplitCase[], tuning: string | null): void {
    const toKey = (skill: string, prompt: string): string => `${skill}\n${normalizeWords(prompt)}`;
    const all = new Map(this.#read().map((one) => [toKey(one.skill, one.prompt), one]));
    for (const { prompt, side } of cases) {
      const key = toKey(this.#skill, prompt);
      const tested = distinct([...(all.get(key)?.tested ?? []), side === "held-out" ? tuning : null]);
      all.set(key, { skill: this.#skill, prompt, side: all.get(key)?.side === "training" ? "training" : side, tested });
    }
    makeIgnoredFolder(dirname(this.#path));
    writeAtomically(this.#path, formatJsonFile([...all.values()]), { flush: true });
  }

  /** A damaged file counts as an empty history. */
  #read(): HistoryEntry[] {
    const stored = list(existsSync(this.#path) ? parseJson(readFileSync(this.#path, "utf8")) : null);
    return stored.filter(
      (one): one is HistoryEntry => typeof fields(one).prompt === "string" && Array.isArray(fields(one).tested),
    );
  }
}
