// Collects the mistakes in a trial file and in the files that it names, so that all are reported at once.
import { errorCode, InputError, type Problem } from "../util/errors.ts";
import type { Located, Path } from "./yaml.ts";

const MOST_SHOWN = 200;

interface IncludedFile {
  at: Path;
  located: Located;
}

const toKey = ({ place, message }: Problem): string => `${place} ${message}`;

export class Mistakes {
  readonly #problems = new Map<string, Problem>();
  /** The files that were read, latest first, each with the path in the trial at which it was included. */
  readonly #files: IncludedFile[] = [];

  get count(): number {
    return this.#problems.size;
  }

  /** Registers a file, so that a mistake under `at` is reported at its line in that file. */
  include(at: Path, located: Located): void {
    this.#files.unshift({ at, located });
    this.add(...located.problems);
  }

  /**
   * A mistake that aliases copy is kept once, at the line where it is written. If it is a mistake only in a copy, the
   * message names the alias too.
   */
  readonly report = (path: Path, message: string): void => {
    const [place, file] = [this.findPlace(path), this.#findFile(path)];
    const alias = file?.located.findAlias?.(path.slice(file.at.length));
    const key = toKey({ place, message });
    if (!alias) this.add({ place, message });
    else if (!this.#problems.has(key))
      this.#problems.set(key, { place, message: `${message} This is about the copy that ${alias} makes.` });
  };

  #findFile(path: Path): IncludedFile | undefined {
    return this.#files.find(({ at }) => at.every((step, index) => path[index] === step));
  }

  findPlace(path: Path): string {
    const file = this.#findFile(path);
    return file?.located.place(path.slice(file.at.length)) ?? "trial";
  }

  add(...problems: readonly Problem[]): void {
    for (const problem of problems) this.#problems.set(toKey(problem), problem);
  }

  /** Runs `read`, and keeps the problems of any InputError for later. */
  attempt<T>(read: () => T): T | null {
    return catchInputError(read, ({ problems }) => this.add(...problems));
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

/** Runs `read`. If that throws an InputError, passes it to `onError` and returns null. */
export function catchInputError<T>(read: () => T, onError?: (error: InputError) => void): T | null {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onError?.(error);
    return null;
  }
}

/** Runs `read`. Returns null if what it reads is invalid, or the file system refuses it. */
export function unlessUnreadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError || errorCode(error)) return null;
    throw error;
  }
}
