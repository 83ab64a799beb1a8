// Matches relative paths against the globs that a user wrote.
import { posix } from "node:path";
import picomatch from "picomatch";

/** A path matches if the globs name it or a folder above it. A glob that begins with `!` makes an exception. */
export function compileGlobs(globs: readonly string[]): (path: string) => boolean {
  const plain = globs.map((glob) => posix.normalize(glob).replace(/(?<=.)\/$/, ""));
  const compile = (patterns: string[]): ((path: string) => boolean) =>
    patterns.length === 0
      ? () => false
      : picomatch(
          patterns.flatMap((glob) =>
            glob === "." ? ["**"] : /(^|\/)[^/]*\*$/.test(glob) ? [glob] : [glob, `${glob}/**`],
          ),
          { dot: true },
        );
  const wanted = plain.filter((glob) => !glob.startsWith("!"));
  const isNamed = compile(wanted.length === 0 && plain.length > 0 ? ["**"] : wanted);
  const isExcepted = compile(plain.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  // A name such as `[id].tsx` is not a glob to the person who wrote it.
  return (path) => path !== "" && (wanted.includes(path) || isNamed(path)) && !isExcepted(path);
}
