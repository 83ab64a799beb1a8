// A temporary copy of a checkout as it was at a commit, from which a trial can be loaded as it was then.
import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { isWithin, realPath } from "../util/paths.ts";
import { tryLstat } from "./folder.ts";
import { git, plainGitEnv, userGitEnv } from "./git.ts";
import { removeFolder } from "./tree.ts";

export class PastCheckout {
  readonly root: string;
  readonly commit: string;
  /** The real paths that differ from the commit, whether or not they are committed or tracked. */
  readonly changed: readonly string[];
  readonly #ignored: Set<string>;
  /** The copy is at the checkout's own path under this folder, so that folders keep their names. */
  readonly #prefix: string;

  constructor(root: string, commit: string) {
    this.root = root;
    this.commit = commit;
    const others = ["ls-files", "-z", "--others", "--exclude-standard"];
    const edited = this.#list("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", commit, "--");
    this.changed = [...edited, ...this.#list(...others)].map((path) => resolve(root, path));
    this.#ignored = new Set(this.#list(...others, "--ignored", "--directory").map((path) => resolve(root, path)));
    this.#prefix = realPath(mkdtempSync(join(tmpdir(), "skilltrial-past-")));
    try {
      this.#writeRepository();
      this.#writeFiles(edited);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Returns where a path is in the copy. A path outside the checkout stays as it is. */
  toPast(path: string): string {
    if (isWithin(realPath(path), this.#prefix + this.root)) return path;
    const real = realPath(this.toPresent(path));
    return isWithin(real, this.root) ? this.#prefix + real : this.toPresent(path);
  }

  /** Rewrites every path of the copy in a text as the path in the checkout. */
  toPresent(text: string): string {
    return text.replaceAll(this.#prefix, "");
  }

  /**
   * Adds the files that git ignores, such as `node_modules`. Git has no history of them, so they are taken to be
   * unchanged. They are copied if they lie inside one of the `copied` folders, and linked if they hold one of the
   * `opened` paths.
   */
  addIgnored(copied: readonly string[], opened: readonly string[], isWanted: (path: string) => boolean): void {
    for (const path of this.#ignored) {
      const target = this.#prefix + path;
      if (tryLstat(target)) continue;
      if (copied.some((folder) => folder !== path && isWithin(path, folder)) && isWanted(path)) this.#copy(path);
      else if (opened.some((one) => isWithin(one, path))) {
        mkdirSync(dirname(target), { recursive: true });
        symlinkSync(path, target);
      }
    }
  }

  close(): void {
    removeFolder(this.#prefix);
  }

  #ask(...args: string[]): string {
    return git(this.root, ["-c", "core.fsmonitor=false", ...args]).toString();
  }

  #list(...args: string[]): string[] {
    return this.#ask(...args)
      .split("\0")
      .filter(Boolean);
  }

  #copy(path: string): void {
    const filter = (source: string): boolean => basename(source) !== ".git" && isCopyable(source);
    cpSync(path, this.#prefix + path, { recursive: true, verbatimSymlinks: true, filter });
  }

  /** A trial may name a `ref`. The copy has the checkout's objects and refs, with its own branch at the commit. */
  #writeRepository(): void {
    const [copy, ask] = [this.#prefix + this.root, (...args: string[]): string => this.#ask(...args).trim()];
    mkdirSync(copy, { recursive: true });
    const format = ask("rev-parse", "--show-object-format");
    git(copy, ["init", "--quiet", "--template=", `--object-format=${format}`], { env: plainGitEnv() });
    const refs = ask("for-each-ref", `--format=%(if)%(HEAD)%(then)${this.commit}%(else)%(objectname)%(end) %(refname)`);
    const objects = resolve(this.root, ask("rev-parse", "--git-path", "objects"));
    const files = { HEAD: this.commit, "packed-refs": refs, "objects/info/alternates": objects };
    for (const [name, text] of Object.entries(files)) if (text) writeFileSync(join(copy, ".git", name), `${text}\n`);
  }

  /** Unchanged files are copied from the working tree, so that line ends and Git LFS make no false difference. */
  #writeFiles(edited: readonly string[]): void {
    // Git's diff passes over a file that is marked `assume-unchanged` or `skip-worktree`.
    const unwatched = this.#list("ls-files", "-z", "-v").flatMap((line) => (line[0] === "H" ? [] : line.slice(2)));
    const stale = new Set([...edited, ...unwatched]);
    const restored: string[] = [];
    for (const path of this.#list("ls-tree", "-r", "-z", "--name-only", this.commit)) {
      if (!stale.has(path)) this.#copy(join(this.root, path));
      else restored.push(path);
    }
    const index = join(this.#prefix + this.root, ".git", "index");
    const env = { ...userGitEnv(), GIT_INDEX_FILE: index };
    const settings = ["core.fsmonitor", "core.splitIndex", "core.sparseCheckout"].flatMap((key) => [
      "-c",
      `${key}=false`,
    ]);
    git(this.root, [...settings, "read-tree", this.commit], { env });
    const input = restored.map((path) => `${path}\0`).join("");
    const prefix = `--prefix=${this.#prefix + this.root}/`;
    git(this.root, [...settings, "checkout-index", "--force", prefix, "-z", "--stdin"], { env, input });
  }
}

function isCopyable(path: string): boolean {
  const stats = tryLstat(path);
  return stats !== undefined && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink());
}
