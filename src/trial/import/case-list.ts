// Collects the cases of a format that is one list of prompts, with each row's place and what was not carried over.
import { dirname } from "node:path";
import { clip } from "../../util/text.ts";
import { slugify } from "../cases.ts";
import { Mistakes } from "../mistakes.ts";
import type { CaseInput } from "../schema/case.ts";
import { buildGeneralLoss, type Imported, type Uncarried } from "./imported.ts";
import { toRelativePath } from "./locate.ts";

/** Makes a valid name from another tool's id or category, which may hold characters that a name may not. */
export const toListName = (given: string): string => clip(given.replace(/[,\p{Cc}]/gu, " "), 100);

export class CaseList {
  readonly mistakes = new Mistakes();
  readonly uncarried: Uncarried[] = [];
  /** The folder that the cases' paths are relative to. */
  readonly base: string;
  readonly #path: string;
  readonly #skill: string | null;
  readonly #cases: { one: CaseInput; place: string }[] = [];
  readonly #ids = new Map<string, number>();
  readonly #triggers = new Map<unknown, { should: boolean | undefined; place: string }>();

  constructor(path: string, skill: string | null) {
    this.#path = path;
    this.#skill = skill;
    this.base = dirname(path);
  }

  /** Returns an id that is not yet taken. Other tools do not validate ids, so one may be missing or used twice. */
  reserveId(given: string, prompt: string): string {
    const wanted = toListName(given) || slugify(prompt);
    let id = wanted;
    while (this.#ids.has(id)) {
      const count = (this.#ids.get(wanted) ?? 1) + 1;
      this.#ids.set(wanted, count);
      id = `${wanted}-${count}`;
    }
    this.#ids.set(id, 1);
    return id;
  }

  /** A repeated prompt that only tests triggering is added once, as in the tools that use these files. */
  add(one: CaseInput, place: string): void {
    const isTrigger = !one.checks && !one.files;
    const earlier = isTrigger && this.#triggers.get(one.prompt);
    if (!earlier) {
      this.#cases.push({ one, place });
      if (isTrigger) this.#triggers.set(one.prompt, { should: one.should_trigger, place });
    } else if (earlier.should === one.should_trigger) {
      this.uncarried.push(buildGeneralLoss(place, `It repeats ${earlier.place}, and is run once.`));
    } else {
      this.mistakes.add({
        place,
        message: `${earlier.place} has the same prompt, and expects the opposite. Remove one.`,
      });
    }
  }

  /** `top` is the file's own place. */
  finish(format: string, top: string): Imported {
    if (this.#cases.length + this.mistakes.count === 0)
      this.mistakes.add({ place: top, message: "has no prompts. Add at least one." });
    this.mistakes.throwIfAny();
    const cases = this.#cases.map(({ one }) => one);
    return {
      format,
      file: { ...(this.#skill && { skill: toRelativePath(this.base, this.#skill) }), cases },
      base: this.base,
      place: ([key, index]) => (key === "cases" && this.#cases[Number(index)]?.place) || top,
      uncarried: this.uncarried,
      withheld: [this.#path],
    };
  }
}
