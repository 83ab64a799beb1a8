import { InputError, type Problem } from "../util/errors.ts";
import type { Located, Path } from "./yaml.ts";

const MOST_SHOWN = 200;

/** Gathers the mistakes of a trial file and of the files that it names, so that all are told at once. */
export class Mistakes {
  readonly #problems = new Map<string, Problem>();
  /** Where in the trial each other file stands, latest first. */
  readonly #files: { at: Path; located: Located }[] = [];

  get count(): number {
    return this.#problems.size;
  }

  /** From now on, paths under `at` are placed in `located`. */
  include(at: Path, located: Located): void {
    this.#files.unshift({ at, located });
    this.add(...located.problems);
  }

  readonly report = (path: Path, message: string): void => {
    const file = this.#files.find(({ at }) => at.every((step, index) => path[index] === step));
    this.add({ place: file?.located.place(path.slice(file.at.length)) ?? "trial", message });
  };

  add(...problems: readonly Problem[]): void {
    for (const problem of problems) this.#problems.set(`${problem.place} ${problem.message}`, problem);
  }

  /** Runs `read`, and keeps what is wrong with its input for later. */
  attempt<T>(read: () => T): T | null {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(...error.problems);
      return null;
    }
  }

  throwIfAny(): void {
    if (this.count === 0) return;
    const byPlace = new Intl.Collator("en", { numeric: true });
    const sorted = [...this.#problems.values()].sort((a, b) => byPlace.compare(a.place, b.place));
    const rest =
      sorted.length > MOST_SHOWN ? [{ place: "...", message: `and ${sorted.length - MOST_SHOWN} more.` }] : [];
    throw new InputError(...sorted.slice(0, MOST_SHOWN), ...rest);
  }
}
