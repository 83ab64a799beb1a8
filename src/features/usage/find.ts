// Finds the transcript files to read: under the paths that the user named, or where each host keeps them.

import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Host, User } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import { tryStat } from "../../listing/disk.ts";
import { InputError } from "../../util/errors.ts";
import { keepLastBy } from "../../util/lists.ts";
import { realPath } from "../../util/paths.ts";

interface Found {
  path: string;
  /** True if only its content can tell whether it is a transcript: most JSON files in a folder are something else. */
  isGuess: boolean;
}

export function listTranscriptFolders(hosts: readonly Host[], user: User): string[] {
  return hosts.flatMap(({ saved }) => saved?.folders(user) ?? []);
}

interface TranscriptSearch {
  found: Found[];
  /** The paths that were passed over because of their names. A folder such as `.git` is one entry. */
  others: string[];
}

/** Lists the files that `paths` name or hold, or with no path those that these hosts keep. Links add no duplicates. */
export function findTranscripts(paths: readonly string[], hosts: readonly Host[], user: User): TranscriptSearch {
  const missing = paths.filter((path) => !existsSync(path));
  const message = "does not exist. Name a transcript or a folder of them, or nothing for each host's own.";
  if (missing.length > 0) throw new InputError(...missing.map((place) => ({ place, message })));
  const others = new Set<string>();
  const found =
    paths.length > 0
      ? paths.flatMap((path) => findNamed(resolve(path), others))
      : hosts.flatMap((host) => findSaved(host, user, others));
  for (const { path } of found) others.delete(path);
  return { found: keepLastBy(found, ({ path }) => realPath(path)), others: [...others] };
}

function findSaved(host: Host, user: User, others: Set<string>): Found[] {
  return listTranscriptFolders([host], user)
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => listFiles(folder, (path) => host.saved?.pattern.test(path) ?? false, others))
    .map((path) => ({ path, isGuess: false }));
}

function findNamed(start: string, others: Set<string>): Found[] {
  if (!tryStat(start)?.isDirectory()) return [{ path: start, isGuess: false }];
  const known = allHosts().flatMap(({ saved }) => saved ?? []);
  const isLikely = (path: string): boolean =>
    /\.(jsonl|ndjson)(\.gz|\.zst)?$/i.test(path) || known.some(({ pattern }) => pattern.test(path));
  const isPossible = (path: string): boolean => /\.(json|log|txt)$/i.test(path);
  const isWanted = (path: string): boolean =>
    (isLikely(path) || isPossible(path)) && !known.some((saved) => saved.others?.test(path));
  return listFiles(start, isWanted, others).map((path) => ({ path, isGuess: isPossible(path) && !isLikely(path) }));
}

/**
 * Lists the wanted files under a folder, and adds the rest to `others`. A folder that cannot be listed is returned as
 * a file, so that it is reported as unreadable.
 */
function listFiles(
  folder: string,
  wanted: (path: string) => boolean,
  others: Set<string>,
  seen = new Set<string>(),
): string[] {
  const real = realPath(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  let entries: Dirent[];
  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch {
    return [folder];
  }
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    const stats = entry.isSymbolicLink() ? tryStat(path) : entry;
    if (stats?.isDirectory() && !/^(node_modules|\.git)$/.test(entry.name))
      return listFiles(path, wanted, others, seen);
    // Only plain files are taken, because opening a named pipe would wait for ever.
    if ((stats?.isFile() ?? true) && wanted(path)) return [path];
    others.add(path);
    return [];
  });
}
