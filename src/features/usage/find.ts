import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Host, User } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import { statOf } from "../../listing/disk.ts";
import { InputError } from "../../util/errors.ts";
import { realPath } from "../../util/paths.ts";

interface Found {
  path: string;
  /** Only its content can tell whether it was meant: most JSON files in a folder are something else. */
  isGuess: boolean;
}

export interface Search {
  found: Found[];
  /** What lies in the folders too, and is not opened because of its name. A folder such as `.git` is one entry. */
  others: string[];
}

export function foldersOf(hosts: readonly Host[], user: User): string[] {
  return hosts.flatMap(({ saved }) => saved?.folders(user) ?? []);
}

/** The files that `paths` name or hold; with none, those that these hosts keep. Each comes once, by whatever link. */
export function findTranscripts(paths: readonly string[], hosts: readonly Host[], user: User): Search {
  const missing = paths.filter((path) => !existsSync(path));
  const message = "does not exist. Name a transcript or a folder of them, or nothing for each host's own.";
  if (missing.length > 0) throw new InputError(...missing.map((place) => ({ place, message })));
  const others = new Set<string>();
  const found =
    paths.length > 0
      ? paths.flatMap((path) => named(resolve(path), others))
      : hosts.flatMap((host) => kept(host, user, others));
  for (const { path } of found) others.delete(path);
  return { found: [...new Map(found.map((one) => [realPath(one.path), one])).values()], others: [...others] };
}

function kept(host: Host, user: User, others: Set<string>): Found[] {
  return foldersOf([host], user)
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => filesIn(folder, (path) => host.saved?.pattern.test(path) ?? false, others))
    .map((path) => ({ path, isGuess: false }));
}

function named(start: string, others: Set<string>): Found[] {
  if (!statOf(start)?.isDirectory()) return [{ path: start, isGuess: false }];
  const known = allHosts().flatMap(({ saved }) => saved ?? []);
  const isLikely = (path: string): boolean =>
    /\.(jsonl|ndjson)(\.gz|\.zst)?$/i.test(path) || known.some(({ pattern }) => pattern.test(path));
  const isPossible = (path: string): boolean => /\.(json|log|txt)$/i.test(path);
  const isWanted = (path: string): boolean =>
    (isLikely(path) || isPossible(path)) && !known.some((saved) => saved.others?.test(path));
  return filesIn(start, isWanted, others).map((path) => ({ path, isGuess: isPossible(path) && !isLikely(path) }));
}

/**
 * The wanted files under a folder. The rest are added to `others`. A folder that cannot be listed is given as a file,
 * so that it is reported as unreadable.
 */
function filesIn(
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
    const stats = entry.isSymbolicLink() ? statOf(path) : entry;
    if (stats?.isDirectory() && !/^(node_modules|\.git)$/.test(entry.name)) return filesIn(path, wanted, others, seen);
    // To open a pipe that happens to lie here would wait for ever.
    if ((stats?.isFile() ?? true) && wanted(path)) return [path];
    others.add(path);
    return [];
  });
}
