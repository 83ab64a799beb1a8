import { existsSync, fstatSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { cacheFolder, linkTargets, ownHomeOf } from "../attempt/user.ts";
import { allHosts } from "../hosts/registry.ts";
import { DEFAULT_FOLDER } from "../results/default-folder.ts";
import { digestOf } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { checkoutOf, expandHome, isWithin, realPath } from "../util/paths.ts";

/** Larger files, and installed packages, are known by their size, inode and ctime, which no program can set back. */
const HASHED_BYTES = 1024 * 1024;
/** Editors and prompts rewrite the index and fetch in the background. These change only when someone means it. */
const GIT_PARTS = /\/\.git\/(HEAD|config|hooks|refs|refs\/(heads|tags|stash))$/;

interface Noted {
  stamp: string;
  content: string;
}

/** Notices a change to what runs must leave alone. Ignored and untracked files count. */
export class Guard {
  readonly #roots: () => string[];
  readonly #skipped: ReadonlySet<string>;
  readonly #ownOutput = new Set<string>();
  readonly #start: Map<string, Noted>;
  #dueAt = 0;

  /** Null where runs cannot write outside their own folders and the trial asks for no guard. */
  static for(plan: Plan, isConfined: boolean, skipped: readonly string[]): Guard | null {
    const { user, trial, guard, folder, sources } = plan;
    const isExposed = !isConfined || trial.home === "own";
    if (!isExposed && guard.length === 0) return null;
    const isTooWide = (path: string): boolean =>
      isWithin(realPath(user.home), path) || /^(\/private|\/var)*\/tmp$/.test(path);
    const checkouts = [...(folder ? [realPath(folder)] : []), ...sources.folders].flatMap(
      (path) => [checkoutOf(path), path].find((candidate) => candidate && !isTooWide(candidate)) ?? [],
    );
    // Asked each time, so that a settings file that appears is seen too.
    const roots = (): string[] => {
      const settings = allHosts().flatMap((host) => ownHomeOf(host, user)?.settings ?? []);
      return [...guard.map(realPath), ...checkouts, ...settings, ...linkTargets(settings)];
    };
    const opened = trial.sandbox.write
      .map((path) => expandHome(path, user.home))
      .filter((path) => !guard.includes(path));
    return new Guard(roots, [...skipped, ...opened, cacheFolder(user)]);
  }

  constructor(roots: () => string[], skipped: readonly string[]) {
    this.#roots = roots;
    this.#skipped = new Set(skipped.map(realPath));
    // `skilltrial run > log` in the checkout is no one's misdeed.
    for (const descriptor of [1, 2]) this.#ownOutput.add(identity(fstatSync(descriptor)));
    this.#start = new Map(
      [...this.#walk()].map(([path, stats]) => [path, { stamp: stampOf(stats), content: contentOf(path, stats) }]),
    );
  }

  /** As `change`, but a large checkout is looked at only so often that looking takes a tenth of the time. */
  changeIfDue(): string | null {
    const began = performance.now();
    if (began < this.#dueAt) return null;
    const change = this.change();
    this.#dueAt = began + 10 * (performance.now() - began);
    return change;
  }

  /** The first path that differs from the start, with how. */
  change(): string | null {
    const now = this.#walk();
    for (const [path, stats] of now) {
      const noted = this.#start.get(path);
      if (!noted) return `${path} was created`;
      if (noted.stamp !== stampOf(stats) && noted.content !== contentOf(path, stats)) return `${path} was changed`;
    }
    const gone = [...this.#start.keys()].find((path) => !now.has(path));
    return gone ? `${gone} was removed` : null;
  }

  #walk(): Map<string, Stats> {
    const found = new Map<string, Stats>();
    const visit = (path: string): void => {
      if (this.#skipped.has(path) || [DEFAULT_FOLDER, ".DS_Store"].includes(basename(path))) return;
      if (/\/\.git(\/refs)?$/.test(dirname(path)) && !GIT_PARTS.test(path)) return;
      try {
        const stats = lstatSync(path);
        if (stats.isDirectory()) for (const name of readdirSync(path)) visit(join(path, name));
        else if (!this.#ownOutput.has(identity(stats))) found.set(path, stats);
      } catch {
        // What cannot be read is absent, now or at the start.
      }
    };
    const roots = [...new Set(this.#roots())].filter((root) => existsSync(root));
    for (const root of roots) visit(root);
    return found;
  }
}

const identity = ({ dev, ino }: Stats): string => `${dev} ${ino}`;
const stampOf = ({ size, ino, ctimeMs }: Stats): string => `${size} ${ino} ${ctimeMs}`;

function contentOf(path: string, stats: Stats): string {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(path);
    const isHashed = stats.isFile() && stats.size <= HASHED_BYTES && !path.includes("/node_modules/");
    return isHashed ? `${stats.mode} ${digestOf(readFileSync(path))}` : stampOf(stats);
  } catch {
    return stampOf(stats);
  }
}
