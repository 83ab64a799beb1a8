// Changing a library: decide on what it holds now, and commit only if it still holds that.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { User } from "../hosts/user.ts";
import { BlockedError, InputError, RefusedError } from "../model/errors.ts";
import { checkoutOf, expandHome, realPath } from "../model/paths.ts";
import { GitError, git, TRANSFER_SETTINGS } from "../snapshot/git.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { causeIn, withoutLoginOf } from "../snapshot/url-logins.ts";
import { advance, withIndex } from "./checkout.ts";
import { answer, changesOf, type Edit, makeCommit } from "./commit.ts";
import { Shelf } from "./shelf.ts";
import { gitIn, isUrl, locate, type Source } from "./source.ts";
import { VERSION_DIGITS } from "./stored.ts";

/** Says what to change, or throws. It is asked again whenever someone else was quicker. */
type Decide = (shelf: Shelf) => Edit | null;

export interface Committed {
  /** The library as it was when the edit was decided. */
  shelf: Shelf;
  /** Null if there was nothing to change. */
  version: string | null;
}

const MOST_TRIES = 100;

export async function transact(location: string, user: User, decide: Decide): Promise<Committed> {
  const identity = Object.entries(user.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
  const open = (): Source => {
    const source = locate(location, user);
    return { ...source, env: { ...source.env, ...Object.fromEntries(identity) } };
  };
  const attempt = (source: Source, index?: string): Committed => {
    const shelf = new Shelf(source);
    const edit = decide(shelf);
    const changes = edit ? changesOf(shelf, edit) : [];
    if (!edit || changes.length === 0) return { shelf, version: null };
    const make = (): string => makeCommit(source, changes, edit.message);
    const commit = index ? advance(source, index, changes, make) : push(source, make(), user);
    return { shelf, version: commit.slice(0, VERSION_DIGITS) };
  };

  let source = open();
  if (source.hasFiles && needsRepository(source)) {
    const shelf = new Shelf(source);
    if (!decide(shelf)) return { shelf, version: null };
    initialise(source.folder);
    source = open();
  }
  for (let tries = 1, stuck = 0; ; tries++) {
    if (source.remote?.down)
      throw new BlockedError(
        `${source.location} could not be reached (${source.remote.down}), so nothing was changed. Try again later.`,
      );
    try {
      return source.hasFiles ? await withIndex(source, (index) => attempt(open(), index)) : attempt(source);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      await sleep(Math.random() * 30 * Math.min(tries, 10));
      const { commit } = source;
      source = open();
      const isRace = source.commit !== commit || (/\block\b|failed to update ref/.test(error.message) && ++stuck < 8);
      if (!isRace || tries === MOST_TRIES) throw explained(source, error.message);
    }
  }
}

/** Makes a new or empty folder a library, even inside another repository, which it must not commit to unasked. */
export function startLibrary(location: string, user: User): void {
  if (isUrl(location)) return;
  const folder = realPath(expandHome(location, user.home));
  if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
  if (namesIn(folder).length === 0 && checkoutOf(folder) !== folder) initialise(folder);
}

const namesIn = (folder: string): string[] =>
  readdirSync(folder).filter((name) => !/^\.(skilltrial-|DS_Store)/.test(name));

function needsRepository(source: Source): boolean {
  if (!source.repository) return true;
  const args = ["--no-literal-pathspecs", "check-ignore", "--", source.prefix.slice(0, -1)];
  return source.prefix !== "" && answer(source, args) !== null;
}

function initialise(folder: string): void {
  const names = namesIn(folder);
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
    // Another process was quicker.
    if (checkoutOf(folder) !== folder) throw error;
  } finally {
    removeFolder(partial);
  }
}

/** A bare repository is pushed to as well, so that its hooks can protect it. */
function push(source: Source, commit: string, user: User): string {
  const url = source.remote?.url ?? ".";
  // An empty repository does not tell which branch its HEAD waits for.
  const head = !source.commit && url.startsWith("file:///") ? user.read(join(fileURLToPath(url), "HEAD")) : null;
  const branch = /^ref: (\S+)/.exec(head ?? "")?.[1] ?? source.branch;
  gitIn(source, [...TRANSFER_SETTINGS, "push", "--quiet", "--no-follow-tags", "--", url, `${commit}:${branch}`]);
  return commit;
}

function explained({ location, remote }: Source, message: string): Error {
  const url = remote?.url ?? location;
  if (!/rejected\]|^remote: /m.test(message))
    return new BlockedError(
      `${location} was not changed: ${causeIn(message, url)}. Check that you may write to it with git.`,
    );
  const said = withoutLoginOf(url, message)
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
