import { dirname, join } from "node:path";
import { checkoutOf, isWithin, realPath } from "../model/paths.ts";

/** Keeps what is for graders alone out of the snapshots that agents are given. All paths are real ones. */
export class Withheld {
  readonly #paths = new Set<string>();
  readonly #known: ReadonlySet<string>;
  /** The folders that agents' snapshots were taken of, and what links in them led to. */
  readonly #roots = new Set<string>();
  readonly #linked = new Set<string>();

  /** `known` is what an earlier reading of the trial found `exposed`. */
  constructor(known: readonly string[]) {
    this.#known = new Set(known);
  }

  add(path: string): void {
    this.#paths.add(path);
  }

  /** Asked of each path in a snapshot of `root` for an agent. A `root` that is itself withheld was given on purpose. */
  bars(path: string, root: string): boolean {
    if (isWithin(path, root)) this.#roots.add(root);
    else this.#linked.add(path);
    if (this.#known.size === 0) return false;
    for (let part = path; !isWithin(root, part); part = dirname(part)) if (this.#known.has(part)) return true;
    return false;
  }

  /** What a snapshot may hold, since it was taken before the path was known to be withheld. */
  get exposed(): string[] {
    const [roots, linked] = [[...this.#roots], [...this.#linked]];
    return [...this.#paths].filter(
      (path) =>
        roots.some((root) => root !== path && isWithin(path, root)) || linked.some((one) => isWithin(one, path)),
    );
  }

  /** A withheld path that a run could read if the sandbox opened `opened`, in the git history around it too. */
  reachedBy(opened: string): string | undefined {
    const real = realPath(opened);
    return [...this.#paths].find((path) => {
      const checkout = checkoutOf(path);
      return isWithin(path, real) || isWithin(real, path) || (checkout && isWithin(real, join(checkout, ".git")));
    });
  }
}
