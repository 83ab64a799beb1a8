// Notices when a run changes files that it must leave alone, such as the user's checkout or a host's settings.

import { existsSync, fstatSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findOwnHome, getCacheFolder, listLinkTargets } from "../attempt/user.ts";
import { allHosts } from "../hosts/registry.ts";
import { DEFAULT_FOLDER } from "../results/default-folder.ts";
import { hashBytes } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { distinct } from "../util/lists.ts";
import { expandHome, findCheckout, isWithin, realPath } from "../util/paths.ts";

/** Larger files and installed packages are compared by size, inode and ctime, which no program can set back. */
const HASHED_BYTES = 1024 * 1024;
/** The guarded parts of .git. Editors and shell prompts rewrite the rest, such as the index, in the background. */
const GIT_PARTS = /\/\.git\/(HEAD|config|hooks|refs|refs\/(heads|tags|stash))$/;

/** Compares the guarded files with their state at the start. Ignored and untracked files count too. */
export class Guard {
  readonly #roots: () => string[];
  readonly #skipped: ReadonlySet<string>;
  readonly #ownOutput = new Set<string>();
  readonly #start: Map<string, { stamp: string; content: string }>;
  #dueAt = 0;

  /** Returns null if runs cannot write outside their own folders and the trial asks for no guard. */
  static create(plan: Plan, isConfined: boolean, skipped: readonly string[]): Guard | null {
    const { user, trial, guard, folder, sources } = plan;
    const isExposed = !isConfined || trial.home === "own";
    if (!isExposed && guard.length === 0) return null;
    const isTooBroad = (path: string): boolean =>
      isWithin(realPath(user.home), path) || /^(\/private|\/var)*\/tmp$/.test(path);
    const checkouts = [...(folder ? [realPath(folder)] : []), ...sources.folders].flatMap(
      (path) => [findCheckout(path), path].find((candidate) => candidate && !isTooBroad(candidate)) ?? [],
    );
    // The roots are listed again at each comparison, so that a new settings file is noticed too.
    const roots = (): string[] => {
      const settings = allHosts().flatMap((host) => findOwnHome(host, user)?.settings ?? []);
      return [...guard.map(realPath), ...checkouts, ...settings, ...listLinkTargets(settings)];
    };
    const opened = trial.sandbox.write
      .map((path) => expandHome(path, user.home))
      .filter((path) => !guard.includes(path));
    return new Guard(roots, [...skipped, ...opened, getCacheFolder(user)]);
  }

  constructor(roots: () => string[], skipped: readonly string[]) {
    this.#roots = roots;
    this.#skipped = new Set(skipped.map(realPath));
    // Our own output is not guarded, since `skilltrial run > log` may write it into the checkout.
    for (const descriptor of [1, 2]) this.#ownOutput.add(getFileId(fstatSync(descriptor)));
    this.#start = new Map(
      [...this.#walk()].map(([path, stats]) => [path, { stamp: getStamp(stats), content: hashContent(path, stats) }]),
    );
  }

  /** As `findChange`, but it skips calls so that walking a large checkout takes at most a tenth of the time. */
  findChangeIfDue(): string | null {
    const began = performance.now();
    if (began < this.#dueAt) return null;
    const change = this.findChange();
    this.#dueAt = began + 10 * (performance.now() - began);
    return change;
  }

  /** Describes the first path that differs from the start, or returns null. */
  findChange(): string | null {
    const now = this.#walk();
    for (const [path, stats] of now) {
      const before = this.#start.get(path);
      if (!before) return `${path} was created`;
      if (before.stamp !== getStamp(stats) && before.content !== hashContent(path, stats)) return `${path} was changed`;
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
        else if (!this.#ownOutput.has(getFileId(stats))) found.set(path, stats);
      } catch {
        // A path that cannot be read counts as absent.
      }
    };
    const roots = distinct(this.#roots()).filter((root) => existsSync(root));
    for (const root of roots) visit(root);
    return found;
  }
}

const getFileId = ({ dev, ino }: Stats): string => `${dev} ${ino}`;
const getStamp = ({ size, ino, ctimeMs }: Stats): string => `${size} ${ino} ${ctimeMs}`;

function hashContent(path: string, stats: Stats): string {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(path);
    const isHashed = stats.isFile() && stats.size <= HASHED_BYTES && !path.includes("/node_modules/");
    return isHashed ? `${stats.mode} ${hashBytes(readFileSync(path))}` : getStamp(stats);
  } catch {
    return getStamp(stats);
  }
}
