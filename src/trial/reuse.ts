// Validates the results folders that `--reuse` names.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isBundle } from "../results/bundle.ts";
import { MANIFEST, readManifest } from "../results/manifest.ts";
import { requireManifest } from "../results/read.ts";
import { tryLstat } from "../snapshot/folder.ts";
import { errorCode, InputError } from "../util/errors.ts";
import { distinct } from "../util/lists.ts";
import { isFile, isWithin, realPath, shortPath } from "../util/paths.ts";

/** Returns their real paths. A folder that `out` has searched before may have gone, so that the same command resumes. */
export function findReuseFolders(given: readonly string[], out: string | null, rehearsal: boolean): string[] {
  const wasSearched = (folder: string): boolean =>
    out !== null && readManifest(out)?.batches.some(({ reuse }) => reuse?.from.includes(basename(folder))) === true;
  const folders = distinct(given.map((path) => realPath(resolve(path))));
  const kept = folders.filter((folder) => existsSync(folder) || !wasSearched(folder));
  for (const folder of kept) {
    const message = findFault(folder, out, rehearsal);
    if (message) throw new InputError({ place: `--reuse ${shortPath(folder)}`, message });
  }
  return kept;
}

function findFault(folder: string, out: string | null, rehearsal: boolean): string | null {
  if (out !== null && isWithin(realPath(out), folder))
    return "is or holds the --out folder, and is never written to. Use another --out, or leave out --reuse to resume.";
  if (isFile(folder)) return "is a file. Name the --out folder of a `skilltrial run`.";
  try {
    if (isBundle(folder))
      return "is an exported bundle, which holds no evidence to score. Name the results folder that it came from, or test against the bundle with `skilltrial compare`.";
    if (tryLstat(join(folder, MANIFEST))?.isFile() === false)
      return `has a ${MANIFEST} that is not a plain file. Name a whole copy of the results folder.`;
    const manifest = requireManifest(folder);
    if (manifest.rehearsal === rehearsal) return null;
    return manifest.rehearsal
      ? "holds a rehearsal, which must not mix with real runs. Name a folder of real runs."
      : "holds real runs, which must not mix with a rehearsal. Leave out --reuse or --rehearse.";
  } catch (error) {
    if (!errorCode(error)) throw error;
    return `cannot be read (${errorCode(error)}). Name a copy that you may read.`;
  }
}
