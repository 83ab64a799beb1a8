// Lets a check see a by-product, such as an ignored dist/, that its paths name, and says when the evidence lacks it.
import { posix } from "node:path";
import picomatch from "picomatch";
import type { Change } from "../snapshot/change.ts";
import { isCache, REPOSITORY } from "../snapshot/ignored.ts";
import { isInSnapshotHome } from "../snapshot/installs.ts";
import { compileGlobs } from "../util/globs.ts";
import { isWithin } from "../util/paths.ts";

/** Lists the parts of the globs that say something about a name, which `*` and `**` do not. */
function listNameParts(globs: readonly string[]): string[] {
  const parts = globs.filter((glob) => !glob.startsWith("!")).flatMap((glob) => posix.normalize(glob).split("/"));
  return parts.filter((part) => !/^(\**|\.)$/.test(part));
}

/** Returns a function that says whether the globs name a by-product itself. `dist/*.js` names dist, and `**` does not. */
export function matchNamedByProducts(globs: readonly string[]): (path: string) => boolean {
  const isNamed = picomatch(listNameParts(globs), { dot: true });
  return (path) => isNamed(posix.basename(path));
}

/** Says why the evidence cannot show what the globs name, or returns null if it can. */
export function explainUnkept(globs: readonly string[], { extra }: Change): string | null {
  const unkept = listNameParts(globs).find((part) => part === REPOSITORY || isCache(part));
  if (unkept) return `${unkept} is not among the files that checks on paths see. Use a "command" check`;
  const mayReach = (glob: string, path: string): boolean => {
    const { base } = picomatch.scan(posix.normalize(glob));
    return matchNamedByProducts([glob])(path) && (base === "" || isWithin(base, path) || isWithin(path, base));
  };
  const leftOut = extra?.left_out.find((path) => !isInSnapshotHome(path) && globs.some((glob) => mayReach(glob, path)));
  return leftOut ? describeLeftOut(leftOut) : null;
}

/** Says that the glob could match in a by-product that was not kept, whether or not it names that. Otherwise null. */
export function explainUnsearched(glob: string, { extra }: Change): string | null {
  // The entry "." stands for folders and modes outside the by-products. The files there are kept.
  const leftOut = extra?.left_out.find(
    (path) => path !== REPOSITORY && path !== "." && !isInSnapshotHome(path) && mayMatchWithin(glob, path),
  );
  return leftOut ? describeLeftOut(leftOut) : null;
}

/** Whether the glob can match `path` or something under it. */
function mayMatchWithin(glob: string, path: string): boolean {
  if (compileGlobs([glob])(path) || isWithin(posix.normalize(glob), path)) return true;
  // An exception leaves out all of a folder only if it matches the folder itself, which was tried above.
  if (glob.startsWith("!")) return false;
  const parts = posix.normalize(glob).split(/\/(?![^{(]*[})])/);
  for (const [depth, name] of path.split("/").entries()) {
    const part = parts[depth];
    if (part === undefined) return false;
    // A part such as `**` or `{a/b,c}` spans several folders.
    if (part.includes("**") || part.includes("/")) return true;
    if (part !== name && !picomatch.isMatch(name, part, { dot: true })) return false;
  }
  return true;
}

function describeLeftOut(path: string): string {
  return `the evidence did not keep ${path}. Use a "command" check that makes it again`;
}
