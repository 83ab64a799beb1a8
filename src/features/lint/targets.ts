// Turns the paths, URLs and refs that the user gave into folders on disk, and paths on disk back into the user's terms.
import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { unescape as decoded } from "node:querystring";
import { checkOut, GitError, resolveCommit } from "../../snapshot/git.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { InputError } from "../../util/errors.ts";
import { findCheckout, isWithin, realPath, shortPath } from "../../util/paths.ts";
import { clip } from "../../util/text.ts";
import { stripLogins } from "../../util/url-logins.ts";

const GIT_URL = /^((https?|ssh|git|file):\/\/|git\+|[\w.-]+@[\w.-]+:)/;
/** What a browser's address bar holds for a folder or file on GitHub or GitLab. */
const BROWSED = /^(https:\/\/.+?)(?:\/-)?\/(?:tree|blob)\/([^/]+)(?:\/(.*))?$/;

export const isFetched = (given: string, ref: string | undefined): boolean => ref !== undefined || GIT_URL.test(given);

class MissingPathError extends GitError {}

export class Targets {
  readonly #copies: { key: string; folder: string; shown: string; scratch: string }[] = [];

  open(given: string, ref: string | undefined): string {
    try {
      if (GIT_URL.test(given)) return this.#openRemote(given, ref);
      if (ref !== undefined) return this.#openAtRef(given, ref);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw new InputError({
        place: stripLogins(given),
        message: `cannot be read: ${clip(error.message, 300)}. Check the address and --ref.`,
      });
    }
    if (existsSync(given)) return resolve(given);
    throw new InputError({
      place: given,
      message: "does not exist. Name a skill, a folder of skills, a plugin or a git URL.",
    });
  }

  /** Opens a path as it was at the ref of `--against`. Returns null if it did not exist then. */
  openEarlier(given: string, ref: string): string | null {
    try {
      return GIT_URL.test(given) ? this.#openRemote(given, ref) : this.#openAtRef(given, ref);
    } catch (error) {
      if (error instanceof MissingPathError) return null;
      if (!(error instanceof GitError)) throw error;
      const next =
        GIT_URL.test(given) || findCheckout(realPath(given))
          ? "Check the name, or fetch it first: a clone in CI often holds only one commit"
          : "Leave out --against, or check a folder of a git repository";
      throw new InputError({
        place: "--against",
        message: `${stripLogins(given)} cannot be compared with ${ref}: ${clip(error.message, 300)}. ${next}.`,
      });
    }
  }

  show(path: string): string {
    const copy = this.#copies.find(({ folder }) => isWithin(path, folder));
    if (!copy) return shortPath(path);
    const inside = relative(copy.folder, path);
    return GIT_URL.test(copy.shown)
      ? [copy.shown, inside].filter(Boolean).join("/")
      : shortPath(join(copy.shown, inside));
  }

  close(): void {
    for (const { scratch } of this.#copies) removeFolder(scratch);
  }

  #openRemote(given: string, ref: string | undefined): string {
    const [address = "", fragment] = given.replace(/^git\+/, "").split("#");
    const [, url = address, browsedRef, inside = ""] = BROWSED.exec(address) ?? [];
    return this.#copy(url, stripLogins(url), ref ?? fragment ?? browsedRef ?? "HEAD", decoded(inside));
  }

  #openAtRef(given: string, ref: string): string {
    const checkout = findCheckout(realPath(given));
    if (!checkout) throw new GitError("it is not in a git repository");
    return this.#copy(checkout, checkout, resolveCommit(checkout, ref), relative(checkout, realPath(given)));
  }

  #copy(source: string, shown: string, ref: string, inside: string): string {
    // Many paths of one repository share one copy of it.
    const key = JSON.stringify([source, ref]);
    const folder = this.#copies.find((copy) => copy.key === key)?.folder ?? this.#checkOut(source, shown, ref, key);
    const path = join(folder, inside);
    if (!isWithin(path, folder) || !existsSync(path)) throw new MissingPathError(`it has no ${inside} at that ref`);
    return path;
  }

  #checkOut(source: string, shown: string, ref: string, key: string): string {
    const scratch = realPath(mkdtempSync(join(tmpdir(), "skilltrial-clone-")));
    // The folder is named after the repository, since a skill at a repository's root takes its folder's name.
    const name = basename(source.replace(/\/?(\.git)?\/?$/, "")).replace(/[^\w.-]|^\./g, "-");
    const folder = join(scratch, name || "repository");
    this.#copies.push({ key, folder, shown, scratch });
    checkOut(source, ref, folder);
    return folder;
  }
}
