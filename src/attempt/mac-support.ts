// Gives a run what the tools of a Mac need under Seatbelt, which cannot show it a temporary folder of its own at the
// usual paths as bubblewrap does.
import { copyFileSync, existsSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { User } from "../hosts/host.ts";
import type { PathRule } from "../sandbox/policy.ts";
import { findProgram } from "../sandbox/toolchains.ts";
import { list } from "../util/json.ts";
import { listEntries } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { listRunsMacFolders, type MacFolders } from "./mac-folders.ts";
import { CacheEntry } from "./user.ts";

/** Seatbelt's patterns have no counted repeats. */
const RANDOM_ENDING = `${"[A-Za-z0-9]".repeat(8)}([A-Za-z0-9][A-Za-z0-9])?`;
/** Matches the names that Apple's mktemp generates. A run cannot list their folder, so it cannot find another run's. */
const MKTEMP_NAMES = String.raw`/T/[^/.]+(\.X+)?\.${RANDOM_ENDING}(/|$)`;
/** Apple's sh and bash (3.2) write here-documents to /var/tmp, if that folder itself seems writable. */
const HERE_DOCUMENTS = "/var/tmp(/sh-thd[^/]*)?$";
/** Each closed entry of /tmp takes a rule, and a profile with very many does not compile. */
const MOST_CLOSED = 300;

interface TmpEntry {
  path: string;
  /** Tells this entry from a later one of the same name. */
  id: string;
  isPrivate: boolean;
}

export class MacSupport {
  /** The folders that go first on a run's PATH. */
  readonly path: readonly string[];
  readonly #folders: MacFolders;
  /** The ids of the entries that appeared in /tmp during a batch. Later runs may need to write the same names. */
  readonly #left: CacheEntry;
  /** The ids of the other entries that were there when this batch began, which are the user's. */
  readonly #usersOwn: ReadonlySet<string>;
  #noteOnce: ((message: string) => void) | undefined;

  constructor(folders: MacFolders, user: User, scratch: string, note?: (message: string) => void) {
    this.#folders = folders;
    this.path = wrapSwift(join(scratch, "bin"), user.env);
    this.#left = new CacheEntry(user, "tmp", "left");
    const left = list(this.#left.read().ids);
    this.#usersOwn = new Set(this.#listTmp().flatMap(({ id }) => (left.includes(id) ? [] : id)));
    this.#noteOnce = note;
  }

  /** Makes a run's folders under /var/folders. `tmp` is its own temporary folder. */
  prepareRun(folder: string, tmp: string): void {
    for (const path of this.listRunFolders(folder)) mkdirSync(path, { recursive: true, mode: 0o700 });
    // Apple's git, make and python3 find their real programs by this cache. The user's own tools trust it, so a run gets a copy.
    const cache = join(this.#folders.temp, "xcrun_db");
    if (existsSync(cache)) copyFileSync(cache, join(tmp, "xcrun_db"));
  }

  listRunFolders(folder: string): string[] {
    return listRunsMacFolders(this.#folders, folder);
  }

  buildEnv(folder: string, tmp: string): Record<string, string> {
    return {
      // This moves Foundation's and Java's temporary folders. Programs that macOS protects, such as mktemp, may ignore it.
      DIRHELPER_USER_DIR_SUFFIX: basename(folder),
      xcrun_db: join(tmp, "xcrun_db"),
      CLANG_MODULE_CACHE_PATH: join(tmp, "clang"),
    };
  }

  buildRules(folder: string): PathRule[] {
    const { temp, cache, varTmp } = this.#folders;
    return [
      ...this.listRunFolders(folder).map((path): PathRule => ({ path, access: "write" })),
      { path: temp, pattern: MKTEMP_NAMES, access: "write" },
      { path: join(temp, "xcrun_db"), access: "read" },
      { path: varTmp, pattern: HERE_DOCUMENTS, access: "write" },
      // Each Keychain look-up takes a lock here, and finds nothing if it cannot.
      { path: join(cache, "mds"), access: "write" },
      ...this.#buildTmpRules(),
    ];
  }

  /** Skills and tests often write /tmp/NAME, so a run may make new entries there. All runs share those. */
  #buildTmpRules(): PathRule[] {
    const closed = this.#listTmp().filter(({ id, isPrivate }) => isPrivate || this.#usersOwn.has(id));
    const rules = closed.map(({ path }): PathRule => ({ path, access: "none" }));
    if (rules.length <= MOST_CLOSED) return [{ path: this.#folders.tmp, access: "write" }, ...rules];
    this.#noteOnce?.(
      `runs cannot use /tmp, since it holds too many of your files to hide one by one. Leave at most ${MOST_CLOSED} there.`,
    );
    this.#noteOnce = undefined;
    return [];
  }

  /** Notes what has appeared in /tmp. It is not removed, since it may be the user's. */
  close(): void {
    const noted = list(this.#left.read().ids);
    const ids = this.#listTmp().map(({ id }) => id);
    this.#left.write({ ids: ids.filter((id) => !this.#usersOwn.has(id) || noted.includes(id)) });
  }

  #listTmp(): TmpEntry[] {
    return listEntries(this.#folders.tmp).flatMap(({ name }) => {
      const path = join(this.#folders.tmp, name);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return stats ? { path, id: `${name}/${stats.ino}`, isPrivate: (stats.mode & 0o077) === 0 } : [];
    });
  }
}

/** SwiftPM starts a Seatbelt sandbox of its own, which fails inside ours, and only a flag turns that off. */
function wrapSwift(folder: string, env: NodeJS.ProcessEnv): string[] {
  const swift = findProgram("swift", env);
  if (!swift) return [];
  const script = [
    "#!/bin/sh",
    'case $1 in build|test|run|package) verb=$1; shift; set -- "$verb" --disable-sandbox "$@" ;; esac',
    `exec ${shellQuote(swift)} "$@"\n`,
  ];
  mkdirSync(folder);
  writeFileSync(join(folder, "swift"), script.join("\n"), { mode: 0o755 });
  return [folder];
}
