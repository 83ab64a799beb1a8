import { posix } from "node:path";
import picomatch from "picomatch";

/** Whether a relative path is one that these globs name, or lies in a folder that they name. */
export function globMatcher(globs: readonly string[]): (path: string) => boolean {
  const plain = globs.map((glob) => posix.normalize(glob).replace(/(?<=.)\/$/, ""));
  const matcher = (patterns: string[]): ((path: string) => boolean) =>
    patterns.length === 0
      ? () => false
      : picomatch(
          patterns.flatMap((glob) =>
            glob === "." ? ["**"] : /(^|\/)[^/]*\*$/.test(glob) ? [glob] : [glob, `${glob}/**`],
          ),
          { dot: true },
        );
  const wanted = plain.filter((glob) => !glob.startsWith("!"));
  const named = matcher(wanted.length === 0 && plain.length > 0 ? ["**"] : wanted);
  const excepted = matcher(plain.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  // A name such as `[id].tsx` is not a glob to the person who wrote it.
  return (path) => path !== "" && (wanted.includes(path) || named(path)) && !excepted(path);
}
