// Tracks a folder's base, which is the version of the skill that it builds on. With it, an update never undoes a
// version that its author has not seen.
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { CacheEntry } from "../../attempt/user.ts";
import type { User } from "../../hosts/user.ts";
import type { LibrarySnapshot } from "../../library/library-snapshot.ts";
import { BASE_FILE } from "../../library/safe-paths.ts";
import type { StoredSkill } from "../../library/stored.ts";
import type { Tree } from "../../snapshot/tree.ts";
import { RefusedError } from "../../util/errors.ts";
import { fields, hashJson, parseJson, text } from "../../util/json.ts";
import { realPath, shortPath } from "../../util/paths.ts";
import { clip, joinSome, shellQuote } from "../../util/text.ts";
import { formatLibraryCommand, type LibraryOptions } from "./access.ts";
import { hashContent, listDifferences } from "./files.ts";
import { listVersions } from "./history.ts";
import { readInstalledHash } from "./sync/manifest.ts";

/** How many versions back a folder's base is looked for. */
const RECENT = 10;

export interface Base {
  skill: string;
  /** The library's latest version at the time, and its content hash. */
  version: string | null;
  latest: string;
  /** The content hash of the folder at the time. It differs from `latest` in a copy of an old version. */
  copied: string;
}

/** Writes the base into the folder, so that it follows the folder when that is moved or copied. */
export function writeBaseFile(folder: string, base: Base): void {
  const file = join(folder, BASE_FILE);
  rmSync(file, { force: true });
  writeFileSync(file, `${JSON.stringify(base)}\n`);
}

/** Records the base in the user's cache. Only a folder that `get` wrote holds it too: the user's own gains no file. */
export function rememberBase(folder: string, base: Base, user: User): void {
  try {
    if (existsSync(join(folder, BASE_FILE))) writeBaseFile(folder, base);
  } catch {
    // The folder is read-only, and the entry in the cache is enough.
  }
  openBaseCache(folder, user).write(base);
}

export function readBase(folder: string, name: string, user: User): Base | null {
  const found = [
    openBaseCache(folder, user).read(),
    fields(parseJson(user.read(join(folder, BASE_FILE))?.trim() ?? "")),
  ];
  const base = found.find(({ skill, latest }) => skill === name && text(latest));
  return base
    ? { skill: name, version: text(base.version) || null, latest: text(base.latest), copied: text(base.copied) }
    : null;
}

/** The key holds the folder's inode and birth time, so a new folder at the same path gets a new entry. */
function openBaseCache(folder: string, user: User): CacheEntry {
  const { ino, birthtimeMs } = statSync(folder);
  return new CacheEntry(
    user,
    "bases",
    hashJson([realPath(folder), ino, birthtimeMs, user.read(join(folder, BASE_FILE))]),
  );
}

/** Finds the base of a copy that sync installed, from the content hash in sync's manifest. */
export function findSyncedBase(
  folder: string,
  name: string,
  snapshot: LibrarySnapshot,
): Pick<Base, "version" | "latest"> | null {
  const hash = readInstalledHash(realPath(folder), name);
  if (!hash) return null;
  const { version = null } =
    listVersions(snapshot.source, name, { limit: RECENT }).find(
      (one) => snapshot.findSkillAt(name, one.version)?.tree().hash === hash,
    ) ?? {};
  return { version, latest: hash };
}

/** Refuses `tree`, from `folder`, unless it builds on the library's latest version. */
export function assertUpToDate(
  snapshot: LibrarySnapshot,
  current: StoredSkill,
  { folder, tree, base }: { folder: string; tree: Tree; base: Pick<Base, "version" | "latest"> | null },
  options: LibraryOptions & { message?: string },
): void {
  // The base may have been noted while a file in Git LFS was only its pointer.
  const hashes = [current.tree(), current.storedTree()].flatMap((one) => [hashContent(one), one.hash]);
  if (base && hashes.includes(base.latest)) return;
  const { name } = current;
  const versions = listVersions(snapshot.source, name, { limit: RECENT });
  // With one version there is none that the folder could have missed.
  if (!base && versions.length <= 1) return;

  const dir = shortPath(folder);
  const known = versions.findIndex(({ version }) => version === base?.version);
  const missed = known < 0 ? Math.min(3, versions.length - (base ? 0 : 1)) : known;
  const since = versions
    .slice(0, missed)
    .map(
      ({ version, author, note, files }) =>
        `  ${version}  ${author}: ${clip(note, 72)} (${joinSome(files.map(({ path }) => path))})`,
    );
  const differing = joinSome(
    listDifferences(current.tree(), tree).map(({ path }) => path),
    10,
  );
  const cause = base
    ? `is a stale copy: ${name} has changed since ${base.version ? `version ${base.version}` : "it was copied"}.`
    : `does not say which version of ${name} it builds on, so it may be stale and undo these:`;
  const version = versions[0]?.version;
  // A second copy in a folder of skills would be taken for another skill.
  const fresh =
    basename(dirname(folder)) === "skills" ? join(tmpdir(), `${name}-${version ?? "latest"}`) : `${folder}-latest`;
  const note = options.message === undefined ? [] : ["-m", options.message];
  throw new RefusedError(
    [
      `${shellQuote(dir)} ${cause}`,
      ...since,
      `Nothing was changed. Your folder differs from the latest version in ${differing}.`,
      "Get the latest, make your edits again there, and update from that folder:",
      `  ${formatLibraryCommand(options, "get", name, "--dir", shortPath(fresh))}`,
      ...(version
        ? [
            "Or see those changes, and once your folder holds all that you want of them, say so:",
            `  ${formatLibraryCommand(options, "log", name, "--limit", String(Math.max(1, missed)))}`,
            `  ${formatLibraryCommand(options, "update", name, "--dir", dir, "--base", version, ...note)}`,
          ]
        : []),
    ].join("\n"),
  );
}
