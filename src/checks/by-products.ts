// Lets a check see a by-product, such as an ignored dist/, that its paths name, and says when the evidence lacks it.
import { posix } from "node:path";
import picomatch from "picomatch";
import type { Change } from "../snapshot/change.ts";
import { isCache, REPOSITORY } from "../snapshot/ignored.ts";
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
  const leftOut = extra?.left_out.find((path) => globs.some((glob) => mayReach(glob, path)));
  return leftOut ? `the evidence did not keep ${leftOut}. Use a "command" check that makes it again` : null;
}
