// Changes a library safely beside other writers. An edit is decided from what the library holds, and is committed only
// if the library still holds that. Otherwise it is decided again.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { User } from "../../hosts/user.ts";
import { LibrarySnapshot } from "../../library/library-snapshot.ts";
import { isUrl, type LibrarySource, locateLibrary, runGit } from "../../library/source.ts";
import { VERSION_DIGITS } from "../../library/stored.ts";
import { GitError, git, TRANSFER_SETTINGS } from "../../snapshot/git.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { BlockedError, InputError, RefusedError } from "../../util/errors.ts";
import { expandHome, findCheckout, realPath } from "../../util/paths.ts";
import { findGitCause, redactLogin } from "../../util/url-logins.ts";
import { commitInCheckout, withIndexLock } from "./checkout.ts";
import { type Edit, makeCommit, resolveEdit, tryGit } from "./commit.ts";

/** Returns the edit to make, or throws. It is called again whenever another writer commits first. */
type Decide = (snapshot: LibrarySnapshot) => Edit | null;

export interface Committed {
  /** The library as it was when the edit was decided. */
  snapshot: LibrarySnapshot;
  /** Null if there was nothing to change. */
  version: string | null;
}

const MOST_TRIES = 100;

export async function transact(location: string, user: User, decide: Decide): Promise<Committed> {
  const identity = Object.entries(user.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
  const open = (): LibrarySource => {
    const source = locateLibrary(location, user);
    return { ...source, env: { ...source.env, ...Object.fromEntries(identity) } };
  };
  const tryCommit = (source: LibrarySource, index?: string): Committed => {
    const snapshot = new LibrarySnapshot(source);
    const edit = decide(snapshot);
    const changes = edit ? resolveEdit(snapshot, edit) : [];
    if (!edit || changes.length === 0) return { snapshot, version: null };
    const make = (): string => makeCommit(source, changes, edit.message);
    const commit = index ? commitInCheckout(source, index, changes, make) : push(source, make(), user);
    return { snapshot, version: commit.slice(0, VERSION_DIGITS) };
  };

  let source = open();
  if (source.hasFiles && needsRepository(source)) {
    const snapshot = new LibrarySnapshot(source);
    if (!decide(snapshot)) return { snapshot, version: null };
    initialise(source.folder);
    source = open();
  }
  for (let tries = 1, stuck = 0; ; tries++) {
    if (source.remote?.down)
      throw new BlockedError(
        `${source.location} could not be reached (${source.remote.down}), so nothing was changed. Try again later.`,
      );
    try {
      return source.hasFiles ? await withIndexLock(source, (index) => tryCommit(open(), index)) : tryCommit(source);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      await sleep(Math.random() * 30 * Math.min(tries, 10));
      const { commit } = source;
      source = open();
      const isRace = source.commit !== commit || (/\block\b|failed to update ref/.test(error.message) && ++stuck < 8);
      if (!isRace || tries === MOST_TRIES) throw explainFailure(source, error.message);
    }
  }
}

/** Makes a new or empty folder a library, even inside another repository, which it must not commit to unasked. */
export function startLibrary(location: string, user: User): void {
  if (isUrl(location)) return;
  const folder = realPath(expandHome(location, user.home));
  if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
  if (listUserEntries(folder).length === 0 && findCheckout(folder) !== folder) initialise(folder);
}

const listUserEntries = (folder: string): string[] =>
  readdirSync(folder).filter((name) => !/^\.(skilltrial-|DS_Store)/.test(name));

function needsRepository(source: LibrarySource): boolean {
  if (!source.repository) return true;
  const args = ["--no-literal-pathspecs", "check-ignore", "--", source.prefix.slice(0, -1)];
  return source.prefix !== "" && tryGit(source, args) !== null;
}

function initialise(folder: string): void {
  const names = listUserEntries(folder);
  if (
    !names.some((name) => /^(skills|roles|\.git)$/.test(name)) &&
    names.some((name) => !/^(readme|licen[cs]e|\.git)/i.test(name))
  )
    throw new InputError({
      place: folder,
      message: "holds other files, and no skills folder. Give --library a new or empty folder.",
    });
  const partial = mkdtempSync(join(folder, ".skilltrial-"));
  try {
    git(partial, ["init", "--quiet", "--initial-branch=main"]);
    renameSync(join(partial, ".git"), join(folder, ".git"));
  } catch (error) {
    // Another process may have created the repository first.
    if (findCheckout(folder) !== folder) throw error;
  } finally {
    removeFolder(partial);
  }
}

/** A bare repository is pushed to as well, so that its hooks can protect it. */
function push(source: LibrarySource, commit: string, user: User): string {
  const url = source.remote?.url ?? ".";
  // An empty repository does not tell which branch its HEAD waits for.
  const head = !source.commit && url.startsWith("file:///") ? user.read(join(fileURLToPath(url), "HEAD")) : null;
  const branch = /^ref: (\S+)/.exec(head ?? "")?.[1] ?? source.branch;
  runGit(source, [...TRANSFER_SETTINGS, "push", "--quiet", "--no-follow-tags", "--", url, `${commit}:${branch}`]);
  return commit;
}

function explainFailure({ location, remote }: LibrarySource, message: string): Error {
  const url = remote?.url ?? location;
  if (!/rejected\]|^remote: /m.test(message))
    return new BlockedError(
      `${location} was not changed: ${findGitCause(message, url)}. Check that you may write to it with git.`,
    );
  const said = redactLogin(url, message)
    .split("\n")
    .filter((line) => /^remote: *\S|rejected\]/.test(line));
  return new RefusedError(
    [
      `${location} rejected the push, so nothing was changed:`,
      ...said.slice(0, 12).map((line) => `  ${line.trim()}`),
      "If its branch is protected, clone it, switch to a new branch, run this again with --library CLONE, and push that branch for review.",
    ].join("\n"),
  );
}
